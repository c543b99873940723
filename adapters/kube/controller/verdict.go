package controller

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	retries         []trouble // requests that have failed, and are tried again
	waits           []string  // for what passes by itself
	holds           []plan.HoldCode
}

type trouble struct {
	about           desired.Key
	reason, message string
}

func (p *pass) verdictWithoutPlan() verdict {
	if p.blindness != nil { // the fault, if any, may follow from that
		return verdictOfRetry(p.blindness)
	}
	return verdict{err: p.fault, troubles: []trouble{{reason: "Invalid", message: p.fault.Error()}}}
}

const reasonRetrying = "Retrying"

func verdictOfRetry(err error) verdict {
	return verdict{err: err, retries: []trouble{{reason: reasonRetrying, message: err.Error()}}}
}

// verdict has, for each object, the first of: the failure of its write, its hold, its own failure, and what it waits for.
func (p *pass) verdict(failures map[desired.Key]failure) (v verdict) {
	v.planned, v.err = true, errors.Join(p.unread...)
	for _, err := range p.unread {
		v.retries = append(v.retries, verdictOfRetry(err).retries...)
	}
	reports := map[desired.Key]ChildReport{}
	note := func(key desired.Key, stalledFor, message string) {
		if _, known := reports[key]; known {
			return
		}
		reports[key] = ChildReport{Key: key, Stalled: stalledFor != "", Message: message}
		if !strings.HasPrefix(message, key.String()+" ") {
			message = key.String() + ": " + message
		}
		if _, failed := failures[key]; stalledFor != "" {
			v.troubles = append(v.troubles, trouble{key, stalledFor, message})
		} else if failed {
			v.retries = append(v.retries, trouble{key, reasonRetrying, message})
		} else {
			v.waits = append(v.waits, message)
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
		if h.Approval != "" && slices.ContainsFunc(p.children.children, func(c *Child) bool { return c.key == h.Key && c.generates }) {
			message += "; its generated values would then be made afresh"
		}
		note(objectKeyOf(h.Target), reason, message)
		v.holds = append(v.holds, h.Code)
	}
	for op := range p.plan.Operations() {
		if op.Action != plan.Await && op.Action != plan.Join {
			note(objectKeyOf(op.Target), "", "being written")
		} else if op.Until == plan.UntilGone || op.Until == plan.UntilSeen {
			note(objectKeyOf(op.Target), "", "a change is under way")
		}
	}
	for _, w := range p.plan.Warnings() {
		if w.Code == plan.WarnPostponed && p.children.lacksInput() {
			note(objectKeyOf(w.Target), "", "a change waits for the missing input")
		}
	}
	for _, child := range p.children.children {
		if status := child.liveStatus(); status.Health != observe.Ready {
			note(child.key, map[bool]string{true: "Failed"}[status.Failed], cmp.Or(status.Message, "not ready"))
		}
		report, noted := reports[child.key]
		if !noted {
			report = ChildReport{Key: child.key, Ready: true}
		}
		v.reports = append(v.reports, report)
	}
	if len(v.troubles)+len(v.retries)+len(v.waits) == 0 && p.plan.Status() != plan.Converged {
		v.waits = []string{p.plan.Summary()} // an input that is not ready
	}
	return v
}

func (c *Child) liveStatus() kube.Status {
	if c.live == nil {
		return kube.Status{Message: "not created yet"}
	}
	status := c.status()
	if health := c.pass.instances[c.key].Health; health != status.Health && c.set != nil { // as Set.Observe says
		return kube.Status{Health: health}
	}
	return status
}

// remedyOf words the remedy of a hold for the controller's users, who have no plan.Options.
func remedyOf(h plan.Hold) string {
	switch {
	case h.Approval != "":
		return fmt.Sprintf("annotate the owner with %s=%s", ApproveAnnotation, h.Approval)
	case h.Code == plan.HoldForeign && h.Remedy != "":
		return "remove that object, or have the controller adopt it"
	case strings.Contains(h.Remedy, "Options."):
		return ""
	}
	return h.Remedy
}

// describeHold returns the reason for which a hold stalls its owner, if it does, and what to say of it.
func describeHold(h plan.Hold) (reason, message string) {
	switch message = h.Message; {
	case h.Approval != "":
		return "NeedsApproval", message + "; undo the change or, to allow it, " + h.Remedy
	case h.Code == plan.HoldLeft && h.InstanceID != "":
		return "", "no longer added, and pruned once it has ended or all other children are made"
	case h.Cause != nil || h.Transient || h.Code == plan.HoldLeft || h.Code == plan.HoldNotObserved:
		return "", message
	case h.Code == plan.HoldUnavailable && h.Change == nil:
		return "MissingInput", "this input does not exist"
	case h.Code == plan.HoldForeign:
		reason, message = "NameTaken", message+", so its name is taken"
	}
	if h.Remedy != "" {
		message += "; to go ahead, " + h.Remedy
	}
	return cmp.Or(reason, "Held"), message
}
