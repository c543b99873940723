package builtin

import (
	"cmp"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta1 "k8s.io/api/resource/v1beta1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// setDefaults fills in and normalises a decoded object as the server does on every read and write.
func setDefaults(obj runtime.Object) {
	walk(reflect.ValueOf(obj), nil, func(value reflect.Value, _ *field.Path) {
		switch value.Kind() {
		case reflect.Map, reflect.Slice:
			normalise(value)
		case reflect.Struct:
			if prototype, ok := prototypes[value.Type()]; ok {
				fillFrom(prototype, value)
			}
			deriveDefaults(value.Addr().Interface())
		}
	})
}

// normalise gives a map or a list the form in which it comes back from storage.
func normalise(collection reflect.Value) {
	if collection.Len() == 0 {
		collection.SetZero()
	}
	switch entries := collection.Interface().(type) {
	case corev1.ResourceList:
		for name, quantity := range entries {
			quantity.RoundUp(resource.Milli)
			entries[name] = quantity
		}
	case map[string][]byte:
		for key, data := range entries {
			if data == nil {
				entries[key] = []byte{}
			}
		}
	}
}

// deriveDefaults sets the defaults that depend on other fields.
func deriveDefaults(part any) {
	switch p := part.(type) {
	case *corev1.Pod:
		defaultPod(&p.Spec)
		dropAnnotations(&p.ObjectMeta, initContainerAnnotations)
	case *corev1.PodTemplateSpec:
		dropAnnotations(&p.ObjectMeta, initContainerAnnotations)
	case *autoscalingv2.HorizontalPodAutoscaler:
		dropAnnotations(&p.ObjectMeta, autoscalerAnnotations)
	case *corev1.PodSpec:
		p.ServiceAccountName = cmp.Or(p.ServiceAccountName, p.DeprecatedServiceAccount)
		p.DeprecatedServiceAccount = p.ServiceAccountName
	case *corev1.Container:
		setIfZero(&p.ImagePullPolicy, pullPolicy(p.Image))
	case *corev1.ImageVolumeSource:
		setIfZero(&p.PullPolicy, pullPolicy(p.Reference))
	case *corev1.Volume:
		if ptr.AllPtrFieldsNil(&p.VolumeSource) {
			p.EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	case *corev1.Secret:
		for key, text := range p.StringData {
			p.Data = with(p.Data, key, []byte(text))
		}
		p.StringData = nil
	case *corev1.ServiceAccount:
		for i, secret := range p.Secrets {
			p.Secrets[i] = corev1.ObjectReference{Name: secret.Name}
		}
	case *corev1.Namespace:
		p.Labels = with(p.Labels, corev1.LabelMetadataName, p.Name)
	case *corev1.NodeSpec:
		defaultPodCIDRs(p)
	case *corev1.LimitRangeItem:
		if p.Type == corev1.LimitTypeContainer {
			p.Default = withMissing(p.Default, p.Max)
			p.DefaultRequest = withMissing(withMissing(p.DefaultRequest, p.Default), p.Min)
		}
	case *corev1.ServiceSpec:
		defaultService(p)
	case *corev1.ReplicationController:
		if template := p.Spec.Template; template != nil {
			inheritLabels(&p.Labels, template.Labels)
			inheritLabels(&p.Spec.Selector, template.Labels)
		}
	case *appsv1.DeploymentStrategy:
		defaultDeploymentStrategy(p)
	case *appsv1.DaemonSetUpdateStrategy:
		defaultDaemonSetStrategy(p)
	case *appsv1.StatefulSetSpec:
		defaultStatefulSet(p)
	case *batchv1.Job:
		defaultJob(p)
	case *autoscalingv1.HorizontalPodAutoscaler:
		if _, hasOthers := p.Annotations[metricsAnnotation]; !hasOthers {
			setIfZero(&p.Spec.TargetCPUUtilizationPercentage, new(defaultCPUUtilization))
		}
	case *autoscalingv2.HorizontalPodAutoscalerSpec:
		defaultAutoscaler(p)
	case *networkingv1.NetworkPolicySpec:
		defaultPolicyTypes(p)
	case *rbacv1.Subject:
		if p.Kind == rbacv1.UserKind || p.Kind == rbacv1.GroupKind {
			setIfZero(&p.APIGroup, rbacv1.GroupName)
		}
	case *resourcev1.ExactDeviceRequest:
		defaultDeviceCount(p.AllocationMode, &p.Count)
	case *resourcev1beta1.DeviceRequest: // Later versions have these fields under "exactly".
		if p.DeviceClassName != "" {
			setIfZero(&p.AllocationMode, resourcev1beta1.DeviceAllocationModeExactCount)
			defaultDeviceCount(resourcev1.DeviceAllocationMode(p.AllocationMode), &p.Count)
		}
	case *resourcev1.DeviceSubRequest:
		defaultDeviceCount(p.AllocationMode, &p.Count)
	case *apiextensionsv1.CustomResourceConversion:
		if p.Webhook != nil && p.Webhook.ClientConfig == nil && len(p.Webhook.ConversionReviewVersions) == 0 {
			p.Webhook = nil
		}
	case *apiextensionsv1.CustomResourceDefinition:
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(p)
	}
}

// initContainerAnnotations stood for init containers before those had a field. The server drops them.
var initContainerAnnotations = []string{
	"pod.alpha.kubernetes.io/init-containers", "pod.alpha.kubernetes.io/init-container-statuses",
	"pod.beta.kubernetes.io/init-containers", "pod.beta.kubernetes.io/init-container-statuses",
}

func dropAnnotations(metadata *metav1.ObjectMeta, names []string) {
	for _, name := range names {
		delete(metadata.Annotations, name)
	}
}

// defaultPod holds the defaults that a Pod gets and a pod template does not.
func defaultPod(spec *corev1.PodSpec) {
	setIfZero(&spec.EnableServiceLinks, new(corev1.DefaultEnableServiceLinks))
	if ptr.Deref(spec.TerminationGracePeriodSeconds, 0) < 0 {
		spec.TerminationGracePeriodSeconds = new(int64(1))
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			c.Resources.Requests = withMissing(c.Resources.Requests, c.Resources.Limits)
			for j := range c.Ports {
				if spec.HostNetwork {
					setIfZero(&c.Ports[j].HostPort, c.Ports[j].ContainerPort)
				}
			}
		}
	}
}

// pullPolicy pulls every time if the image's tag is "latest", which it is when the image names
// neither a tag nor a digest.
func pullPolicy(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || !hasTag && !hasDigest && image != "" {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

// defaultPodCIDRs keeps podCIDR and podCIDRs in step. If they disagree, the older field wins.
func defaultPodCIDRs(spec *corev1.NodeSpec) {
	switch {
	case spec.PodCIDR != "" && (len(spec.PodCIDRs) == 0 || spec.PodCIDRs[0] != spec.PodCIDR):
		spec.PodCIDRs = []string{spec.PodCIDR}
	case len(spec.PodCIDRs) > 0:
		spec.PodCIDR = spec.PodCIDRs[0]
	}
}

func defaultPolicyTypes(spec *networkingv1.NetworkPolicySpec) {
	if len(spec.PolicyTypes) > 0 {
		return
	}
	spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
	if len(spec.Egress) > 0 {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
	}
}

func defaultDeviceCount(mode resourcev1.DeviceAllocationMode, count *int64) {
	if mode == resourcev1.DeviceAllocationModeExactCount {
		setIfZero(count, 1)
	}
}

func setIfZero[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }

// with sets a key in a map that may be nil.
func with[M ~map[K]V, K comparable, V any](m M, key K, value V) M {
	if m == nil {
		m = M{}
	}
	m[key] = value
	return m
}

// withMissing adds to list the resources that only from has.
func withMissing(list, from corev1.ResourceList) corev1.ResourceList {
	for name, quantity := range from {
		if _, ok := list[name]; !ok {
			list = with(list, name, quantity.DeepCopy())
		}
	}
	return list
}

func inheritLabels(labels *map[string]string, from map[string]string) {
	if len(*labels) == 0 {
		*labels = from
	}
}
