package refs

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// link is a field that names another object. A namespace or an optional flag is read from beside it.
type link struct {
	// at leads to the object that holds the field called name.
	at   []string
	name string
	// kind is the kind that is named, unless kindOf reads it from the holder.
	kind     schema.GroupKind
	kindOf   func(holder any) schema.GroupKind
	optional bool
}

func to(kind schema.GroupKind, paths ...string) []link {
	list := make([]link, len(paths))
	for i, path := range paths {
		fields := strings.Split(path, ".")
		list[i] = link{at: fields[:len(fields)-1], name: fields[len(fields)-1], kind: kind}
	}
	return list
}

// toStatedKind links to an object whose kind is written beside its name.
func toStatedKind(kindOf func(any) schema.GroupKind, paths ...string) []link {
	list := to(schema.GroupKind{}, paths...)
	for i := range list {
		list[i].kindOf = kindOf
	}
	return list
}

func optional(list []link) []link {
	for i := range list {
		list[i].optional = true
	}
	return list
}

// under moves links below a prefix.
func under(prefix string, list []link) []link {
	list = slices.Clone(list)
	for i := range list {
		list[i].at = slices.Concat(strings.Split(prefix, "."), list[i].at)
	}
	return list
}

const (
	admissionGroup = "admissionregistration.k8s.io"
	rbacGroup      = "rbac.authorization.k8s.io"
)

var (
	kind = schema.ParseGroupKind

	attributesClass = kind("VolumeAttributesClass.storage.k8s.io")
	claim           = kind("PersistentVolumeClaim")
	configMap       = kind("ConfigMap")
	deviceClass     = kind("DeviceClass.resource.k8s.io")
	secret          = kind("Secret")
	service         = kind("Service")
	serviceAccount  = kind("ServiceAccount")
	storageClass    = kind("StorageClass.storage.k8s.io")
	volume          = kind("PersistentVolume")
)

func byAPIGroup(holder any) schema.GroupKind {
	return schema.GroupKind{Group: object.String(holder, "apiGroup"), Kind: object.String(holder, "kind")}
}

func byAPIVersion(holder any) schema.GroupKind { return object.GVK(object.Child(holder)).GroupKind() }

func roleKind(holder any) schema.GroupKind {
	return schema.GroupKind{Group: cmp.Or(object.String(holder, "apiGroup"), rbacGroup), Kind: object.String(holder, "kind")}
}

// subjectKind leaves out users and groups, which are not objects.
func subjectKind(holder any) schema.GroupKind {
	if object.String(holder, "kind") == serviceAccount.Kind {
		return serviceAccount
	}
	return schema.GroupKind{}
}

var containerLinks = slices.Concat(
	to(configMap, "env.valueFrom.configMapKeyRef.name", "envFrom.configMapRef.name"),
	to(secret, "env.valueFrom.secretKeyRef.name", "envFrom.secretRef.name"),
)

var classLinks = slices.Concat(to(storageClass, "storageClassName"), to(attributesClass, "volumeAttributesClassName"))

var claimLinks = slices.Concat(classLinks, to(volume, "volumeName"), toStatedKind(byAPIGroup, "dataSource.name", "dataSourceRef.name"))

// driverSecretLinks are the credentials of volume drivers, in a pod or in a PersistentVolume.
var driverSecretLinks = to(secret,
	"azureFile.secretName", "cephfs.secretRef.name", "cinder.secretRef.name", "flexVolume.secretRef.name",
	"iscsi.secretRef.name", "rbd.secretRef.name", "scaleIO.secretRef.name", "storageos.secretRef.name",
	"csi.nodePublishSecretRef.name", "csi.nodeStageSecretRef.name", "csi.nodeExpandSecretRef.name",
	"csi.controllerPublishSecretRef.name", "csi.controllerExpandSecretRef.name",
)

// A claim only has to exist for its pods: with WaitForFirstConsumer it is not bound until one of them runs.
var podLinks = slices.Concat(
	to(serviceAccount, "serviceAccountName", "serviceAccount"),
	optional(to(secret, "imagePullSecrets.name")),
	to(kind("PriorityClass.scheduling.k8s.io"), "priorityClassName"),
	to(kind("RuntimeClass.node.k8s.io"), "runtimeClassName"),
	to(kind("ResourceClaim.resource.k8s.io"), "resourceClaims.resourceClaimName"),
	to(kind("ResourceClaimTemplate.resource.k8s.io"), "resourceClaims.resourceClaimTemplateName"),
	under("containers", containerLinks),
	under("initContainers", containerLinks),
	under("ephemeralContainers", containerLinks),
	under("volumes", slices.Concat(
		to(configMap, "configMap.name", "projected.sources.configMap.name"),
		to(secret, "secret.secretName", "projected.sources.secret.name"),
		to(kind("ClusterTrustBundle.certificates.k8s.io"), "projected.sources.clusterTrustBundle.name"),
		to(claim, "persistentVolumeClaim.claimName"),
		under("ephemeral.volumeClaimTemplate.spec", claimLinks),
		driverSecretLinks,
	)),
)

var (
	bindingLinks = slices.Concat(toStatedKind(roleKind, "roleRef.name"), optional(toStatedKind(subjectKind, "subjects.name")))
	deviceLinks  = to(deviceClass, "devices.requests.exactly.deviceClassName", "devices.requests.firstAvailable.deviceClassName")
	webhookLinks = to(service, "webhooks.clientConfig.service.name")
)

// links holds the needs of each kind besides those of its pods. Where two kinds can name each other, only
// the direction that the server or a controller depends on is a need: a token names its ServiceAccount, and
// a claim its volume, so a ServiceAccount's Secrets and a volume's claimRef are left out.
var links = map[schema.GroupKind][]link{
	secret:                   {{at: []string{"metadata", "annotations"}, name: "kubernetes.io/service-account.name", kind: serviceAccount}},
	claim:                    under("spec", claimLinks),
	volume:                   under("spec", slices.Concat(optional(slices.Clone(classLinks)), driverSecretLinks)),
	kind("StatefulSet.apps"): slices.Concat(optional(to(service, "spec.serviceName")), under("spec.volumeClaimTemplates.spec", claimLinks)),

	kind("HorizontalPodAutoscaler.autoscaling"): toStatedKind(byAPIVersion, "spec.scaleTargetRef.name"),
	kind("RoleBinding." + rbacGroup):            bindingLinks,
	kind("ClusterRoleBinding." + rbacGroup):     bindingLinks,

	kind("Ingress.networking.k8s.io"): optional(slices.Concat(
		to(kind("IngressClass.networking.k8s.io"), "spec.ingressClassName"),
		to(secret, "spec.tls.secretName"),
		to(service, "spec.defaultBackend.service.name", "spec.rules.http.paths.backend.service.name"),
	)),
	kind("CustomResourceDefinition.apiextensions.k8s.io"):      optional(to(service, "spec.conversion.webhook.clientConfig.service.name")),
	kind("APIService.apiregistration.k8s.io"):                  to(service, "spec.service.name"),
	kind("MutatingWebhookConfiguration." + admissionGroup):     webhookLinks,
	kind("ValidatingWebhookConfiguration." + admissionGroup):   webhookLinks,
	kind("MutatingAdmissionPolicyBinding." + admissionGroup):   to(kind("MutatingAdmissionPolicy."+admissionGroup), "spec.policyName"),
	kind("ValidatingAdmissionPolicyBinding." + admissionGroup): to(kind("ValidatingAdmissionPolicy."+admissionGroup), "spec.policyName"),
	kind("FlowSchema.flowcontrol.apiserver.k8s.io"): to(
		kind("PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io"), "spec.priorityLevelConfiguration.name"),
	kind("ResourceClaim.resource.k8s.io"):         under("spec", deviceLinks),
	kind("ResourceClaimTemplate.resource.k8s.io"): under("spec.spec", deviceLinks),
	kind("VolumeAttachment.storage.k8s.io"):       to(volume, "spec.source.persistentVolumeName"),
}
