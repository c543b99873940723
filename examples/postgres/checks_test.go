package main

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The plans for a sole instance.
const (
	untouched = ""
	restarted = "1 restart db[1]: changed"
	replaced  = `
		1 delete db[1]: changed
		2 await db[1] gone after 1: terminating
		3 create db[1] after 2: changed`
	repaired = `
		1 delete db[1]: drifted
		2 await db[1] gone after 1: terminating
		3 create db[1] after 2: drifted`
	checkFailed = "held db[1]: check-failed"
)

func soleInstance(c *Cluster) { c.Spec.Instances = 1 }

func onPod(edit func(*corev1.Pod)) change { return func(w *world) { edit(w.pods["db-1"]) } }

var (
	withoutStoredSpec = onPod(func(p *corev1.Pod) { delete(p.Annotations, podSpecAnnotation) })
	brokenStoredSpec  = annotate("db-1", podSpecAnnotation, "{")
	renamedContainer  = onPod(func(p *corev1.Pod) { p.Generation, p.Spec.Containers[0].Name = 2, "other" })
	rewrittenImage    = onPod(func(p *corev1.Pod) { p.Spec.Containers[0].Image = "mirror/postgres:18.0" })
	unmountedClaim    = onPod(func(p *corev1.Pod) { p.Spec.Volumes[1].PersistentVolumeClaim = nil })

	serverDefaults = onPod(func(p *corev1.Pod) {
		p.Spec.SchedulerName = corev1.DefaultSchedulerName
		p.Spec.Containers[0].Env[1].ValueFrom.FieldRef.APIVersion = "v1"
		projected := p.Spec.Volumes[2].Projected
		projected.DefaultMode = new(int32(0o644))
		projected.Sources[0].ServiceAccountToken.ExpirationSeconds = new(int64(3600))
		projected.Sources[1].DownwardAPI.Items[0].FieldRef.APIVersion = "v1"
	})
)

func changeEnv(w *world)        { w.Spec.Env[0].Value = "Asia/Tokyo" }
func changeScheduler(w *world)  { w.Spec.SchedulerName = "packer" }
func changeTopology(w *world)   { w.Spec.TopologySpreadConstraints[0].MaxSkew = 2 }
func changeBootstrap(w *world)  { w.bootstrapImage = "agent:2" }
func changeProjection(w *world) { w.Spec.ProjectedVolume.DefaultMode = new(int32(0o400)) }

func requestCPU(cpu string) change {
	return func(w *world) { w.Spec.Resources.Requests[corev1.ResourceCPU] = resource.MustParse(cpu) }
}

func TestWhetherAPodNeedsARollout(t *testing.T) {
	const (
		image       = `outdated image (image: "postgres:18.0" → "postgres:18.1")`
		projection  = `outdated projected volume (defaultMode: 420 → 256)`
		claim       = "volume claim db-1 is not mounted"
		restart     = "the cluster was asked to restart"
		environment = "outdated environment (env[0].value: "
	)
	for _, row := range []struct {
		name    string
		changes []change
		want    string
		reasons []string // in status.reason, in this order
		failure string   // in status.warnings
	}{
		{name: "nothing has changed", want: untouched},
		{name: "server defaults are no change", changes: []change{serverDefaults}, want: untouched},
		{name: "an injected sidecar is no change", want: untouched, changes: []change{onPod(func(p *corev1.Pod) {
			p.Spec.Containers = append([]corev1.Container{{Name: "proxy", Image: "proxy:1"}}, p.Spec.Containers...)
		})}},

		{name: "a missing volume claim", changes: []change{unmountedClaim}, want: replaced, reasons: []string{claim}},
		{name: "an outdated projected volume", changes: []change{serverDefaults, changeProjection}, want: replaced, reasons: []string{projection}},
		{
			name: "a projected volume that is no longer wanted", want: replaced, reasons: []string{"outdated projected volume"},
			changes: []change{disableChecks, func(w *world) { w.Spec.ProjectedVolume = nil }},
		},
		{name: "an empty projected volume is none", want: untouched, changes: []change{disableChecks, func(w *world) {
			w.Spec.ProjectedVolume.Sources = nil
			w.pods["db-1"].Spec.Volumes = w.pods["db-1"].Spec.Volumes[:2]
		}}},
		{name: "an outdated image", changes: []change{upgrade}, want: replaced, reasons: []string{image}},
		{name: "an image that was changed on the pod", changes: []change{upgraded("db-1")}, want: repaired, reasons: []string{"outdated image"}},
		{name: "an image that a webhook has rewritten", changes: []change{rewrittenImage}, want: untouched},
		{name: "an outdated image that a webhook has rewritten", changes: []change{rewrittenImage, upgrade}, want: replaced, reasons: []string{image}},
		{name: "an outdated image without a stored spec", changes: []change{withoutStoredSpec, upgrade}, want: replaced, reasons: []string{image}},
		{name: "a restart annotation needs only a restart", changes: []change{askForRestart}, want: restarted, reasons: []string{restart}},
		{name: "a later restart annotation", changes: []change{annotate("db-1", restartAnnotation, "dawn"), askForRestart}, want: restarted},
		{name: "the same restart annotation", changes: []change{annotate("db-1", restartAnnotation, "noon"), askForRestart}, want: untouched},
		{name: "a restart annotation that the cluster has lost", changes: []change{annotate("db-1", restartAnnotation, "noon")}, want: untouched},
		{name: "a restart does not hide a replacement", changes: []change{askForRestart, changeEnv}, want: replaced, reasons: []string{restart, "outdated pod spec"}},
		{
			name: "an evicted pod", want: replaced, reasons: []string{"the pod has ended"},
			changes: []change{onPod(func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed })},
		},
		{
			name: "reasons come in a fixed order", want: replaced, reasons: []string{claim, projection, image, restart},
			changes: []change{serverDefaults, askForRestart, upgrade, changeProjection, unmountedClaim},
		},

		{name: "disabled: the stored spec is not compared", changes: []change{disableChecks, changeEnv, requestCPU("2")}, want: untouched},
		{
			name: "disabled: no legacy check runs", want: untouched,
			changes: []change{disableChecks, withoutStoredSpec, changeEnv, changeScheduler, changeTopology, changeBootstrap},
		},
		{
			name: "disabled: the first checks still run", want: replaced, reasons: []string{claim, projection, image, restart},
			changes: []change{disableChecks, serverDefaults, askForRestart, upgrade, changeProjection, unmountedClaim},
		},
		{name: "disabled: a restart stays in place", changes: []change{disableChecks, changeEnv, askForRestart}, want: restarted},

		{name: "stored spec: environment", changes: []change{changeEnv}, want: replaced, reasons: []string{`outdated pod spec (containers[name="postgres"].env[0].value`}},
		{name: "stored spec: resources", changes: []change{requestCPU("2")}, want: replaced, reasons: []string{`requests.cpu: "1" → "2"`}},
		{name: "stored spec: a quantity in another form", changes: []change{requestCPU("1.0")}, want: untouched},
		{name: "stored spec: scheduler", changes: []change{changeScheduler}, want: replaced, reasons: []string{"outdated pod spec (schedulerName"}},
		{name: "stored spec: topology", changes: []change{changeTopology}, want: replaced, reasons: []string{"outdated pod spec (topologySpreadConstraints[0].maxSkew"}},
		{name: "stored spec: bootstrap image", changes: []change{changeBootstrap}, want: replaced, reasons: []string{`outdated pod spec (initContainers[name="bootstrap"].image`}},
		{
			name: "stored spec: a removed field", want: replaced, reasons: []string{"resources.limits"},
			changes: []change{func(w *world) { w.Spec.Resources.Limits = nil }},
		},
		{name: "stored spec: no legacy check runs", want: untouched, changes: []change{onPod(func(p *corev1.Pod) {
			p.Spec.SchedulerName, p.Spec.TopologySpreadConstraints = "injected", nil
			p.Spec.Containers[0].Env, p.Spec.InitContainers[0].Image = nil, "mirror/agent:1"
		})}},

		{name: "legacy: nothing has changed", changes: []change{withoutStoredSpec, serverDefaults}, want: untouched},
		{name: "legacy: environment", changes: []change{withoutStoredSpec, changeEnv}, want: replaced, reasons: []string{environment}},
		{
			name: "legacy: a removed variable", want: replaced, reasons: []string{"outdated environment"},
			changes: []change{withoutStoredSpec, func(w *world) { w.Spec.Env = w.Spec.Env[1:] }},
		},
		{name: "legacy: scheduler", changes: []change{withoutStoredSpec, changeScheduler}, want: replaced, reasons: []string{"outdated scheduler"}},
		{name: "legacy: topology", changes: []change{withoutStoredSpec, changeTopology}, want: replaced, reasons: []string{"outdated topology"}},
		{name: "legacy: bootstrap image", changes: []change{withoutStoredSpec, changeBootstrap}, want: replaced, reasons: []string{"outdated bootstrap image"}},
		{name: "legacy: resources are not checked", changes: []change{withoutStoredSpec, requestCPU("2")}, want: untouched},
		{
			name: "legacy: a pod without a record is stamped, and not rolled", want: "1 stamp db[1]: stale-record",
			changes: []change{onPod(func(p *corev1.Pod) { p.Annotations = nil })},
		},

		{
			name: "a failed check does not hide a later one", changes: []change{renamedContainer, askForRestart},
			want: restarted, reasons: []string{restart}, failure: `check "image": db-1 has no container "postgres"`,
		},
		{
			name: "an unreadable stored spec leaves the legacy checks", changes: []change{brokenStoredSpec, changeEnv},
			want: replaced, reasons: []string{environment}, failure: `check "pod spec"`,
		},
		{name: "a failed check is not a pass", changes: []change{brokenStoredSpec}, want: checkFailed, reasons: []string{`check "pod spec"`}, failure: `check "pod spec"`},
	} {
		t.Run(row.name, func(t *testing.T) {
			w := newWorld(t, soleInstance).apply(row.changes)
			status := w.verify(t, row.want)
			assert.Regexp(t, inOrder(row.reasons), status.Reason)
			assert.NotRegexp(t, "UTC|Tokyo", status.Reason, "the values of variables")
			if row.failure == "" {
				assert.Empty(t, status.Warnings)
			} else if assert.Len(t, status.Warnings, 1) {
				assert.Equal(t, "db-1", status.Warnings[0].Name)
				assert.Contains(t, status.Warnings[0].Message, row.failure)
			}
		})
	}
}

func inOrder(parts []string) (pattern string) {
	for _, part := range parts {
		pattern += regexp.QuoteMeta(part) + ".*"
	}
	return pattern
}
