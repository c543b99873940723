package plan

import "strconv"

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
	token := Approval(purpose + "-" + shortDigest([]string{
		target.Key.Kind, target.Key.Scope, target.Key.Name, strconv.Itoa(target.Ordinal), in.ID, wanted,
	}, 16))
	if _, ok := b.approved[token]; ok {
		b.approved[token] = true
		return nil
	}
	h := newHold(target, code, message, "approve "+string(token))
	h.Approval = token
	return h
}

// An Approval is a token that lifts one [Hold]. It names an instance, what is
// to be done to it and the value that is wanted, so it outlives a crash and is
// void for any other change.
type Approval string
