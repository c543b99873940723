package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// A podPair is the Pod that the Cluster calls for, and the one that there is.
type podPair = plan.Pair[*corev1.Pod, *corev1.Pod]

type podCheck = func(podPair) (plan.Finding, error)

// podChecks returns what decides whether a Pod needs a rollout, in the order in which reasons are given.
func podChecks(c *Cluster) []plan.Check {
	checks := []plan.Check{
		plan.NewCheck("volume claims", missingClaims),
		plan.NewCheck("projected volume", outdated("projected volume", projectedVolumeOf)),
		plan.NewCheck("image", outdated("image", imageOf)),
		plan.NewCheck("restart", restartRequested),
		plan.NewCheck("ended", ended),
	}
	if c.Annotations[checkSpecAnnotation] == "disabled" {
		return checks
	}
	return append(checks,
		plan.NewCheck("pod spec", storedSpecOutdated),
		plan.NewCheck("environment", legacy(outdated("environment", environmentOf))),
		plan.NewCheck("scheduler", legacy(outdated("scheduler", schedulerOf))),
		plan.NewCheck("topology", legacy(outdated("topology", topologyOf))),
		plan.NewCheck("bootstrap image", legacy(outdated("bootstrap image", bootstrapImageOf))),
	)
}

// podRules compare two PodSpecs, or the same part of each. The defaults are those that the API server fills in.
var podRules = []diff.Rule{
	diff.Exact("**"),
	diff.Costs(diff.Replace, "**"),
	diff.Keyed("containers", "name"),
	diff.Keyed("initContainers", "name"),
	diff.Keyed("volumes", "name"),
	diff.Keyed("**.volumeMounts", "mountPath"),
	diff.Sensitive("**.env[*].value"), // reasons end up in Events
	diff.Default("schedulerName", corev1.DefaultSchedulerName),
	diff.Default("**.defaultMode", corev1.ProjectedVolumeSourceDefaultMode),
	diff.Default("**.fieldRef.apiVersion", "v1"),
	diff.Default("**.fileKeyRef.optional", false),
	diff.Default("**.serviceAccountToken.expirationSeconds", 3600),
	diff.Default("**.podCertificate.maxExpirationSeconds", 86400),
}

var (
	partRules = must(diff.Compile(podRules...))

	// The image and the projected volume have checks of their own.
	storedSpecRules = must(diff.Compile(slices.Concat(podRules, []diff.Rule{diff.Ignore("containers[*].image", "volumes[*].projected")})...))
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err) // at start-up, for rules that are constants
	}
	return v
}

// outdated returns a check of one part of a Pod.
func outdated[T any](what string, partOf func(*corev1.Pod) (T, error)) podCheck {
	return func(p podPair) (plan.Finding, error) {
		want, err := partOf(p.Desired)
		if err != nil {
			return plan.Finding{}, err
		}
		have, err := partOf(p.Live)
		if err != nil {
			return plan.Finding{}, err
		}
		return compare(what, partRules, want, have)
	}
}

// compare takes its impact from the changes, so without any it finds nothing.
func compare[T any](what string, rules *diff.Rules, want, have T) (plan.Finding, error) {
	changes, err := rules.Compare(want, have)
	return plan.Finding{Changes: changes, Message: "outdated " + what}, err
}

// legacy limits a check to Pods without a stored spec that can be read. Where there is one, it covers the check.
func legacy(check podCheck) podCheck {
	return func(p podPair) (plan.Finding, error) {
		if stored, _ := storedSpecOf(p.Live); stored != nil { // storedSpecOutdated reports the error
			return plan.Finding{}, nil
		}
		return check(p)
	}
}

func missingClaims(p podPair) (plan.Finding, error) {
	for _, claim := range claimsOf(p.Desired) {
		if !slices.Contains(claimsOf(p.Live), claim) {
			return plan.Finding{Impact: diff.Replace, Message: "volume claim " + claim + " is not mounted"}, nil
		}
	}
	return plan.Finding{}, nil
}

func restartRequested(p podPair) (plan.Finding, error) {
	if at := p.Desired.Annotations[restartAnnotation]; at != "" && at != p.Live.Annotations[restartAnnotation] {
		return plan.Finding{Impact: diff.Restart, Message: "the cluster was asked to restart"}, nil
	}
	return plan.Finding{}, nil
}

// ended finds a Pod that no kubelet will start again, as after an eviction.
func ended(p podPair) (plan.Finding, error) {
	if phase := p.Live.Status.Phase; phase == corev1.PodFailed || phase == corev1.PodSucceeded {
		return plan.Finding{Impact: diff.Replace, Repair: true, Message: "the pod has ended"}, nil
	}
	return plan.Finding{}, nil
}

func storedSpecOutdated(p podPair) (plan.Finding, error) {
	stored, err := storedSpecOf(p.Live)
	if stored == nil {
		return plan.Finding{}, err
	}
	return compare("pod spec", storedSpecRules, &p.Desired.Spec, stored)
}

// claimShrinks forbids what would otherwise be offered for approval: an empty claim in place of a larger one.
func claimShrinks(p plan.Pair[*corev1.PersistentVolumeClaim, *corev1.PersistentVolumeClaim]) (plan.Finding, error) {
	if want, have := p.Desired.Spec.Resources.Requests.Storage(), p.Live.Spec.Resources.Requests.Storage(); want.Cmp(*have) < 0 {
		return plan.Finding{Impact: diff.Forbidden, Message: fmt.Sprintf("a volume cannot shrink: ask for %v or more", have)}, nil
	}
	return plan.Finding{}, nil
}

// storedSpecOf returns nil for a Pod from before specs were stored.
func storedSpecOf(pod *corev1.Pod) (spec *corev1.PodSpec, _ error) {
	if text, ok := pod.Annotations[podSpecAnnotation]; ok {
		if err := json.Unmarshal([]byte(text), &spec); err != nil {
			return nil, fmt.Errorf("annotation %s of %s: %w", podSpecAnnotation, pod.Name, err)
		}
	}
	return spec, nil
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

func projectedVolumeOf(pod *corev1.Pod) (corev1.ProjectedVolumeSource, error) {
	for _, v := range pod.Spec.Volumes {
		if v.Name == projectedVolume && v.Projected != nil && len(v.Projected.Sources) > 0 {
			return *v.Projected, nil
		}
	}
	return corev1.ProjectedVolumeSource{}, nil
}

// imageOf goes by the stored spec until someone edits the Pod. Before that, only a webhook can have changed the
// image, and it would do the same to every replacement.
func imageOf(pod *corev1.Pod) (corev1.Container, error) {
	if stored, _ := storedSpecOf(pod); stored != nil && !wasEdited(pod) {
		pod = &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: *stored}
	}
	c, err := containerOf(pod, postgresContainer)
	return corev1.Container{Image: c.Image}, err
}

// wasEdited goes by managedFields where Pods have no generation, before Kubernetes 1.33.
func wasEdited(pod *corev1.Pod) bool {
	return pod.Generation > 1 || pod.Generation == 0 && slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		isAnothers := entry.Manager != controllerName && entry.Subresource == "" && entry.FieldsV1 != nil
		return isAnothers && strings.Contains(entry.FieldsV1.String(), `"f:image"`)
	})
}

func bootstrapImageOf(pod *corev1.Pod) (corev1.Container, error) {
	c, err := containerOf(pod, bootstrapContainer)
	return corev1.Container{Image: c.Image}, err
}

func environmentOf(pod *corev1.Pod) (corev1.Container, error) {
	c, err := containerOf(pod, postgresContainer)
	return corev1.Container{Env: c.Env}, err
}

func schedulerOf(pod *corev1.Pod) (corev1.PodSpec, error) {
	return corev1.PodSpec{SchedulerName: pod.Spec.SchedulerName}, nil
}

func topologyOf(pod *corev1.Pod) (corev1.PodSpec, error) {
	return corev1.PodSpec{TopologySpreadConstraints: pod.Spec.TopologySpreadConstraints}, nil
}

func containerOf(pod *corev1.Pod, name string) (corev1.Container, error) {
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if c.Name == name {
			return c, nil
		}
	}
	return corev1.Container{}, fmt.Errorf("%s has no container %q", pod.Name, name)
}
