package kubetest

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/internal/apiserver"
	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
)

// A Model is a cluster in memory. It has the server's defaults, field ownership, preconditions and immutable
// fields, and a part of its validation. It has no admission, no RBAC and no watches, and needs no Namespace to exist.
type Model struct {
	Cluster

	// Fails picks the objects that never become ready. A Job or a rollout then fails.
	Fails func(client.Object) bool

	// Play is called whenever time passes, after the built-in controllers. It plays any others, such as
	// that of a custom kind. It must do the same whenever it finds the same objects.
	Play func(context.Context, client.Client) error

	server *apiserver.Server
}

// NewModel returns an empty cluster with the CRDs in some files or folders. A kind that only the
// scheme knows is served too, with namespaces and a status but no schema.
func NewModel(t *testing.T, scheme *runtime.Scheme, crdPaths ...string) *Model {
	t.Helper()
	require.NotNil(t, scheme, "a Model needs a scheme")
	var crds []object.Map
	if len(crdPaths) > 0 {
		manifests, err := manifest.ReadPaths(crdPaths...)
		require.NoError(t, err)
		for _, m := range manifests {
			if kinds.IsDefinition(m.Object.Object) {
				crds = append(crds, m.Object.Object)
			}
		}
	}
	server, err := apiserver.New(scheme, crds...)
	require.NoError(t, err)
	return &Model{Cluster: Cluster{server.Client()}, server: server}
}

// Wait lets time pass: what is being deleted goes, garbage is collected, Jobs end, and
// workloads, Pods and volume claims become ready. A workload gets no Pods.
func (m *Model) Wait(t *testing.T) {
	t.Helper()
	require.NoError(t, m.wait(t.Context(), m.server))
}

func (m *Model) wait(ctx context.Context, s *apiserver.Server) error {
	var unreadable error
	err := s.Wait(func(content object.Map) bool {
		if m.Fails == nil {
			return false
		}
		obj, err := s.Decode(content)
		unreadable = errors.Join(unreadable, err)
		return err == nil && m.Fails(obj)
	})
	if err = errors.Join(err, unreadable); err != nil || m.Play == nil {
		return err
	}
	return m.Play(ctx, s.Client())
}

// Settle has a controller make passes, and time pass, until neither changes anything. It returns the last plans.
func (m *Model) Settle(t *testing.T, c *controller.Controller) controller.Previews {
	t.Helper()
	const maxPasses = 500
	for passes := 1; ; passes++ {
		before := m.server.Fingerprint()
		previews := m.Reconcile(t, c)
		if m.server.Fingerprint() == before {
			if m.Wait(t); m.server.Fingerprint() == before {
				return previews
			}
		}
		require.Less(t, passes, maxPasses, "the controller does not come to rest:\n%v", previews)
	}
}
