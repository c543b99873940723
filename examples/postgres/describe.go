package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// +kubebuilder:rbac:groups=postgres.example.com,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=postgres.example.com,resources=clusters/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=pods;persistentvolumeclaims,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

const controllerName = "postgres-controller"

func newController(bootstrapImage string) *controller.Controller {
	return controller.New(controllerName, &Cluster{}, func(c *Cluster, children *controller.Children) error {
		return describe(c, children, bootstrapImage)
	}, controller.Options{
		Kinds: []client.Object{&corev1.Pod{}, &corev1.PersistentVolumeClaim{}},

		// The first release named an owner by its name alone.
		FormerOwners: func(owner client.Object) []string { return []string{owner.GetName()} },
	})
}

var errInvalidCluster = errors.New("invalid cluster")

var leaderPolicies = map[PrimaryUpdate]desired.LeaderPolicy{
	"":         desired.HandOver,
	Switchover: desired.HandOver,
	InPlace:    desired.InPlace,
	OnApproval: desired.OnApproval,
}

// describe gives a Cluster its volume claims, and its Pods as one set that loses one member at a time.
func describe(c *Cluster, children *controller.Children, bootstrapImage string) error {
	ready := 0
	children.OnReport(func(r controller.Report) { setStatus(c, ready, r) })
	leader, known := leaderPolicies[c.Spec.UpdatePolicy.Primary]
	if !known {
		return fmt.Errorf("%w: unknown updatePolicy.primary %q", errInvalidCluster, c.Spec.UpdatePolicy.Primary)
	}
	names, err := instanceNames(c)
	if err != nil {
		return err
	}
	instances := &controller.Set{
		Name: c.Name, Rollout: desired.Rollout{Leader: leader}, Pause: time.Duration(c.Spec.UpdatePolicy.DelaySeconds) * time.Second,
		Observe: kube.Edit(func(in *observe.Instance, pod *corev1.Pod) {
			if observePod(c, in, pod); in.Ready() && metav1.IsControlledBy(pod, c) {
				ready++
			}
		}),
		HandOver:  func(to string) { c.Status.TargetPrimary = to },
		RestartBy: map[string]string{restartAnnotation: c.Annotations[restartAnnotation], restartingAnnotation: "true"},
	}
	for _, name := range names {
		pod, claims, err := instanceObjects(c, name, bootstrapImage)
		if err != nil {
			return err
		}
		for _, claim := range claims {
			children.Add(claim)
		}
		children.Add(pod).MemberOf(instances)
	}

	// Pods are judged by the Cluster's checks alone, and volume claims by the adapter's too.
	children.Kind(&corev1.Pod{}).Checks = podChecks(c)
	claims := children.Kind(&corev1.PersistentVolumeClaim{})
	claims.Checks = append(claims.Checks, plan.NewCheck("size", claimShrinks))
	for _, token := range c.annotationList(approveAnnotation) {
		children.Approve(plan.Approval(token))
	}
	return nil
}

// instanceNames returns the primary, and the lowest ordinals beside it: scaling down never takes the primary.
func instanceNames(c *Cluster) ([]string, error) {
	names := slices.Compact([]string{c.currentPrimary(), c.targetPrimary()})
	for _, name := range names {
		if n, _ := strconv.Atoi(strings.TrimPrefix(name, c.Name+"-")); n < 1 || name != c.instanceName(n) {
			return nil, fmt.Errorf("%w: its status names %q as the primary, which is no name of an instance", errInvalidCluster, name)
		}
	}
	for n := 1; len(names) < c.Spec.Instances; n++ {
		if name := c.instanceName(n); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}
