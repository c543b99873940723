// Package remedy words the remedies of holds for someone who runs a command, and so has flags and no Go options.
package remedy

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// Flags are those of a command that lift holds. Any may be missing.
type Flags struct {
	Approve    func(plan.Hold) string
	Adopt      func(desired.Key) string // empty if that key cannot be adopted
	AllowEmpty string
}

// For returns the flag that lifts a hold, if any does.
func (f Flags) For(h plan.Hold) string {
	switch {
	case h.Approval != "" && f.Approve != nil:
		return f.Approve(h)
	case h.Code == plan.HoldForeign && h.Remedy != "" && f.Adopt != nil:
		return f.Adopt(h.Key)
	case h.Code == plan.HoldEmptySpec:
		return f.AllowEmpty
	}
	return ""
}

// Of is for [plan.Plan.WithRemedies]. A space follows the flag, so that it can be copied as it is.
func (f Flags) Of(h plan.Hold) string {
	if flag := f.For(h); flag != "" {
		return "add " + flag + " to go ahead"
	}
	if h.Approval == "" && byHand[h.Code] {
		return h.Remedy
	}
	return ""
}

// byHand has the holds that are lifted by changing the input or the runtime. Their remedies name no option,
// as long as the command takes no outputs.
var byHand = map[plan.HoldCode]bool{
	plan.HoldForbidden: true, plan.HoldUnavailable: true, plan.HoldNotObserved: true, plan.HoldBystander: true,
	plan.HoldClaimConflict: true, plan.HoldBadRecord: true, plan.HoldAmbiguous: true, plan.HoldInFlight: true,
}

// Token is the flag --approve, with the hold's token.
func Token(h plan.Hold) string { return "--approve " + string(h.Approval) }

// IfDesired returns an Adopt for the keys of a spec.
func IfDesired(spec *desired.Spec, flag func(desired.Key) string) func(desired.Key) string {
	return func(key desired.Key) string {
		if _, ok := spec.Get(key); !ok {
			return ""
		}
		return flag(key)
	}
}
