package builtin

import (
	"reflect"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1beta1 "k8s.io/api/certificates/v1beta1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta1 "k8s.io/api/resource/v1beta1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

const (
	fileMode    = int32(0o644)
	cephKeyring = "/etc/ceph/keyring"
)

// prototypes holds the defaults that depend on nothing else: wherever one of these types is used,
// a field left at its zero value gets the value shown here.
var prototypes = byType(
	// Pods.
	corev1.PodSpec{
		DNSPolicy:                     corev1.DNSClusterFirst,
		RestartPolicy:                 corev1.RestartPolicyAlways,
		SchedulerName:                 corev1.DefaultSchedulerName,
		SecurityContext:               &corev1.PodSecurityContext{},
		TerminationGracePeriodSeconds: new(int64(corev1.DefaultTerminationGracePeriodSeconds)),
	},
	corev1.Container{
		TerminationMessagePath:   corev1.TerminationMessagePathDefault,
		TerminationMessagePolicy: corev1.TerminationMessageReadFile,
	},
	corev1.ContainerPort{Protocol: corev1.ProtocolTCP},
	corev1.Probe{TimeoutSeconds: 1, PeriodSeconds: 10, SuccessThreshold: 1, FailureThreshold: 3},
	corev1.HTTPGetAction{Path: "/", Scheme: corev1.URISchemeHTTP},
	corev1.GRPCAction{Service: new("")},
	corev1.ObjectFieldSelector{APIVersion: "v1"},
	corev1.FileKeySelector{Optional: new(false)},

	// Volumes.
	corev1.SecretVolumeSource{DefaultMode: new(fileMode)},
	corev1.ConfigMapVolumeSource{DefaultMode: new(fileMode)},
	corev1.DownwardAPIVolumeSource{DefaultMode: new(fileMode)},
	corev1.ProjectedVolumeSource{DefaultMode: new(fileMode)},
	corev1.ServiceAccountTokenProjection{ExpirationSeconds: new(int64(3600))},
	corev1.HostPathVolumeSource{Type: new(corev1.HostPathUnset)},
	corev1.ISCSIVolumeSource{ISCSIInterface: "default"},
	corev1.ISCSIPersistentVolumeSource{ISCSIInterface: "default"},
	corev1.RBDVolumeSource{RBDPool: "rbd", RadosUser: "admin", Keyring: cephKeyring},
	corev1.RBDPersistentVolumeSource{RBDPool: "rbd", RadosUser: "admin", Keyring: cephKeyring},
	corev1.ScaleIOVolumeSource{StorageMode: "ThinProvisioned", FSType: "xfs"},
	corev1.ScaleIOPersistentVolumeSource{StorageMode: "ThinProvisioned", FSType: "xfs"},
	corev1.AzureDiskVolumeSource{
		CachingMode: new(corev1.AzureDataDiskCachingReadWrite),
		FSType:      new("ext4"),
		Kind:        new(corev1.AzureSharedBlobDisk),
		ReadOnly:    new(false),
	},

	// Storage.
	corev1.PersistentVolumeSpec{
		PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimRetain,
		VolumeMode:                    new(corev1.PersistentVolumeFilesystem),
	},
	// The claim templates of a StatefulSet come back with a kind and a status.
	corev1.PersistentVolumeClaim{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}},
	corev1.PersistentVolumeClaimSpec{VolumeMode: new(corev1.PersistentVolumeFilesystem)},
	corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
	storagev1.StorageClass{
		ReclaimPolicy:     new(corev1.PersistentVolumeReclaimDelete),
		VolumeBindingMode: new(storagev1.VolumeBindingImmediate),
	},
	storagev1.CSIDriverSpec{
		AttachRequired:                new(true),
		FSGroupPolicy:                 new(storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy),
		PodInfoOnMount:                new(false),
		PreventPodSchedulingIfMissing: new(false),
		RequiresRepublish:             new(false),
		SELinuxMount:                  new(false),
		StorageCapacity:               new(false),
		VolumeLifecycleModes:          []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent},
	},

	// Workloads.
	corev1.ReplicationControllerSpec{Replicas: new(int32(1))},
	appsv1.ReplicaSetSpec{Replicas: new(int32(1))},
	appsv1.DeploymentSpec{
		Replicas:                new(int32(1)),
		RevisionHistoryLimit:    new(int32(10)),
		ProgressDeadlineSeconds: new(int32(600)),
	},
	appsv1.DaemonSetSpec{RevisionHistoryLimit: new(int32(10))},
	appsv1.StatefulSetSpec{
		Replicas:             new(int32(1)),
		RevisionHistoryLimit: new(int32(10)),
		PodManagementPolicy:  appsv1.OrderedReadyPodManagement,
	},
	appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
		WhenDeleted: appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
		WhenScaled:  appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
	},
	batchv1.CronJobSpec{
		ConcurrencyPolicy:          batchv1.AllowConcurrent,
		Suspend:                    new(false),
		SuccessfulJobsHistoryLimit: new(int32(3)),
		FailedJobsHistoryLimit:     new(int32(1)),
	},
	batchv1.PodFailurePolicyOnPodConditionsPattern{Status: corev1.ConditionTrue},
	autoscalingv1.HorizontalPodAutoscalerSpec{MinReplicas: new(int32(1))},
	autoscalingv2.HorizontalPodAutoscalerSpec{MinReplicas: new(int32(1))},
	schedulingv1.PriorityClass{PreemptionPolicy: new(corev1.PreemptLowerPriority)},

	// Networking.
	corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, SessionAffinity: corev1.ServiceAffinityNone},
	corev1.ServicePort{Protocol: corev1.ProtocolTCP},
	corev1.EndpointPort{Protocol: corev1.ProtocolTCP},
	discoveryv1.EndpointPort{Name: new(""), Protocol: new(corev1.ProtocolTCP)},
	networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP)},
	networkingv1.IngressClassParametersReference{Scope: new(networkingv1.IngressClassParametersReferenceScopeCluster)},

	// Access and admission.
	corev1.Secret{Type: corev1.SecretTypeOpaque},
	rbacv1.RoleRef{APIGroup: rbacv1.GroupName},
	certificatesv1beta1.PodCertificateRequestSpec{MaxExpirationSeconds: new(int32(86400))},
	admissionv1.ValidatingWebhook{
		FailurePolicy:     new(admissionv1.Fail),
		MatchPolicy:       new(admissionv1.Equivalent),
		NamespaceSelector: &metav1.LabelSelector{},
		ObjectSelector:    &metav1.LabelSelector{},
		TimeoutSeconds:    new(int32(10)),
	},
	admissionv1.MutatingWebhook{
		FailurePolicy:      new(admissionv1.Fail),
		MatchPolicy:        new(admissionv1.Equivalent),
		NamespaceSelector:  &metav1.LabelSelector{},
		ObjectSelector:     &metav1.LabelSelector{},
		ReinvocationPolicy: new(admissionv1.NeverReinvocationPolicy),
		TimeoutSeconds:     new(int32(10)),
	},
	admissionv1.MatchResources{
		MatchPolicy:       new(admissionv1.Equivalent),
		NamespaceSelector: &metav1.LabelSelector{},
		ObjectSelector:    &metav1.LabelSelector{},
	},
	admissionv1.Rule{Scope: new(admissionv1.AllScopes)},
	admissionv1.ServiceReference{Port: new(int32(443))},
	admissionv1.ValidatingAdmissionPolicySpec{FailurePolicy: new(admissionv1.Fail)},
	admissionv1.MutatingAdmissionPolicySpec{FailurePolicy: new(admissionv1.Fail)},
	apiregistrationv1.ServiceReference{Port: new(int32(443))},

	// Flow control and devices.
	flowcontrolv1.FlowSchemaSpec{MatchingPrecedence: 1000},
	flowcontrolv1.ExemptPriorityLevelConfiguration{NominalConcurrencyShares: new(int32(0)), LendablePercent: new(int32(0))},
	flowcontrolv1.LimitedPriorityLevelConfiguration{NominalConcurrencyShares: new(int32(30)), LendablePercent: new(int32(0))},
	flowcontrolv1.QueuingConfiguration{Queues: 64, HandSize: 8, QueueLengthLimit: 50},
	resourcev1.ExactDeviceRequest{AllocationMode: resourcev1.DeviceAllocationModeExactCount},
	resourcev1.DeviceSubRequest{AllocationMode: resourcev1.DeviceAllocationModeExactCount},
	resourcev1beta1.DeviceToleration{Operator: resourcev1beta1.DeviceTolerationOpEqual},
	resourcev1.DeviceToleration{Operator: resourcev1.DeviceTolerationOpEqual},
)

func byType(values ...any) shape.Prototypes {
	index := make(shape.Prototypes, len(values))
	for _, value := range values {
		index[reflect.TypeOf(value)] = reflect.ValueOf(value)
	}
	return index
}

// fillFrom gives each unset field of a struct a copy of the prototype's.
func fillFrom(prototype, value reflect.Value) {
	for i := range value.NumField() {
		from, to := prototype.Field(i), value.Field(i)
		unset := to.IsZero() || to.Kind() == reflect.Slice && to.Len() == 0
		if !unset || from.IsZero() {
			continue
		}
		switch from.Kind() {
		case reflect.Pointer:
			to.Set(reflect.New(from.Type().Elem()))
			to.Elem().Set(from.Elem())
		case reflect.Slice:
			to.Set(reflect.AppendSlice(reflect.Zero(from.Type()), from))
		default:
			to.Set(from)
		}
	}
}
