// Package scenario generates cases that mix every feature, for the tests of the
// planner and the simulator.
package scenario

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// A thing is a generated value, with a field for each impact. Its claim is part
// of it, as a port is part of a container.
type thing struct {
	Later, Soft, Warm, Hard, Never int
	Claim                          string
	Extra, Secret                  int `json:",omitempty"` // they come and go, and Secret may be write-only

	SoftTaken, WarmTaken, HardTaken string `json:",omitempty"` // they take outputs
}

// A generator makes one scenario from a seed. Each feature is on for only some
// scenarios, so that many are free of holds and run deep.
type generator struct {
	*rand.Rand
	c    plantest.Case
	keys []desired.Key

	sets, claims, guards, oddities, modes bool

	// Some faults take several features at once, which these make common.
	contents, restarts, surges, removals bool

	calm bool // only counts change, and what is there
}

func (g *generator) odds(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// Ordinary names a case in which all is ours, and everything runs and becomes ready.
const Ordinary = "ordinary"

// Generate returns the case with a seed. Every other pair of seeds has outputs.
func Generate(seed uint64) plantest.Case {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 7))}
	g.sets, g.claims, g.guards, g.oddities, g.modes = g.odds(2), g.odds(3), g.odds(3), g.odds(3), g.odds(4)
	g.contents, g.restarts, g.surges = g.odds(6), g.odds(8), g.odds(8)
	g.removals, g.calm = g.odds(6), g.contents && g.odds(2)
	g.oddities, g.modes = g.oddities && !g.calm, g.modes && !g.calm
	g.sets, g.guards = g.sets || g.contents || g.restarts || g.surges, g.guards || (g.contents || g.restarts) && g.odds(2)
	for i := range 2 + g.IntN(6) {
		name := string(rune('a' + i))
		g.c.Kinds = append(g.c.Kinds, g.kind("k"+name))
		g.keys = append(g.keys, desired.Key{Kind: "k" + name, Name: name})
	}
	g.c.Previous = g.graph()
	if g.odds(3) {
		g.c.Desired = g.graph() // unrelated to the old one
	} else {
		g.c.Desired = g.edit(g.c.Previous)
	}
	g.decorate()
	g.options()
	g.addStrangers()
	g.disturbances()
	if seed%4 >= 2 {
		g.addOutputs()
	}
	lenient := func(r desired.Resource) bool { return r.State == desired.Either || r.Retain && r.Replicas != nil }
	if !g.oddities && !g.modes && g.c.NeverReady == nil && !g.c.Options.NoStart && !g.c.Options.Destroy && g.c.Options.Prune && !slices.ContainsFunc(g.c.Desired, lenient) {
		g.c.Name = Ordinary
	}
	return g.c
}

func (g *generator) kind(name string) plan.Kind {
	k := plan.Kind{
		Name: name,
		Rules: []diff.Rule{
			diff.Costs(diff.Deferred, "Later"), diff.Costs(diff.Update, "Soft", "SoftTaken"), diff.Costs(diff.Restart, "Warm", "WarmTaken"),
			diff.Costs(diff.Replace, "Hard", "HardTaken"), diff.Costs(diff.Forbidden, "Never"),
		},
		Impact:     pick(g, diff.None, diff.None, diff.Replace),
		Replace:    pick(g, plan.DeleteFirst, plan.CreateFirst, plan.Swap),
		Startable:  g.odds(2) || g.restarts || g.surges,
		SyncDelete: !g.odds(3),
		HoldsData:  g.guards && g.odds(5),
		Record:     pick(g, plan.Rewritable, plan.Rewritable, plan.Rewritable, plan.WriteOnce, plan.NoRecord),
	}
	if g.contents && g.odds(2) {
		k.Replace = plan.CreateFirst
	}
	k.Stamps = k.Record == plan.Rewritable && g.odds(2)
	if k.Record == plan.Rewritable && g.odds(5) {
		k.Rules = append(k.Rules, diff.WriteOnly("Secret"))
	}
	if disposal := pick(g, plan.TryDelete, plan.Abandon); g.oddities && g.odds(8) {
		k.Dispose = func(s plan.Subject) plan.Disposal {
			if s.Instance.Value.(thing).Hard != s.Resource.Value.(thing).Hard {
				return disposal
			}
			return plan.MustDelete
		}
	}
	if g.oddities && g.odds(12) {
		k.Checks = []plan.Check{plan.NewCheck("flaky", func(p plan.Pair[thing, thing]) (plan.Finding, error) {
			if p.Desired.Later != p.Live.Later {
				return plan.Finding{}, errors.New("cannot tell")
			}
			return plan.Finding{}, nil
		})}
	}
	return k
}

// hasSecret reports whether a kind has the rule that makes Secret write-only.
func hasSecret(k *plan.Kind) bool { return len(k.Rules) > int(diff.Forbidden) }

func (g *generator) kindOf(key desired.Key) *plan.Kind { return kindOf(&g.c, key) }

func kindOf(c *plantest.Case, key desired.Key) *plan.Kind {
	return &c.Kinds[slices.IndexFunc(c.Kinds, func(k plan.Kind) bool { return k.Name == key.Kind })]
}

// graph returns resources that need only those before them.
func (g *generator) graph() (resources []desired.Resource) {
	free := []string{"p", "q", "r", "s"}
	g.Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })
	for _, i := range g.Perm(len(g.keys)) {
		if g.odds(6) {
			continue
		}
		v := thing{Soft: g.IntN(2), Hard: g.IntN(2)}
		g.toggle(g.keys[i], &v)
		r := desired.Resource{Key: g.keys[i], Protect: g.guards && g.odds(8), Retain: g.guards && g.odds(10)}
		r.Needs = g.needs(r.Key, resources, 3)
		if g.sets && g.odds(2) {
			r.Replicas = g.replicas(r.Key, resources)
		} else if g.claims && len(free) > 0 && g.odds(2) {
			v.Claim, r.Claims, free = free[0], free[:1:1], free[1:]
		}
		r.Value = v
		resources = append(resources, r)
	}
	return resources
}

func (g *generator) needs(key desired.Key, earlier []desired.Resource, odds int) (needs []desired.Need) {
	if g.calm {
		earlier, odds = earlier[max(len(earlier)-1, 0):], 1 // a chain
	}
	for _, on := range earlier {
		if g.odds(odds) {
			needs = append(needs, desired.Need{
				On: on.Key, Link: pick(g, desired.Uses, desired.Attached, desired.Bound),
				Ready: g.odds(4), Optional: g.odds(8), Content: g.odds(8) || g.contents && !g.odds(4),
				Restart: g.kindOf(key).Startable && (g.odds(3) || g.restarts),
			})
			if g.calm {
				needs[len(needs)-1].Link = desired.Uses // nothing can be bound to an empty set
			}
		}
	}
	return needs
}

func (g *generator) replicas(key desired.Key, earlier []desired.Resource) *desired.Replicas {
	set := &desired.Replicas{Count: pick(g, 0, 1, 2, 2, 3, 3, 3, 4, 4)}
	switch {
	case g.contents && g.odds(2):
		set.Count = 0
	case g.odds(25):
		set.Count = 10 // enough for joins
	case g.odds(3):
		set.Count = 0
		for ordinal := 1; ordinal <= 4; ordinal++ {
			if !g.odds(4) {
				set.Members = append(set.Members, g.member(key, ordinal, earlier))
			}
		}
	case g.claims && g.odds(2):
		set.Claims = func(ordinal int) []string { return []string{fmt.Sprint(key.Name, ordinal)} }
	}
	if g.odds(4) {
		return set
	}
	set.Rollout = &desired.Rollout{
		MaxUnavailable: pick(g, desired.Amount{}, desired.Number(1), desired.Number(2), desired.Percent(50)),
		MaxSurge:       pick(g, desired.Amount{}, desired.Amount{}, desired.Number(1), desired.Percent(50)),
		Leader:         pick(g, desired.HandOver, desired.HandOver, desired.InPlace, desired.OnApproval),
	}
	if g.surges {
		set.Rollout.MaxSurge = desired.Number(1)
	}
	if len(set.Members) > 0 && g.kindOf(key).Replace != plan.CreateFirst {
		set.Rollout.MaxUnavailable = desired.Number(1 + g.IntN(2))
	}
	return set
}

func (g *generator) member(key desired.Key, ordinal int, earlier []desired.Resource) desired.Member {
	m := desired.Member{Ordinal: ordinal, Needs: g.needs(key, earlier, 6)}
	if g.odds(3) {
		v := thing{Soft: g.IntN(2), Hard: g.IntN(2)}
		if g.claims {
			v.Claim = fmt.Sprint(key.Name, ordinal)
			m.Claims = []string{v.Claim}
		}
		m.Value = v
	}
	return m
}

// changed returns a value in which at most one field differs.
func (g *generator) changed(v thing) thing {
	if g.calm {
		return v
	}
	*pick(g, new(int), new(int), new(int), &v.Later, &v.Soft, &v.Warm, &v.Hard, &v.Hard) += 2
	return v
}

// toggle may add or remove a field. Only a record shows that, so it must have one.
func (g *generator) toggle(key desired.Key, v *thing) {
	if field := pick(g, &v.Extra, &v.Secret); g.odds(5) && !g.oddities && !g.calm && g.kindOf(key).Record == plan.Rewritable {
		*field = 1 - *field
	}
}

// Next returns a spec that could follow that of a case: its previous one again, or an edit.
func Next(c plantest.Case, seed uint64) []desired.Resource {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 8)), c: c, oddities: true}
	return pick(g, c.Previous, g.edit(c.Desired))
}

// edit returns a spec that differs from another as the next version would.
func (g *generator) edit(previous []desired.Resource) (resources []desired.Resource) {
	gone := map[desired.Key]bool{}
	for _, r := range previous {
		if gone[r.Key] = g.odds(8) || g.removals && g.odds(3); gone[r.Key] {
			continue
		}
		v := g.changed(r.Value.(thing))
		if g.guards && g.odds(20) {
			v.Never++
		}
		g.toggle(r.Key, &v)
		r.Value = v
		keep := func(needs []desired.Need) []desired.Need {
			return slices.DeleteFunc(slices.Clone(needs), func(n desired.Need) bool { return gone[n.On] && !n.Optional || g.odds(12) && !g.calm })
		}
		if r.Needs = keep(r.Needs); !g.calm {
			r.Needs = append(r.Needs, g.needs(r.Key, resources, 12)...)
		}
		if r.Replicas != nil {
			set := *r.Replicas
			set.Members = slices.DeleteFunc(slices.Clone(set.Members), func(desired.Member) bool { return g.odds(8) })
			for i := range set.Members {
				m := &set.Members[i]
				if m.Needs = keep(m.Needs); m.Value != nil {
					m.Value = g.changed(m.Value.(thing))
				}
			}
			if r.Replicas.Members == nil && (g.odds(3) || g.contents || g.restarts) {
				set.Count = g.IntN(5)
			}
			r.Replicas = &set
		}
		resources = append(resources, r)
	}
	return resources
}

// decorate adds to the new spec what the old one cannot have had.
func (g *generator) decorate() {
	for i := range g.c.Desired {
		r := &g.c.Desired[i]
		if g.odds(10) {
			r.State = pick(g, desired.Stopped, desired.Either)
		}
		switch {
		case !g.modes || !g.odds(3):
		case g.odds(3):
			r.Leave = &desired.Leave{Blocks: g.odds(2)}
		case g.odds(2):
			g.move(r)
		case r.Replicas == nil:
			r.Mode = pick(g, desired.External, desired.Task)
		}
	}
}

// addStrangers puts instances with no owner under keys that are new to the spec.
func (g *generator) addStrangers() {
	for _, r := range g.c.Desired {
		known := func(was desired.Resource) bool { return was.Key.Kind == r.Key.Kind }
		if !g.oddities || r.Replicas != nil || r.Mode != desired.Managed || g.c.Options.Owner == "" || slices.ContainsFunc(g.c.Previous, known) {
			continue
		}
		for i := range g.IntN(3) {
			g.c.Observed = append(g.c.Observed, observe.Instance{
				Key: r.Key, ID: fmt.Sprint("stranger-", r.Key.Name, i), Version: "v0", Value: thing{Soft: g.IntN(2), Hard: g.IntN(2)},
				Links: []observe.Link{}, Claims: []string{}, Health: observe.Ready,
			})
		}
	}
}

func (g *generator) move(r *desired.Resource) {
	from := r.Key
	r.Key.Name, r.Formerly = from.Name+"2", []desired.Key{from}
	follow := func(needs []desired.Need) {
		for i := range needs {
			if needs[i].On == from {
				needs[i].On = r.Key
			}
		}
	}
	for _, other := range g.c.Desired {
		if follow(other.Needs); other.Replicas != nil {
			for _, m := range other.Replicas.Members {
				follow(m.Needs)
			}
		}
	}
}

func (g *generator) options() {
	o := &g.c.Options
	o.Owner, o.Prune, o.Destroy, o.Adopt, o.AllowEmpty = "us", !g.odds(6), g.odds(20), g.odds(2), g.odds(2)
	o.NoStart, o.PruneEagerly = g.odds(30), g.odds(8)
	if g.odds(10) {
		o.Owner, o.OwnsAll = "", true
	}
	for _, key := range g.keys {
		if g.odds(3) {
			g.c.Approve = append(g.c.Approve, key)
		}
	}
	if g.odds(3) {
		g.c.Approve = g.keys
	}
	for _, r := range g.c.Desired {
		if g.modes && g.odds(4) {
			list := pick(g, &o.Leave, &o.Force, &o.Keep, &o.Keep, &o.Targets)
			*list = append(*list, r.Key)
		}
	}
}
