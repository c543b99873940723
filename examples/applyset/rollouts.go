package main

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// Until a rollout has ended, Pods of earlier templates go on serving, and may be started again. Once a workload
// is updated, nothing on it says what those templates named. So all that they could have named stays, which
// holds just as well when the command is run again halfway.

const (
	deploymentKind  = "Deployment.apps"
	daemonSetKind   = "DaemonSet.apps"
	statefulSetKind = "StatefulSet.apps"
)

var (
	// namedByPods are the kinds that a Pod names in its own namespace, or in none.
	namedByPods = []string{
		"ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim",
		"ResourceClaim.resource.k8s.io", "ResourceClaimTemplate.resource.k8s.io",
		"PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io", "ClusterTrustBundle.certificates.k8s.io",
	}
	// permissions may be those of a Pod in any namespace.
	permissions = []string{
		"Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io",
		"ClusterRole.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
	}
)

func mayUse(workload, other desired.Key) bool {
	return slices.Contains(permissions, other.Kind) ||
		slices.Contains(namedByPods, other.Kind) && (other.Scope == "" || other.Scope == workload.Scope)
}

// postponePrunes takes out of the plan each prune of something that the old Pods of a rollout may use. It tells
// of each, and reports whether there was any.
func (d *decision) postponePrunes(tell func(string)) (postponed bool, _ error) {
	rollouts := d.rollouts()
	for op := range d.plan.Operations() {
		if op.Action != plan.Delete || op.Reason.Code != plan.ReasonPruned {
			continue
		}
		if i := slices.IndexFunc(rollouts, func(workload desired.Key) bool { return mayUse(workload, op.Key) }); i >= 0 {
			postponed, d.options.Leave = true, append(d.options.Leave, op.Key)
			tell(fmt.Sprintf("waiting to prune %v until the rollout of %v has ended", op.Key, rollouts[i]))
		}
	}
	if !postponed || d.reviewed != nil { // the plan that was checked is the one to run: see unlessPostponed
		return postponed, nil
	}
	return true, d.build()
}

// rollouts returns the desired workloads that have Pods of an earlier template, or will once the plan has run.
func (d *decision) rollouts() (workloads []desired.Key) {
	live := map[desired.Key]observe.Instance{}
	for in := range d.snapshot.All() {
		live[in.Key] = in
	}
	for r := range d.set.spec.All() {
		obj, _ := live[r.Key].Value.(*unstructured.Unstructured)
		written, ready := d.plan.Outcome(r.Key) != plan.OutcomeNone, live[r.Key].Health == observe.Ready
		var rolls bool
		switch r.Key.Kind {
		case deploymentKind, daemonSetKind: // the first generation has had no other template
			rolls = obj != nil && (written || !ready && obj.GetGeneration() > 1)
		case statefulSetKind: // a new one may take over the Pods of the one that it replaces
			rolls = obj == nil || written || !ready || hasOldReplicas(obj)
		}
		if rolls {
			workloads = append(workloads, r.Key)
		}
	}
	return workloads
}

// hasOldReplicas finds those of a StatefulSet that is ready though a partition or OnDelete has stopped its rollout.
func hasOldReplicas(set *unstructured.Unstructured) bool {
	status, _ := set.Object["status"].(map[string]any)
	replicas, _ := status["replicas"].(int64)
	updated, _ := status["updatedReplicas"].(int64)
	return status["currentRevision"] != status["updateRevision"] && updated < replicas
}
