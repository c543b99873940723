package plantest

import (
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A world is a list of instances in which to look things up. An instance keeps
// its position for good, so that copies of a world can share one index.
type world struct {
	items []observe.Instance
	index *index // without one, each look-up reads the whole list
}

// removed is the phase of a position whose instance is gone.
const removed observe.Phase = 255

// An index lists the positions that have ever had a term, in order. Whoever
// reads it must check what is at a position now.
type index struct {
	positions map[term][]int
	shared    bool // the map is another index's too, and is copied before a write
}

// A term is something to look an instance up by.
type term struct {
	by  attribute
	key desired.Key // or only a Name, for an id or a claim
}

func named(by attribute, name string) term { return term{by, desired.Key{Name: name}} }

type attribute uint8

const (
	byKey attribute = iota
	byID
	byClaim
	byLinkedKey
	byLinkedID
)

func indexed(instances []observe.Instance) world {
	w := world{instances, &index{positions: map[term][]int{}}}
	for i := range instances {
		w.note(i)
	}
	return w
}

// note indexes what is at a position now.
func (w *world) note(i int) {
	in := &w.items[i]
	w.index.add(term{byKey, in.Key}, i)
	if in.ID != "" {
		w.index.add(named(byID, in.ID), i)
	}
	for _, claim := range in.Claims {
		w.index.add(named(byClaim, claim), i)
	}
	for _, l := range in.Links {
		if l.ID != "" {
			w.index.add(named(byLinkedID, l.ID), i)
		} else {
			w.index.add(term{byLinkedKey, l.On}, i)
		}
	}
}

func (x *index) add(t term, position int) {
	at, found := slices.BinarySearch(x.positions[t], position)
	if found {
		return
	}
	if x.shared {
		x.positions, x.shared = maps.Clone(x.positions), false
		for t, list := range x.positions {
			x.positions[t] = slices.Clip(list)
		}
	}
	x.positions[t] = slices.Insert(x.positions[t], at, position)
}

// frozen returns a copy that later changes to w leave as it is. It uses the memory of spare.
func (w *world) frozen(spare world) world { return world{append(spare.items[:0], w.items...), w.index} }

// fork returns a copy to change. w itself must not change afterwards.
func (w *world) fork(spare world) world {
	return world{w.frozen(spare).items, &index{positions: w.index.positions, shared: true}}
}

func (w *world) list() []observe.Instance {
	return slices.DeleteFunc(slices.Clone(w.items), func(in observe.Instance) bool { return in.Phase == removed })
}

// current is like list, but the result may change with the world.
func (w *world) current() []observe.Instance {
	for i := range w.items {
		if w.items[i].Phase == removed {
			return w.list()
		}
	}
	return w.items
}

// candidates yields the instances that may have a term, with their positions.
func (w *world) candidates(t term) iter.Seq2[int, *observe.Instance] {
	return func(yield func(int, *observe.Instance) bool) {
		n, listed := len(w.items), []int(nil)
		if w.index != nil {
			listed = w.index.positions[t]
			n = len(listed)
		}
		for i := range n {
			if listed != nil {
				i = listed[i]
			}
			if i < len(w.items) && w.items[i].Phase != removed && !yield(i, &w.items[i]) {
				return
			}
		}
	}
}

func termOf(t plan.Target) term {
	if t.InstanceID != "" {
		return named(byID, t.InstanceID)
	}
	return term{byKey, t.Key}
}

func is(in *observe.Instance, t plan.Target) bool {
	if t.InstanceID != "" {
		return in.ID == t.InstanceID
	}
	return in.ID == "" && in.Key == t.Key && in.Ordinal == t.Ordinal
}

// plainPart returns the fields of an instance that can be compared as they are, but for its id and versions.
func plainPart(in *observe.Instance) plainFields {
	return plainFields{
		slotOf(in), in.Owner, in.Controller, in.Doubt, in.Lag, in.Wave, in.Phase, in.Health, in.Role,
		[...]bool{in.Temporary, in.Protected, in.Retained, in.Fenced, in.Links == nil, in.Claims == nil, in.HealthVersion == "" || in.HealthVersion == in.Version},
	}
}

type plainFields struct {
	slot                     slot
	owner, controller, doubt string
	lag                      int64
	wave                     int8
	phase                    observe.Phase
	health                   observe.Health
	role                     observe.Role
	flags                    [7]bool
}

// alike reports whether two instances differ in nothing but their versions.
func alike(a, b *observe.Instance) bool {
	return a.ID == b.ID && a.Record == b.Record && plainPart(a) == plainPart(b) &&
		slices.Equal(a.Links, b.Links) && slices.Equal(a.Claims, b.Claims) &&
		reflect.DeepEqual(a.Value, b.Value) && reflect.DeepEqual(a.Applied, b.Applied) && reflect.DeepEqual(a.Data, b.Data) &&
		(a.Outputs == b.Outputs || reflect.DeepEqual(a.Outputs, b.Outputs))
}

// find prefers the target's kind, where one object is listed under two.
func (w *world) find(t plan.Target) (found *observe.Instance) {
	for _, in := range w.candidates(termOf(t)) {
		if is(in, t) && (found == nil || found.Key.Kind != t.Key.Kind && in.Key.Kind == t.Key.Kind) {
			found = in
		}
	}
	return found
}

// under returns the instances of a resource that have their real names.
func (w *world) under(r *desired.Resource) []*observe.Instance {
	found := w.appendNamed(nil, r.Key)
	for _, key := range r.Formerly {
		found = w.appendNamed(found, key)
	}
	return found
}

func (w *world) appendNamed(found []*observe.Instance, key desired.Key) []*observe.Instance {
	for _, in := range w.candidates(term{byKey, key}) {
		if in.Key == key && !in.Temporary {
			found = append(found, in)
		}
	}
	return found
}
