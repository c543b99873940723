package builtin

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func defaultDeploymentStrategy(s *appsv1.DeploymentStrategy) {
	setIfZero(&s.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if s.Type == appsv1.RollingUpdateDeploymentStrategyType {
		setIfZero(&s.RollingUpdate, &appsv1.RollingUpdateDeployment{})
		setIfZero(&s.RollingUpdate.MaxUnavailable, new(intstr.FromString("25%")))
		setIfZero(&s.RollingUpdate.MaxSurge, new(intstr.FromString("25%")))
	}
}

func defaultDaemonSetStrategy(s *appsv1.DaemonSetUpdateStrategy) {
	setIfZero(&s.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if s.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		setIfZero(&s.RollingUpdate, &appsv1.RollingUpdateDaemonSet{})
		setIfZero(&s.RollingUpdate.MaxUnavailable, new(intstr.FromInt32(1)))
		setIfZero(&s.RollingUpdate.MaxSurge, new(intstr.FromInt32(0)))
	}
}

func defaultStatefulSet(spec *appsv1.StatefulSetSpec) {
	setIfZero(&spec.PersistentVolumeClaimRetentionPolicy, &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	for i := range spec.VolumeClaimTemplates {
		spec.VolumeClaimTemplates[i].TypeMeta = metav1.TypeMeta{} // The server keeps none of it, and writes its own.
	}
	s := &spec.UpdateStrategy
	// Unlike the other workloads, a StatefulSet that names its strategy gets no rollingUpdate.
	if s.Type == "" {
		s.Type = appsv1.RollingUpdateStatefulSetStrategyType
		setIfZero(&s.RollingUpdate, &appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if s.Type == appsv1.RollingUpdateStatefulSetStrategyType && s.RollingUpdate != nil {
		setIfZero(&s.RollingUpdate.Partition, new(int32(0)))
	}
}

// gateMaxUnavailable learns from a live StatefulSet whether its server knows maxUnavailable: one that
// does always fills it in, and one that does not drops it.
func gateMaxUnavailable(old, next *appsv1.RollingUpdateStatefulSetStrategy) {
	switch {
	case old == nil || next == nil:
	case old.MaxUnavailable == nil:
		next.MaxUnavailable = nil
	default:
		setIfZero(&next.MaxUnavailable, new(intstr.FromInt32(1)))
	}
}

// defaultJob holds the defaults that a Job gets and a CronJob's template does not.
func defaultJob(job *batchv1.Job) {
	inheritLabels(&job.Labels, job.Spec.Template.Labels)
	spec := &job.Spec
	if spec.Parallelism == nil {
		spec.Parallelism = new(int32(1))
		setIfZero(&spec.Completions, new(int32(1)))
	}
	if spec.BackoffLimitPerIndex != nil {
		setIfZero(&spec.BackoffLimit, new(int32(math.MaxInt32)))
	}
	if spec.PodFailurePolicy != nil {
		setIfZero(&spec.PodReplacementPolicy, new(batchv1.Failed))
	}
	setIfZero(&spec.BackoffLimit, new(int32(6)))
	setIfZero(&spec.PodReplacementPolicy, new(batchv1.TerminatingOrFailed))
	setIfZero(&spec.CompletionMode, new(batchv1.NonIndexedCompletion))
	setIfZero(&spec.Suspend, new(false))
	setIfZero(&spec.ManualSelector, new(false))
}
