package controller

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A verdict is how an owner is, after a pass.
type verdict struct {
	paused, planned bool
	err             error // of the pass, or of its writes
	reports         []ChildReport
	troubles        []trouble // that need a person, the weightiest first
	waits           []string  // for what passes by itself
	holds           []plan.HoldCode
}

type trouble struct {
	about           desired.Key
	reason, message string
}

func (p *pass) verdictWithoutPlan() verdict {
	if p.blindness != nil { // the fault, if any, may follow from that
		return verdict{err: p.blindness, waits: []string{p.blindness.Error()}}
	}
	return verdict{err: p.fault, troubles: []trouble{{reason: "Invalid", message: p.fault.Error()}}}
}

// verdict has, for each object, the first of: the failure of its write, its hold, its own failure, and what it waits for.
func (p *pass) verdict(failures map[desired.Key]failure) (v verdict) {
	v.planned, v.err = true, errors.Join(p.unread...)
	reports := map[desired.Key]ChildReport{}
	note := func(key desired.Key, stalledFor, message string) {
		if _, known := reports[key]; known {
			return
		}
		if reports[key] = (ChildReport{Key: key, Stalled: stalledFor != "", Message: message}); stalledFor != "" {
			v.troubles = append(v.troubles, trouble{key, stalledFor, key.String() + ": " + message})
		} else {
			v.waits = append(v.waits, key.String()+": "+message)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(failures), desired.Key.Compare) {
		v.err = errors.Join(v.err, failures[key].err)
		note(key, map[bool]string{true: "Refused"}[failures[key].terminal], errors.Unwrap(failures[key].err).Error())
	}
	for _, child := range p.children.children {
		if child.fault != nil {
			note(child.key, "Invalid", child.fault.Error())
		}
	}
	for _, h := range p.plan.Held() {
		reason, message := describeHold(h)
		if occupant := p.occupants[h.Key]; occupant != "" {
			message = occupant + "; " + message
		}
		note(objectKeyOf(h.Target), reason, message)
		v.holds = append(v.holds, h.Code)
	}
	for op := range p.plan.Operations() {
		if op.Action != plan.Await && op.Action != plan.Join {
			note(objectKeyOf(op.Target), "", "it is being brought in line")
		} else if op.Until == plan.UntilGone || op.Until == plan.UntilSeen {
			note(objectKeyOf(op.Target), "", "a change to it is under way")
		}
	}
	for _, child := range p.children.children {
		if status := child.liveStatus(); status.Health != observe.Ready {
			note(child.key, map[bool]string{true: "Failed"}[status.Failed], cmp.Or(status.Message, "it is not ready"))
		}
		report, noted := reports[child.key]
		if !noted {
			report = ChildReport{Key: child.key, Ready: true}
		}
		v.reports = append(v.reports, report)
	}
	if len(v.troubles)+len(v.waits) == 0 && p.plan.Status() != plan.Converged {
		v.waits = []string{p.plan.Summary()} // an input that is not ready
	}
	return v
}

func (c *Child) liveStatus() kube.Status {
	if c.live == nil {
		return kube.Status{Message: "it does not exist yet"}
	}
	status := c.status()
	if health := c.pass.instances[c.key].Health; health != status.Health && c.set != nil { // as Set.Observe says
		return kube.Status{Health: health}
	}
	return status
}

// describeHold returns the reason for which a hold stalls its owner, if it does, and what to say of it.
func describeHold(h plan.Hold) (reason, message string) {
	switch {
	case h.Approval != "":
		return "NeedsApproval", fmt.Sprintf("%s; to allow that, annotate the owner with %s=%s", h.Message, ApproveAnnotation, h.Approval)
	case h.Code == plan.HoldLeft && h.InstanceID != "":
		return "", "it is pruned once it has ended"
	case h.Cause != nil || h.Transient || h.Code == plan.HoldLeft || h.Code == plan.HoldNotObserved:
		return "", h.Message
	case h.Code == plan.HoldUnavailable && h.Change == nil:
		return "MissingInput", "it is an input, and does not exist"
	case h.Code == plan.HoldForeign:
		return "NameTaken", "an object of that name exists, and " + h.Message
	}
	return "Held", h.Message
}
