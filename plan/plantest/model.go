package plantest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A model is a runtime that knows what runtimes refuse, and nothing of how
// plans are made.
type model struct {
	*scenario
	serving *desired.Spec // says what an object cannot become ready without
	world
	touched []int           // the positions that operations may have changed, since an audit last looked
	given   map[string]bool // the ids of the case's Observed
	serial  int

	// births counts the creates in each slot. If it is set, ids and versions are made
	// from that and not from serial, and so do not depend on the order of operations.
	births map[slot]int

	begun bool
}

// An object is an instance as it really is.
type object = observe.Instance

func newModel(s *scenario) *model {
	m := &model{scenario: s, serving: s.previous, given: map[string]bool{}}
	for _, in := range s.Observed {
		m.given[in.ID] = true
		var record observe.Record
		if record.Parse(in.Record) == nil {
			if in.Links == nil {
				in.Links = holding(record.Links)
			}
			if in.Claims == nil {
				in.Claims = record.Claims
			}
		}
		m.items = append(m.items, in)
	}
	m.world = indexed(m.items)
	return m
}

// begin ends the setting up.
func (m *model) begin() {
	m.serving, m.begun = m.spec, true
	objects := m.list()
	if m.Disturb != nil {
		for i := range objects {
			m.Disturb(&objects[i])
		}
	}
	m.world, m.touched = indexed(objects), nil
}

// clone relies on the slices of an object being replaced, never changed.
func (m *model) clone(spare world) *model {
	c := *m
	c.world = m.fork(spare)
	return &c
}

// land carries out the deletes that a case says were issued.
func (m *model) land(issued []observe.Issued) {
	for _, w := range issued {
		if o := m.find(plan.Target{Key: w.Key, Ordinal: w.Ordinal, InstanceID: w.ID}); o != nil && w.Write == observe.WriteDelete {
			o.Phase = observe.Terminating
		}
	}
}

func (m *model) runtime() Runtime { return Runtime{Observe: m.list, Do: m.do, Wait: m.wait} }

func (m *model) wait() {
	for i := range m.items {
		if o := &m.items[i]; o.Phase == observe.Terminating {
			o.Phase = removed
		}
	}
	for i := range m.items {
		m.warmUp(&m.items[i])
	}
}

// warmUp makes an object ready, if it can be.
func (m *model) warmUp(o *object) {
	if o.Ready() || o.Phase != observe.Running || o.Temporary || m.begun && m.NeverReady != nil && m.NeverReady(*o) {
		return
	}
	r, _ := m.serving.Get(o.Key)
	for _, need := range needsOf(&r, o.Ordinal) {
		if on, _ := m.serving.Get(need.On); need.Link == desired.Attached && !need.Optional && on.Mode != desired.Task && o.Links != nil &&
			!slices.ContainsFunc(o.Links, func(l observe.Link) bool { return m.resolve(l) != nil && m.resolve(l).Key == need.On }) {
			return
		}
	}
	o.Health, o.HealthVersion = observe.Ready, ""
}

func holding(links []observe.Link) []observe.Link {
	return slices.DeleteFunc(append([]observe.Link{}, links...), func(l observe.Link) bool { return l.Link == desired.Uses })
}

func (m *model) resolve(l observe.Link) *object {
	if l.ID != "" {
		return m.find(plan.Target{Key: l.On, InstanceID: l.ID})
	}
	for _, o := range m.candidates(term{byKey, l.On}) {
		if o.Key == l.On && (l.Ordinal == 0 || l.Ordinal == o.Ordinal) && !o.Temporary && (o.ID == "" || !m.made(o)) {
			return o
		}
	}
	return nil
}

// made reports whether the model created o, so that a link to it must have its id.
func (m *model) made(o *object) bool {
	return !m.given[o.ID]
}

// isLinkedTo reports whether an object names an id, be it of something long gone.
func (m *model) isLinkedTo(id string) bool {
	for _, o := range m.candidates(named(byLinkedID, id)) {
		if slices.ContainsFunc(o.Links, func(l observe.Link) bool { return l.ID == id }) {
			return true
		}
	}
	return false
}

// targetOf returns what an operation acts on, under the key that it has beforehand.
func targetOf(op *plan.Operation) plan.Target {
	target := op.Target
	if op.Observed != nil && op.Action == plan.Rename {
		target.Key = op.Observed.Key
	}
	return target
}

func (m *model) do(_ context.Context, op plan.Operation) (plan.Done, error) {
	from := len(m.touched)
	for _, t := range [...]plan.Target{targetOf(&op), op.Peer} {
		if op.Action == plan.Create || t == (plan.Target{}) {
			continue
		}
		for i := range m.candidates(termOf(t)) {
			m.touched = append(m.touched, i)
		}
	}
	done, err := m.carryOut(op)
	for _, i := range m.touched[from:] {
		m.note(i)
	}
	return done, err
}

func (m *model) carryOut(op plan.Operation) (plan.Done, error) {
	target := targetOf(&op)
	o := m.find(target)
	switch {
	case op.Action == plan.Run:
		return plan.Done{}, nil
	case op.Action == plan.Create:
		return m.create(op)
	case op.Action == plan.Await:
		return m.await(op, o)
	case o == nil || o.Phase == observe.Terminating:
		return plan.Done{}, errGone
	case o.Key != target.Key:
		return plan.Done{}, fmt.Errorf("it is called %v", o.Key)
	case op.Version != "" && op.Version != o.Version:
		return plan.Done{}, fmt.Errorf("its version is %s, not %s", o.Version, op.Version)
	case op.Action == plan.Delete:
		return plan.Done{}, m.delete(o)
	}
	was := *o
	if err := m.change(o, op); err != nil {
		*o = was
		return plan.Done{}, err
	}
	return m.written(o, op), nil
}

func (m *model) written(o *object, op plan.Operation) plan.Done {
	if op.Record != "" {
		o.Record = op.Record
	}
	stale := o.HealthVersion != "" && o.HealthVersion != o.Version
	if o.Version = m.nextVersion(o); !stale {
		o.HealthVersion = ""
	}
	if m.Outputs != nil && movesOutputs(&op) {
		o.Outputs = m.Outputs(*o)
	}
	return plan.Done{ID: o.ID, Version: o.Version, Outputs: o.Outputs}
}

func (m *model) nextID(o *object) string {
	if m.births == nil {
		m.serial++
		return o.Key.Name + "-" + strconv.Itoa(m.serial)
	}
	m.births[slotOf(o)]++
	return slotOf(o).String() + "#" + strconv.Itoa(m.births[slotOf(o)])
}

func (m *model) nextVersion(o *object) string {
	if m.births == nil {
		m.serial++
		return "v" + strconv.Itoa(m.serial)
	}
	writes, _ := strconv.Atoi(strings.TrimPrefix(o.Version, o.ID+"@")) // none, if the version has another form
	return o.ID + "@" + strconv.Itoa(writes+1)
}

// A refusalError is one that an operation may tolerate.
type refusalError struct {
	error
	cause error
}

func (r refusalError) Unwrap() error { return r.cause }

var errGone = refusalError{errors.New("it is gone"), plan.ErrNotFound}

// movesOutputs reports whether a plan must reckon with other outputs after an operation.
func movesOutputs(op *plan.Operation) bool {
	switch op.Action {
	case plan.Create, plan.Update, plan.Restart, plan.Start, plan.Rename, plan.Attach:
		return op.Reason.Code != plan.ReasonStaleRecord
	}
	return false
}

func (m *model) create(op plan.Operation) (plan.Done, error) {
	o := object{
		Key: op.Key, Ordinal: op.Ordinal, Value: op.Value, Data: op.Data, Links: holding(op.Links), Claims: []string{},
		Temporary: op.Temporary, Health: observe.NotReady,
	}
	for o.ID == "" || !m.made(&o) || m.isLinkedTo(o.ID) {
		o.ID = m.nextID(&o)
	}
	kind := m.kind(op.Key.Kind)
	if kind.Startable {
		o.Phase = observe.Stopped
	}
	if kind.Record == plan.NoRecord {
		o.Owner = m.Options.Owner
	}
	if op.Observed != nil && op.Observed.Role == observe.Ineligible {
		o.Role = observe.Ineligible
	}
	faults := []error{m.nameIsFree(&o)}
	if !op.Temporary {
		faults = append(faults, m.claim(&o, op.Claims))
	}
	for _, l := range o.Links {
		faults = append(faults, m.isThere(l))
	}
	if err := errors.Join(faults...); err != nil {
		return plan.Done{}, err
	}
	done := m.written(&o, op)
	m.touched, m.items = append(m.touched, len(m.items)), append(m.items, o)
	return done, nil
}

// nameIsFree refuses a second object under one name, unless its kind can
// have an old and a new one side by side.
func (m *model) nameIsFree(o *object) error {
	if kind := m.kind(o.Key.Kind); !o.Temporary && (kind.Replace == plan.CreateFirst || kind.Dispose != nil) {
		return nil
	}
	for _, other := range m.candidates(term{byKey, o.Key}) {
		if other != o && other.Key == o.Key && other.Ordinal == o.Ordinal && other.Temporary == o.Temporary {
			return refusalError{fmt.Errorf("its name is in use by %s", describe(other)), plan.ErrExists}
		}
	}
	return nil
}

func (m *model) claim(o *object, claims []string) error {
	if err := m.claimsAreFree(o, claims); err != nil {
		return err
	}
	o.Claims = append([]string{}, claims...)
	return nil
}

func (m *model) claimsAreFree(o *object, claims []string) error {
	for _, claim := range claims {
		for _, other := range m.candidates(named(byClaim, claim)) {
			if other != o && slices.Contains(other.Claims, claim) && !slices.Contains(o.Claims, claim) {
				return fmt.Errorf("%q is in use by %s", claim, describe(other))
			}
		}
	}
	return nil
}

func (m *model) isThere(l observe.Link) error {
	if to := m.resolve(l); to == nil || to.Phase == observe.Terminating {
		return fmt.Errorf("%v, to which it is %v, is not there", l.On, l.Link)
	}
	return nil
}

func (m *model) delete(o *object) error {
	kind := m.kind(o.Key.Kind)
	if kind.Startable && o.Phase == observe.Running {
		return errors.New("it is running")
	}
	for _, t := range [...]term{named(byLinkedID, o.ID), {byLinkedKey, o.Key}} {
		for _, dependent := range m.candidates(t) {
			for _, l := range dependent.Links {
				if dependent != o && l.Link != desired.Uses && m.resolve(l) == o {
					return fmt.Errorf("%s is still %v to it", describe(dependent), l.Link)
				}
			}
		}
	}
	if o.Phase, o.Health = observe.Terminating, observe.NotReady; kind.SyncDelete {
		m.remove(o)
	}
	return nil
}

func (m *model) remove(o *object) {
	target := plan.Target{Key: o.Key, Ordinal: o.Ordinal, InstanceID: o.ID}
	for _, other := range m.candidates(termOf(target)) {
		if is(other, target) && other.Key.Kind == target.Key.Kind {
			other.Phase = removed
		}
	}
}

func (m *model) await(op plan.Operation, o *object) (plan.Done, error) {
	switch {
	case op.Until == plan.UntilGone && o == nil:
	case op.Until == plan.UntilGone && o.Phase == observe.Terminating:
		m.remove(o)
	case op.Until == plan.UntilReady && o == nil:
		return plan.Done{}, errGone
	case op.Until == plan.UntilReady:
		if m.warmUp(o); !o.Ready() {
			return plan.Done{}, plan.NotYet(0)
		}
		return plan.Done{Outputs: o.Outputs}, nil
	default:
		return plan.Done{}, plan.NotYet(0)
	}
	return plan.Done{}, nil
}

func (m *model) change(o *object, op plan.Operation) error {
	switch op.Action {
	case plan.Update, plan.Restart:
		if op.Action == plan.Restart || op.Reason.Code != plan.ReasonStaleRecord {
			o.Health = observe.NotReady
		}
		if o.Value = op.Value; o.Applied != nil {
			o.Applied = op.Value
		}
		return m.claim(o, op.Claims)
	case plan.Start:
		return m.start(o)
	case plan.Stop:
		if o.Phase != observe.Running {
			return errors.New("it is not running")
		}
		o.Phase, o.Health = observe.Stopped, observe.NotReady
	case plan.Rename:
		swapped := o.Temporary
		if o.Key, o.Temporary = op.Key, false; swapped {
			o.Health = observe.NotReady
			return errors.Join(m.nameIsFree(o), m.claim(o, op.Claims))
		}
		return errors.Join(m.nameIsFree(o), m.claimsAreFree(o, op.Claims)) // any of them may be its name
	case plan.Attach, plan.Detach:
		return m.rewire(o, op)
	case plan.HandOver:
		to := m.find(op.Peer)
		if o.Role != observe.Leader || to == nil || !to.Ready() || to.Role != observe.Follower || to.Fenced {
			return errors.New("only a leader can hand over, and only to a ready follower")
		}
		o.Role, to.Role = observe.Follower, observe.Leader
	case plan.Forget:
		o.Record, o.Owner = "", ""
	}
	return nil
}

func (m *model) start(o *object) error {
	if o.Phase != observe.Stopped {
		return fmt.Errorf("it is %v", o.Phase)
	}
	for _, l := range o.Links {
		if err := m.isThere(l); err != nil && l.Link == desired.Bound {
			return err
		}
	}
	o.Phase, o.Health = observe.Running, observe.NotReady
	return nil
}

func (m *model) rewire(o *object, op plan.Operation) error {
	link := observe.Link{On: op.Peer.Key, Link: desired.Attached, ID: op.Peer.InstanceID, Ordinal: op.Peer.Ordinal}
	peer := m.find(op.Peer)
	others := slices.DeleteFunc(append([]observe.Link{}, o.Links...), func(l observe.Link) bool {
		return l.Link == desired.Attached && m.resolve(l) == peer
	})
	switch attached := len(others) < len(o.Links); {
	case peer == nil || op.Action == plan.Attach && peer.Phase == observe.Terminating:
		return errors.New("its peer is gone")
	case op.Action == plan.Attach && attached:
		return errors.New("it is attached already")
	case op.Action == plan.Attach:
		o.Links = slices.Concat(others, []observe.Link{link})
	case !attached && o.Links != nil:
		return errors.New("it is not attached")
	default:
		o.Links, o.Health = others, observe.NotReady
	}
	return nil
}

func describe(in *observe.Instance) string {
	return fmt.Sprintf("%v (%q)", plan.Target{Key: in.Key, Ordinal: in.Ordinal}, in.ID)
}
