package scenario

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var (
	name    = desired.Output[string]{Name: "name", Stable: true}
	address = desired.Output[string]{Name: "address"}
)

// A field is one of a thing's that take outputs.
type field struct {
	path string
	in   func(*thing) *string
}

var fields = []field{
	{"SoftTaken", func(v *thing) *string { return &v.SoftTaken }},
	{"WarmTaken", func(v *thing) *string { return &v.WarmTaken }},
	{"HardTaken", func(v *thing) *string { return &v.HardTaken }},
}

// Each output starts with the id of its instance, so a field tells whose it has.
func outputsOf(in *observe.Instance, generation string) *desired.Outputs {
	return name.Is(in.ID + " name").And(address.Is(in.ID + " " + generation))
}

// addOutputs has some needs take outputs, and turns on the controls that go with generated ids.
func (g *generator) addOutputs() {
	salt := g.Uint64()
	g.c.Previous, g.c.Desired = withTakes(g.c.Previous, salt), withTakes(g.c.Desired, salt)
	g.c.Outputs = func(in observe.Instance) *desired.Outputs { return outputsOf(&in, in.Version) }
	for k := range flat.Each(g.c.Kinds) {
		k.ListingLags, k.PruneEagerly = g.odds(4), g.odds(12)
	}
	o, moved, silent := &g.c.Options, pick(g, g.keys...), desired.Key{}
	if g.oddities && g.odds(4) {
		silent = pick(g, g.keys...)
	}
	disturb, moves := g.c.Disturb, g.odds(4)
	g.c.Disturb = func(in *observe.Instance) {
		if disturb(in); in.Key == silent {
			in.Outputs = nil
		} else if in.Key == moved && moves {
			in.Outputs = outputsOf(in, "by itself")
		}
	}
	for _, r := range g.c.Desired {
		if g.modes && g.odds(6) && !slices.Contains(slices.Concat(o.Leave, o.Force, o.Keep), r.Key) {
			list := pick(g, &o.Force, &o.Rewrite, &o.AdoptKeys)
			*list = append(*list, r.Key)
		}
	}
}

// withTakes returns a spec in which most needs that can take an output do. Two
// specs with one salt agree on each pair of resources.
func withTakes(spec []desired.Resource, salt uint64) []desired.Resource {
	spec = slices.Clone(spec)
	for r := range flat.Each(spec) {
		var filled [3]bool
		for _, need := range r.Needs {
			g := generator{Rand: rand.New(rand.NewPCG(salt, uint64(r.Key.Kind[1])<<8|uint64(need.On.Kind[1])))}
			i, output, provider := pick(&g, 0, 0, 1, 2), pick(&g, desired.ID, name, address), resource(spec, need.On)
			if g.odds(4) || filled[i] || r.Mode == desired.External || provider.Value == nil || provider.Replicas != nil || provider.Mode == desired.Task {
				continue
			}
			take := desired.Take(need.On, output, fields[i].path, func(v *thing, s string) { *fields[i].in(v) = s })
			take.Optional, filled[i] = need.Optional, true
			r.Needs = append(slices.Clip(r.Needs), take)
		}
	}
	return spec
}

func takesOutputs(r desired.Resource) bool {
	return slices.ContainsFunc(r.Needs, func(n desired.Need) bool { return n.Input != nil })
}

func fieldOf(need desired.Need) *field {
	return flat.Find(fields, func(f *field) bool { return f.path == sealed.Open(need.Input).Pattern })
}

// noDeadOutputs checks that a user on which nothing is held ends up with the
// present output of a provider that is there.
func noDeadOutputs(c *plantest.Case, last *plan.Plan, world []observe.Instance) error {
	o := &c.Options
	for _, r := range c.Desired {
		held := slices.ContainsFunc(last.Held(), func(h plan.Hold) bool { return h.Key == r.Key })
		if held || last.Len() > 0 || o.Destroy || len(o.Targets) > 0 || r.Mode != desired.Managed || r.Leave != nil ||
			slices.Contains(o.Keep, r.Key) || r.Retain && r.Replicas != nil || kindOf(c, r.Key).Dispose != nil {
			continue
		}
		for in := range flat.Each(world) {
			for _, need := range r.Needs {
				if need.Input == nil || in.Key != r.Key || !isOurs(c, in) || resource(c.Desired, need.On).Value == nil {
					continue
				}
				has := *fieldOf(need).in(new(in.Value.(thing)))
				// Without an optional provider the field is removed, which only a record shows.
				unseen := has == "" || c.Name != Ordinary || kindOf(c, r.Key).Record != plan.Rewritable
				if provided, absent := isProvided(has, need, world); !provided && (!absent || !need.Optional || !unseen) {
					return fmt.Errorf("%v (%s) has %q, which is no present output of %v", in.Key, in.ID, has, need.On)
				}
			}
		}
	}
	return nil
}

func isProvided(has string, need desired.Need, world []observe.Instance) (provided, absent bool) {
	output, absent := sealed.Open(need.Input).Output, true
	for provider := range flat.Each(world) {
		if provider.Key.Kind != need.On.Kind || provider.Temporary {
			continue
		}
		absent = false
		if output == desired.ID.Name && has == provider.ID || provider.Outputs != nil && (*sealed.Open(provider.Outputs))[output] == has {
			return true, false
		}
	}
	return false, absent
}
