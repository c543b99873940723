package builtin

import (
	"context"
	"fmt"
	"net"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/utils/ptr"
)

// validate finds the common faults, not all that the server would. Its purpose is that an object is not
// deleted for the sake of a manifest that cannot be created, and that a merge which leaves two
// alternatives set is not tried for ever. It keeps to rules that no release is likely to relax.
func validate(obj runtime.Object) field.ErrorList {
	var f faults
	walk(reflect.ValueOf(obj), nil, func(value reflect.Value, at *field.Path) {
		switch value.Kind() {
		case reflect.String:
			if allowed, ok := enumerations[value.Type()]; ok {
				f.check(slices.Contains(allowed, value.String()), at, fmt.Sprintf("must be one of %q", allowed))
			}
		case reflect.Struct:
			f.required(value, at)
			f.union(value, at)
			part := value.Addr().Interface()
			f.podPart(part, at)
			f.workloadPart(part, at)
			f.otherPart(part, at)
		}
	})
	return f.list
}

type faults struct{ list field.ErrorList }

func (f *faults) add(list field.ErrorList) { f.list = append(f.list, list...) }

func (f *faults) check(ok bool, at *field.Path, demand string) {
	if !ok {
		f.list = append(f.list, field.Invalid(at, field.OmitValueType{}, demand))
	}
}

func (f *faults) otherPart(part any, at *field.Path) {
	switch p := part.(type) {
	case *metav1.ObjectMeta:
		f.add(metavalidation.ValidateLabels(p.Labels, at.Child("labels")))
		f.add(apivalidation.ValidateAnnotations(p.Annotations, at.Child("annotations")))
	case *metav1.LabelSelector:
		f.add(metavalidation.ValidateLabelSelector(p, metavalidation.LabelSelectorValidationOptions{}, at))
	case *corev1.ServiceSpec:
		f.service(p, at)
	case *corev1.ConfigMap:
		for key := range p.BinaryData {
			_, twice := p.Data[key]
			f.check(!twice, at.Child("data").Key(key), "is in binaryData too")
		}
	case *corev1.Secret:
		for _, key := range secretKeys[p.Type] {
			_, ok := p.Data[key]
			f.check(ok, at.Child("data").Key(key), "is required for this type of Secret")
		}
		_, hasUser := p.Data[corev1.BasicAuthUsernameKey]
		_, hasPassword := p.Data[corev1.BasicAuthPasswordKey]
		f.check(p.Type != corev1.SecretTypeBasicAuth || hasUser || hasPassword, at.Child("data"), "needs a username or a password")
	case *resourcev1.ResourceSliceSpec:
		f.check(ptr.Deref(p.NodeName, "") != "" || p.NodeSelector != nil || p.AllNodes != nil || p.PerDeviceNodeSelection != nil, at, "must say which nodes it is for")
	case *corev1.PersistentVolumeClaimSpec:
		f.check(p.Resources.Requests.Storage().Sign() > 0, at.Child("resources"), "must request storage")
		f.check(p.DataSource == nil || p.DataSource.Name != "", at.Child("dataSource"), "needs a name")
	case *corev1.CSIPersistentVolumeSource:
		for _, ref := range []*corev1.SecretReference{p.ControllerPublishSecretRef, p.ControllerExpandSecretRef, p.NodePublishSecretRef, p.NodeExpandSecretRef} {
			f.check(ref == nil || ref.Name != "" && ref.Namespace != "", at, "must give the name and namespace of each Secret")
		}
	case *corev1.PersistentVolume:
		f.check(p.Spec.Capacity.Storage().Sign() > 0, at.Child("spec", "capacity"), "must give the storage")
	case *corev1.PersistentVolumeSpec:
		f.check(p.Local == nil || p.NodeAffinity != nil, at.Child("nodeAffinity"), "is required for a local volume")
	case *policyv1.PodDisruptionBudgetSpec:
		f.check(p.MinAvailable == nil || p.MaxUnavailable == nil, at, "cannot set both minAvailable and maxUnavailable")
	case *autoscalingv2.HorizontalPodAutoscalerSpec:
		f.check(ptr.Deref(p.MinReplicas, 1) <= p.MaxReplicas, at.Child("maxReplicas"), "must be at least minReplicas")
	case *rbacv1.RoleRef:
		f.check(p.APIGroup == rbacv1.GroupName && (p.Kind == "Role" || p.Kind == "ClusterRole"), at, "must name a Role or a ClusterRole")
	case *rbacv1.ClusterRoleBinding:
		f.check(p.RoleRef.Kind != "Role", at.Child("roleRef"), "must name a ClusterRole")
	case *networkingv1.IngressClassSpec:
		f.add(validation.IsDomainPrefixedPath(at.Child("controller"), p.Controller))
	case *storagev1.VolumeAttachmentSource:
		f.check(!ptr.Equal(p.PersistentVolumeName, new("")), at.Child("persistentVolumeName"), "cannot be empty")
	case *storagev1.StorageClass:
		f.check(*p.ReclaimPolicy != corev1.PersistentVolumeReclaimRecycle, at.Child("reclaimPolicy"), "must be Delete or Retain")
	case *storagev1.CSINodeDriver:
		f.check(!slices.Contains(p.TopologyKeys, ""), at.Child("topologyKeys"), "cannot hold an empty key")
	case *eventsv1.Event:
		inDefault := p.Namespace == "" || p.Namespace == metav1.NamespaceDefault || p.Namespace == metav1.NamespaceSystem
		f.check(p.Regarding.Namespace != "" || inDefault, at.Child("regarding", "namespace"), "is required in this namespace")
	case *corev1.NodeSpec:
		f.cidrs(p.PodCIDRs, at.Child("podCIDRs"))
	case *networkingv1.ServiceCIDRSpec:
		f.cidrs(p.CIDRs, at.Child("cidrs"))
	case *resourcev1.DeviceRequest:
		f.check((p.Exactly == nil) != (p.FirstAvailable == nil), at, "must set either exactly or firstAvailable")
	case *admissionv1.WebhookClientConfig:
		f.check((p.URL == nil) != (p.Service == nil), at, "must set either url or service")
	case *apiregistrationv1.APIServiceSpec:
		f.check(len(p.CABundle) == 0 || p.Service != nil && !p.InsecureSkipTLSVerify, at.Child("caBundle"), "is only for a service whose certificate is verified")
	case *discoveryv1.EndpointSlice:
		f.endpoints(p, at)
	case *apiextensionsv1.CustomResourceDefinition:
		var internal apiextensions.CustomResourceDefinition
		if apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(p, &internal, nil) == nil {
			f.add(crdvalidation.ValidateCustomResourceDefinition(context.Background(), &internal))
		}
	}
}

var secretKeys = map[corev1.SecretType][]string{
	corev1.SecretTypeTLS:              {corev1.TLSCertKey, corev1.TLSPrivateKeyKey},
	corev1.SecretTypeDockercfg:        {corev1.DockerConfigKey},
	corev1.SecretTypeDockerConfigJson: {corev1.DockerConfigJsonKey},
	corev1.SecretTypeSSHAuth:          {corev1.SSHAuthPrivateKey},
}

func (f *faults) service(s *corev1.ServiceSpec, at *field.Path) {
	f.check(len(s.Ports) > 0 || isHeadless(s) || !hasClusterIP(s), at.Child("ports"), "is required")
	f.check(!isHeadless(s) || !hasNodePorts(s), at.Child("clusterIP"), "cannot be None for this type of Service")
	f.check(hasClusterIP(s) || s.ExternalName != "", at.Child("externalName"), "is required")
	f.check(hasClusterIP(s) || s.ClusterIP == "", at.Child("clusterIP"), "cannot be set for an ExternalName Service")
	f.check(s.ClusterIP == "" || isHeadless(s) || net.ParseIP(s.ClusterIP) != nil, at.Child("clusterIP"), "must be an IP address or None")
	f.check(len(s.ClusterIPs) == 0 || s.ClusterIPs[0] == s.ClusterIP, at.Child("clusterIPs"), "must start with clusterIP")
	f.check(isLoadBalancer(s) || s.LoadBalancerClass == nil, at.Child("loadBalancerClass"), "is only for a LoadBalancer")
	f.check(isLoadBalancer(s) || s.AllocateLoadBalancerNodePorts == nil, at.Child("allocateLoadBalancerNodePorts"), "is only for a LoadBalancer")
	f.check(takesExternalTraffic(s) || s.ExternalTrafficPolicy == "", at.Child("externalTrafficPolicy"), "is only for a Service that takes external traffic")
	f.check(!ptr.Equal(s.LoadBalancerClass, new("")), at.Child("loadBalancerClass"), "cannot be empty")
	names := map[string]bool{}
	for i, port := range s.Ports {
		at := at.Child("ports").Index(i)
		f.check(len(s.Ports) == 1 || port.Name != "" && !names[port.Name], at, "needs a name of its own")
		f.check(port.NodePort == 0 || s.Type != corev1.ServiceTypeClusterIP, at.Child("nodePort"), "cannot be set for a ClusterIP Service")
		names[port.Name] = true
	}
}

func (f *faults) endpoints(slice *discoveryv1.EndpointSlice, at *field.Path) {
	if slice.AddressType == discoveryv1.AddressTypeFQDN {
		return
	}
	for i, endpoint := range slice.Endpoints {
		for _, address := range endpoint.Addresses {
			ip := net.ParseIP(address)
			f.check(ip != nil && (ip.To4() != nil) == (slice.AddressType == discoveryv1.AddressTypeIPv4),
				at.Child("endpoints").Index(i), "must hold addresses of the slice's addressType")
		}
	}
}

func (f *faults) cidrs(list []string, at *field.Path) {
	for i, cidr := range list {
		_, _, err := net.ParseCIDR(cidr)
		f.check(err == nil, at.Index(i), "must be a CIDR")
	}
}
