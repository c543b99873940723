package controller

import (
	"cmp"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
)

// spec returns what the function has said, as resources.
func (p *pass) spec() (*desired.Spec, error) {
	children := p.children.children
	p.children.waitForInputs()
	for _, child := range children {
		child.fault = cmp.Or(child.fault, child.leaveFields())
	}
	for _, child := range children {
		child.fault = cmp.Or(child.fault, child.stampContent())
	}
	spec, err := p.trySpec()
	if err == nil {
		return spec, nil
	}
	// What is at fault by itself is left out, so that it stops no other child.
	for _, child := range children {
		if own, ownErr := p.adapter.Resources(child.desired); ownErr != nil {
			child.fault = cmp.Or(child.fault, ownErr)
		} else if _, ownErr = p.adapter.Spec(own...); errors.Is(ownErr, kube.ErrInvalidObject) {
			child.fault = cmp.Or(child.fault, ownErr)
		}
	}
	return p.trySpec()
}

func (p *pass) trySpec() (*desired.Spec, error) {
	var resources []desired.Resource
	for _, child := range p.children.children {
		r, err := child.resource()
		if err != nil {
			return nil, err
		}
		resources = append(resources, r)
	}
	for _, member := range p.children.firstMembers() {
		resources = gather(member.kubeSet(), resources)
	}
	read := sets.New[desired.Key]()
	for _, input := range p.children.inputs {
		if !isAbsent(input) && !read.Has(input.key) {
			read.Insert(input.key)
			resources = append(resources, desired.Resource{Key: input.key, Mode: desired.External})
		}
	}
	return p.adapter.Spec(resources...)
}

// resourceKey is the child's key in a plan.
func (c *Child) resourceKey() desired.Key {
	if c.set != nil {
		return c.kubeSet().Key
	}
	return c.key
}

func (c *Child) resource() (desired.Resource, error) {
	if c.fault == nil {
		return c.soundResource()
	}
	return desired.Resource{Key: c.key, Leave: &desired.Leave{Reason: c.fault.Error(), Blocks: true}}, nil
}

func (c *Child) soundResource() (desired.Resource, error) {
	resources, err := c.pass.adapter.Resources(c.desired)
	if err != nil {
		return desired.Resource{}, err
	}
	r := resources[0]
	if r.Protect = c.protected; c.waitsFor != "" {
		r.Leave = &desired.Leave{Reason: c.waitsFor, Blocks: true}
	}
	if obj := r.Value.(client.Object); !r.Retain && c.pass.canControl(c.key) && metav1.GetControllerOfNoCopy(obj) == nil {
		// It does not block the owner's deletion, which would take the verb update on its finalizers.
		reference := metav1.NewControllerRef(c.pass.owner, c.pass.ownerKind)
		reference.BlockOwnerDeletion = nil
		obj.SetOwnerReferences(append(slices.Clip(obj.GetOwnerReferences()), *reference))
	}
	for i, source := range slices.Concat(c.after, c.uses) {
		on := source.self().key
		if child, ok := source.(*Child); ok {
			on = child.resourceKey()
		}
		if !isAbsent(source) && on != c.resourceKey() {
			r.Needs = append(r.Needs, desired.Need{On: on, Ready: i < len(c.after)})
		}
	}
	return r, nil
}

// canControl reports whether the garbage collector follows a reference from an object to the owner.
func (p *pass) canControl(key desired.Key) bool {
	return p.owner.GetNamespace() == "" || p.owner.GetNamespace() == key.Scope
}
