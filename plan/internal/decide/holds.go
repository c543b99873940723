package decide

import (
	"iter"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// A Hold is the cause of some work being held, as data.
type Hold struct {
	Target
	Cause cause.Hold

	// Quiet says that the caller has asked for the hold: it is not listed, and is no obstacle to dependents.
	Quiet  bool
	Listed bool

	Displaced bool         // the guarded instance would be replaced, and not deleted
	Link      desired.Link // by which Other holds the target
	Crowded   bool         // the barred instance is not the only one in its slot
	Retained  bool         // Other would be forgotten, but must keep its record for that link
	outcome   Outcome      // of the work that is held

	// Serial numbers the holds from 0, in the order in which they are made.
	Serial int32

	Other    Target // the resource or instance that the cause speaks of
	Detail   string // a name or an error that it speaks of
	Why      Why    // of the work that is held
	Approval string // the token that lifts it

	Follows *Hold // the hold that this one follows from, if any
	Root    *Hold // the end of that chain
}

func (h *Hold) about(other Target) *Hold {
	h.Other = other
	return h
}

func (h *Hold) with(detail string) *Hold {
	h.Detail = detail
	return h
}

func (h *Hold) following(earlier *Hold) *Hold {
	h.Follows, h.Root = earlier, earlier.Root
	return h
}

// Holds is all that is held. It only grows, and is the memory between rounds.
type Holds struct {
	listed     []*Hold
	slots      flat.Sparse[slotHold]
	instances  flat.Sparse[instanceHold]
	barriers   map[int32]*Hold // by group
	unbudgeted map[int32]bool  // going over the group's budget has been approved
	approved   map[string]bool // true once the token has lifted a hold

	count     int32
	allocator flat.Allocator[Hold]
	round     restrainer
}

type slotHold struct {
	hold    *Hold   // on all its puts, and the deletion of its instances
	outcome Outcome // that it would have had
	noStop  bool    // it may not even be stopped for a while
	noStart bool    // it may not even be started
}

type instanceHold struct {
	hold        *Hold // on its deletion
	keepsRecord bool  // it is retained, but its record must go on saying what it is linked to
}

// NewHolds returns the holds that follow from the facts alone. The tokens lift later ones.
func NewHolds[Token ~string](w *facts.World, tokens []Token) *Holds {
	h := new(Holds)
	h.slots.Reserve(w.Spec.Replicas, 0)
	h.instances.Reserve(len(w.Instances), 0)
	if len(tokens) > 0 {
		h.approved = make(map[string]bool, len(tokens))
		for _, token := range tokens {
			h.approved[string(token)] = false
		}
	}
	h.addBarriers(w)
	return h
}

func (h *Holds) newHold(why cause.Hold, target Target) *Hold {
	hold := h.allocator.New()
	hold.Cause, hold.Target, hold.Root, hold.Serial = why, target, hold, h.count
	h.count++
	return hold
}

// list makes a hold part of the plan. An unseen write is not: it gets an await.
func (h *Holds) list(hold *Hold) {
	if !hold.Listed && !hold.Quiet && hold.Cause != cause.UnseenWrite {
		hold.Listed, h.listed = true, flat.Push(h.listed, hold)
	}
}

// Listed returns the holds that a plan shows, in the order in which they were made.
func (h *Holds) Listed() []*Hold { return h.listed }

// Len returns the number of holds that have been made, listed or not.
func (h *Holds) Len() int { return int(h.count) }

// Approvals returns the tokens that the plan was given, in order.
func (h *Holds) Approvals() []string { return slices.Sorted(maps.Keys(h.approved)) }

// UnusedApprovals yields the tokens that have lifted nothing, in no order.
func (h *Holds) UnusedApprovals() iter.Seq[string] {
	return func(yield func(string) bool) {
		for token, used := range h.approved {
			if !used && !yield(token) {
				return
			}
		}
	}
}

func (h *Holds) slot(s *Slot) slotHold { return h.slots.Get(s.Index) }

// OfSlot returns the hold on a slot's puts, if there is one.
func (h *Holds) OfSlot(s *Slot) *Hold { return h.slot(s).hold }

// OfDeletion returns the hold on an instance's deletion, if there is one.
func (h *Holds) OfDeletion(in *Instance) *Hold { return h.instances.Get(in.ID).hold }

// Of returns the hold that keeps an instance as it is, if there is one.
func (h *Holds) Of(in *Instance) *Hold {
	if hold := h.OfDeletion(in); hold != nil || in.Slot == nil {
		return hold
	}
	return h.OfSlot(in.Slot)
}

func (h *Holds) keepsRecord(in *Instance) bool { return h.instances.Get(in.ID).keepsRecord }
