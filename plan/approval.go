package plan

import (
	"strconv"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
)

// The things that an approval can allow. One never stands in for another.
const (
	toDelete        = "delete"
	toDisruptLeader = "leader"
	toBreakBudget   = "budget"
)

// unapproved returns a hold for doing something to an instance, or nil if that
// is approved.
func (b *builder) unapproved(in *instance, purpose string, code HoldCode, message string) *hold {
	var wanted string
	if len(in.group.slots) > 0 {
		wanted = string(b.identity(in.group, in.member))
	}
	target := in.target()
	parts := []string{target.Key.Kind, target.Key.Scope, target.Key.Name, strconv.Itoa(target.Ordinal), in.ID, wanted}
	if purpose == toDelete && b.isCascaded(in) {
		parts = append(parts, b.cascadeOf(in))
	}
	token := Approval(purpose + "-" + shortDigest(parts, 16))
	if _, ok := b.approved[token]; ok {
		b.approved[token] = true
		return nil
	}
	h := newHold(target, code, message, "approve "+string(token))
	h.Approval = token
	return h
}

// isCascaded reports whether an instance is replaced only because of others:
// what it is bound to, or whose content it tracks.
func (b *builder) isCascaded(in *instance) bool {
	if !b.isJudged(in) || in.group.policy == force {
		return false
	}
	if v := in.verdict; in.impact() > in.inPlaceLimit() {
		return v.own <= in.inPlaceLimit()
	}
	return b.staleBinding(in) != nil
}

// cascadeOf stands for the changes that a cascade passes on to an instance: the
// value that is wanted of each resource between it and the root. An old instance
// outlasts all that are bound to it, so this is the same after a crash.
func (b *builder) cascadeOf(in *instance) string {
	if b.cascades == nil {
		b.cascades = map[*instance]string{}
		for g := range b.inOrder() {
			for in := range each(g.instances) {
				if b.isCascaded(in) {
					b.cascades[in] = b.traceCascade(in)
				}
			}
		}
	}
	return b.cascades[in]
}

func (b *builder) traceCascade(in *instance) string {
	var parts []string
	if in.impact() > in.inPlaceLimit() {
		parts = b.appendContents(parts, in.group, in.member)
	}
	for to := range b.staleBindings(in) {
		if !names(b.needs(in.group, in.member), to, desired.Bound) {
			parts = append(parts, "unbound") // its key may be gone after a crash
			continue
		}
		parts = append(parts, to.key.String())
		for member := range to.distinctMembers() {
			parts = append(parts, string(b.identity(to, member)))
		}
		for _, t := range in.tiesTo(to.index) {
			if further := b.cascades[t.to]; further != "" {
				parts = append(parts, further)
			}
		}
	}
	return shortDigest(parts, 32)
}

func (b *builder) appendContents(parts []string, g *group, member int32) []string {
	for _, n := range b.needs(g, member) {
		if n.Is(catalog.Content) {
			parts = append(parts, b.groups[n.To].key.String(), b.contents[n.To])
		}
	}
	return parts
}

// An Approval is a token that lifts one [Hold]. It names an instance, what is
// to be done to it and the value that is wanted; in a cascade, also the values
// that are wanted up to its root. So it outlives a crash, and is void for any
// other change.
type Approval string
