package decide

import (
	"strconv"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// The things that an approval can allow. One never stands in for another.
// People keep tokens, so neither these nor what goes into a token may change.
const (
	toDelete        = "delete"
	toDisruptLeader = "leader"
	toBreakBudget   = "budget"
)

// unapproved returns a hold for doing something to an instance, or nil if that is approved.
func (r *restrainer) unapproved(in *Instance, purpose string, why cause.Hold) *Hold {
	var wanted string
	if len(in.Group.Slots) > 0 {
		wanted = string(r.World.Identity(in.Group.Group, in.Member))
	}
	key := in.Group.Key
	parts := append(make([]string, 0, 7), key.Kind, key.Scope, key.Name, strconv.Itoa(int(in.Ordinal)), in.Seen.ID, wanted)
	if purpose == toDelete && (r.isCascaded(in) || in.takesOutputs()) {
		parts = append(parts, r.cascadeOf(in))
	}
	token := purpose + "-" + facts.ShortDigest(parts, 16)
	if _, ok := r.approved[token]; ok {
		r.approved[token] = true
		return nil
	}
	h := r.newHold(why, in.Target())
	h.Approval, h.Why = token, r.ChangeOf(in).Why
	return h
}

// isCascaded reports whether an instance is replaced only because of others:
// what it is bound to, or whose content it tracks.
func (d *Decisions) isCascaded(in *Instance) bool {
	switch {
	case !in.Judged || in.Policy() == facts.Force:
		return false
	case in.Impact() > in.inPlaceLimit():
		return in.Verdict.Own <= in.inPlaceLimit()
	}
	return d.staleBinding(in) != nil
}

func (in *Instance) takesOutputs() bool { return in.Group.IsTemplate && in.Group.Wanted }

// cascadeOf stands for the changes that a cascade passes on to an instance: the
// value that is wanted of each resource between it and the root. An old instance
// outlasts all that are bound to it, so this is the same after a crash.
func (r *restrainer) cascadeOf(in *Instance) string {
	if r.cascades == nil {
		r.cascades = map[*Instance]string{}
		for g := range r.InOrder() {
			for in := range flat.Each(g.Instances) {
				if in.takesOutputs() {
					r.cascades[in] = r.World.Lineage(g.Group) // a crash turns their changes into its own
				} else if r.isCascaded(in) {
					r.cascades[in] = r.traceCascade(in)
				}
			}
		}
	}
	return r.cascades[in]
}

func (r *restrainer) traceCascade(in *Instance) string {
	var parts []string
	needs := r.Needs(in)
	for _, n := range needs {
		if n.Is(catalog.Content) && in.Impact() > in.inPlaceLimit() {
			parts = append(parts, r.Groups[n.To].Key.String(), r.World.Content(n.To))
		}
	}
	for to := range r.staleBindings(in) {
		if !facts.Names(needs, to.Index, desired.Bound) {
			parts = append(parts, "unbound") // its key may be gone after a crash
			continue
		}
		parts = append(parts, to.Key.String())
		for member := range to.Members() {
			parts = append(parts, string(r.World.Identity(to.Group, member)))
		}
		for l := range flat.Each(in.LinksTo(to.Index)) {
			if further := r.cascades[r.Peer(l)]; further != "" {
				parts = append(parts, further)
			}
		}
	}
	return facts.ShortDigest(parts, 32)
}
