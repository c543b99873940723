package builtin

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

const (
	// assumedMinor stands in for a release that is not known.
	assumedMinor = 34
	// notYet is for gates that no release up to 1.37 turns on.
	notYet = math.MaxInt
)

// gates lists fields by the first minor release in which their feature gate is on by default.
type gates map[int][]string

var containerGates = gates{
	33:     {"resizePolicy"},
	34:     {"resources.claims"},
	35:     {"restartPolicyRules", "env.*.valueFrom.fileKeyRef"},
	notYet: {"lifecycle.stopSignal", "volumeMounts.*.bindMountOptions", "*.grpc.mode", "*.httpGet.protocol", "lifecycle.*.httpGet.protocol"},
}

var podGates = gates{
	33: {"hostUsers", "securityContext.supplementalGroupsPolicy", "securityContext.seLinuxChangePolicy"},
	34: {"resources", "resourceClaims"},
	35: {"hostnameOverride", "volumes.*.image", "containers.*.restartPolicy"},
	37: {"volumes.*.projected.sources.*.clusterTrustBundle", "volumes.*.projected.sources.*.podCertificate"},
	notYet: {
		"workloadRef", "schedulingGroup", "evictionResponders", "volumes.*.emptyDir.mode", "volumes.*.*.defaultUser",
		"volumes.*.*.items.*.user", "volumes.*.projected.sources.*.*.user", "volumes.*.projected.sources.*.*.items.*.user",
	},
}

var deviceRequestGates = gates{
	34: {"requests.*.firstAvailable", "requests.*.adminAccess", "requests.*.exactly.adminAccess"},
	36: {
		"requests.*.tolerations", "requests.*.exactly.tolerations", "requests.*.firstAvailable.*.tolerations", "requests.*.capacity",
		"requests.*.exactly.capacity", "requests.*.firstAvailable.*.capacity", "constraints.*.distinctAttribute",
	},
	notYet: {"requests.*.exactly.derivedAttributes", "requests.*.firstAvailable.*.derivedAttributes"},
}

// gatedParts has the gates of a kind, by the part of the object that they are in.
var gatedParts = map[string]map[string]gates{
	"CSIDriver.storage.k8s.io": {"spec": {
		35: {"nodeAllocatableUpdatePeriodSeconds", "serviceAccountTokenInSecrets"},
		37: {"preventPodSchedulingIfMissing"},
	}},
	"CronJob.batch":                         {"spec.jobTemplate.spec": {32: {"managedBy"}}},
	"DeviceClass.resource.k8s.io":           {"spec": {36: {"extendedResourceName"}}},
	"HorizontalPodAutoscaler.autoscaling":   {"spec": {35: {"behavior.*.tolerance"}}},
	"Job.batch":                             {"spec": {32: {"managedBy"}}},
	"Lease.coordination.k8s.io":             {"spec": {notYet: {"strategy", "preferredHolder"}}},
	"PersistentVolume":                      {"spec": {34: {"volumeAttributesClassName"}}},
	"PersistentVolumeClaim":                 {"spec": {34: {"volumeAttributesClassName"}}},
	"ResourceClaim.resource.k8s.io":         {"spec.devices": deviceRequestGates},
	"ResourceClaimTemplate.resource.k8s.io": {"spec.spec.devices": deviceRequestGates},
	"ResourceSlice.resource.k8s.io": {
		"spec": {36: {"sharedCounters", "perDeviceNodeSelection"}, notYet: {"partitionTypeAttribute", "skipNodeOperations"}},
		"spec.devices.*": {
			36: {
				"taints", "consumesCounters", "nodeName", "nodeSelector", "allNodes", "bindingConditions", "bindingFailureConditions",
				"bindsToNode", "allowMultipleAllocations", "capacity.*.requestPolicy",
			},
			notYet: {"nodeAllocatableResources"},
		},
	},
	"StatefulSet.apps": {"spec": {37: {"updateStrategy.rollingUpdate.maxUnavailable"}}},
}

// Gated returns, in no order, the fields of a kind that a server of the given minor release accepts and silently
// drops, unless their feature gate has been turned on.
func Gated(kind schema.GroupKind, minor int) (gated object.Patterns) {
	add := func(part object.Pattern, g gates) {
		for since, fields := range g {
			if cmp.Or(minor, assumedMinor) >= since {
				continue
			}
			for _, field := range fields {
				gated = append(gated, slices.Concat(part, object.Dotted(field)))
			}
		}
	}
	for part, g := range gatedParts[kind.String()] {
		add(object.Dotted(part), g)
	}
	if podSpec, ok := PodSpecPath(kind); ok {
		add(podSpec, podGates)
		add(slices.Concat(podSpec, object.Dotted("containers.*")), containerGates)
		add(slices.Concat(podSpec, object.Dotted("initContainers.*")), containerGates)
	}
	return gated
}
