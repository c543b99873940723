//go:build e2e

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/internal/e2e"
	"github.com/reconplan/reconplan/examples/release/api"
)

// The components of the Release in config/sample.yaml.
var (
	sampleDNS   = api.Component{Name: "dns", Version: "1.2.0"}
	sampleProxy = api.Component{Name: "proxy", Version: "3.0.0"}
)

func TestE2E(t *testing.T) {
	server := kubetest.Start(t, newScheme(), "config/crds")
	server.Restrict(t, "config/role.yaml")
	for _, story := range []struct {
		name string
		play func(*stage)
	}{
		{"Apps follow the Releases and their Configs", mainStory},
		{"only Apps with our label are touched", bystanders},
		{"at rest there are no writes", atRest},
		{"a lagging cache causes no second create or delete", laggingCache},
		{"a lagging Release costs no App", laggingRelease},
		{"already exists and not found count as success", overtaken},
		{"the server refuses components that could share a name", badComponents},
	} {
		t.Run(story.name, func(t *testing.T) {
			s := newStage(t, server)
			story.play(s)
			assert.Zero(t, s.controller.Failures(t), "failed reconciles")
		})
	}
}

func mainStory(s *stage) {
	keys := api.References{Secret: "keys"}
	s.produce(sampleProxy, keys)
	s.expect(apps{sampleDNS: configured, sampleProxy: keys})

	// The next release shares the proxy. Its DNS has no Config yet, which holds up nothing else.
	v2 := &api.Release{ObjectMeta: s.meta("v2"), Spec: api.ReleaseSpec{Components: []api.Component{dns2, sampleProxy}}}
	v2.Finalizers = []string{"example.com/hold"}
	s.Create(s.t, v2)
	s.EditStatus(s.t, s.v1, func() { s.v1.Status.InUse = true })
	s.Edit(s.t, s.v1, func() { s.v1.Spec.Deprecated = true })
	assert.Equal(s.t, []string{"apply apps/proxy-3.0.0"}, s.controller.Settle(s.t))
	s.EditStatus(s.t, s.v1, func() { s.v1.Status.InUse = false })
	s.expect(apps{sampleProxy: keys})

	s.Create(s.t, &api.Config{ObjectMeta: s.meta(dns2.ObjectName())})
	s.produce(dns2, configured)
	s.produce(sampleProxy, configured)
	s.expect(apps{dns2: configured, sampleProxy: configured})

	app := &api.App{ObjectMeta: s.meta(dns2.ObjectName())}
	s.Edit(s.t, app, func() { app.Spec.Config = handmade })
	s.expect(apps{dns2: configured, sampleProxy: configured})

	require.NoError(s.t, s.Client.Delete(s.t.Context(), v2)) // its finalizer keeps it
	s.expect(apps{})
}

func bystanders(s *stage) {
	s.Create(s.t, newApp(s.namespace, sampleProxy, "helm"), newApp(s.namespace, dns2, ""))
	takenOver := &api.App{ObjectMeta: s.meta(sampleDNS.ObjectName())}
	s.Edit(s.t, takenOver, func() { takenOver.Labels, takenOver.Spec.Config = nil, handmade })
	s.controller.Poke(s.t, takenOver)
	assert.Empty(s.t, s.controller.Settle(s.t))

	s.produce(sampleProxy, configured)
	s.Create(s.t, newApp(s.namespace, dns1, controllerName))
	s.expect(apps{sampleDNS: handmade, sampleProxy: handmade, dns2: handmade})
	require.NoError(s.t, s.Client.Delete(s.t.Context(), s.v1))
	s.controller.Poke(s.t, takenOver)
	assert.Equal(s.t, []string{"delete apps/dns-1.0.0"}, s.controller.Settle(s.t))
}

func atRest(s *stage) {
	name := s.meta(sampleDNS.ObjectName())
	for _, restart := range []bool{false, true} {
		if restart {
			s.controller.Stop()
			s.controller = s.Run(s.t, setup)
		}
		for _, obj := range []client.Object{s.v1, &api.Config{ObjectMeta: name}, &api.App{ObjectMeta: name}} {
			s.controller.Poke(s.t, obj)
		}
		assert.Empty(s.t, s.controller.Settle(s.t), "restarted: %v", restart)
	}
}

func laggingCache(s *stage) {
	s.swapBehindLaggingCache(func() {})
	s.expect(apps{sampleProxy: configured})
}

// laggingRelease has the cache show an App, and not yet the Release that calls for it, as it may after a restart.
func laggingRelease(s *stage) {
	defer s.controller.Lag("releases")()
	s.Edit(s.t, s.v1, func() { s.v1.Spec.Components = append(s.v1.Spec.Components, dns2) })
	app := newApp(s.namespace, dns2, controllerName)
	s.Create(s.t, app)
	s.controller.Poke(s.t, app)
	assert.Empty(s.t, s.controller.Settle(s.t))
}

func overtaken(s *stage) {
	s.swapBehindLaggingCache(func() {
		s.Create(s.t, newApp(s.namespace, sampleProxy, "helm"))
		require.NoError(s.t, s.Client.Delete(s.t.Context(), newApp(s.namespace, sampleDNS, "")))
	})
	s.expect(apps{sampleProxy: handmade})
}

// swapBehindLaggingCache calls for one create and one delete while the controller hears nothing of Apps.
func (s *stage) swapBehindLaggingCache(unheard func()) {
	catchUp := s.controller.Lag("apps")
	unheard()
	s.produce(sampleProxy, configured)
	s.Edit(s.t, s.v1, func() { s.v1.Spec.Components = []api.Component{sampleProxy} })
	for range 3 {
		s.controller.Poke(s.t, s.v1)
	}
	assert.ElementsMatch(s.t, []string{"apply apps/proxy-3.0.0", "delete apps/dns-1.2.0"}, s.controller.Settle(s.t))
	catchUp()
	s.controller.Poke(s.t, s.v1)
	assert.Empty(s.t, s.controller.Settle(s.t))
}

func badComponents(s *stage) {
	for _, c := range []api.Component{{Name: "a", Version: "b-1.0.0"}, {Name: "a-1.0.0", Version: "1.0.0"}, {Name: "a", Version: "1.0.0+B"}} {
		err := s.Client.Create(s.t.Context(), &api.Release{ObjectMeta: s.meta("bad"), Spec: api.ReleaseSpec{Components: []api.Component{c}}})
		assert.True(s.t, apierrors.IsInvalid(err), "%v: %v", c, err)
	}
}

// A stage is a namespace with the sample Release, and a controller at rest. The DNS has its App, and the proxy
// waits for its Config.
type stage struct {
	*kubetest.Server
	t          *testing.T
	controller *kubetest.Manager
	namespace  string
	v1         *api.Release
}

func newStage(t *testing.T, server *kubetest.Server) *stage {
	s := &stage{Server: server, t: t, namespace: server.Namespace(t), controller: server.Run(t, setup)}
	s.v1 = &api.Release{ObjectMeta: s.meta("v1")}
	s.CreateFrom(t, s.namespace, "config/sample.yaml")
	s.produce(sampleDNS, configured)
	s.expect(apps{sampleDNS: configured})
	require.Equal(t, []string{"apply apps/dns-1.2.0"}, s.controller.Settle(t))
	return s
}

func (s *stage) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

// produce plays the controller of Configs.
func (s *stage) produce(c api.Component, references api.References) {
	config := &api.Config{ObjectMeta: s.meta(c.ObjectName())}
	s.EditStatus(s.t, config, func() { config.Status = references })
}

// expect waits until there are just these Apps.
func (s *stage) expect(want apps) {
	s.t.Helper()
	e2e.Eventually(s.t, func(t *assert.CollectT) {
		var list api.AppList
		require.NoError(t, s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
		got := apps{}
		for _, app := range list.Items {
			got[app.Spec.Component] = app.Spec.Config
		}
		assert.Equal(t, want, got)
	})
}
