// Package offline is what package kubetest may know of a controller's insides: enough to run it without a manager.
package offline

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// ContentAnnotation has the digest of what a workload restarts on.
const ContentAnnotation = "reconplan/content"

// A Controller is one that has been given a scheme.
type Controller interface {
	Adapter() *kube.Adapter

	// Sweep makes one whole pass for each owner, with no cache and no memory.
	Sweep(context.Context, client.Client) error

	// Pass plans for an owner, and gives the same result whenever it is asked again.
	Pass(context.Context, client.Client, client.Object) (Pass, error)
}

// A Pass is what a controller has decided about an owner. It never changes. Its Plan is nil if there is nothing to decide.
type Pass struct {
	Plan    *plan.Plan
	Options plan.Options

	// Children has each child under the key of its object. Its Data is the [object.Patterns] that follow what is live.
	Children *desired.Spec

	// Before and After are the owner with the status that is stored before the plan and after
	// it, but for the conditions. Each is nil if there is no such write.
	Before, After client.Object

	// Do returns the function that carries out the plan.
	Do func(client.Client) plan.Func
}

// FollowsLive reports whether the Data of a child says that it takes a field as it is live.
func FollowsLive(data any, path object.Path) bool {
	patterns, _ := data.(object.Patterns)
	return patterns.Overlaps(path)
}

// A Door is embedded in a controller, under a name that is not exported.
type Door struct {
	open func(*runtime.Scheme) (Controller, error)
}

// NewDoor returns a Door.
func NewDoor(open func(*runtime.Scheme) (Controller, error)) Door { return Door{open} }

func (d Door) door() Door { return d }

// Open returns the insides of a controller.
func Open(c interface{ door() Door }, scheme *runtime.Scheme) (Controller, error) {
	return c.door().open(scheme)
}
