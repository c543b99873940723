package scenario

import (
	"math/rand/v2"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

func (g *generator) disturbances() {
	seed, oddities, leaders := g.Uint64(), g.oddities, map[desired.Key]int{}
	for _, key := range g.keys {
		leaders[key] = g.IntN(6)
	}
	noHeirs := oddities && g.odds(6)
	g.c.Disturb = func(in *observe.Instance) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(in.Key.Name[0])<<8|uint64(in.Ordinal))), c: g.c}
		if in.Lag = g.Int64N(3); in.Ordinal > 0 && in.Ordinal == leaders[in.Key] {
			in.Role = observe.Leader
		} else if noHeirs {
			in.Role = observe.Ineligible
		}
		if !slices.Contains(g.c.Unobserved, desired.Key{Kind: in.Key.Kind}) {
			g.disturb(in, oddities)
		}
	}
	if g.odds(8) {
		doomed := pick(g, g.keys...)
		g.c.NeverReady = func(in observe.Instance) bool { return in.Key == doomed }
	}
	recordsOnly := g.odds(2) && !oddities // the record alone says what is held and claimed
	g.c.Report = func(in *observe.Instance) {
		k, v := g.kindOf(in.Key), in.Value.(thing)
		if record := new(observe.Record); recordsOnly && k.Record == plan.Rewritable && record.Parse(in.Record) == nil {
			in.Links, in.Claims = nil, nil
		}
		if hasSecret(k) {
			v.Secret = 0
			in.Value = v
		}
	}
	// What is not observed can be known only from the spec, so it must be as that says.
	if len(g.c.Previous) > 0 && oddities && g.odds(4) {
		old := pick(g, g.c.Previous...)
		same := func(r desired.Resource) bool {
			return r.Key == old.Key && slices.Equal(r.Needs, old.Needs) && slices.Equal(r.Claims, old.Claims) &&
				r.Mode == desired.Managed && r.Replicas == nil && old.Replicas == nil
		}
		if slices.ContainsFunc(g.c.Desired, same) {
			g.c.Unobserved = []desired.Key{{Kind: old.Key.Kind}}
		}
	}
}

func (g *generator) disturb(in *observe.Instance, oddities bool) {
	v, k := in.Value.(thing), g.kindOf(in.Key)
	switch g.IntN(40) {
	case 0:
		v.Soft = 9
	case 1:
		v.Hard = 9
	case 2, 3:
		if k.Startable {
			in.Phase, in.Health = pick(g, observe.Stopped, observe.Stopped, observe.Completed), observe.NotReady
		}
	case 4:
		in.Health = observe.NotReady
	case 5:
		in.HealthVersion = "older"
	case 6:
		in.Phase, in.Health = observe.Terminating, observe.NotReady
	case 7:
		in.Applied = in.Value
	case 8:
		in.Links = append(slices.Clone(in.Links), in.Links...) // as two mounts of one volume are
	}
	if in.Value = v; !oddities {
		return
	}
	switch g.IntN(50) {
	case 0:
		in.Record, in.Owner = "", "them"
	case 1, 2:
		in.Record, in.Owner = "", ""
	case 3:
		in.Controller = "them"
	case 4:
		if k.Record != plan.NoRecord {
			in.Record = pick(g, "r2{}", "garbage")
		}
	case 5:
		in.Protected = true
	case 6:
		in.Fenced = true
	case 7:
		if in.Ordinal > 0 {
			in.Role = observe.Leader
		}
	case 8, 9:
		in.Role = observe.Ineligible
	case 10:
		if k.Replace == plan.Swap {
			in.Temporary, in.Claims = true, []string{}
		}
	}
}
