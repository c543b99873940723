//go:build e2e

package histories

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

func podTemplate(pod, container string) string {
	return `template: {metadata: {labels: {app: a}}, spec: {` + pod + ` containers: [{` + container + ` name: web, image: "web:1"}]}}`
}

func deployment(spec, pod, container string) string {
	return `{apiVersion: apps/v1, kind: Deployment, spec: {` + spec + ` selector: {matchLabels: {app: a}}, ` + podTemplate(pod, container) + `}}`
}

func statefulSet(spec, size string) string {
	return `{apiVersion: apps/v1, kind: StatefulSet, spec: {` + spec + ` selector: {matchLabels: {app: a}}, ` + podTemplate("", "") + `,
		volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: ` + size + `}}}}]}}`
}

func task(pod string) string {
	return `{apiVersion: batch/v1, kind: Job, spec: {` + podTemplate(pod+" restartPolicy: Never,", "") + `}}`
}

func queue(spec string) string {
	return `{apiVersion: example.com/v1, kind: Queue, spec: {` + spec + `}}`
}

func service(spec string) string {
	return `{apiVersion: v1, kind: Service, spec: {` + spec + ` selector: {app: a}, ports: [{port: 80}]}}`
}

func claim(spec, size string) string {
	return `{apiVersion: v1, kind: PersistentVolumeClaim, spec: {` + spec + ` accessModes: [ReadWriteOnce], resources: {requests: {storage: ` + size + `}}}}`
}

func secret(fields string) string    { return `{apiVersion: v1, kind: Secret, ` + fields + `}` }
func configMap(fields string) string { return `{apiVersion: v1, kind: ConfigMap, ` + fields + `}` }

// A story is a world with assertions.
type story struct {
	*testing.T
	*world
}

func newStory(t *testing.T, s *server) story {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	name := t.Name()[strings.LastIndex(t.Name(), "/")+1:]
	return story{t, &world{server: s, ctx: ctx, namespace: plain, owner: strings.ReplaceAll(name, "_", "-")}}
}

func (s story) manifest(text string) *unstructured.Unstructured { return s.place(parse(text)) }

func (s story) get(text string) *unstructured.Unstructured { return must(s.live(s.manifest(text))) }

func (s story) planFor(text string) *plan.Plan {
	p, _ := s.plan(s.manifest(text))
	return p
}

// reach converges, and returns the last plan.
func (s story) reach(text string) *plan.Plan {
	s.Helper()
	p, err := s.converge(s.manifest(text))
	require.NoError(s, err)
	require.Equal(s, plan.Converged, p.Status(), p.String())
	return p
}

func (s story) reachFresh(text string) {
	s.Helper()
	s.reach(text)
	assert.Empty(s, s.unlikeFresh(s.manifest(text)))
}

func (s story) patch(as, text, patch string) {
	s.Helper()
	require.NoError(s, s.patchAs(as, s.manifest(text), parse(patch).Object))
}

func (s story) setStatus(text, status string) {
	s.Helper()
	require.NoError(s, s.Status().Patch(s.ctx, s.manifest(text), client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`))))
}

func (s story) managers(text string) (entries []string) {
	for _, entry := range s.get(text).GetManagedFields() {
		entries = append(entries, entry.Manager+" "+entry.APIVersion)
	}
	return entries
}

// assertRewrite asserts a plan that applies, with the outcome none.
func (s story) assertRewrite(p *plan.Plan) {
	s.Helper()
	op, _ := p.Walk().Next()
	assert.Equal(s, "update stale-record", op.Action.String()+" "+op.Reason.Code.String(), p.String())
	for _, outcome := range p.Outcomes() {
		assert.Equal(s, "none", outcome.Outcome.String())
	}
}

// testTraps goes from one manifest to another where a plain apply does not end as a fresh install.
func testTraps(t *testing.T, server *server) {
	autoscaler := func(version, spec string) string {
		return `{apiVersion: autoscaling/` + version + `, kind: HorizontalPodAutoscaler, spec: {` + spec + ` maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}`
	}
	policy := func(spec string) string {
		return `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {` + spec + ` podSelector: {}}}`
	}
	for _, tt := range []struct {
		name, from, to     string
		noSchema, replaced bool
	}{
		{name: "strategy", from: deployment("", "", ""), to: deployment("strategy: {type: Recreate},", "", "")},
		{name: "update strategy", from: statefulSet("", "1Gi"), to: statefulSet("updateStrategy: {type: OnDelete},", "1Gi")},
		{name: "service account", from: deployment("", "serviceAccountName: a,", ""), to: deployment("", "", "")},
		{name: "account of a job", from: task("serviceAccountName: a,"), to: task(""), replaced: true},
		{name: "emptied account of a job", from: task("serviceAccountName: a,"), to: task(`serviceAccountName: "",`), replaced: true},
		{name: "volume source", from: deployment("", "volumes: [{name: v}],", ""), to: deployment("", "volumes: [{name: v, secret: {secretName: a}}],", "")},
		{name: "emptied pointer", from: deployment("", "", "securityContext: {runAsUser: 1},"), to: deployment("", "", "securityContext: {},")},
		{name: "null probe", from: deployment("", "", "livenessProbe: {grpc: {port: 1}},"), to: deployment("", "", "livenessProbe: null,")},
		{name: "policy types", from: policy(""), to: policy("egress: [{}],")},
		{name: "string data", from: secret("stringData: {a: a, b: b}"), to: secret("stringData: {a: a}")},
		{name: "family policy", from: service("ipFamilyPolicy: PreferDualStack,"), to: service("")},
		{name: "headless", from: service("clusterIP: None,"), to: service(""), replaced: true},
		{name: "autoscaler", from: autoscaler("v2", "behavior: {scaleUp: {selectPolicy: Min}},"), to: autoscaler("v1", "")},
		{name: "emptied object", from: queue("mode: capped, budget: {most: 1}"), to: queue("budget: {}")},
		{name: "emptied to defaults", from: queue("retry: {times: 5}"), to: queue("retry: {}")},
		{name: "emptied list", from: queue("zones: [a]"), to: queue("zones: []")},
		{name: "empty list goes", from: queue("size: 1, zones: []"), to: queue("size: 1")},
		{name: "null object", from: queue("size: 1, budget: {most: 1}"), to: queue("size: 1, budget: null")},
		{name: "emptied without a schema", from: queue("budget: {most: 1}, retry: {times: 5}"), to: queue("budget: {}, retry: {}"), noSchema: true},
		{name: "null without a schema", from: queue("size: 1, budget: {most: 1}"), to: queue("size: 1, budget: null"), noSchema: true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := newStory(t, server)
			s.noSchema = tt.noSchema
			s.reach(tt.from)
			before := s.get(tt.from)
			s.reachFresh(tt.to)
			after := s.get(tt.to)
			assert.Equal(t, tt.replaced, before.GetUID() != after.GetUID())
			assert.LessOrEqual(t, after.GetGeneration(), before.GetGeneration()+2, "the record and the spec each count once")
			assert.Len(t, s.managers(tt.to), 1)
		})
	}
}

func testStories(t *testing.T, server *server) {
	const env = "env: [{name: A, value: a}, {name: B, value: b}],"
	for name, tell := range map[string]func(story){
		"a takeover restarts nothing": func(s story) {
			both := deployment("", "", env)
			require.NoError(s, s.applyClientSide(s.manifest(both)))
			before := s.get(both)
			s.former = []string{kube.ClientSideApply}
			s.assertRewrite(s.planFor(both))
			s.reach(both)
			assert.Equal(s, before.Object["spec"], s.get(both).Object["spec"])
			assert.Equal(s, []string{"planner apps/v1"}, s.managers(both))
			s.former = nil
			s.reachFresh(deployment("", "", ""))
		},
		"former managers of each sort": func(s story) {
			require.NoError(s, s.Create(s.ctx, s.manifest(configMap("data: {a: a, updated: a}")), client.FieldOwner(manager)))
			require.NoError(s, s.applyAs("helm", s.manifest(configMap("data: {a: a, applied: a}"))))
			require.NoError(s, s.applyAs(other, s.manifest(configMap("data: {other: a}"))))
			want := configMap("data: {a: a}")
			assert.Contains(s, notices(s.reach(want)), `keeps data.applied, data.updated, which the manifest does not state; to remove that, name "helm" and "planner" as a former manager`)
			s.former = []string{"helm", manager}
			assert.Contains(s, s.planFor(want).String(), `data.applied: removed "a"; data.updated: removed "a"`)
			assert.Empty(s, notices(s.reach(want)))
			assert.Equal(s, object.Map{"a": "a", other: "a"}, s.get(want).Object["data"])
		},
		"a manager in the way": func(s story) {
			want := deployment("strategy: {type: Recreate},", "", "")
			for _, follow := range []func(){
				func() { s.patch("tuner", want, "{spec: {strategy: {rollingUpdate: null}}}") },
				func() { s.former = []string{"tuner"} },
			} {
				s.reach(deployment("", "", ""))
				s.patch("tuner", want, "{spec: {strategy: {rollingUpdate: {maxSurge: 3}}}}")
				s.patch(other, want, "{metadata: {labels: {other: a}}}")
				held := s.planFor(want).Held()
				require.Len(s, held, 1)
				assert.Contains(s, held[0].Message, `a field of "tuner" is in the way`)
				assert.Equal(s, `remove that field, or name "tuner" as a former manager`, held[0].Remedy)
				follow()
				s.reachFresh(want)
			}
		},
		"a claim that another has grown": func(s story) {
			require.NoError(s, s.Create(s.ctx, parse(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: elastic}, provisioner: a.example.com/a, allowVolumeExpansion: true}`)))
			small := claim("storageClassName: elastic,", "1Gi")
			s.reach(small)
			s.setStatus(small, `{"phase": "Bound", "capacity": {"storage": "2Gi"}}`)
			s.patch("resizer", small, "{spec: {resources: {requests: {storage: 2Gi}}}}")
			assert.Regexp(s, `set by "resizer".*state the live value`, notices(s.planFor(small)))
			s.reach(claim("storageClassName: elastic,", "2Gi"))
		},
		"a null costs no claim": func(s story) {
			want := claim("storageClassName: null,", "1Gi")
			require.NoError(s, s.applyAs(manager, s.manifest(want))) // which then owns the class that admission fills in
			before := s.get(want).GetUID()
			assert.Empty(s, notices(s.reach(want)))
			assert.Equal(s, before, s.get(want).GetUID())
		},
		"a null does not unset a class": func(s story) {
			want := claim("storageClassName: null,", "1Gi")
			s.reach(claim("storageClassName: fast,", "1Gi"))
			before := s.get(want).GetUID()
			assert.Contains(s, notices(s.planFor(want)), "keeps spec.storageClassName")
			s.reach(want)
			assert.Equal(s, before, s.get(want).GetUID())
		},
		"what plain applies have left": func(s story) {
			for _, steps := range [][2]string{
				{secret("stringData: {a: a, b: b}"), secret("stringData: {a: a}")},
				{deployment("", "serviceAccountName: a,", ""), deployment("", "", "")},
				{service("clusterIP: None,"), service("")},
			} {
				require.NoError(s, errors.Join(s.applyAs(manager, s.manifest(steps[0])), s.applyAs(manager, s.manifest(steps[1]))))
				assert.Contains(s, notices(s.reach(steps[1])), "state it in one apply and drop it in the next")
				s.reach(steps[0])
				s.reachFresh(steps[1])
			}
		},
		"an empty list of an object that has lost its label": func(s story) {
			s.reach(queue("size: 1, topics: []"))
			s.patch("editor", queue(""), "{metadata: {labels: null}}")
			s.reachFresh(queue("size: 2"))
		},
		"a default that another writer has stranded": func(s story) {
			daemonSet := func(spec string) string {
				return strings.Replace(deployment(spec, "", ""), "Deployment", "DaemonSet", 1)
			}
			s.reach(daemonSet(""))
			s.patch("editor", daemonSet(""), "{spec: {updateStrategy: {type: OnDelete}}}")
			s.reachFresh(daemonSet("updateStrategy: {type: OnDelete},"))
		},
		"text that a plain apply wrote": func(s story) {
			require.NoError(s, s.applyAs(manager, s.manifest(secret("stringData: {a: a, b: b}"))))
			s.reachFresh(secret("stringData: {a: a}"))
		},
		"text that is create-only": func(s story) {
			s.rules = []diff.Rule{diff.CreateOnly("stringData.password")}
			s.reach(secret("stringData: {user: a, password: a}"))
			s.reach(secret("stringData: {user: b, password: b}"))
			assert.Contains(s, notices(s.planFor(secret("stringData: {user: c}"))), "make data.password create-only too")
			s.rules = append(s.rules, diff.CreateOnly("data.password"))
			s.reach(secret("stringData: {user: c}"))
			assert.Equal(s, object.Map{"user": "Yw==", "password": "YQ=="}, s.get(secret("")).Object["data"])
		},
		"an aggregated role": func(s story) {
			const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, `
			aggregated := role + `rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: a}}]}}`
			s.reach(aggregated)
			require.NoError(s, s.applyAs("clusterrole-aggregation-controller", s.manifest(role+`rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`)))
			assert.Equal(s, plan.Converged, s.planFor(aggregated).Status())
			s.reachFresh(role + "}")
		},
		"an injected bundle": func(s story) {
			crd := func(conversion string) string {
				return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: bundles.example.org}, spec: {conversion: ` + conversion + `,
					group: example.org, scope: Cluster, names: {kind: Bundle, plural: bundles}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
			}
			hooked := crd(`{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: a}}}}`)
			s.reach(hooked)
			s.patch("injector", hooked, `{spec: {conversion: {webhook: {clientConfig: {caBundle: `+s.caBundle+`}}}}}`)
			s.reach(crd("{strategy: None}"))
			assert.Equal(s, object.Map{"strategy": "None"}, object.Get(s.get(hooked).Object, "spec", "conversion"))
		},
		"a move to another version": func(s story) {
			s.reach(strings.Replace(queue("size: 1"), "v1", "v1beta1", 1))
			s.assertRewrite(s.planFor(queue("size: 1")))
			s.reach(queue("size: 1"))
			assert.Equal(s, []string{"planner example.com/v1"}, s.managers(queue("")))
		},
		"a list in another version": func(s story) {
			want := `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 3, behavior: {scaleUp: {selectPolicy: Min}},
				scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}`
			s.kinds = []kube.Object{parse(`{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler}`)}
			s.reach(want)
			s.patch("editor", want, "{spec: {maxReplicas: 9}}")
			s.reachFresh(want)
		},
		"metrics that version 1 cannot see": func(s story) {
			const (
				head   = `{kind: HorizontalPodAutoscaler, apiVersion: autoscaling/`
				spec   = `, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, `
				want   = head + `v1` + spec + `targetCPUUtilizationPercentage: 50}}`
				memory = `metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 70}}}]}}`
			)
			require.NoError(s, s.applyClientSide(s.manifest(head+`v2`+spec+memory)))
			assert.Regexp(s, "keeps .*/metrics.*state it in one apply and drop it in the next", notices(s.reach(want)))
			const name = "autoscaling.alpha.kubernetes.io/metrics"
			s.reach(strings.Replace(want, ", spec:", `, metadata: {annotations: {`+name+`: '`+s.get(want).GetAnnotations()[name]+`'}}, spec:`, 1))
			s.reachFresh(want)
		},
		"a map whose owner has lost its keys": func(s story) {
			s.namespace = mutated
			require.NoError(s, s.Create(s.ctx, s.manifest(configMap("data: {a: z}")), client.FieldOwner(other)))
			s.reachFresh(configMap(`data: {a: a, image: "web:1"}`))
		},
		"a null for the field of a former manager": func(s story) {
			want := queue("size: 2, tags: {a: null, b: b}")
			require.NoError(s, s.applyClientSide(s.manifest(queue("size: 1, tags: {a: a}"))))
			assert.Contains(s, notices(s.reach(want)), "keeps spec.tags.a")
			s.former = []string{kube.ClientSideApply}
			s.reachFresh(want)
		},
		"a leftover beside what admission rewrote": func(s story) {
			s.namespace = mutated
			require.NoError(s, s.applyClientSide(s.manifest(deployment("", "serviceAccountName: a,", ""))))
			assert.Contains(s, notices(s.reach(deployment("", `serviceAccountName: "",`, ""))), "keeps spec.template.spec.serviceAccount")
		},
		"a version that is gone": func(s story) {
			define := func(versions ...string) {
				for i, name := range versions {
					versions[i] = fmt.Sprintf(`{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`, name, i == 0)
				}
				crd := `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: relics.example.org},
					spec: {group: example.org, scope: Namespaced, names: {kind: Relic, plural: relics}, versions: [` + strings.Join(versions, ", ") + `]}}`
				s.reach(crd)
				s.moreCRDs = []kube.Object{parse(crd)}
			}
			old := parse(`{apiVersion: example.org/v1alpha1, kind: Relic, metadata: {name: a, namespace: plain}, spec: {size: 1, note: a}}`)
			define("v1", "v1alpha1")
			require.Eventually(s, func() bool { return s.applyAs(manager, old) == nil }, patience, tick)
			define("v1")
			require.Eventually(s, func() bool { return second(s.live(old)) != nil }, patience, tick)
			s.reachFresh(`{apiVersion: example.org/v1, kind: Relic, metadata: {name: a}, spec: {size: 2}}`)
		},
		"admission is at rest and an edit is not": func(s story) {
			s.namespace = mutated
			for _, s.noSchema = range []bool{false, true} {
				want := queue(`image: "web:1", tags: {scratch: a, b: b}`)
				assert.Contains(s, notices(s.reach(want)), "spec.image, spec.tags.scratch")
				for _, edit := range []string{`{spec: {image: "web:9"}}`, `{spec: {tags: {b: null}}}`} {
					s.patch("editor", want, edit)
					assert.Equal(s, plan.HasWork, s.planFor(want).Status(), edit)
					s.reachFresh(want)
				}
			}
		},
		"an immutable field that admission rewrote": func(s story) {
			job := func(spec string) string {
				return `{apiVersion: batch/v1, kind: Job, metadata: {labels: {scratch: a}}, spec: {` + spec + podTemplate("restartPolicy: Never,", "") + `}}`
			}
			s.namespace = mutated
			s.reach(job("backoffLimit: 1,"))
			before := s.get(job("")).GetUID()
			s.patch("editor", job(""), "{spec: {backoffLimit: 9}}")
			s.reachFresh(job("backoffLimit: 1,"))
			s.rules = []diff.Rule{diff.AppliedOnly("spec.template.spec.containers[*].image")}
			s.reachFresh(job("backoffLimit: 2,"))
			assert.Equal(s, before, s.get(job("")).GetUID())
		},
		"an order that admission made": func(s story) {
			const unsorted = "env: [{name: B, value: b}, {name: A, value: a}],"
			s.namespace = mutated
			s.reachFresh(strings.Replace(deployment("", "", unsorted), "spec:", "metadata: {annotations: {sort: a}}, spec:", 1))
			want := deployment("", "", unsorted)
			s.reachFresh(want)
			swap := []byte(`[{"op": "move", "from": "/spec/template/spec/containers/0/env/1", "path": "/spec/template/spec/containers/0/env/0"}]`)
			require.NoError(s, s.Patch(s.ctx, s.manifest(want), client.RawPatch(types.JSONPatchType, swap)))
			assert.Equal(s, plan.HasWork, s.planFor(want).Status())
			s.reachFresh(want)
		},
		"pods that can be taken over": func(s story) {
			running := func(text string) {
				s.reach(text)
				s.setStatus(text, `{"replicas": 1, "observedGeneration": 1}`)
			}
			running(statefulSet("serviceName: a,", "1Gi"))
			s.reach(statefulSet("serviceName: b,", "1Gi")) // An orphaning delete would never end here.
			running(statefulSet("serviceName: b,", "1Gi"))
			p, e := s.plan(s.manifest(statefulSet("serviceName: b,", "2Gi")))
			assert.Contains(s, notices(p), "existing claims keep their size")
			require.NoError(s, p.Run(s.ctx, e.Do).Err)
			assert.Equal(s, []string{"orphan"}, s.get(statefulSet("", "")).GetFinalizers())
		},
		"a cache without managed fields": func(s story) {
			s.former = []string{kube.ClientSideApply}
			require.NoError(s, s.applyClientSide(s.manifest(deployment("", "", env))))
			want := s.manifest(deployment("strategy: {type: Recreate},", "", ""))
			p, e := s.plan(want)
			op, _ := p.Walk().Next()
			op.Observed.Value.(kube.Object).SetManagedFields(nil)
			require.NoError(s, second(e.Do(s.ctx, op)))
			assert.Empty(s, s.unlikeFresh(want))
		},
		"an object older than managed fields": func(s story) {
			want := deployment("", "", "")
			require.NoError(s, s.applyClientSide(s.manifest(deployment("", "", env))))
			s.patch(other, want, "{metadata: {managedFields: [{}]}}")
			require.Empty(s, s.managers(want))
			assert.Contains(s, notices(s.reach(want)), `.env, which the manifest does not state; to remove that, name "kubectl-client-side-apply"`)
			s.former = []string{kube.ClientSideApply}
			p, e := s.plan(s.manifest(want))
			assert.Contains(s, p.String(), ".env: removed")
			require.NoError(s, p.Run(s.ctx, e.Do).Err) // The server starts to track fields at the first apply.
			s.reachFresh(want)
		},
		"a stale preparation": func(s story) {
			s.reach(queue("budget: {most: 1}"))
			p, e := s.plan(s.manifest(queue("budget: {}")))
			s.patch(other, queue(""), "{spec: {budget: null, size: 5}}")
			result := p.Run(s.ctx, e.Do)
			require.NoError(s, result.Err)
			assert.Len(s, result.Pending, 1)
		},
		"a conflict over a quota": func(s story) {
			p, _ := s.plan(s.manifest(configMap("")))
			quota := apierrors.NewConflict(schema.GroupResource{Resource: "resourcequotas"}, s.owner, errors.New("it has been modified"))
			result := p.Run(s.ctx, executor.New(refusing{s.Client, quota}, must(kube.New(kube.Config{FieldManager: manager}))).Do)
			assert.Empty(s, result.Succeeded)
			assert.Len(s, result.Pending, 1)
		},
	} {
		t.Run(name, func(t *testing.T) { tell(newStory(t, server)) })
	}
}

func second[T any](_ T, err error) error { return err }

// refusing answers each apply with an error.
type refusing struct {
	client.Client
	err error
}

func (r refusing) Apply(context.Context, runtime.ApplyConfiguration, ...client.ApplyOption) error {
	return r.err
}

func testValidator(t *testing.T, s *server) {
	for name, crds := range map[string][]kube.Object{"by the server": nil, "by the CRD": s.crds} {
		v := executor.NewValidator(s.discovery, must(kube.New(kube.Config{FieldManager: manager, Namespace: plain, CRDs: crds})))
		validate := func(text string) error {
			obj := parse(text)
			obj.SetName("a")
			return v.Validate(obj)
		}
		for text, want := range map[string]string{
			queue("size: 1, budget: null, config: {any: 1}"):                        "",
			secret("stringData: {a: a}"):                                            "",
			queue("sise: 1"):                                                        "Queue has no field spec.sise",
			`{apiVersion: v1, kind: Service, spec: {ports: [{port: 1, nme: a}]}}`:   "Service has no field spec.ports[port=1,protocol=TCP].nme",
			`{apiVersion: example.com/v2, kind: Queue}`:                             "example.com/v2 is not served; Queue has v1, v1beta1",
			`{apiVersion: batch/v1beta1, kind: CronJob}`:                            "batch/v1beta1 is not served; CronJob has v1",
			`{apiVersion: extensions/v1beta1, kind: Ingress}`:                       "nor is any other version of Ingress",
			`{apiVersion: v1, kind: ConfigMap, metadata: {lables: {a: a}}, dta: 1}`: "ConfigMap has no field dta, metadata.lables",
		} {
			if err := validate(text); want == "" {
				assert.NoError(t, err, name)
			} else if assert.ErrorContains(t, err, want, name) {
				assert.ErrorIs(t, err, kube.ErrInvalidObject)
			}
		}
		err := validate(`{apiVersion: example.net/v1, kind: Later}`)
		assert.True(t, meta.IsNoMatchError(err), err)
		assert.NotErrorIs(t, err, kube.ErrInvalidObject)
	}
}
