package kube

import (
	"fmt"
	"reflect"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconplan/reconplan/adapters/kube/internal/convert"
	"github.com/reconplan/reconplan/adapters/kube/internal/health"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/observe"
)

// Status says whether a live object has done what its spec asks.
type Status struct {
	Health observe.Health

	// Failed says that it has given up, as a failed Job or a stalled rollout has.
	Failed bool

	// Message says why, for people.
	Message string
}

// A Readiness is your own rule for the [Status] of one kind. Make it with [NewReadiness], and give it in
// [Config.Readiness]. Snapshots, [Adapter.Status] and the executor's awaits then use it in place of kstatus.
type Readiness struct {
	kind   string
	status func(*Adapter, Object) Status
}

// NewReadiness returns the rule for a kind, which is named as in its keys: "Certificate.cert-manager.io".
//
// The function gets each live object as a T, in whatever Go type that was read, and must not change it. It is
// also asked straight after a write, so it should see to it that the status is about the object's present
// generation. It is not asked about an object that is being deleted, which is never ready.
func NewReadiness[T Object](kind string, status func(T) Status) Readiness {
	if status == nil || reflect.TypeFor[T]().Kind() != reflect.Pointer && reflect.TypeFor[T]() != reflect.TypeFor[Object]() {
		return Readiness{kind: kind} // New reports it
	}
	return Readiness{kind, func(a *Adapter, obj Object) (s Status) {
		defer func() {
			if cause := recover(); cause != nil {
				s = Status{Message: fmt.Sprint("its readiness rule panicked: ", cause)}
			}
		}()
		typed, err := as[T](a, obj)
		if err != nil {
			return Status{Message: fmt.Sprintf("its readiness rule needs a %T: %v", typed, err)}
		}
		return status(typed)
	}}
}

// as returns obj as a T, which is a pointer unless obj is one already.
func as[T Object](a *Adapter, obj Object) (T, error) {
	typed, ok := obj.(T)
	if ok {
		return typed, nil
	}
	content, err := a.content(obj, nil)
	if err != nil {
		return typed, err
	}
	typed = reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed)
}

func indexReadiness(rules []Readiness) (map[string]Readiness, error) {
	byKind := make(map[string]Readiness, len(rules))
	for _, r := range rules {
		if r.kind == "" || r.status == nil {
			return nil, fmt.Errorf("the readiness of %q needs a kind, and a function of a pointer to an API type or of an Object", r.kind)
		}
		if _, twice := byKind[r.kind]; twice {
			return nil, fmt.Errorf("the readiness of %q is given twice", r.kind)
		}
		byKind[r.kind] = r
	}
	return byKind, nil
}

// Status judges a live object by its kind's [Readiness], or else by the conventions of kstatus. Under those, a
// status that is about an earlier generation is not ready, and a Job is ready once it is complete. Metadata alone
// has unknown health.
func (a *Adapter) Status(obj Object) Status {
	arena := convert.NewArena()
	defer arena.Release()
	outline, err := a.outline(obj, arena)
	if err != nil {
		return Status{Message: err.Error()}
	}
	return a.status(object.GVK(outline).GroupKind().String(), obj, outline)
}

func (a *Adapter) status(kind string, obj Object, outline object.Map) Status {
	switch rule, own := a.readiness[kind]; {
	case isPartial(obj):
		return Status{Message: "only its metadata was read"}
	case own && obj.GetDeletionTimestamp() == nil:
		return rule.status(a, obj)
	}
	h := health.Of(outline)
	status := Status{Health: observe.NotReady, Failed: h.State == health.Failed, Message: h.Message}
	switch h.State {
	case health.Ready:
		status.Health = observe.Ready
	case health.Unknown:
		status.Health = observe.HealthUnknown
	}
	return status
}

const (
	claimKind        = "PersistentVolumeClaim"
	storageClassKind = "StorageClass.storage.k8s.io"

	// selectedNodeAnnotation is set on a claim once a Pod that uses it has been scheduled.
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
)

// readyUnusedClaims counts as ready each volume claim that waits for its first consumer: it is bound only once
// a Pod uses it, so nothing may wait for that. Only its StorageClass can tell.
func (a *Adapter) readyUnusedClaims(instances []observe.Instance) {
	if _, own := a.readiness[claimKind]; own {
		return
	}
	var classes map[string]*observe.Instance
	for i := range instances {
		in := &instances[i]
		if in.Key.Kind != claimKind || in.Health != observe.NotReady || in.Phase == observe.Terminating {
			continue
		}
		if classes == nil {
			classes = indexByName(instances, storageClassKind)
		}
		claim, _ := a.content(in.Value.(Object), nil) // both have been read once already
		class := classes[object.String(claim, "spec", "storageClassName")]
		if class == nil || object.String(claim, "spec", "volumeName") != "" || object.String(claim, "metadata", "annotations", selectedNodeAnnotation) != "" {
			continue
		}
		if content, _ := a.content(class.Value.(Object), nil); content["volumeBindingMode"] == string(storagev1.VolumeBindingWaitForFirstConsumer) {
			in.Health = observe.Ready
		}
	}
}
