package kubetest

import (
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/internal/offline"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
)

// A Cluster is what a [Model] and a [Server] have in common. A request that fails ends the test.
type Cluster struct {
	// Client is the test's own. It has no cache, and its writes are not counted.
	Client client.Client
}

// Reconcile makes one pass of a controller for each owner, without a manager, and returns the plans that it has run.
func (c *Cluster) Reconcile(t *testing.T, of *controller.Controller) controller.Previews {
	t.Helper()
	previews, err := of.Preview(t.Context(), c.Client)
	require.NoError(t, err)
	insides, err := offline.Open(of, c.Client.Scheme())
	require.NoError(t, err)
	require.NoError(t, insides.Sweep(logr.NewContext(t.Context(), logr.Discard()), c.Client))
	return previews
}

// Namespace creates a namespace with the service account that Pods need, and returns its name.
func (c *Cluster) Namespace(t *testing.T) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	c.Create(t, namespace)
	c.Create(t, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "default"}})
	return namespace.Name
}

// Create creates the objects, in order.
func (c *Cluster) Create(t *testing.T, objects ...client.Object) {
	t.Helper()
	for _, obj := range objects {
		require.NoError(t, c.Client.Create(t.Context(), obj))
	}
}

// CreateFrom creates the objects of a manifest file in a namespace.
func (c *Cluster) CreateFrom(t *testing.T, namespace, path string) {
	t.Helper()
	manifests, err := manifest.ReadPaths(path)
	require.NoError(t, err)
	for _, m := range manifests {
		m.Object.SetNamespace(namespace)
		c.Create(t, m.Object)
	}
}

// Edit reads obj afresh, calls edit, and patches the object with what that has changed in obj.
func (c *Cluster) Edit(t *testing.T, obj client.Object, edit func()) {
	t.Helper()
	require.NoError(t, c.Client.Patch(t.Context(), obj, c.patch(t, obj, edit)))
}

// EditStatus is [Cluster.Edit] for the status subresource.
func (c *Cluster) EditStatus(t *testing.T, obj client.Object, edit func()) {
	t.Helper()
	require.NoError(t, c.Client.Status().Patch(t.Context(), obj, c.patch(t, obj, edit)))
}

func (c *Cluster) patch(t *testing.T, obj client.Object, edit func()) client.Patch {
	t.Helper()
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
	before := obj.DeepCopyObject().(client.Object)
	edit()
	return client.MergeFrom(before)
}
