package builtin

import (
	"bytes"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (f *faults) podPart(part any, at *field.Path) {
	switch p := part.(type) {
	case *corev1.Pod:
		f.mounts(&p.Spec, nil, at.Child("spec"))
	case *corev1.PodSpec:
		f.check(p.DNSPolicy != corev1.DNSNone || p.DNSConfig != nil, at.Child("dnsConfig"), "is required when dnsPolicy is None")
		f.check(ptr.Deref(p.ActiveDeadlineSeconds, 1) > 0, at.Child("activeDeadlineSeconds"), "must be positive")
		f.containers(p, at)
	case *corev1.DownwardAPIVolumeFile:
		f.check((p.FieldRef == nil) != (p.ResourceFieldRef == nil), at, "must set either fieldRef or resourceFieldRef")
		f.check(p.ResourceFieldRef == nil || p.ResourceFieldRef.ContainerName != "", at.Child("resourceFieldRef", "containerName"), "is required")
	case *corev1.EnvVar:
		f.check(p.Value == "" || p.ValueFrom == nil, at, "cannot set both value and valueFrom")
	case *corev1.Toleration:
		exists := p.Operator == corev1.TolerationOpExists
		f.check(exists && p.Value == "" || !exists && p.Key != "", at, "needs either a key, or the operator Exists and no value")
		f.check(p.TolerationSeconds == nil || p.Effect == corev1.TaintEffectNoExecute, at, "can set tolerationSeconds only for NoExecute")
	case *corev1.NodeSelectorRequirement:
		valueless := p.Operator == corev1.NodeSelectorOpExists || p.Operator == corev1.NodeSelectorOpDoesNotExist
		f.check(valueless == (len(p.Values) == 0), at.Child("values"), "must suit the operator")
	case *corev1.ResourceRequirements:
		for name, limit := range p.Limits {
			request := p.Requests[name]
			f.check(request.Cmp(limit) <= 0, at, "cannot request more than its limit")
		}
	}
}

func (f *faults) containers(spec *corev1.PodSpec, at *field.Path) {
	for i, c := range spec.InitContainers {
		probed := c.LivenessProbe != nil || c.ReadinessProbe != nil || c.StartupProbe != nil
		f.check(!probed || ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways,
			at.Child("initContainers").Index(i), "can have probes only if its restartPolicy is Always")
	}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, claim := range c.Resources.Claims {
			declared := slices.ContainsFunc(spec.ResourceClaims, func(d corev1.PodResourceClaim) bool { return d.Name == claim.Name })
			f.check(declared, at.Child("resourceClaims"), "must have the claim "+claim.Name+", which "+c.Name+" uses")
		}
	}
}

func (f *faults) mounts(spec *corev1.PodSpec, claims []corev1.PersistentVolumeClaim, at *field.Path) {
	volumes := map[string]bool{}
	for _, volume := range spec.Volumes {
		volumes[volume.Name] = true
	}
	for _, claim := range claims {
		volumes[claim.Name] = true
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, mount := range container.VolumeMounts {
			f.check(volumes[mount.Name], at, "must have the volume "+mount.Name+", which "+container.Name+" mounts")
		}
	}
}

func (f *faults) workloadPart(part any, at *field.Path) {
	const rollingOnly = "is only for the RollingUpdate strategy"
	switch p := part.(type) {
	case *appsv1.DeploymentSpec:
		f.replicated(p.Selector, &p.Template, nil, at)
		f.check(p.Strategy.Type != appsv1.RecreateDeploymentStrategyType || p.Strategy.RollingUpdate == nil,
			at.Child("strategy", "rollingUpdate"), rollingOnly)
	case *appsv1.StatefulSetSpec:
		f.replicated(p.Selector, &p.Template, p.VolumeClaimTemplates, at)
		f.check(p.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType || p.UpdateStrategy.RollingUpdate == nil,
			at.Child("updateStrategy", "rollingUpdate"), rollingOnly)
		for i, claim := range p.VolumeClaimTemplates {
			f.check(claim.Name != "", at.Child("volumeClaimTemplates").Index(i), "needs a name")
		}
	case *appsv1.DaemonSetSpec:
		f.replicated(p.Selector, &p.Template, nil, at)
	case *appsv1.ReplicaSetSpec:
		f.replicated(p.Selector, &p.Template, nil, at)
	case *batchv1.Job:
		// Every live Job has this fault, so it stops no update. It stops a copy of one from replacing it.
		stated := p.Spec.Template.Labels
		generated := p.Spec.Selector != nil || stated[batchv1.ControllerUidLabel] != "" || stated["controller-uid"] != ""
		f.check(!generated || *p.Spec.ManualSelector, at.Child("spec", "selector"), "is for the server to set, as are the controller-uid labels")
	case *batchv1.PodFailurePolicyRule:
		f.check((p.OnExitCodes == nil) != (p.OnPodConditions == nil), at, "must set either onExitCodes or onPodConditions")
	case *batchv1.SuccessPolicyRule:
		f.check(p.SucceededCount != nil || p.SucceededIndexes != nil, at, "must set succeededCount or succeededIndexes")
	case *appsv1.ControllerRevision:
		f.check(bytes.HasPrefix(p.Data.Raw, []byte("{")), at.Child("data"), "must be an object")
	case *batchv1.JobSpec:
		f.job(p, at)
	}
}

func (f *faults) replicated(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, claims []corev1.PersistentVolumeClaim, at *field.Path) {
	f.selects(selector, template, at)
	at = at.Child("template", "spec")
	f.mounts(&template.Spec, claims, at)
	f.check(template.Spec.RestartPolicy == corev1.RestartPolicyAlways, at.Child("restartPolicy"), "must be Always")
}

func (f *faults) selects(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, at *field.Path) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	f.check(err == nil && !parsed.Empty() && parsed.Matches(labels.Set(template.Labels)),
		at.Child("selector"), "must select the labels of the template")
}

func (f *faults) job(spec *batchv1.JobSpec, at *field.Path) {
	if spec.Selector != nil || ptr.Deref(spec.ManualSelector, false) {
		f.selects(spec.Selector, &spec.Template, at)
	}
	indexed := ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion
	f.check(!indexed || spec.Completions != nil, at.Child("completions"), "is required for an Indexed Job")
	f.check(indexed || spec.BackoffLimitPerIndex == nil, at.Child("backoffLimitPerIndex"), "is only for an Indexed Job")
	f.check(indexed || spec.SuccessPolicy == nil, at.Child("successPolicy"), "is only for an Indexed Job")
	if spec.MaxFailedIndexes != nil {
		f.check(spec.BackoffLimitPerIndex != nil, at.Child("backoffLimitPerIndex"), "is required with maxFailedIndexes")
		f.check(*spec.MaxFailedIndexes <= ptr.Deref(spec.Completions, 0), at.Child("maxFailedIndexes"), "cannot exceed completions")
	}
	at, policy := at.Child("template", "spec"), spec.Template.Spec.RestartPolicy
	f.mounts(&spec.Template.Spec, nil, at)
	f.check(policy != corev1.RestartPolicyAlways, at.Child("restartPolicy"), "must be OnFailure or Never")
	f.check(spec.PodFailurePolicy == nil || policy == corev1.RestartPolicyNever, at.Child("restartPolicy"), "must be Never with a podFailurePolicy")
}
