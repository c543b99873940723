package controller

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/observe"
)

// A Child is the handle of an object that should exist. Its methods return it, so that calls can be chained.
type Child struct {
	handle
	desired client.Object
	added   bool // false if its kind is not served, or it is at fault

	after       []Source
	uses        []Source
	restartOn   []Source
	left        [][]string      // the paths of fields
	followsLive object.Patterns // those, and the values that are generated once
	set         *Set
	readiness   func(live client.Object) kube.Status

	adopts, runsOnce, protected, generates bool

	waitsFor string // why its value is not known yet
	fault    error
}

// After has the child written only once the others are ready, and up to date. The order that follows from the
// objects, such as a ConfigMap before the Deployment that mounts it, needs no saying.
func (c *Child) After(others ...Source) *Child {
	c.after = append(c.after, others...)
	return c
}

// Wait leaves the child as it is, or not made, as its value is not known yet. What needs it waits too, and the
// owner's status gives the reason. Pruning waits too, unless every child exists.
func (c *Child) Wait(reason string) *Child {
	c.waitsFor = cmp.Or(reason, "waiting")
	return c
}

// Ready reports whether the child is the owner's and is ready, as it is live now.
func (c *Child) Ready() bool { return c.isOurs() && c.status().Health == observe.Ready }

// isKnown reports whether the child's value can be written.
func (c *Child) isKnown() bool { return c.waitsFor == "" && c.fault == nil }

func (c *Child) isOurs() bool {
	if c.live == nil || c.live.GetDeletionTimestamp() != nil {
		return false
	}
	_, ours := c.pass.instanceOf(c.live)
	return ours
}

func (p *pass) instanceOf(obj client.Object) (_ observe.Instance, ours bool) {
	snapshot, _ := p.adapter.Snapshot(kube.Listing{Owner: p.identity, Objects: []kube.Object{obj}}) // with an error it is empty
	for in := range snapshot.All() {
		return in, in.Owner == p.identity.Name && cmp.Or(in.Controller, in.Owner) == in.Owner
	}
	return observe.Instance{}, false
}

func (c *Child) status() kube.Status {
	if c.readiness != nil && c.live.GetDeletionTimestamp() == nil {
		return c.readiness(c.live)
	}
	return c.pass.adapter.Status(c.live)
}

// ReadyWhen gives a child a rule of its own for being ready, in place of its kind's. It is asked about the live
// object, which it must not change. If that has an observedGeneration, compare it with the generation.
func ReadyWhen[T client.Object](c *Child, ready func(live T) bool) *Child {
	c.readiness = func(live client.Object) (status kube.Status) {
		status = kube.Status{Health: observe.NotReady, Message: "not ready by its own rule"}
		if err := guard(func() error {
			typed, err := as[T](live)
			if err == nil && ready(typed) {
				status = kube.Status{Health: observe.Ready}
			}
			return err
		}); err != nil {
			status.Failed, status.Message = true, "its rule for being ready: "+err.Error()
		}
		return status
	}
	return c
}

// Adopt takes over an object of the child's name that has no owner. Without it, such an object is a hold.
func (c *Child) Adopt() *Child {
	c.adopts = true
	return c
}

// Protect has the child's replacement and its pruning wait for approval: see [ApproveAnnotation]. That does
// not keep it when the owner is deleted, as the garbage collector asks nobody: see [Child.Retain].
func (c *Child) Protect() *Child {
	c.protected = true
	return c
}

// Retain has the child stay when the function no longer adds it, and when its owner is deleted. It gets no
// controller reference, and replacing it waits for approval. A new owner of the same name takes it back.
func (c *Child) Retain() *Child {
	if c.added {
		annotate(c.desired, "cli-utils.sigs.k8s.io/on-remove", "keep")
	}
	return c
}

// runOnceAnnotation tells of a Job that has left the spec that it is not to be cut short.
const runOnceAnnotation = "reconplan/run-once"

// RunOnce has a Job created, and then left as it is: no edit replaces it, and it is pruned only once it has
// ended. It runs again under another name, and also if someone deletes it.
func (c *Child) RunOnce() *Child {
	if !c.added {
		return c
	}
	if object.Get(contentOf(c.desired), "spec", "ttlSecondsAfterFinished") != nil {
		c.fault = errors.New("a Job that is to run once would be made again after its ttlSecondsAfterFinished; remove that field")
	}
	c.runsOnce = true
	annotate(c.desired, runOnceAnnotation, "true")
	return c
}

func annotate(obj client.Object, name, value string) {
	annotations := map[string]string{} // the function may share the object's own with others
	maps.Copy(annotations, obj.GetAnnotations())
	annotations[name] = value
	obj.SetAnnotations(annotations)
}

// as returns an object as a T, which is a pointer to an API type or to an unstructured object.
func as[T client.Object](obj client.Object) (T, error) {
	typed, ok := obj.(T)
	if ok {
		return typed, nil
	}
	typed = reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	return typed, convert(obj, typed)
}

// guard calls a function of the user's, and returns its panic as an error.
func guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return f()
}
