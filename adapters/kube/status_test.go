package kube_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/observe"
)

func healthOfKind(t *testing.T, a *kube.Adapter, kind string, objects ...kube.Object) observe.Health {
	t.Helper()
	snapshot, err := a.Snapshot(kube.Listing{Objects: objects})
	require.NoError(t, err)
	instances := slices.Collect(snapshot.All())
	return instances[slices.IndexFunc(instances, func(in observe.Instance) bool { return in.Key.Kind == kind })].Health
}

func TestTheCallersReadiness(t *testing.T) {
	says := func(text string) kube.Status { return kube.Status{Health: observe.NotReady, Message: text} }
	for name, rule := range map[string]kube.Readiness{
		"typed":      kube.NewReadiness("ConfigMap", func(c *corev1.ConfigMap) kube.Status { return says(c.Data["state"]) }),
		"any object": kube.NewReadiness("ConfigMap", func(obj kube.Object) kube.Status { return says(obj.GetName()) }),
		"unstructured": kube.NewReadiness("ConfigMap", func(u *unstructured.Unstructured) kube.Status {
			state, _, _ := unstructured.NestedString(u.Object, "data", "state")
			return says(state)
		}),
	} {
		t.Run(name, func(t *testing.T) {
			a, err := kube.New(kube.Config{FieldManager: "m", Namespace: "ns", Readiness: []kube.Readiness{rule}})
			require.NoError(t, err)
			inBothForms(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: cold}, data: {state: cold}}`, func(obj kube.Object) {
				assert.Equal(t, says("cold"), a.Status(obj))
				assert.Equal(t, observe.NotReady, healthOfKind(t, a, "ConfigMap", obj))
			})
			assert.Equal(t, observe.Ready, a.Status(&corev1.Secret{}).Health, "another kind")
		})
	}
}

func TestAReadinessRuleIsNotTheLastWord(t *testing.T) {
	a, err := kube.New(kube.Config{FieldManager: "m", Readiness: []kube.Readiness{
		kube.NewReadiness("ConfigMap", func(*corev1.ConfigMap) kube.Status { return kube.Status{Health: observe.Ready} }),
		kube.NewReadiness("Secret", func(*corev1.Secret) kube.Status { panic("oops") }),
	}})
	require.NoError(t, err)
	for want, text := range map[string]string{
		"scheduled for deletion": `{apiVersion: v1, kind: ConfigMap, metadata: {deletionTimestamp: "2025-01-01T00:00:00Z"}}`,
		"needs a *v1.ConfigMap":  `{apiVersion: v1, kind: ConfigMap, data: [1]}`,
		"panicked: oops":         `{apiVersion: v1, kind: Secret}`,
	} {
		status := a.Status(parse(t, text))
		assert.NotEqual(t, observe.Ready, status.Health)
		assert.Contains(t, status.Message, want)
	}
}

func TestInvalidReadiness(t *testing.T) {
	ready := func(*corev1.Pod) kube.Status { return kube.Status{} }
	for name, rules := range map[string][]kube.Readiness{
		"zero":        {{}},
		"no kind":     {kube.NewReadiness("", ready)},
		"no function": {kube.NewReadiness[*corev1.Pod]("Pod", nil)},
		"twice":       {kube.NewReadiness("Pod", ready), kube.NewReadiness("Pod", ready)},
	} {
		_, err := kube.New(kube.Config{FieldManager: "m", Readiness: rules})
		assert.ErrorIs(t, err, kube.ErrInvalidConfig, name)
	}
}

func TestAClaimThatWaitsForItsFirstConsumerIsReady(t *testing.T) {
	const (
		class = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, volumeBindingMode: WaitForFirstConsumer}`
		claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: local}, status: {phase: Pending}}`
	)
	for name, tt := range map[string]struct {
		old, new string
		want     observe.Health
	}{
		"it waits":            {"", "", observe.Ready},
		"it binds at once":    {"WaitForFirstConsumer", "Immediate", observe.NotReady},
		"its class is unseen": {"storageClassName: local", "storageClassName: other", observe.NotReady},
		"it has a consumer":   {"name: data", "name: data, annotations: {volume.kubernetes.io/selected-node: node}", observe.NotReady},
		"it names its volume": {"spec: {", "spec: {volumeName: v, ", observe.NotReady},
		"it is being deleted": {"name: data", `name: data, deletionTimestamp: "2025-01-01T00:00:00Z"`, observe.NotReady},
	} {
		t.Run(name, func(t *testing.T) {
			inBothForms(t, strings.Replace(claim, tt.old, tt.new, 1), func(claim kube.Object) {
				assert.Equal(t, tt.want, healthOfKind(t, newAdapter(t), "PersistentVolumeClaim", claim, parse(t, strings.Replace(class, tt.old, tt.new, 1))))
			})
		})
	}
}
