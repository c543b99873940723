package builtin

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// enumerations lists the values of string types that have long been complete.
var enumerations = map[reflect.Type][]string{
	reflect.TypeFor[appsv1.PodManagementPolicyType]():       {"OrderedReady", "Parallel"},
	reflect.TypeFor[batchv1.CompletionMode]():               {"NonIndexed", "Indexed"},
	reflect.TypeFor[batchv1.PodFailurePolicyAction]():       {"FailJob", "FailIndex", "Ignore", "Count"},
	reflect.TypeFor[corev1.AppArmorProfileType]():           {"RuntimeDefault", "Localhost", "Unconfined"},
	reflect.TypeFor[corev1.DNSPolicy]():                     {"ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"},
	reflect.TypeFor[corev1.HostPathType]():                  {"", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice"},
	reflect.TypeFor[corev1.IPFamily]():                      {"IPv4", "IPv6"},
	reflect.TypeFor[corev1.MountPropagationMode]():          {"None", "HostToContainer", "Bidirectional"},
	reflect.TypeFor[corev1.NodeSelectorOperator]():          {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"},
	reflect.TypeFor[corev1.OSName]():                        {"linux", "windows"},
	reflect.TypeFor[corev1.PersistentVolumeAccessMode]():    {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"},
	reflect.TypeFor[corev1.PersistentVolumeMode]():          {"Filesystem", "Block"},
	reflect.TypeFor[corev1.PersistentVolumeReclaimPolicy](): {"Retain", "Delete", "Recycle"},
	reflect.TypeFor[corev1.PodSELinuxChangePolicy]():        {"MountOption", "Recursive"},
	reflect.TypeFor[corev1.PreemptionPolicy]():              {"PreemptLowerPriority", "Never"},
	reflect.TypeFor[corev1.Protocol]():                      {"TCP", "UDP", "SCTP"},
	reflect.TypeFor[corev1.PullPolicy]():                    {"", "Always", "IfNotPresent", "Never"},
	reflect.TypeFor[corev1.ResourceQuotaScope]():            {"Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass", "CrossNamespacePodAffinity", "VolumeAttributesClass"},
	reflect.TypeFor[corev1.ResourceResizeRestartPolicy]():   {"NotRequired", "RestartContainer"},
	reflect.TypeFor[corev1.RestartPolicy]():                 {"Always", "OnFailure", "Never"},
	reflect.TypeFor[corev1.ScopeSelectorOperator]():         {"In", "NotIn", "Exists", "DoesNotExist"},
	reflect.TypeFor[corev1.SeccompProfileType]():            {"RuntimeDefault", "Localhost", "Unconfined"},
	reflect.TypeFor[corev1.ServiceType]():                   {"ClusterIP", "NodePort", "LoadBalancer", "ExternalName"},
	reflect.TypeFor[corev1.SupplementalGroupsPolicy]():      {"Merge", "Strict"},
	reflect.TypeFor[corev1.TaintEffect]():                   {"", "NoSchedule", "PreferNoSchedule", "NoExecute"},
	reflect.TypeFor[corev1.URIScheme]():                     {"HTTP", "HTTPS"},
	reflect.TypeFor[corev1.UnsatisfiableConstraintAction](): {"DoNotSchedule", "ScheduleAnyway"},
	reflect.TypeFor[discoveryv1.AddressType]():              {"IPv4", "IPv6", "FQDN"},
	reflect.TypeFor[storagev1.VolumeBindingMode]():          {"Immediate", "WaitForFirstConsumer"},
	reflect.TypeFor[storagev1.VolumeLifecycleMode]():        {"Persistent", "Ephemeral"},
}

// requiredFields lists, by their Go names, fields that may not be empty.
var requiredFields = map[reflect.Type][]string{
	reflect.TypeFor[batchv1.PodFailurePolicyOnPodConditionsPattern](): {"Type"},
	reflect.TypeFor[batchv1.SuccessPolicy]():                          {"Rules"},
	reflect.TypeFor[corev1.AzureDiskVolumeSource]():                   {"DiskName", "DataDiskURI"},
	reflect.TypeFor[corev1.CSIPersistentVolumeSource]():               {"Driver", "VolumeHandle"},
	reflect.TypeFor[corev1.CSIVolumeSource]():                         {"Driver"},
	reflect.TypeFor[corev1.ConfigMapKeySelector]():                    {"Name", "Key"},
	reflect.TypeFor[corev1.ConfigMapVolumeSource]():                   {"Name"},
	reflect.TypeFor[corev1.ContainerPort]():                           {"ContainerPort"},
	reflect.TypeFor[corev1.ContainerResizePolicy]():                   {"ResourceName"},
	reflect.TypeFor[corev1.Container]():                               {"Name", "Image"},
	reflect.TypeFor[corev1.DownwardAPIVolumeFile]():                   {"Path"},
	reflect.TypeFor[corev1.EnvVar]():                                  {"Name"},
	reflect.TypeFor[corev1.EphemeralVolumeSource]():                   {"VolumeClaimTemplate"},
	reflect.TypeFor[corev1.ExecAction]():                              {"Command"},
	reflect.TypeFor[corev1.GRPCAction]():                              {"Port"},
	reflect.TypeFor[corev1.HTTPGetAction]():                           {"Port"},
	reflect.TypeFor[corev1.HostAlias]():                               {"IP"},
	reflect.TypeFor[corev1.HostPathVolumeSource]():                    {"Path"},
	reflect.TypeFor[corev1.ISCSIPersistentVolumeSource]():             {"TargetPortal", "IQN"},
	reflect.TypeFor[corev1.ISCSIVolumeSource]():                       {"TargetPortal", "IQN"},
	reflect.TypeFor[corev1.KeyToPath]():                               {"Key", "Path"},
	reflect.TypeFor[corev1.LocalVolumeSource]():                       {"Path"},
	reflect.TypeFor[corev1.NFSVolumeSource]():                         {"Server", "Path"},
	reflect.TypeFor[corev1.NodeSelectorRequirement]():                 {"Key", "Operator"},
	reflect.TypeFor[corev1.NodeSelector]():                            {"NodeSelectorTerms"},
	reflect.TypeFor[corev1.ObjectFieldSelector]():                     {"FieldPath"},
	reflect.TypeFor[corev1.PersistentVolumeClaimSpec]():               {"AccessModes"},
	reflect.TypeFor[corev1.PersistentVolumeClaimVolumeSource]():       {"ClaimName"},
	reflect.TypeFor[corev1.PersistentVolumeSpec]():                    {"AccessModes"},
	reflect.TypeFor[corev1.PodAffinityTerm]():                         {"TopologyKey"},
	reflect.TypeFor[corev1.PodDNSConfigOption]():                      {"Name"},
	reflect.TypeFor[corev1.PodOS]():                                   {"Name"},
	reflect.TypeFor[corev1.PodReadinessGate]():                        {"ConditionType"},
	reflect.TypeFor[corev1.PodResourceClaim]():                        {"Name"},
	reflect.TypeFor[corev1.PodSchedulingGate]():                       {"Name"},
	reflect.TypeFor[corev1.PodSpec]():                                 {"Containers"},
	reflect.TypeFor[corev1.PreferredSchedulingTerm]():                 {"Weight"},
	reflect.TypeFor[corev1.RBDPersistentVolumeSource]():               {"CephMonitors", "RBDImage"},
	reflect.TypeFor[corev1.RBDVolumeSource]():                         {"CephMonitors", "RBDImage"},
	reflect.TypeFor[corev1.ResourceClaim]():                           {"Name"},
	reflect.TypeFor[corev1.ResourceFieldSelector]():                   {"Resource"},
	reflect.TypeFor[corev1.SecretKeySelector]():                       {"Name", "Key"},
	reflect.TypeFor[corev1.SecretVolumeSource]():                      {"SecretName"},
	reflect.TypeFor[corev1.ServiceAccountTokenProjection]():           {"Path"},
	reflect.TypeFor[corev1.ServicePort]():                             {"Port"},
	reflect.TypeFor[corev1.Sysctl]():                                  {"Name"},
	reflect.TypeFor[corev1.TCPSocketAction]():                         {"Port"},
	reflect.TypeFor[corev1.Taint]():                                   {"Key", "Effect"},
	reflect.TypeFor[corev1.TopologySelectorLabelRequirement]():        {"Key", "Values"},
	reflect.TypeFor[corev1.TopologySpreadConstraint]():                {"MaxSkew", "TopologyKey", "WhenUnsatisfiable"},
	reflect.TypeFor[corev1.TypedObjectReference]():                    {"Kind", "Name"},
	reflect.TypeFor[corev1.VolumeMount]():                             {"Name", "MountPath"},
	reflect.TypeFor[corev1.VolumeNodeAffinity]():                      {"Required"},
	reflect.TypeFor[corev1.Volume]():                                  {"Name"},
	reflect.TypeFor[corev1.WeightedPodAffinityTerm]():                 {"Weight"},
	reflect.TypeFor[discoveryv1.EndpointSlice]():                      {"AddressType"},
	reflect.TypeFor[eventsv1.Event]():                                 {"EventTime", "ReportingController", "ReportingInstance", "Action", "Reason", "Type"},
	reflect.TypeFor[networkingv1.IPAddressSpec]():                     {"ParentRef"},
	reflect.TypeFor[networkingv1.IngressClassParametersReference]():   {"Kind", "Name"},
	reflect.TypeFor[networkingv1.ParentReference]():                   {"Resource", "Name"},
	reflect.TypeFor[networkingv1.ServiceCIDRSpec]():                   {"CIDRs"},
	reflect.TypeFor[nodev1.RuntimeClass]():                            {"Handler"},
	reflect.TypeFor[rbacv1.RoleRef]():                                 {"Name"},
	reflect.TypeFor[rbacv1.Subject]():                                 {"Kind", "Name"},
	reflect.TypeFor[resourcev1.CELDeviceSelector]():                   {"Expression"},
	reflect.TypeFor[resourcev1.DeviceRequest]():                       {"Name"},
	reflect.TypeFor[resourcev1.DeviceSubRequest]():                    {"Name", "DeviceClassName"},
	reflect.TypeFor[resourcev1.Device]():                              {"Name"},
	reflect.TypeFor[resourcev1.ExactDeviceRequest]():                  {"DeviceClassName"},
	reflect.TypeFor[resourcev1.OpaqueDeviceConfiguration]():           {"Driver", "Parameters"},
	reflect.TypeFor[resourcev1.ResourcePool]():                        {"Name"},
	reflect.TypeFor[resourcev1.ResourceSliceSpec]():                   {"Driver"},
	reflect.TypeFor[storagev1.CSINodeDriver]():                        {"Name", "NodeID"},
	reflect.TypeFor[storagev1.CSIStorageCapacity]():                   {"StorageClassName"},
	reflect.TypeFor[storagev1.StorageClass]():                         {"Provisioner"},
	reflect.TypeFor[storagev1.VolumeAttachmentSpec]():                 {"Attacher", "NodeName"},
	reflect.TypeFor[storagev1.VolumeAttributesClass]():                {"DriverName", "Parameters"},
}

func (f *faults) required(value reflect.Value, at *field.Path) {
	for _, name := range requiredFields[value.Type()] {
		declared, _ := value.Type().FieldByName(name)
		v := value.FieldByIndex(declared.Index)
		f.check(!v.IsZero(), at.Child(shape.JSONName(declared)), "is required")
	}
}

// unions are the types of which exactly one optional field must be set.
var unions = byType(
	corev1.EnvFromSource{}, corev1.EnvVarSource{}, corev1.LifecycleHandler{}, corev1.ProbeHandler{},
	corev1.PersistentVolumeSource{}, corev1.VolumeSource{}, networkingv1.IngressBackend{},
	storagev1.VolumeAttachmentSource{}, corev1.PodResourceClaim{},
	resourcev1.DeviceConfiguration{}, resourcev1.DeviceConstraint{}, resourcev1.DeviceSelector{},
)

func (f *faults) union(value reflect.Value, at *field.Path) {
	if _, ok := unions[value.Type()]; !ok {
		return
	}
	set := 0
	for _, member := range value.Fields() {
		if member.Kind() == reflect.Pointer && !member.IsNil() {
			set++
		}
	}
	f.check(set == 1, at, "must set exactly one of its alternatives")
}
