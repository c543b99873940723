package builtin

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// lastGatedMinor is the last minor release in which all the features below are off by default.
const lastGatedMinor = 34

var gatedPodFields = []string{
	"hostnameOverride", "volumes.*.image", "containers.*.restartPolicy",
	"containers.*.restartPolicyRules", "initContainers.*.restartPolicyRules",
	"containers.*.lifecycle.stopSignal", "initContainers.*.lifecycle.stopSignal",
}

var gatedFields = map[string][]string{
	"CSIDriver.storage.k8s.io":            {"spec.nodeAllocatableUpdatePeriodSeconds"},
	"DeviceClass.resource.k8s.io":         {"spec.extendedResourceName"},
	"HorizontalPodAutoscaler.autoscaling": {"spec.behavior.*.tolerance"},
	"Lease.coordination.k8s.io":           {"spec.strategy", "spec.preferredHolder"},
}

// Gated returns the fields of a kind that a server of the given minor release accepts and silently drops,
// unless their feature gate has been turned on.
func Gated(kind schema.GroupKind, minor int) object.Patterns {
	if minor > lastGatedMinor {
		return nil
	}
	gated := patterns(gatedFields[kind.String()]...)
	if podSpec, ok := PodSpecPath(kind); ok {
		for _, name := range gatedPodFields {
			gated = append(gated, slices.Concat(podSpec, object.Dotted(name)))
		}
	}
	return gated
}
