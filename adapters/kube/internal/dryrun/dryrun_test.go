package dryrun

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// afterApply returns the object that an apply of the manifest leaves, with the manager owning all of it.
func afterApply(t *testing.T, catalog kinds.Catalog, manifest string) object.Map {
	t.Helper()
	obj := parse(t, manifest)
	kind := catalog.Lookup(object.GVK(obj))
	value, err := kind.Schema.FromUnstructured(obj)
	require.NoError(t, err)
	set, err := value.ToFieldSet()
	require.NoError(t, err)
	fields, err := set.ToJSON()
	require.NoError(t, err)
	live, err := kind.Store(obj, nil)
	require.NoError(t, err)
	object.Child(live, "metadata")["managedFields"] = []any{object.Map{
		"manager": manager, "operation": "Apply", "apiVersion": obj["apiVersion"], "fieldsV1": parse(t, string(fields)),
	}}
	return live
}

func widgets(t *testing.T) kinds.Catalog {
	t.Helper()
	catalog, err := kinds.Catalog{}.With(widgetCRD(t))
	require.NoError(t, err)
	return catalog
}

func lines(result Result) (list []string) {
	for _, c := range result.Changes {
		list = append(list, fmt.Sprintf("%v %s %v: %v > %v", c.Effect, c.Op, c.Path, c.Old, c.New))
	}
	return list
}

func deployment(metadata, spec, containers string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, ` + metadata + `}, spec: {` + spec +
		` selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [` + containers + `]}}}}`
}

func widget(spec string) string {
	return `{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {` + spec + `}}`
}

func job(spec, pod string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {` + spec + ` template: {spec: {restartPolicy: Never, ` + pod + `}}}}`
}

func exportedJob(container string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {selector: {matchLabels: {controller-uid: u}},
		template: {metadata: {labels: {controller-uid: u}}, spec: {restartPolicy: Never, containers: [` + container + `]}}}}`
}

const (
	web         = `{name: web, image: "web:1"}`
	proxy       = `{name: proxy, image: "proxy:1"}`
	bookkeeping = `labels: {example.com/owner: me}, annotations: {example.com/record: r1}`
)

var bookkeepingPaths = object.Patterns{
	{"metadata", "annotations", "example.com/record"},
	{"metadata", "labels", "example.com/owner"},
}

func TestApply(t *testing.T) {
	const containers = "spec.template.spec.containers"
	catalog := widgets(t)
	for _, tt := range []struct {
		name, applied, desired string
		ignore                 object.Patterns
		minor                  int
		want                   []string
		doubt                  Doubt
		// quick says that the answer must come without a simulation.
		quick bool
	}{
		{
			name:    "an item is named by its key",
			applied: deployment("", "", proxy+","+web), desired: deployment("", "", `{name: web, image: "web:2"}`),
			want: []string{
				"update removed " + containers + "[name=proxy]: map[image:proxy:1 imagePullPolicy:IfNotPresent name:proxy resources:map[] " +
					"terminationMessagePath:/dev/termination-log terminationMessagePolicy:File] > <nil>",
				"update changed " + containers + "[name=web].image: web:1 > web:2",
			},
		},
		{
			name:    "a new order is one change",
			applied: deployment("", "", proxy+","+web), desired: deployment("", "", web+","+proxy),
			want: []string{"update reordered " + containers + ": [proxy web] > [web proxy]"},
		},
		{
			name:    "a removed field returns to its default",
			applied: deployment("", "replicas: 3, revisionHistoryLimit: 10,", web), desired: deployment("", "", web),
			want: []string{"update changed spec.replicas: 3 > 1"},
		},
		{
			name:    "the writer's own label and annotation are no change",
			applied: deployment(bookkeeping, "", web), desired: deployment("", "", web),
			ignore: bookkeepingPaths, quick: true,
		},
		{
			name:    "a label beside an ignored one is still removed",
			applied: deployment("labels: {example.com/owner: me, tier: web}", "", web), desired: deployment("", "", web),
			ignore: bookkeepingPaths,
			want:   []string{"update removed metadata.labels.tier: web > <nil>"},
		},
		{
			name:    "ignored paths differ",
			applied: deployment("", "replicas: 9,", web), desired: deployment("", "replicas: 2,", `{name: web, image: "web:2"}`),
			ignore: object.Patterns{{"spec", "replicas"}, object.Dotted(containers + ".*.image")}, quick: true,
		},
		{
			name:    "an ignored immutable field causes no replacement",
			applied: job("", "containers: ["+web+"]"), desired: job("backoffLimit: 1,", `containers: [{name: web, image: "web:2"}]`),
			ignore: object.Patterns{object.Dotted(containers + ".*.image")},
			want:   []string{"update changed spec.backoffLimit: 6 > 1"},
		},
		{
			name:    "what a Go struct adds, and what kubectl get adds, is no change",
			applied: deployment("", "", web),
			desired: deployment(`creationTimestamp: null, resourceVersion: "1"`, "strategy: {},", `{name: web, image: "web:1", resources: {}, env: []}`),
			quick:   true,
		},
		{
			name:    "the defaults of a strategy go with it",
			applied: deployment("", "", web), desired: deployment("", "strategy: {type: Recreate},", web),
			want: []string{
				"update removed spec.strategy.rollingUpdate: map[maxSurge:25% maxUnavailable:25%] > <nil>",
				"update changed spec.strategy.type: RollingUpdate > Recreate",
			},
		},
		{
			name:    "a manifest that cannot be created replaces nothing",
			applied: job("", "containers: ["+web+"]"), desired: job("", `containers: [{name: web, image: "web:1", imagePullPolicy: Often}]`),
			want: []string{"forbidden changed " + containers + "[name=web].imagePullPolicy: IfNotPresent > Often"},
		},
		{
			name:    "a copy of a live Job does not replace it",
			applied: exportedJob(web), desired: exportedJob(`{name: web, image: "web:2"}`),
			want: []string{"forbidden changed " + containers + "[name=web].image: web:1 > web:2"},
		},
		{
			name:    "an empty value of a Secret may be written as null",
			applied: `{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: ""}}`,
			desired: `{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: null}}`,
		},
		{
			name:    "null in free-form JSON is a value",
			applied: `{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: a}, data: {a: 1}}`,
			desired: `{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: a}, data: {a: 1, b: null}}`,
			want:    []string{"replace added data.b: <nil> > <nil>"},
		},
		{
			name:    "the server counts a DaemonSet's templates itself",
			applied: `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a, annotations: {deprecated.daemonset.template.generation: "3"}}}`,
			desired: `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a, annotations: {deprecated.daemonset.template.generation: "1"}}}`,
		},
		{
			name:    "a server that did not default maxUnavailable drops it",
			applied: `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}}`,
			desired: `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}}`,
		},
		{
			name:    "a server that kept maxUnavailable defaults it",
			applied: `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}}`,
			desired: `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}}`,
			want:    []string{"update changed spec.updateStrategy.rollingUpdate.maxUnavailable: 2 > 1"},
		},
		{
			name:    "an annotation that the server drops is no change",
			applied: job("", "containers: ["+web+"]"),
			desired: strings.Replace(job("", "containers: ["+web+"]"), "template: {", `template: {metadata: {annotations: {pod.beta.kubernetes.io/init-containers: "[]"}},`, 1),
		},
		{
			name:    "a default that is immutable is not derived afresh",
			applied: pod("", "", ""), desired: strings.Replace(pod("", "", ""), "web:1", "web:latest", 1),
			want: []string{"update changed spec.containers[name=web].image: web:1 > web:latest"},
		},
		{
			name:    "a misspelt field replaces nothing",
			applied: job("", "containers: ["+web+"]"), desired: job("backofLimit: 1,", `containers: [{name: web, image: "web:2"}]`),
			want:  []string{"update added spec.backofLimit: <nil> > 1", "forbidden changed " + containers + "[name=web].image: web:1 > web:2"},
			doubt: UnknownFields,
		},
		{
			name:    "a suspended Job's resources are immutable",
			applied: job("suspend: true,", "containers: ["+web+"]"),
			desired: job("suspend: true,", `containers: [{name: web, image: "web:1", resources: {limits: {cpu: 1}}}]`),
			want:    []string{"replace added " + containers + "[name=web].resources.limits.cpu: <nil> > 1"},
		},
		{
			name:    "a suspended Job's resources are mutable on a later release",
			applied: job("suspend: true,", "containers: ["+web+"]"),
			desired: job("suspend: true,", `containers: [{name: web, image: "web:1", resources: {limits: {cpu: 1}}}]`),
			minor:   36,
			want:    []string{"update added " + containers + "[name=web].resources.limits.cpu: <nil> > 1"},
		},
		{
			name:    "an immutable quantity may be respelled",
			applied: job("", `containers: [{name: web, image: web, resources: {limits: {memory: 1G}}}]`),
			desired: job("", `containers: [{name: web, image: web, resources: {limits: {memory: "1e9"}}}]`),
			want:    []string{"update changed " + containers + "[name=web].resources.limits.memory: 1G > 1e9"},
		},
		{
			name:    "defaults of a custom kind inside an atomic list",
			applied: widget("steps: [{run: a}], ports: [{port: 80}]"), desired: widget("steps: [{run: a}], ports: [{port: 80}]"), quick: true,
		},
		{
			name:    "a sameness rule replaces, and only for its own field",
			applied: widget("engine: one, ports: [{port: 80, name: a}]"), desired: widget("engine: one, replicas: 2, ports: [{port: 80, name: b}]"),
			want: []string{"replace changed spec.ports[port=80,protocol=TCP].name: a > b", "update changed spec.replicas: 1 > 2"},
		},
		{
			name:    "a sameness rule does not stop a removal",
			applied: widget("engine: one, size: 1"), desired: widget("size: 1"),
			want: []string{"update removed spec.engine: one > <nil>"},
		},
		{
			name:    "a rule of order forbids",
			applied: widget("size: 5"), desired: widget("size: 4"),
			want: []string{"forbidden changed spec.size: 5 > 4"},
		},
		{
			name:    "an invalid custom object replaces nothing",
			applied: widget("engine: one"), desired: widget("engine: four"),
			want: []string{"forbidden changed spec.engine: one > four"},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			req := Request{
				Desired: parse(t, tt.desired), Live: afterApply(t, catalog, tt.applied),
				Manager: manager, Catalog: catalog, Ignore: tt.ignore, Minor: tt.minor,
			}
			before := toJSON(t, req)
			result, err := Apply(req)
			require.NoError(t, err)
			assert.Equal(t, tt.want, lines(result))
			assert.Equal(t, tt.doubt, result.Doubt)
			assert.JSONEq(t, before, toJSON(t, req), "the input has changed")
			for _, change := range result.Changes {
				assert.Equal(t, change.Effect > rule.Update, change.Reason != "", change)
			}
			if tt.quick {
				kind := catalog.Lookup(object.GVK(req.Desired))
				assert.True(t, provablyUnchanged(req, kind))
				simulated, err := simulate(req, kind, nil)
				require.NoError(t, err)
				assert.Empty(t, simulated)
			}
		})
	}
}

func TestDoubts(t *testing.T) {
	crd := widgetCRD(t)
	object.Child(crd, "spec")["conversion"] = object.Map{"strategy": "Webhook"}
	byWebhook, err := kinds.Catalog{}.With(crd)
	require.NoError(t, err)
	edit := func(obj object.Map, change func(object.Map)) object.Map { change(obj); return obj }
	const v2 = `{apiVersion: example.com/v2, kind: Widget, metadata: {name: a}, spec: {size: 1}}`
	ours := func(obj object.Map) object.Map { return object.Child(object.List(obj, "metadata", "managedFields")[0]) }

	for name, tt := range map[string]struct {
		req     Request
		want    Doubt
		changes []string
	}{
		"no CRD": {req: Request{Desired: parse(t, widget("size: 2")), Live: parse(t, widget("size: 1"))}, want: NoSchema},
		"no managedFields": {
			req:  Request{Desired: parse(t, widget("size: 2")), Live: parse(t, widget("size: 1, engine: one")), Catalog: byWebhook},
			want: NoManagedFields, changes: []string{"update changed spec.size: 1 > 2"},
		},
		"read in another version": {
			req:  Request{Desired: parse(t, widget("size: 1")), Live: afterApply(t, byWebhook, v2), Catalog: byWebhook},
			want: OtherVersion,
		},
		"applied in another version": {
			req: Request{Desired: parse(t, widget("size: 1")), Catalog: byWebhook,
				Live: edit(afterApply(t, byWebhook, v2), func(obj object.Map) { obj["apiVersion"] = "example.com/v1" })},
			want: OtherVersion,
		},
		"another version without a webhook": {
			req:     Request{Desired: parse(t, widget("engine: one")), Live: afterApply(t, byWebhook, v2), Catalog: widgets(t)},
			changes: []string{"update added spec.engine: <nil> > one", "update removed spec.size: 1 > <nil>"},
		},
		"a newer server's default": {
			req: Request{Desired: parse(t, deployment("", "replicas: 2,", web)),
				Live: edit(afterApply(t, byWebhook, deployment("", "", web)), func(obj object.Map) { object.Child(obj, "spec")["future"] = 1 })},
			changes: []string{"update changed spec.replicas: 1 > 2"},
		},
		"a newer server's field that we dropped": {
			req: Request{Desired: parse(t, deployment("", "", web)),
				Live: edit(afterApply(t, byWebhook, deployment("", "", web)), func(obj object.Map) {
					object.Child(obj, "spec")["future"] = 1
					object.Child(ours(obj), "fieldsV1", "f:spec")["f:future"] = object.Map{}
				})},
			want: UnknownFields,
		},
		"written by us, but not applied": {
			req: Request{Desired: parse(t, deployment("", "", web)),
				Live: edit(afterApply(t, byWebhook, deployment("labels: {a: b}", "", web)), func(obj object.Map) { ours(obj)["operation"] = "Update" })},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tt.req.Manager = manager
			result, err := Apply(tt.req)
			require.NoError(t, err)
			assert.Equal(t, tt.want, result.Doubt)
			assert.Equal(t, tt.changes, lines(result))
		})
	}
}

func TestEffectAt(t *testing.T) {
	const class = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: a}, provisioner: p, `
	for _, tt := range []struct {
		name, live, desired, pointer string
		want                         rule.Effect
	}{
		{"changed", class + `parameters: {a: b}}`, class + `parameters: {a: c}}`, "/parameters/a", rule.Replace},
		{"removed", class + `parameters: {a: b}}`, class + `}`, "/parameters/a", rule.Replace},
		{"removed at its default", class + `reclaimPolicy: Delete}`, class + `}`, "/reclaimPolicy", rule.Update},
		{"beside an immutable change", class + `parameters: {a: b}}`, class + `mountOptions: [a]}`, "/mountOptions", rule.Update},
		{"a removed item", job("", "containers: ["+web+","+proxy+"]"), job("", "containers: ["+web+"]"), "/spec/template/spec/containers/1", rule.Replace},
		{"no schema", widget("engine: one"), widget("engine: two"), "/spec/engine", rule.Update},
	} {
		t.Run(tt.name, func(t *testing.T) {
			path, err := object.ParsePointer(tt.pointer)
			require.NoError(t, err)
			effect, reason, err := EffectAt(Request{Desired: parse(t, tt.desired), Live: parse(t, tt.live), Manager: manager}, path)
			require.NoError(t, err)
			assert.Equal(t, tt.want, effect)
			assert.Equal(t, effect > rule.Update, reason != "")
		})
	}
}

func TestKeepLive(t *testing.T) {
	got, err := Manifest(Request{
		Desired: parse(t, deployment("", "replicas: 2, paused: true,", `{name: new, image: "new:1"}, {name: web, image: "web:2"}`)),
		Live:    parse(t, deployment(bookkeeping, "replicas: 9,", web)),
		Ignore:  append(object.Patterns{{"spec", "replicas"}, {"spec", "paused"}, object.Dotted("spec.template.spec.containers.*.image")}, bookkeepingPaths...),
	})
	require.NoError(t, err)
	assert.Equal(t, parse(t, deployment(bookkeeping, "replicas: 9,", `{name: new, image: "new:1"},`+web)), got)
}

func TestSecretsAreNeverShown(t *testing.T) {
	secret := func(metadata, fields string) string {
		return `{apiVersion: v1, kind: Secret, metadata: {name: a, ` + metadata + `}, ` + fields + `}`
	}
	live := afterApply(t, kinds.Catalog{}, secret("", `data: {a: NzM1MTcz}`))
	for fields, wantErr := range map[string]bool{
		`stringData: {a: "x735173"}`:                   false,
		`data: {b: NzM1MTcz}`:                          false,
		`strngData: {a: "735173"}`:                     false,
		`type: other, stringData: {a: "735173x"}`:      false,
		`stringData: {a: 735173}`:                      true,
		`stringData: ["735173"]`:                       true,
		`stringData: {a: {b: "735173"}}`:               true,
		`data: {a: "735173!"}`:                         true,
		`immutable: "735173", data: {a: NzM1MTcz}`:     true,
		`type: kubernetes.io/tls, data: {a: NzM1MTcz}`: false,
	} {
		t.Run(fields, func(t *testing.T) {
			result, err := Apply(Request{Desired: parse(t, secret(`annotations: {copy: "735173"}`, fields)), Live: live, Manager: manager})
			assert.Equal(t, wantErr, err != nil, err)
			assert.Equal(t, wantErr, len(result.Changes) == 0)
			assert.NotRegexp(t, "735173|NzM1MTcz", fmt.Sprintf("%+v %+v", result, err))
			for _, change := range result.Changes {
				assert.Equal(t, change.Path.String() != "type", change.Sensitive, change)
			}
		})
	}
}

func TestBadInputIsAnError(t *testing.T) {
	live := afterApply(t, kinds.Catalog{}, deployment("", "", web))
	with := func(field string, value any) object.Map {
		obj := parse(t, deployment("", "", web))
		object.Child(obj, "spec")[field] = value
		return obj
	}
	loop := object.Map{}
	loop["again"] = loop
	for name, tt := range map[string]struct {
		req     Request
		cause   error
		message string
	}{
		"no manager":        {Request{Desired: live, Live: live}, ErrRequest, "no field manager"},
		"no manifest":       {Request{Live: live, Manager: manager}, ErrDesired, "apiVersion and kind are required"},
		"no live object":    {Request{Desired: live, Manager: manager}, ErrLive, "its kind"},
		"text for a number": {Request{Desired: with("replicas", "3"), Live: live, Manager: manager}, ErrDesired, "spec.replicas: expected numeric"},
		"a repeated key":    {Request{Desired: parse(t, deployment("", "", web+","+web)), Live: live, Manager: manager}, ErrDesired, "duplicate entries"},
		"not JSON":          {Request{Desired: with("paused", func() {}), Live: live, Manager: manager}, ErrDesired, "func()"},
		"a loop":            {Request{Desired: with("strategy", loop), Live: live, Manager: manager}, object.ErrTooDeep, "contains itself"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Apply(tt.req)
			var typed *Error
			require.ErrorAs(t, err, &typed)
			assert.ErrorIs(t, err, tt.cause)
			assert.ErrorContains(t, err, tt.message)
		})
	}
}

func TestGoValuesCountAsTheirJSON(t *testing.T) {
	live := afterApply(t, kinds.Catalog{}, deployment("labels: {a: b}", "replicas: 3,", web))
	desired := parse(t, deployment("", "", web))
	object.Child(desired, "metadata")["labels"] = map[string]string{"a": "b"}
	object.Child(desired, "spec")["replicas"] = new(int32(3))
	result, err := Apply(Request{Desired: desired, Live: live, Manager: manager})
	require.NoError(t, err)
	assert.Empty(t, result)
}

func TestANilSliceIsNull(t *testing.T) {
	catalog := widgets(t)
	desired := parse(t, widget("config: {a: []}"))
	object.Child(desired, "spec", "config")["a"] = []any(nil)
	result, err := Apply(Request{Desired: desired, Live: afterApply(t, catalog, widget("config: {a: []}")), Manager: manager, Catalog: catalog})
	require.NoError(t, err)
	assert.Equal(t, []string{"update changed spec.config.a: [] > <nil>"}, lines(result))
}
