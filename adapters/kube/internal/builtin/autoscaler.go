package builtin

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

const (
	defaultCPUUtilization = int32(80)

	// Version 1 of the HorizontalPodAutoscaler has one field for a CPU target where version 2 has a
	// list of metrics, and keeps in annotations what it has no fields for.
	cpuTargetField     = "targetCPUUtilizationPercentage"
	metricsField       = "metrics"
	metricsAnnotation  = "autoscaling.alpha.kubernetes.io/metrics"
	behaviorAnnotation = "autoscaling.alpha.kubernetes.io/behavior"
)

var autoscalerKind = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}

// autoscalerAnnotations carry through version 1 what it has no fields for. Version 2 drops them.
var autoscalerAnnotations = []string{
	metricsAnnotation, behaviorAnnotation,
	"autoscaling.alpha.kubernetes.io/current-metrics", "autoscaling.alpha.kubernetes.io/conditions",
	"autoscaling.alpha.kubernetes.io/scale-down-tolerance", "autoscaling.alpha.kubernetes.io/scale-up-tolerance",
}

func defaultAutoscaler(spec *autoscalingv2.HorizontalPodAutoscalerSpec) {
	if len(spec.Metrics) == 0 {
		spec.Metrics = []autoscalingv2.MetricSpec{cpuMetric(defaultCPUUtilization)}
	}
	if spec.Behavior == nil {
		return
	}
	double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	fourPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	defaultScalingRules(&spec.Behavior.ScaleDown, double)
	defaultScalingRules(&spec.Behavior.ScaleUp, fourPods, double)
	setIfZero(&spec.Behavior.ScaleUp.StabilizationWindowSeconds, new(int32(0)))
}

func defaultScalingRules(field **autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) {
	setIfZero(field, &autoscalingv2.HPAScalingRules{})
	rules := *field
	setIfZero(&rules.SelectPolicy, new(autoscalingv2.MaxChangePolicySelect))
	if rules.Policies == nil {
		rules.Policies = policies
	}
}

func cpuMetric(percent int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{
		Type: autoscalingv2.ResourceMetricSourceType,
		Resource: &autoscalingv2.ResourceMetricSource{
			Name:   corev1.ResourceCPU,
			Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
		},
	}
}

func cpuMetrics(percent any) []any {
	n, _ := object.Int(percent)
	metric, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(new(cpuMetric(int32(n)))) // API types always convert.
	return []any{metric}
}

// Convert rewrites the spec of a built-in object, in place, for another version of its kind. It reports
// false, and leaves the object alone, if only the server can do so. Among the stable kinds only the
// HorizontalPodAutoscaler has two versions.
func Convert(obj object.Map, version string) bool {
	from, spec := object.GVK(obj), object.Child(obj, "spec")
	if from.GroupKind() != autoscalerKind || spec == nil {
		return false
	}
	switch from.Version + ">" + version {
	case "v1>v2":
		annotations := object.Child(obj, "metadata", "annotations")
		if annotations[metricsAnnotation] != nil || annotations[behaviorAnnotation] != nil {
			return false
		}
		if percent := spec[cpuTargetField]; percent != nil {
			spec[metricsField] = cpuMetrics(percent)
		}
		delete(spec, cpuTargetField)
	case "v2>v1":
		metrics := object.List(spec, metricsField)
		if len(metrics) != 1 || spec["behavior"] != nil {
			return false
		}
		percent := object.Get(metrics[0], "resource", "target", "averageUtilization")
		if !object.Equal(metrics, cpuMetrics(percent)) {
			return false
		}
		spec[cpuTargetField] = percent
		delete(spec, metricsField)
	default:
		return false
	}
	delete(obj, "status") // It differs between the versions, and no rule reads it.
	return true
}

// A Rename is one field under the names that two versions of a kind have for it.
type Rename struct{ From, To object.Path }

var autoscalerRenames = []Rename{
	{object.Fields("spec", cpuTargetField), object.Fields("spec", metricsField)},
	{object.Fields("metadata", "annotations", metricsAnnotation), object.Fields("spec", metricsField)},
	{object.Fields("metadata", "annotations", behaviorAnnotation), object.Fields("spec", "behavior")},
}

// Renames returns the fields of a kind that have another name in the given version, and whether that is known.
func Renames(to schema.GroupVersionKind) (renames []Rename, known bool) {
	if to.GroupKind() != autoscalerKind {
		return nil, false
	}
	for _, r := range autoscalerRenames {
		if to.Version == "v1" {
			r.From, r.To = r.To, r.From
		}
		renames = append(renames, r)
	}
	return renames, true
}

// KeepsAcrossVersions reports whether an apply cannot prune all fields of a kind once one of its managers has
// written another version. The server converts the pruned object to each such version to see what is left of it,
// and converting an autoscaler gives it a target.
func KeepsAcrossVersions(kind schema.GroupKind) bool { return kind == autoscalerKind }
