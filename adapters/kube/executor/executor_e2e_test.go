//go:build e2e

package executor_test

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/cmpcheck"
)

// A bench is an executor for one owner, on a client that counts its applies.
type bench struct {
	*testing.T
	client.Client
	executor *executor.Executor
	adapter  *kube.Adapter
	owner    kube.Owner
	kinds    []plan.Kind
	retain   bool
	applies  int
}

func (b *bench) Apply(ctx context.Context, obj runtime.ApplyConfiguration, options ...client.ApplyOption) error {
	b.applies++
	return b.Client.Apply(ctx, obj, options...)
}

func (b *bench) spec(objects ...kube.Object) *desired.Spec {
	resources := must(b.adapter.Resources(objects...))
	for i := range resources {
		resources[i].Retain = b.retain
	}
	return must(b.adapter.Spec(resources...))
}

func (b *bench) snapshot(objects ...kube.Object) *observe.Snapshot {
	query := executor.Query{Owner: b.owner, Kinds: []kube.Object{&corev1.ConfigMap{}, &corev1.Service{}}, Spec: b.spec(objects...)}
	return must(b.adapter.Snapshot(must(b.executor.List(b.Context(), query))))
}

func (b *bench) planOn(snapshot *observe.Snapshot, objects ...kube.Object) *plan.Plan {
	options := plan.Options{Owner: b.owner.Name, Adopt: true, Prune: true, AllowEmpty: true}
	return must(must(b.adapter.Planner(b.kinds...)).Build(b.spec(objects...), snapshot, options))
}

func (b *bench) plan(objects ...kube.Object) *plan.Plan {
	return b.planOn(b.snapshot(objects...), objects...)
}

func (b *bench) run(p *plan.Plan) plan.Result {
	b.Helper()
	require.Equal(b, plan.HasWork, p.Status())
	result := p.Run(b.Context(), b.executor.Do)
	require.NoError(b, result.Err)
	return result
}

func (b *bench) live() *corev1.ConfigMap {
	b.Helper()
	live := &corev1.ConfigMap{}
	require.NoError(b, b.Get(b.Context(), client.ObjectKey{Namespace: "default", Name: b.owner.Name}, live))
	return live
}

func (b *bench) want(colour string) *corev1.ConfigMap { return configMap(b.owner.Name, colour) }

func TestExecutorE2E(t *testing.T) {
	env := &envtest.Environment{UseExistingCluster: new(false)}
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	config, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, env.Stop()) })
	c := must(client.New(config, client.Options{}))

	tests := map[string]func(*bench){
		"create-never-overwrites": func(b *bench) {
			p := b.plan(b.want("red"))
			require.NoError(b, b.Create(b.Context(), b.want("theirs")))
			assert.Len(b, b.run(p).Succeeded, 1)
			assert.Equal(b, "theirs", b.live().Data["colour"])
		},
		"stale-plans-do-nothing": func(b *bench) {
			b.run(b.plan(b.want("red")))
			plans := []*plan.Plan{b.plan(b.want("blue")), b.plan()}
			b.retain = true
			plans = append(plans, b.plan(b.want("red")))
			require.NoError(b, b.Update(b.Context(), b.want("newer")))
			for _, p := range plans {
				requeue, err := executor.Requeue(b.run(p))
				require.NoError(b, err)
				assert.Equal(b, executor.DefaultPoll, requeue.RequeueAfter, p.String())
			}
			assert.Equal(b, "newer", b.live().Data["colour"])

			require.NoError(b, b.Delete(b.Context(), b.live()))
			assert.Len(b, b.run(plans[0]).Pending, 1, "an update does not create")
			assert.Len(b, b.run(plans[1]).Succeeded, 1, "not found is as good as deleted")
		},
		"typed-objects-come-to-rest": func(b *bench) {
			service := &corev1.Service{ObjectMeta: b.want("").ObjectMeta, Spec: corev1.ServiceSpec{
				Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80, NodePort: 30080}}, ClusterIP: "10.0.0.200",
			}}
			b.run(b.plan(service))
			assert.Equal(b, plan.Converged, b.plan(service).Status())

			service.Spec.ClusterIP = "10.0.0.201"
			bad := service.DeepCopy()
			bad.Spec.ExternalIPs = []string{"nowhere"}
			assert.ErrorContains(b, b.plan(bad).Run(b.Context(), b.executor.Do).Err, "its replacement would be refused")
			assert.Len(b, b.run(b.plan(service)).Succeeded, 3, "its own node port does not keep it from being replaced")
			assert.Equal(b, plan.Converged, b.plan(service).Status())
		},
		"a-refused-replacement-deletes-nothing": func(b *bench) {
			b.kinds = []plan.Kind{b.adapter.Kind("ConfigMap")}
			b.run(b.plan(b.want("red")))
			bad := b.want("blue")
			bad.Finalizers = []string{"not a name"}
			b.kinds[0].Checks = []plan.Check{cmpcheck.New[*corev1.ConfigMap]("any", diff.Replace)}
			assert.ErrorContains(b, b.plan(bad).Run(b.Context(), b.executor.Do).Err, "its replacement would be refused")
			assert.Equal(b, "red", b.live().Data["colour"])
		},
		"a-futile-update-is-sent-once": func(b *bench) {
			b.run(b.plan(b.want("red")))
			b.kinds = []plan.Kind{b.adapter.Kind("ConfigMap")}
			b.kinds[0].Checks = []plan.Check{cmpcheck.New[*corev1.ConfigMap]("never equal", diff.Update)}
			for range 3 {
				assert.Zero(b, b.run(b.plan(b.want("red"))).RetryAfter)
			}
			assert.Equal(b, 2, b.applies)
		},
		"adopt-and-forget": func(b *bench) {
			require.NoError(b, b.Create(b.Context(), b.want("red")))
			want := b.want("red")
			want.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "boss", UID: b.owner.UID, Controller: new(true)}}
			b.retain, b.kinds = true, []plan.Kind{b.adapter.Kind("ConfigMap")}
			b.kinds[0].Checks = nil
			b.run(b.plan(want))
			assert.Equal(b, want.OwnerReferences, b.live().OwnerReferences)
			assert.Equal(b, plan.Converged, b.plan(want).Status())

			b.run(b.plan())
			live := b.live()
			assert.Empty(b, live.OwnerReferences)
			assert.Empty(b, live.Labels)
			assert.Empty(b, live.Annotations)
		},
		"a-lagging-cache-repeats-no-write": func(b *bench) {
			stale := b.snapshot()
			for range 2 {
				require.NoError(b, b.planOn(b.executor.Overlay("a", stale), b.want("red")).Run(b.Context(), b.executor.Tracked("a", b.executor.Do)).Err)
			}
			assert.Equal(b, 1, b.applies)
			assert.Empty(b, b.executor.Overlay("b", stale).Issued())
			assert.Equal(b, plan.Converged, b.planOn(b.executor.Overlay("a", b.snapshot()), b.want("red")).Status())
		},
		"restart-is-the-callers": func(b *bench) {
			_, err := b.executor.Do(b.Context(), plan.Operation{Action: plan.Restart})
			assert.ErrorIs(b, err, errors.ErrUnsupported)
		},
	}
	maps.Copy(tests, cacheTests(config))
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			b := &bench{T: t, Client: c, adapter: must(kube.New(kube.Config{FieldManager: "planner"})), owner: kube.Owner{Name: name, UID: "boss"}}
			b.executor = executor.New(b, b.adapter)
			test(b)
		})
	}
}
