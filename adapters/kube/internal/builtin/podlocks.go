package builtin

import (
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// podLocks locks a Pod's spec, but for its images and a few fields that may move in one direction.
func podLocks(old, next *corev1.PodSpec) []rule.Lock {
	var mutable []string
	allow := func(condition bool, path string) {
		if condition {
			mutable = append(mutable, path)
		}
	}
	allow(true, "spec.containers.*.image")
	allow(true, "spec.initContainers.*.image")
	allow(old.ActiveDeadlineSeconds == nil ||
		next.ActiveDeadlineSeconds != nil && *next.ActiveDeadlineSeconds <= *old.ActiveDeadlineSeconds,
		"spec.activeDeadlineSeconds")
	allow(containsAll(withoutSeconds(next.Tolerations), withoutSeconds(old.Tolerations)), "spec.tolerations")
	allow(containsAll(old.SchedulingGates, next.SchedulingGates), "spec.schedulingGates")
	if len(old.SchedulingGates) > 0 {
		allow(extends(next.NodeSelector, old.NodeSelector), "spec.nodeSelector")
		allow(narrows(requiredTerms(next), requiredTerms(old)), "spec.affinity.nodeAffinity")
	}
	return []rule.Lock{immutableExcept("spec", mutable...)}
}

// podAnnotationLock locks the annotations that stand for parts of a Pod's spec, or for its origin.
func podAnnotationLock(old, next *corev1.Pod) rule.Lock {
	lock := rule.Lock{Effect: rule.Replace, Reason: immutableReason}
	for _, pod := range []*corev1.Pod{old, next} {
		for key := range pod.Annotations {
			if key == corev1.MirrorPodAnnotationKey || strings.HasPrefix(key, corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix) {
				lock.Paths = append(lock.Paths, object.Pattern{"metadata", "annotations", key})
			}
		}
	}
	return lock
}

func containsAll[T comparable](list, wanted []T) bool {
	return !slices.ContainsFunc(wanted, func(item T) bool { return !slices.Contains(list, item) })
}

func withoutSeconds(tolerations []corev1.Toleration) []corev1.Toleration {
	tolerations = slices.Clone(tolerations)
	for i := range tolerations {
		tolerations[i].TolerationSeconds = nil
	}
	return tolerations
}

// extends reports whether next only adds entries to old.
func extends(next, old map[string]string) bool {
	kept := maps.Clone(next)
	maps.DeleteFunc(kept, func(key, _ string) bool { _, ok := old[key]; return !ok })
	return maps.Equal(kept, old)
}

func requiredTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	nodeAffinity := ptr.Deref(ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	return ptr.Deref(nodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms
}

// narrows reports whether next only appends requirements to the terms of old.
func narrows(next, old []corev1.NodeSelectorTerm) bool {
	startsWith := func(list, prefix []corev1.NodeSelectorRequirement) bool {
		return len(prefix) <= len(list) && equality.Semantic.DeepEqual(list[:len(prefix)], prefix)
	}
	return len(old) == 0 || slices.EqualFunc(next, old, func(n, o corev1.NodeSelectorTerm) bool {
		return startsWith(n.MatchExpressions, o.MatchExpressions) && startsWith(n.MatchFields, o.MatchFields)
	})
}

// mutableSuspendedJobsSince is the minor release from which a suspended Job may change its
// resources, and may change where it runs even if it has run before.
const mutableSuspendedJobsSince = 36

func jobLocks(old, next *batchv1.Job, minor int) []rule.Lock {
	var mutable []string
	suspended := ptr.Deref(old.Spec.Suspend, false)
	idle := suspended && old.Status.StartTime == nil
	if minor >= mutableSuspendedJobsSince {
		stopped := slices.ContainsFunc(old.Status.Conditions, func(c batchv1.JobCondition) bool {
			return c.Type == batchv1.JobSuspended && c.Status == corev1.ConditionTrue
		})
		if idle = (idle || suspended && stopped) && old.Status.Active == 0; idle {
			mutable = append(mutable, "spec.template.spec.containers.*.resources", "spec.template.spec.initContainers.*.resources")
		}
	}
	if idle {
		mutable = append(mutable,
			"spec.template.metadata.labels", "spec.template.metadata.annotations",
			"spec.template.spec.affinity.nodeAffinity", "spec.template.spec.nodeSelector",
			"spec.template.spec.tolerations", "spec.template.spec.schedulingGates")
	}
	elastic := ptr.Deref(next.Spec.CompletionMode, "") == batchv1.IndexedCompletion &&
		ptr.Equal(next.Spec.Completions, next.Spec.Parallelism)
	return slices.Concat(
		[]rule.Lock{immutableExcept("spec.template", mutable...)},
		immutable("spec.selector", "spec.completionMode", "spec.podFailurePolicy", "spec.backoffLimitPerIndex",
			"spec.managedBy", "spec.successPolicy"),
		immutableIf(!elastic, "spec.completions"),
		generatedLabelLocks(old),
	)
}

// generatedLabelLocks locks the labels that the server gave a Job's template. An apply that withdraws all of its
// own labels takes these along, and only a new Job gets them back.
func generatedLabelLocks(job *batchv1.Job) []rule.Lock {
	if ptr.Deref(job.Spec.ManualSelector, false) {
		return nil
	}
	lock := rule.Lock{Effect: rule.Replace, Reason: immutableReason}
	for _, key := range []string{batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name"} {
		lock.Paths = append(lock.Paths, object.Pattern{"spec", "template", "metadata", "labels", key})
	}
	return []rule.Lock{lock}
}
