package controller_test

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/controller"
)

// The owner in these tests is a ConfigMap, and a preview shows the first pass.

func objectMeta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "ns", Name: name} }

func secret(name string) *corev1.Secret { return &corev1.Secret{ObjectMeta: objectMeta(name)} }

func service(ip string) *corev1.Service {
	return &corev1.Service{ObjectMeta: objectMeta("a"), Spec: corev1.ServiceSpec{ClusterIP: ip, Ports: []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP}}}}
}

func pod(name, host string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: objectMeta(name), Spec: corev1.PodSpec{Hostname: host, Containers: []corev1.Container{{Name: "c", Image: "i"}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

var owner = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "shop", UID: "owner"}}

func ours(obj client.Object) client.Object {
	obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID, Controller: new(true)}})
	return obj
}

var kinds = []client.Object{&corev1.Secret{}, &corev1.Service{}, &corev1.Pod{}, &batchv1.Job{}}

func preview(t *testing.T, describe func(*controller.Children) error, options controller.Options, live ...client.Object) (controller.Previews, error) {
	c := fake.NewClientBuilder().WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(clientgoscheme.Scheme)).
		WithObjects(append(live, owner.DeepCopy())...).
		WithInterceptorFuncs(interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, o ...client.ListOption) error {
			if list.GetObjectKind().GroupVersionKind().Kind == "ServiceAccountList" {
				return errors.New("forbidden")
			}
			return c.List(ctx, list, o...)
		}}).Build()
	return controller.New("test", &corev1.ConfigMap{}, func(_ *corev1.ConfigMap, c *controller.Children) error { return describe(c) }, options).Preview(t.Context(), c)
}

func TestWhatTheFunctionCanSay(t *testing.T) {
	takesIP := func(c *controller.Children, ip string) {
		controller.Take(c.Add(secret("b")), c.Add(service(ip)), func(s *corev1.Secret, from *corev1.Service) bool {
			s.StringData = map[string]string{"ip": from.Spec.ClusterIP}
			return from.Spec.ClusterIP != ""
		})
	}
	for name, c := range map[string]struct {
		live     []client.Object
		describe func(*controller.Children)
		want     string
	}{
		"after another is ready": {
			describe: func(c *controller.Children) { c.Add(secret("a")).After(c.Add(pod("b", ""))) },
			want:     "1 create Pod/ns/b: missing\n2 await Pod/ns/b ready after 1: needed\n3 create Secret/ns/a after 2: missing",
		},
		"ready by a rule of its own": {
			live: []client.Object{ours(secret("a"))},
			describe: func(c *controller.Children) {
				c.Add(secret("b")).After(controller.ReadyWhen(c.Add(secret("a")), func(s *corev1.Secret) bool { return len(s.Data) > 0 }))
			},
			want: "await Secret/ns/a ready",
		},
		"a stranger is never ready": {
			live: []client.Object{secret("a")},
			describe: func(c *controller.Children) {
				if !c.Add(secret("a")).Ready() {
					c.Add(secret("b"))
				}
			},
			want: "1 create Secret/ns/b: missing\nheld Secret/ns/a: foreign",
		},
		"a value is taken from what is there":   {[]client.Object{ours(service("10.0.0.1"))}, func(c *controller.Children) { takesIP(c, "") }, "create Secret/ns/b"},
		"not from what is missing":              {nil, func(c *controller.Children) { takesIP(c, "") }, "held Secret/ns/b: left"},
		"nor from a stranger":                   {[]client.Object{service("10.0.0.1")}, func(c *controller.Children) { takesIP(c, "") }, "held Secret/ns/b: left"},
		"nor from what is about to be replaced": {[]client.Object{ours(service("10.0.0.1"))}, func(c *controller.Children) { takesIP(c, "10.0.0.2") }, "held Secret/ns/b: left"},
		"an optional input may be missing": {
			describe: func(c *controller.Children) { c.Add(secret("a")).After(c.Read(secret("in")).Optional()) },
			want:     "1 create Secret/ns/a: missing",
		},
		"any other holds what names it": {
			describe: func(c *controller.Children) { c.Add(secret("a")).After(c.Read(secret("in"))) },
			want:     "held Secret/ns/a: blocked by Secret/ns/in\nheld Secret/ns/in: unavailable",
		},
		"a protected child": {
			live:     []client.Object{ours(pod("a", "old"))},
			describe: func(c *controller.Children) { c.Add(pod("a", "new")).Protect() },
			want:     "held Pod/ns/a: protected",
		},
		"a set rolls one at a time": {
			live: []client.Object{ours(pod("db-1", "old")), ours(pod("db-2", "old"))},
			describe: func(c *controller.Children) {
				c.Add(pod("db-1", "new")).MemberOf(&controller.Set{Name: "db"})
				c.Add(pod("db-2", "new")).MemberOf(&controller.Set{Name: "db"})
			},
			want: "await Pod/ns/db[1] ready",
		},
		"a child at fault stops no other": {
			describe: func(c *controller.Children) {
				bad := secret("a")
				bad.Annotations = map[string]string{"config.kubernetes.io/depends-on": "nonsense"}
				c.Add(bad)
				c.Add(secret("b"))
				c.Add(pod("c", "")).RestartOn(c.Add(secret("d")).GenerateOnce("key", rand.Text))
				c.Add(pod("e", "")).MemberOf(&controller.Set{Name: "db"})
				c.Add(&batchv1.Job{ObjectMeta: objectMeta("f"), Spec: batchv1.JobSpec{TTLSecondsAfterFinished: new(int32(0))}}).RunOnce()
			},
			want: "1 create Secret/ns/b: missing\n2 create Secret/ns/d: missing\nheld Job.batch/ns/f: left\nheld Pod/ns/c: left\nheld Pod/ns/e: left\nheld Secret/ns/a: left",
		},
	} {
		t.Run(name, func(t *testing.T) {
			previews, err := preview(t, func(children *controller.Children) error { c.describe(children); return nil }, controller.Options{Kinds: kinds}, c.live...)
			require.NoError(t, err)
			require.Len(t, previews, 1)
			require.NoError(t, previews[0].Err)
			assert.Contains(t, previews[0].Plan.Compact(), c.want)
		})
	}
}

func TestAFunctionThatIsInTheDarkPrunesNothing(t *testing.T) {
	says := func(say func(*controller.Children)) func(*controller.Children) error {
		return func(c *controller.Children) error { say(c); return nil }
	}
	for want, describe := range map[string]func(*controller.Children) error{
		"no good":              func(*controller.Children) error { return errors.New("no good") },
		"panic: oh":            says(func(*controller.Children) { panic("oh") }),
		"not in Options.Kinds": says(func(c *controller.Children) { c.Add(&appsv1.Deployment{ObjectMeta: objectMeta("a")}).RunOnce() }),
		"needs a name":         says(func(c *controller.Children) { c.Add(secret("")).GenerateOnce("key", rand.Text) }),
		"it is nil":            says(func(c *controller.Children) { c.Add(nil).After(c.Read(nil)).Ready() }),
		"more than once":       says(func(c *controller.Children) { c.Add(secret("b")).After(c.Add(secret("b"))) }),
		"forbidden":            says(func(c *controller.Children) { c.Read(&corev1.ServiceAccount{ObjectMeta: objectMeta("a")}) }),
	} {
		t.Run(want, func(t *testing.T) {
			previews, err := preview(t, describe, controller.Options{Kinds: kinds}, ours(secret("a")))
			require.NoError(t, err)
			assert.Nil(t, previews[0].Plan)
			assert.ErrorContains(t, previews[0].Err, want)
			assert.Contains(t, previews.String(), "not known: 1")
		})
	}
}

func TestAControllerThatCannotWork(t *testing.T) {
	for want, options := range map[string]controller.Options{
		"Options.Kinds": {},
		"given twice":   {Kinds: kinds, OptionalKinds: kinds[:1]},
		"it is nil":     {Kinds: []client.Object{nil}},
	} {
		_, err := preview(t, func(*controller.Children) error { return nil }, options)
		assert.ErrorIs(t, err, kube.ErrInvalidConfig)
		assert.ErrorContains(t, err, want)
	}
}
