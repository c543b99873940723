package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/examples/release/api"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var (
	dns1  = api.Component{Name: "dns", Version: "1.0.0"}
	dns2  = api.Component{Name: "dns", Version: "2.0.0"}
	proxy = api.Component{Name: "proxy", Version: "1.0.0"}

	configured = api.References{ConfigMap: "values"}
)

// A change edits the inputs of a namespace.
type change func(*inputs)

// with returns a namespace in which the Config of each component has produced a ConfigMap.
func with(changes ...change) inputs {
	in := inputs{namespace: "ns", apps: kube.Listing{Owner: kube.Owner{Name: controllerName}}}
	for _, c := range []api.Component{dns1, dns2, proxy} {
		in.configs = append(in.configs, api.Config{ObjectMeta: metav1.ObjectMeta{Name: c.ObjectName()}, Status: configured})
	}
	for _, change := range changes {
		change(&in)
	}
	return in
}

func release(components ...api.Component) change {
	return func(in *inputs) {
		in.releases = append(in.releases, api.Release{Spec: api.ReleaseSpec{Components: components}})
	}
}

// These change the Release before them.
func deprecated(in *inputs) { in.releases[len(in.releases)-1].Spec.Deprecated = true }
func inUse(in *inputs)      { in.releases[len(in.releases)-1].Status.InUse = true }
func deleting(in *inputs)   { in.releases[len(in.releases)-1].DeletionTimestamp = &metav1.Time{} }

func noConfig(c api.Component) change {
	return func(in *inputs) {
		in.configs = slices.DeleteFunc(in.configs, func(config api.Config) bool { return config.Name == c.ObjectName() })
	}
}

func config(c api.Component, produced api.References) change {
	return func(in *inputs) {
		noConfig(c)(in)
		in.configs = append(in.configs, api.Config{ObjectMeta: metav1.ObjectMeta{Name: c.ObjectName()}, Status: produced})
	}
}

func newApp(namespace string, c api.Component, managedBy string) *api.App {
	app := &api.App{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: c.ObjectName()}, Spec: api.AppSpec{Component: c, Config: handmade}}
	if managedBy != "" {
		app.Labels = map[string]string{managedByLabel: managedBy}
	}
	return app
}

var handmade = api.References{ConfigMap: "handmade"}

// app adds a live App that the controller did not write, unless it has a record.
func app(c api.Component, managedBy string, record ...observe.Record) change {
	return func(in *inputs) {
		app := newApp(in.namespace, c, managedBy)
		app.UID = types.UID(app.Name)
		for _, r := range record {
			app.Annotations = map[string]string{kube.RecordAnnotation: r.String()}
		}
		in.apps.Objects = append(in.apps.Objects, app)
	}
}

func appsNotListed(in *inputs) {
	in.apps.Unobserved = []desired.Key{{Kind: "App.release.example.com", Scope: in.namespace}}
}

// apps gives what each App carries.
type apps map[api.Component]api.References

func TestPlans(t *testing.T) {
	ours := observe.Record{Owner: controllerName}
	tests := []struct {
		name        string
		before, now inputs // the controller has caught up with before
		want        string // without the Apps' kind and namespace
		finally     apps
	}{
		{
			name: "there is one App for each distinct component",
			now:  with(release(dns1, proxy), release(dns2, proxy, proxy)),
			want: `
				1 create dns-1.0.0: missing
				2 create dns-2.0.0: missing
				3 create proxy-1.0.0: missing`,
			finally: apps{dns1: configured, dns2: configured, proxy: configured},
		},
		{
			name:    "at rest there is nothing to do",
			before:  with(release(dns1, proxy)),
			now:     with(release(dns1, proxy)),
			finally: apps{dns1: configured, proxy: configured},
		},
		{
			name:    "an App stays while any Release needs it",
			before:  with(release(dns1, proxy), release(dns2, proxy)),
			now:     with(release(dns2, proxy)),
			want:    `1 delete dns-1.0.0: pruned`,
			finally: apps{dns2: configured, proxy: configured},
		},
		{
			name:   "the last Release takes its Apps along",
			before: with(release(dns1)),
			now:    with(),
			want:   `1 delete dns-1.0.0: pruned`,
		},
		{
			name:    "a Release that is being deleted does not count, even in use",
			before:  with(release(dns1), release(dns2)),
			now:     with(release(dns1, proxy), inUse, deleting, release(dns2)),
			want:    `1 delete dns-1.0.0: pruned`,
			finally: apps{dns2: configured},
		},
		{
			name:    "a deprecated, unused Release does not count",
			before:  with(release(dns1), release(dns2)),
			now:     with(release(dns1, proxy), deprecated, release(dns2)),
			want:    `1 delete dns-1.0.0: pruned`,
			finally: apps{dns2: configured},
		},
		{
			name:    "a deprecated Release counts while it is in use",
			before:  with(release(dns1)),
			now:     with(release(dns1, proxy), deprecated, inUse),
			want:    `1 create proxy-1.0.0: missing`,
			finally: apps{dns1: configured, proxy: configured},
		},
		{
			name: "an App waits for its Config to exist",
			now:  with(release(dns1), noConfig(dns1)),
			want: `held dns-1.0.0: left`,
		},
		{
			name: "an App waits for its Config to produce a reference",
			now:  with(release(dns1), config(dns1, api.References{})),
			want: `held dns-1.0.0: left`,
		},
		{
			name:    "a Secret is enough, and the App carries it",
			before:  with(release(dns1), config(dns1, api.References{})),
			now:     with(release(dns1), config(dns1, api.References{Secret: "keys"})),
			want:    `1 create dns-1.0.0: missing`,
			finally: apps{dns1: {Secret: "keys"}},
		},
		{
			name:    "an App carries both references",
			before:  with(release(dns1)),
			now:     with(release(dns1), config(dns1, api.References{ConfigMap: "values-2", Secret: "keys"})),
			want:    `1 update dns-1.0.0: changed`,
			finally: apps{dns1: {ConfigMap: "values-2", Secret: "keys"}},
		},
		{
			name:    "an App drops a reference that its Config has dropped",
			before:  with(release(dns1), config(dns1, api.References{ConfigMap: "values", Secret: "keys"})),
			now:     with(release(dns1)),
			want:    `1 update dns-1.0.0: changed`,
			finally: apps{dns1: configured},
		},
		{
			name:   "while one App waits, the others proceed and obsolete ones are deleted",
			before: with(release(dns1)),
			now:    with(release(dns2, proxy), noConfig(dns2)),
			want: `
				1 create proxy-1.0.0: missing
				2 delete dns-1.0.0: pruned
				held dns-2.0.0: left`,
			finally: apps{proxy: configured},
		},
		{
			name:    "an App whose Config has gone stays as it is",
			before:  with(release(dns1)),
			now:     with(release(dns1), noConfig(dns1)),
			want:    `held dns-1.0.0: left`,
			finally: apps{dns1: configured},
		},
		{
			name:    "Apps without our label are not deleted",
			now:     with(app(dns1, ""), app(dns2, "helm"), app(proxy, controllerName)),
			want:    `1 delete proxy-1.0.0: pruned`,
			finally: apps{dns1: handmade, dns2: handmade},
		},
		{
			name: "a copy of one of our Apps is not deleted",
			now: with(app(dns1, controllerName), func(in *inputs) {
				in.apps.Objects[0].SetAnnotations(map[string]string{kube.ObjectAnnotation: "App.release.example.com/elsewhere/dns-1.0.0"})
			}),
			finally: apps{dns1: handmade},
		},
		{
			name: "Apps without our label are not changed",
			now:  with(release(dns1, dns2, proxy), app(dns1, ""), app(dns2, "helm"), app(proxy, controllerName)),
			want: `
				1 update proxy-1.0.0: changed
				held dns-1.0.0: foreign
				held dns-2.0.0: foreign`,
			finally: apps{dns1: handmade, dns2: handmade, proxy: configured},
		},
		{
			name:    "an App with our label that is right already only gets a record",
			now:     with(release(dns1), config(dns1, handmade), app(dns1, controllerName)),
			want:    `1 stamp dns-1.0.0: stale-record`,
			finally: apps{dns1: handmade},
		},
		{
			name:    "an App that has lost our label is no longer ours",
			now:     with(release(dns1), app(dns1, "", ours), app(dns2, "", ours), app(proxy, "helm", ours)),
			want:    `held dns-1.0.0: foreign`,
			finally: apps{dns1: handmade, dns2: handmade, proxy: handmade},
		},
		{
			name:   "someone else's App does not keep obsolete ones",
			before: with(release(dns1)),
			now:    with(release(dns2), app(dns2, "helm")),
			want: `
				1 delete dns-1.0.0: pruned
				held dns-2.0.0: foreign`,
			finally: apps{dns2: handmade},
		},
		{
			name:   "a failed list of Apps deletes nothing, and creates nothing",
			before: with(release(dns1)),
			now:    with(release(dns2), appsNotListed),
			want: `
				held App.release.example.com/ns/"": not-observed
				held dns-2.0.0: not-observed`,
			finally: apps{dns1: configured},
		},
	}
	r, err := newReconciler(fake.NewClientBuilder().WithScheme(newScheme()).Build())
	require.NoError(t, err)
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			previous, _, err := describe(r.adapter, test.before)
			require.NoError(t, err)
			spec, snapshot, err := describe(r.adapter, test.now)
			require.NoError(t, err)

			c := plantest.Case{
				Build:      r.planner.Build,
				Previous:   slices.Collect(previous.All()),
				Observed:   slices.Collect(snapshot.All()),
				Unobserved: snapshot.Unobserved(),
				Desired:    slices.Collect(spec.All()),
				Options:    options,
				Want:       withKeys.Replace(test.want),
				Finally:    test.finally.check,
			}
			plantest.Check(t, c)
			plantest.Simulate(t, c)
		})
	}
}

var withKeys = strings.NewReplacer(" dns-", " App.release.example.com/ns/dns-", " proxy-", " App.release.example.com/ns/proxy-")

func (want apps) check(_ *plan.Plan, world []observe.Instance) error {
	got := apps{}
	for _, in := range world {
		spec := in.Value.(*api.App).Spec
		got[spec.Component] = spec.Config
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the Apps are %v, not %v", got, want)
	}
	return nil
}

func TestDescribeRefusesTwoComponentsWithOneName(t *testing.T) {
	r, err := newReconciler(fake.NewClientBuilder().WithScheme(newScheme()).Build())
	require.NoError(t, err)
	// The CRD admits no such versions.
	_, _, err = describe(r.adapter, with(release(api.Component{Name: "a-b", Version: "c"}, api.Component{Name: "a", Version: "b-c"})))
	assert.ErrorIs(t, err, desired.ErrDuplicateKey)
}
