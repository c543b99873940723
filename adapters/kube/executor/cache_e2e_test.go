//go:build e2e

package executor_test

import (
	"context"
	"net/http"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// useCache has the bench's executor read all kinds from a cache.
func (b *bench) useCache(config *rest.Config, options cache.Options) {
	options.DefaultWatchErrorHandler = func(context.Context, *toolscache.Reflector, error) {}
	informers := must(cache.New(config, options))
	go func() { assert.NoError(b, informers.Start(b.Context())) }()
	require.True(b, informers.WaitForCacheSync(b.Context()))
	b.Client = must(client.New(config, client.Options{Cache: &client.CacheOptions{Reader: informers, Unstructured: true}}))
	b.executor.CacheTimeout = time.Minute
}

// onlyLabelled is a cache of the owner's objects, as small as it can be made.
func (b *bench) onlyLabelled() cache.Options {
	return cache.Options{
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{b.adapter.Config().OwnerLabel: b.owner.Name}),
		DefaultTransform:     cache.TransformStripManagedFields(),
	}
}

func (b *bench) eventually(condition func() bool) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(20 * time.Millisecond) {
		require.True(b, time.Now().Before(deadline), "timed out")
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// cacheTests are run by TestExecutorE2E, on its server.
func cacheTests(config *rest.Config) map[string]func(*bench) {
	return map[string]func(*bench){
		"a-kind-that-may-not-be-listed-is-unobserved": func(b *bench) {
			admin, name := b.Client, metav1.ObjectMeta{Name: b.owner.Name}
			role := &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"*"}}}}
			require.NoError(b, admin.Create(b.Context(), role))
			require.NoError(b, admin.Create(b.Context(), &rbacv1.ClusterRoleBinding{
				ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}},
			}))
			limited := rest.CopyConfig(config)
			limited.Impersonate.UserName = name.Name
			b.useCache(limited, cache.Options{})
			require.NoError(b, b.List(b.Context(), &corev1.ConfigMapList{}))

			b.executor.CacheTimeout = 200 * time.Millisecond
			service := &corev1.Service{ObjectMeta: b.want("").ObjectMeta}
			query := executor.Query{Owner: b.owner, Kinds: []kube.Object{&corev1.Service{}, &corev1.ConfigMap{}}, Spec: b.spec(b.want("red"), service)}
			listing, err := b.executor.List(b.Context(), query)
			assert.EqualError(b, err, "list Service: the client's cache of this kind has not filled; the client needs the verbs list and watch for it")
			p := b.planOn(must(b.adapter.Snapshot(listing)), b.want("red"), service)
			assert.Contains(b, p.Compact(), "1 create ConfigMap/default/"+name.Name+": missing\nheld")
			assert.Contains(b, p.Compact(), "held Service/default/"+name.Name+": not-observed")

			b.executor.CacheTimeout = time.Hour // it is not waited out a second time
			_, err = b.executor.Do(b.Context(), plan.Operation{Action: plan.Await, Until: plan.UntilReady, Value: service})
			assert.ErrorContains(b, err, "has not filled")

			role.Rules[0].Resources = []string{"*"}
			require.NoError(b, admin.Update(b.Context(), role))
			b.eventually(func() bool { _, err := b.executor.List(b.Context(), query); return err == nil })
		},
		"a-slow-server-is-no-unfilled-cache": func(b *bench) {
			const timeout = time.Second
			slow := rest.CopyConfig(config)
			slow.Wrap(func(next http.RoundTripper) http.RoundTripper {
				return roundTripper(func(r *http.Request) (*http.Response, error) {
					response, err := next.RoundTrip(r)
					time.Sleep(timeout + timeout/5)
					if r.Context().Err() != nil {
						return nil, r.Context().Err()
					}
					return response, err
				})
			})
			b.snapshot() // so that the mapper knows the kinds
			b.Client, b.executor.CacheTimeout = must(client.New(slow, client.Options{Mapper: b.RESTMapper()})), timeout
			_, err := b.executor.List(b.Context(), executor.Query{Owner: b.owner, Kinds: []kube.Object{&corev1.ConfigMap{}}})
			assert.NoError(b, err)
		},
		"an-object-outside-the-cache-is-not-created": func(b *bench) {
			require.NoError(b, b.Create(b.Context(), b.want("theirs")))
			b.useCache(config, b.onlyLabelled())
			loose := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(b.want("red")))}
			loose.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
			key := must(b.adapter.Key(loose))
			for _, want := range []kube.Object{b.want("red"), loose} {
				assert.Equal(b, plan.OutcomeUpdate, b.plan(want).Outcome(key))
				_, err := b.executor.Do(b.Context(), plan.Operation{Action: plan.Await, Until: plan.UntilReady, Value: want})
				assert.NoError(b, err)
			}
			b.run(b.plan(b.want("red")))
			b.eventually(func() bool { return b.plan(b.want("red")).Status() == plan.Converged })
			b.eventually(func() bool { return b.plan().Outcome(key) == plan.OutcomeDelete })
		},
		"nor-twice-if-the-query-has-no-spec": func(b *bench) {
			admin := b.Client
			require.NoError(b, b.Create(b.Context(), b.want("theirs")))
			b.useCache(config, b.onlyLabelled())
			pass := func() *plan.Plan {
				query := executor.Query{Owner: b.owner, Kinds: []kube.Object{&corev1.ConfigMap{}}, Selector: labels.Everything()}
				return b.planOn(must(b.adapter.Snapshot(must(b.executor.List(b.Context(), query)))), b.want("red"))
			}
			key := must(b.adapter.Key(b.want("")))
			assert.Equal(b, executor.DefaultPoll, b.run(pass()).RetryAfter, "no event will tell of it")
			for range 2 {
				assert.Equal(b, plan.OutcomeUpdate, pass().Outcome(key))
			}
			require.NoError(b, admin.Delete(b.Context(), b.want("")))
			assert.Equal(b, plan.OutcomeCreate, pass().Outcome(key))
		},
		"awaits-use-the-callers-readiness": func(b *bench) {
			b.adapter = must(kube.New(kube.Config{FieldManager: "planner", Readiness: []kube.Readiness{
				kube.NewReadiness("ConfigMap", func(c *corev1.ConfigMap) kube.Status {
					if c.Data["state"] == "green" {
						return kube.Status{Health: observe.Ready}
					}
					return kube.Status{Health: observe.NotReady, Failed: c.Data["state"] == "red", Message: "it is " + c.Data["state"]}
				}),
			}}))
			b.executor = executor.New(b, b.adapter)
			resources := must(b.adapter.Resources(b.want("a"), configMap(b.owner.Name+"-next", "b")))
			resources[1].Needs = []desired.Need{{On: resources[0].Key, Ready: true}}
			spec := must(b.adapter.Spec(resources...))
			pass := func() plan.Result {
				snapshot := must(b.adapter.Snapshot(must(b.executor.List(b.Context(), executor.Query{Owner: b.owner, Spec: spec}))))
				return must(must(b.adapter.Planner()).Build(spec, snapshot, plan.Options{Owner: b.owner.Name})).Run(b.Context(), b.executor.Do)
			}
			turn := func(state string) {
				live := b.live()
				live.Data["state"] = state
				require.NoError(b, b.Update(b.Context(), live))
			}
			assert.Equal(b, plan.StatePending, pass().Keys[resources[0].Key])
			turn("red")
			assert.ErrorIs(b, pass().Err, executor.ErrFailed)
			turn("green")
			assert.Equal(b, plan.StateSucceeded, pass().Keys[resources[1].Key])
		},
	}
}
