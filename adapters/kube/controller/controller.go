package controller

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/internal/offline"
)

// People set these annotations on an owner.
const (
	// PauseAnnotation, if it is "true", stops all writes to the owner's children, a teardown included.
	PauseAnnotation = "reconplan/pause"

	// ApproveAnnotation has the tokens of holds, with commas between them. The owner's status shows them.
	ApproveAnnotation = "reconplan/approve"
)

// Options say what a controller manages. Only Kinds is required.
type Options struct {
	// Kinds are those of the children, each as an empty object: &appsv1.Deployment{}, or an unstructured one with
	// its apiVersion and kind. They are watched and pruned, so keep a kind here until its last object has gone.
	Kinds []client.Object

	// OptionalKinds are like Kinds, but may not be served. While one is not, its children are left out. With
	// any, the controller needs the verbs list and watch on CustomResourceDefinitions.
	OptionalKinds []client.Object

	// Config is the adapter's. Its FieldManager is by default the controller's name, and its Scheme the
	// manager's. To take over from an earlier controller, name that in FormerManagers.
	Config kube.Config

	// FormerOwners returns the names that an earlier program gave an owner in its labels and records: see
	// plan.Options.FormerOwners.
	FormerOwners func(owner client.Object) []string

	// Selector, if set, picks the owners by their labels. One that it no longer picks keeps its children as they are.
	Selector labels.Selector

	// NoStatus and NoFinalizer keep the controller from writing to an owner that is someone else's object.
	// Without a finalizer, a child that cannot have a controller reference outlives its owner.
	NoStatus, NoFinalizer bool

	// Concurrency is how many owners are reconciled at once; by default, as the manager says.
	Concurrency int
}

// A Controller is a function, and what it takes to run that. It is immutable.
type Controller struct {
	name     string
	owner    client.Object
	describe func(client.Object, *Children) error
	options  Options
	insides
}

type insides = offline.Door

// New returns a controller for the owners that are of the kind of an empty object. The name is stored on
// objects, as their field manager and in a label and a finalizer, so keep it.
//
// describe says which children an owner should have now. It is called on every pass, and must do no I/O. It gets
// a copy of the owner, and what it sets in that copy's status is stored before any child is written. If it fails, nothing is written or
// pruned, and the owner is stalled until something changes.
func New[O client.Object](name string, owner O, describe func(owner O, c *Children) error, options Options) *Controller {
	c := &Controller{name: name, owner: owner, options: options}
	c.insides = offline.NewDoor(func(scheme *runtime.Scheme) (offline.Controller, error) {
		m, err := newModel(c, scheme)
		return unmanaged{m}, err
	})
	if describe != nil {
		c.describe = func(owner client.Object, children *Children) error { return describe(owner.(O), children) }
	}
	return c
}

// SetupWithManager adds the controller to a manager. A fault of its own configuration wraps [kube.ErrInvalidConfig].
func (c *Controller) SetupWithManager(mgr manager.Manager) error {
	cached, err := client.New(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		Cache: &client.CacheOptions{Reader: mgr.GetCache(), Unstructured: true},
	})
	if err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	m, err := newModel(c, mgr.GetScheme())
	if err != nil {
		return err
	}
	r := newReconciler(m, cached, mgr.GetEventRecorder(c.name))
	r.uncached, r.server, r.watches = mgr.GetAPIReader(), server, newWatches(m, mgr.GetCache(), mgr.GetAPIReader(), server)
	return builder.ControllerManagedBy(mgr).
		Named(c.name).
		WithOptions(runtimecontroller.Options{MaxConcurrentReconciles: c.options.Concurrency}).
		For(c.owner).
		WatchesRawSource(source.Func(r.watches.start)).
		Complete(r)
}
