// Postgres is a Kubernetes controller that decides whether each Pod of a
// PostgreSQL cluster needs a rollout, and when. It is modelled on the rollout
// checks of CloudNativePG.
//
//	kubectl apply -f config/postgres.example.com_clusters.yaml
//	postgres -bootstrap-image IMAGE [-kubeconfig FILE] [-namespace NAME]
//	kubectl apply -f config/sample.yaml
//
// The Cluster "db" has the Pods db-1, db-2 and so on. Each has a volume claim of
// its own name and, with walStorage, a second one. config/role.yaml lists the
// permissions that the controller needs. Run one copy of it. Apply both
// that file and the CRD again when you upgrade.
//
// # Whether a Pod needs a rollout
//
// These are always checked, in this order:
//
//   - a volume claim that it does not mount
//   - an outdated projected volume
//   - an outdated image
//   - a restart annotation that differs from the Cluster's; for this alone, a restart in place is enough
//   - that it has ended, as after an eviction
//
// Then the Pod is compared with the spec that was stored on it when it was
// created, so that what defaults and webhooks add rolls nothing. An older Pod,
// without a stored spec, is checked for its environment, scheduler, topology and
// bootstrap image instead.
//
// All that the checks find is given in status.reason and in an Event, without
// the values of environment variables. A check that fails is listed in
// status.warnings, and the others still run. If they find nothing, the Pod is held.
//
// # When
//
// Followers roll one at a time, the most lagging first, and only while all other
// instances are ready. After one has become ready, the rollout pauses for
// updatePolicy.delaySeconds. An outdated instance that is down already is
// replaced at once, unless it needs approval. The primary goes last, as
// updatePolicy.primary says:
//
//	Switchover   to the least lagging follower, and then as a follower (the default)
//	InPlace      without a switchover
//	OnApproval   in place, once that is approved
//
// Scaling down removes the highest ordinals, but never the primary. A volume
// claim survives its Pod: it is deleted only on approval, or with the Cluster.
// It can grow. While the Cluster asks for less than it has, its Pod is held.
//
// # Annotations on a Cluster
//
// Each has the prefix postgres.example.com/.
//
//	restartedAt    a new value restarts every instance
//	checkPodSpec   "disabled" leaves only the checks that always run
//	fenced         the Pods to skip, with commas between them, or "*"
//	approve        tokens from status.warnings, with commas between them
//
// A token is good for one object and one change. A fenced instance that is down
// counts as the one that may be, so the others then need approval.
//
// # The agent
//
// The bootstrap image installs an agent that runs PostgreSQL. It is no part of
// this example, and the end-to-end test plays it. With the same prefix on each
// annotation, it must:
//
//   - keep a follower's lag, in bytes, in the Pod's annotation "lag"; a follower without one never becomes the primary
//   - on the Pod's annotation "restarting", turn unready, restart PostgreSQL, and remove the annotation
//   - promote the instance that status.targetPrimary names, and then set status.currentPrimary
//
// # Limits
//
// There is no failover: a primary that is lost comes back on its volume, and a
// switchover waits for as long as its target takes.
//
// # The code
//
// describe.go has the controller's one function, checks.go judges a Pod, and
// status.go sums up a pass. None of them does any I/O.
package main

import (
	"errors"
	"flag"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/reconplan/reconplan/examples/internal/command"
)

func main() {
	bootstrapImage := flag.String("bootstrap-image", "", "the `image` that installs the agent in each Pod (required)")
	command.Main(newScheme(), func(mgr manager.Manager) error {
		if *bootstrapImage == "" {
			return errors.New("-bootstrap-image is required")
		}
		return newController(*bootstrapImage).SetupWithManager(mgr)
	})
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(groupVersion, &Cluster{}, &ClusterList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
	return scheme
}
