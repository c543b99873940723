package golden

import (
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A world does whatever it is told. Whether that is safe is for other tests to say.
type world struct {
	*author
	instances []observe.Instance
	serial    int
}

func (w *world) find(t plan.Target) *observe.Instance {
	if i := slices.IndexFunc(w.instances, func(in observe.Instance) bool { return in.ID == t.InstanceID }); i >= 0 {
		return &w.instances[i]
	}
	return new(observe.Instance)
}

func (w *world) do(op plan.Operation) plan.Done {
	w.serial++
	in, kind := w.find(op.Target), w.kinds[op.Key.Kind]
	switch op.Action {
	case plan.Run, plan.Await:
		return plan.Done{}
	case plan.Create:
		w.instances = append(w.instances, observe.Instance{Key: op.Key, Ordinal: op.Ordinal, ID: fmt.Sprint("i", w.serial), Temporary: op.Temporary})
		if in = &w.instances[len(w.instances)-1]; kind.Startable {
			in.Phase = observe.Stopped
		}
		if kind.Record == plan.NoRecord {
			in.Owner = "us"
		}
		in.Links = slices.DeleteFunc(append([]observe.Link{}, op.Links...), func(l observe.Link) bool { return l.Link == desired.Uses })
		fallthrough
	case plan.Update, plan.Restart:
		if in.Value, in.Health = op.Value, observe.NotReady; !op.Temporary {
			in.Claims = append([]string{}, op.Claims...)
		}
	case plan.Delete:
		in.Phase = observe.Terminating
	case plan.Start:
		in.Phase = observe.Running
	case plan.Stop:
		in.Phase, in.Health = observe.Stopped, observe.NotReady
	case plan.Rename:
		in.Key, in.Temporary, in.Claims = op.Key, false, append([]string{}, op.Claims...)
	case plan.Attach:
		in.Links = append(slices.Clip(in.Links), observe.Link{On: op.Peer.Key, Link: desired.Attached, ID: op.Peer.InstanceID, Ordinal: op.Peer.Ordinal})
	case plan.Detach:
		in.Links = slices.DeleteFunc(append([]observe.Link{}, in.Links...), func(l observe.Link) bool { return l.ID == op.Peer.InstanceID })
	case plan.HandOver:
		in.Role, w.find(op.Peer).Role = observe.Follower, observe.Leader
	case plan.Forget:
		in.Record, in.Owner = "", ""
	}
	if in.Version = fmt.Sprint("v", w.serial); op.Record != "" {
		in.Record = op.Record
	}
	return plan.Done{ID: in.ID, Version: in.Version}
}

// wait lets what is deleted go, and what runs become ready.
func (w *world) wait() {
	w.instances = slices.DeleteFunc(w.instances, func(in observe.Instance) bool { return in.Phase == observe.Terminating })
	for i := range w.instances {
		if in := &w.instances[i]; in.Phase == observe.Running {
			in.Health, in.HealthVersion = observe.Ready, ""
		}
	}
}

func (w *world) disturb() {
	leader := w.below(5)
	for i := range w.instances {
		in := &w.instances[i]
		if in.Lag = int64(w.below(3)); in.Ordinal > 0 && in.Ordinal == leader {
			in.Role = observe.Leader
		}
		if w.wear(in); w.oddities {
			w.confuse(in)
		}
	}
	if w.oddities && len(w.instances) > 0 && w.oneIn(4) {
		original := &w.instances[w.below(len(w.instances))]
		if w.oneIn(3) {
			original.Record, original.Owner = "", ""
		}
		twin := *original
		switch w.below(4) {
		case 0:
			twin.Key.Name = "z"
		case 1:
			twin.ID, twin.Value = "twin", w.changed(twin.Value.(value))
		default:
			twin.ID = "twin"
		}
		w.instances = append(w.instances, twin)
	}
}

// wear does to an instance what happens in any system.
func (w *world) wear(in *observe.Instance) {
	v := in.Value.(value)
	switch w.below(40) {
	case 0:
		v.Soft = 9
	case 1:
		v.Hard = 9
	case 2, 3:
		if w.kinds[in.Key.Kind].Startable {
			in.Phase, in.Health = pick(w.dice, observe.Stopped, observe.Stopped, observe.Completed), observe.NotReady
		}
	case 4:
		in.Health = observe.NotReady
	case 5:
		in.HealthVersion = "older"
	case 6:
		in.Phase = observe.Terminating
	case 7, 8:
		in.Applied = in.Value
	}
	in.Value = v
}

// confuse does to an instance what other owners and broken tools do.
func (w *world) confuse(in *observe.Instance) {
	switch w.below(50) {
	case 0:
		in.Record, in.Owner = "", "them"
	case 1, 2:
		in.Record, in.Owner = "", ""
	case 3:
		in.Controller = "them"
	case 4:
		in.Record = pick(w.dice, "r2{}", "garbage")
	case 5:
		in.Protected = true
	case 6:
		in.Fenced = true
	case 7:
		in.Role = observe.Leader
	case 8, 9:
		in.Role = observe.Ineligible
	case 10:
		in.Temporary = w.kinds[in.Key.Kind].Replace == plan.Swap
	}
}

// A lens is how much a case's snapshots show.
type lens struct {
	noLinks, noValues bool
	unobserved        []desired.Key
}

func (w *world) newLens() lens {
	l := lens{noLinks: w.oneIn(2), noValues: w.oneIn(8)}
	if w.oddities && w.oneIn(3) {
		l.unobserved = []desired.Key{{Kind: pick(w.dice, w.keys...).Kind}}
	}
	return l
}

func (w *world) snapshot(instances []observe.Instance, l lens) *observe.Snapshot {
	var seen []observe.Instance
	for _, in := range instances {
		if kind := w.kinds[in.Key.Kind]; kind.Record == plan.Rewritable && in.Record != "" {
			if l.noLinks {
				in.Links, in.Claims = nil, nil
			}
			if l.noValues {
				in.Value = nil
			}
		}
		if !slices.Contains(l.unobserved, desired.Key{Kind: in.Key.Kind}) {
			seen = append(seen, in)
		}
	}
	return must(observe.New(seen...)).WithUnobserved(l.unobserved...)
}
