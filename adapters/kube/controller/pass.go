package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A pass takes one owner as far as a plan. It writes nothing.
type pass struct {
	*model
	ctx     context.Context
	cluster cluster

	now        time.Time
	repeatable bool // nothing that it generates is random

	stored   client.Object // the owner, as the server has it
	owner    client.Object // a copy, whose status the function may set
	identity kube.Owner
	former   []string

	live       map[desired.Key]client.Object // nil for what is known to be missing
	unobserved []desired.Key
	unread     []error // why those are

	providers, replaced map[desired.Key]bool // see [Take]

	occupants map[desired.Key]string // what keeps a teardown from deleting a Namespace or a CRD

	fault     error // of the function or of what it says; it lasts until something changes
	blindness error // of a read that the function relies on; it may pass

	children  *Children
	snapshot  *observe.Snapshot
	instances map[desired.Key]observe.Instance // of that, by the keys of their objects
	plan      *plan.Plan
}

func (m *model) newPass(ctx context.Context, cl cluster, owner client.Object) *pass {
	p := &pass{
		model: m, ctx: ctx, cluster: cl, now: time.Now(), stored: owner, owner: owner.DeepCopyObject().(client.Object),
		identity: kube.Owner{Name: kube.OwnerName(m.ownerKind.GroupKind().String(), owner.GetNamespace(), owner.GetName()), UID: owner.GetUID()},
		live:     map[desired.Key]client.Object{}, providers: map[desired.Key]bool{}, replaced: map[desired.Key]bool{},
		occupants: map[desired.Key]string{},
	}
	if p.children = (&Children{pass: p}); m.options.FormerOwners != nil {
		p.former = m.options.FormerOwners(owner)
	}
	return p
}

func (p *pass) fail(err error)  { p.fault = errors.Join(p.fault, err) }
func (p *pass) blind(err error) { p.blindness = errors.Join(p.blindness, err) }

func (p *pass) unobserve(key desired.Key, err error) {
	p.unobserved, p.unread = append(p.unobserved, key), append(p.unread, err)
}

func (p *pass) isTeardown() bool { return p.owner.GetDeletionTimestamp() != nil }

func (p *pass) tags() []tag {
	tags := []tag{{label: p.identity.Name}, {controller: p.identity.UID}}
	for _, name := range p.former {
		tags = append(tags, tag{label: name})
	}
	return tags
}

// read returns a live object, or nil. A pass reads each one once.
func (p *pass) read(k kind, key desired.Key) (client.Object, error) {
	if obj, known := p.live[key]; known {
		return obj, nil
	}
	obj, err := p.cluster.get(p.ctx, k, key)
	if err != nil {
		return nil, fmt.Errorf("get %v: %w", key, err)
	}
	p.live[key] = obj
	return obj, nil
}

// list reads all that may be the owner's.
func (p *pass) list() {
	for _, k := range p.kinds {
		objects, err := p.cluster.marked(p.ctx, k, p.tags())
		if err != nil {
			p.unobserve(desired.Key{Kind: k.name()}, fmt.Errorf("list %s: %w", k.name(), err))
		}
		for _, obj := range objects {
			p.live[keyOf(k, obj)] = obj
		}
	}
}

func keyOf(k kind, obj client.Object) desired.Key {
	return desired.Key{Kind: k.name(), Scope: obj.GetNamespace(), Name: obj.GetName()}
}

// run leaves a plan, or else a fault or a blindness. overlay adds the writes that are not seen yet.
func (p *pass) run(overlay func(*observe.Snapshot) *observe.Snapshot) {
	if p.list(); p.isTeardown() {
		p.spareOrphans()
	}
	for again := true; again; again = p.noteReplacedProviders() {
		p.owner, p.children, p.plan = p.stored.DeepCopyObject().(client.Object), &Children{pass: p}, nil
		if !p.isTeardown() { // which needs no function: inputs may be gone, and records know the order
			p.fail(guard(func() error { return p.describe(p.owner, p.children) }))
		}
		if p.fault == nil && p.blindness == nil {
			p.fail(guard(func() error { return p.build(overlay) }))
		}
		if p.fault != nil || p.blindness != nil {
			p.plan = nil
			return
		}
	}
	if p.fail(guard(p.askForHandOvers)); p.fault != nil {
		p.plan = nil
	}
}

// writesNow reports whether the plan has a write that waits for nothing.
func (p *pass) writesNow() bool {
	for op := range p.plan.Operations() {
		if op.Action != plan.Await && len(op.After) == 0 {
			return true
		}
	}
	return false
}

// noteReplacedProviders reports whether the function has taken a value from an object that the plan replaces.
func (p *pass) noteReplacedProviders() (found bool) {
	for key := range p.providers {
		if p.plan != nil && p.plan.Outcome(key) == plan.OutcomeReplace && !p.replaced[key] && len(p.plan.Why(key).Holds) == 0 {
			p.replaced[key], found = true, true
		}
	}
	return found
}

func (p *pass) build(overlay func(*observe.Snapshot) *observe.Snapshot) error {
	spec, err := p.spec()
	if err != nil {
		return err
	}
	listing := kube.Listing{Owner: p.identity, Unobserved: p.unobserved}
	for _, obj := range p.live {
		if obj != nil {
			listing.Objects = append(listing.Objects, obj)
		}
	}
	if p.snapshot, err = p.adapter.Snapshot(listing, p.observer()); err != nil {
		return err
	}
	planner, err := p.ownPlanner()
	if err != nil {
		return err
	}
	if p.plan, err = planner.Build(spec, overlay(p.snapshot), p.planOptions()); err != nil {
		return err
	}
	if p.plan = p.plan.WithRemedies(remedyOf); p.isTeardown() {
		p.plan, err = p.approveWhatIsCollected(p.plan)
	}
	return err
}

// ownPlanner has the kinds that the function has changed.
func (p *pass) ownPlanner() (*plan.Planner, error) {
	if len(p.children.kinds) == 0 {
		return p.planner, nil
	}
	var kinds []plan.Kind
	for _, k := range p.children.kinds {
		kinds = append(kinds, *k)
	}
	if !slices.ContainsFunc(kinds, func(k plan.Kind) bool { return k.Name == podKind }) {
		kinds = append(kinds, kindFor(p.adapter, podKind))
	}
	return p.adapter.Planner(kinds...)
}

// observer returns the edit that adds to each instance what the function has said of it.
func (p *pass) observer() func(*observe.Instance) {
	children, members := map[desired.Key]*Child{}, p.children.firstMembers()
	for _, child := range p.children.children {
		children[child.key] = child
	}
	p.instances = map[desired.Key]observe.Instance{}
	awaitsSuccessor := p.children.awaitsSuccessor()
	return func(in *observe.Instance) {
		key, live := in.Key, in.Value.(client.Object)
		child := children[key]
		in.Protected = in.Protected || child != nil && child.generates
		switch {
		case child != nil && child.readiness != nil:
			in.Health = child.status().Health
		case child == nil && !p.isTeardown() && live.GetAnnotations()[runOnceAnnotation] != "":
			in.Fenced = in.Health != observe.Ready && !p.adapter.Status(live).Failed
		case child == nil:
			in.Fenced = awaitsSuccessor
		}
		for _, member := range members {
			if in.Ordinal == 0 && member.kubeSet().Place(in) && member.set.Observe != nil {
				member.set.Observe(in)
			}
		}
		p.instances[key] = *in
	}
}

func (p *pass) planOptions() plan.Options {
	lacksInput := p.children.lacksInput()
	o := plan.Options{Owner: p.identity.Name, FormerOwners: p.former, Prune: !lacksInput, AllowEmpty: true, Destroy: p.isTeardown()}
	o.Approve = slices.Clip(p.children.approvals)
	if generation := p.owner.GetGeneration(); generation > 0 {
		o.Generation = observe.Generation{ID: string(p.identity.UID), Number: generation}
	}
	for _, token := range strings.FieldsFunc(p.owner.GetAnnotations()[ApproveAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		o.Approve = append(o.Approve, plan.Approval(token))
	}
	for _, child := range p.children.children {
		if child.adopts {
			o.AdoptKeys = append(o.AdoptKeys, child.resourceKey())
		}
		if child.runsOnce || lacksInput {
			o.Keep = append(o.Keep, child.resourceKey())
		}
	}
	return o
}

func isPaused(owner client.Object) bool {
	return strings.EqualFold(strings.TrimSpace(owner.GetAnnotations()[PauseAnnotation]), "true")
}
