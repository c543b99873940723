package controller

import (
	"cmp"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// Children gathers what a function says of one owner. It is good for that one call.
//
// Its methods return no errors. A fault of one child holds that child and what needs it. One that leaves the
// function in the dark, as an input that cannot be read does, ends the pass before anything is written.
type Children struct {
	pass      *pass
	children  []*Child
	inputs    []*Input
	kinds     []*plan.Kind
	approvals []plan.Approval
	onReport  []func(Report)
}

// A Source is a [*Child] or an [*Input].
type Source interface{ self() *handle }

// A handle is one object, as it is live.
type handle struct {
	pass *pass
	key  desired.Key
	live client.Object // nil if there is none
}

func (h *handle) self() *handle { return h }

// Add says that an object should exist, and takes the object over. It may be typed or unstructured, and its kind
// must be among the controller's. It gets the owner's namespace if it states none, and a controller reference if it
// can have one. An object of an optional kind that is not served is left out.
func (c *Children) Add(obj client.Object) *Child {
	p := c.pass
	child := &Child{handle: handle{pass: p}, desired: obj}
	k, err := p.kindOf(obj)
	declared, known := p.childKind(k.name())
	if err != nil || !known {
		p.fail(cmp.Or(err, fmt.Errorf("%w: a child is a %s, which is not in Options.Kinds", kube.ErrInvalidConfig, k.name())))
		return child
	}
	if !child.locate(declared, obj, "Add") {
		return child
	}
	obj.SetNamespace(child.key.Scope)
	child.added, c.children = true, append(c.children, child)
	// A child that cannot be read is unobserved, which holds it alone.
	if child.live, err = p.read(declared, child.key); err != nil {
		p.unobserve(child.key, err)
	}
	return child
}

// locate gives a handle its key, and reports whether its kind is served.
func (h *handle) locate(k kind, obj client.Object, caller string) bool {
	p := h.pass
	served, namespaced, err := p.cluster.scope(p.ctx, k)
	if h.key = (desired.Key{Kind: k.name(), Name: obj.GetName()}); namespaced {
		h.key.Scope = cmp.Or(obj.GetNamespace(), p.owner.GetNamespace())
	}
	switch {
	case err != nil:
		p.blind(err)
	case !served && !k.optional:
		p.blind(fmt.Errorf("the server does not serve %v", k.GroupVersionKind))
	case served && (h.key.Name == "" || namespaced && h.key.Scope == ""):
		p.fail(fmt.Errorf("%w: the %s that is given to %s needs a name, and a namespace if the owner has none", kube.ErrInvalidObject, k.name(), caller))
	default:
		return served
	}
	return false
}

// An Input is an object that the function reads, and that is not the owner's.
type Input struct {
	handle
	kind     kind
	optional bool
}

// Read fills in an object that has a name, and by default the owner's namespace. The object is watched from then
// on, and is never written. While it is missing, the owner's status says so and the children that name it wait.
// Other children are still created, but none is changed or pruned, as the function has seen only an empty object.
func (c *Children) Read(obj client.Object) *Input {
	p := c.pass
	input := &Input{handle: handle{pass: p}}
	k, err := p.kindOf(obj)
	if declared, known := p.childKind(k.name()); err != nil {
		p.fail(err)
		return input
	} else if known {
		k = declared // so that it is cached once
	}
	if !input.locate(k, obj, "Read") {
		return input
	}
	input.kind, c.inputs = k, append(c.inputs, input)
	if input.live, err = p.read(k, input.key); err != nil {
		p.blind(err)
	} else if input.live != nil {
		p.fail(convert(input.live, obj))
	}
	return input
}

// Exists reports whether the input was found.
func (in *Input) Exists() bool { return in.live != nil }

// Optional says that the input may be missing.
func (in *Input) Optional() *Input {
	in.optional = true
	return in
}

// Kind returns how the children of a kind are judged in this pass, for you to change. obj is an empty object of
// that kind, and the rules are those of [kube.Adapter.Kind].
//
//	c.Kind(&corev1.Pod{}, diff.AppliedOnly("spec.containers[*].image")) // a webhook rewrites it
//	c.Kind(&corev1.Pod{}).Checks = myChecks                             // in place of the adapter's
func (c *Children) Kind(obj client.Object, rules ...diff.Rule) *plan.Kind {
	k, err := c.pass.kindOf(obj)
	c.pass.fail(err)
	c.kinds = append(c.kinds, new(kindFor(c.pass.adapter, k.name(), rules...)))
	return c.kinds[len(c.kinds)-1]
}

// Approve lifts holds, as [ApproveAnnotation] does. It is for an owner that has its tokens elsewhere.
func (c *Children) Approve(tokens ...plan.Approval) { c.approvals = append(c.approvals, tokens...) }
