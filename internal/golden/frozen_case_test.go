package golden

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// dice is SplitMix64, so that no release of Go can move a case.
type dice struct{ state uint64 }

func (d *dice) below(n int) int {
	d.state += 0x9e3779b97f4a7c15
	z := (d.state ^ d.state>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return int((z ^ z>>31) % uint64(n))
}

func (d *dice) oneIn(n int) bool { return d.below(n) == 0 }

func pick[T any](d *dice, from ...T) T { return from[d.below(len(from))] }

func shuffled[T any](d *dice, items []T) []T {
	items = slices.Clone(items)
	for i := range items {
		j := d.below(i + 1)
		items[i], items[j] = items[j], items[i]
	}
	return items
}

// A value has a field for each impact, one that no rule prices, and one that is never read back.
type value struct {
	Later, Soft, Warm, Hard, Never int
	Extra, Secret                  int `json:",omitempty"`
}

// A family is a planner, and its kinds by name. Cases share families, since rules are slow to compile.
type family struct {
	planner *plan.Planner
	kinds   map[string]plan.Kind
}

const kindNames = "abcdefg"

var families = sync.OnceValue(func() (all []family) {
	for seed := range uint64(500) {
		d, f := &dice{^seed}, family{kinds: map[string]plan.Kind{}}
		var kinds []plan.Kind
		for _, name := range kindNames {
			k := newKind(d, string(name))
			f.kinds[k.Name], kinds = k, append(kinds, k)
		}
		f.planner = must(plan.New(kinds...))
		all = append(all, f)
	}
	return all
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newKind(d *dice, name string) plan.Kind {
	k := plan.Kind{
		Name: name,
		Rules: []diff.Rule{
			diff.Costs(diff.Deferred, "Later"), diff.Costs(diff.Update, "Soft"), diff.Costs(diff.Restart, "Warm"),
			diff.Costs(diff.Replace, "Hard"), diff.Costs(diff.Forbidden, "Never"),
		},
		Impact:     pick(d, diff.None, diff.None, diff.None, diff.Replace),
		Replace:    pick(d, plan.DeleteFirst, plan.CreateFirst, plan.Swap),
		Startable:  d.oneIn(2),
		SyncDelete: d.oneIn(2),
		HoldsData:  d.oneIn(20),
		Record:     pick(d, plan.Rewritable, plan.Rewritable, plan.Rewritable, plan.WriteOnce, plan.NoRecord),
	}
	k.Stamps = k.Record == plan.Rewritable && d.oneIn(2)
	if d.oneIn(6) {
		k.Rules = append(k.Rules, diff.WriteOnly("Secret"))
	}
	if d.oneIn(12) {
		k.Rules = append(k.Rules, diff.CreateOnly("Extra"))
	}
	if disposal := pick(d, plan.TryDelete, plan.Abandon); d.oneIn(16) {
		k.Dispose = func(plan.Subject) plan.Disposal { return disposal }
	}
	if d.oneIn(30) {
		k.Checks = []plan.Check{plan.NewCheck("flaky", func(p plan.Pair[value, value]) (plan.Finding, error) {
			if p.Desired.Later != p.Live.Later {
				return plan.Finding{}, errors.New("cannot tell")
			}
			return plan.Finding{Impact: diff.Restart * diff.Impact(p.Live.Soft/9), Repair: true}, nil
		})}
	}
	return k
}

// An author writes the specs and options of one case. Each feature is on in only
// some cases, so that many are free of holds.
type author struct {
	*dice
	family
	keys []desired.Key

	sets, claims, guards, oddities, modes bool
}

func newAuthor(seed uint64) *author {
	a := &author{dice: &dice{seed << 20}}
	a.family = pick(a.dice, families()...)
	a.sets, a.claims, a.guards, a.oddities, a.modes = a.oneIn(2), a.oneIn(3), a.oneIn(3), a.oneIn(3), a.oneIn(4)
	for _, name := range kindNames[:2+a.below(6)] {
		a.keys = append(a.keys, desired.Key{Kind: string(name), Name: "x"})
	}
	return a
}

// graph returns resources that need only those before them.
func (a *author) graph() (resources []desired.Resource) {
	ports := shuffled(a.dice, []string{"p", "q", "r", "s"})
	for _, key := range shuffled(a.dice, a.keys) {
		if a.oneIn(6) {
			continue
		}
		r := desired.Resource{
			Key: key, Value: a.value(), Needs: a.needs(key, resources, 3),
			Protect: a.guards && a.oneIn(6), Retain: a.guards && a.oneIn(10),
		}
		if a.sets && a.oneIn(2) {
			r.Replicas = a.replicas(key, resources)
		} else if a.claims && len(ports) > 0 && a.oneIn(2) {
			r.Claims, ports = ports[:1:1], ports[1:]
		}
		resources = append(resources, r)
	}
	return resources
}

func (a *author) value() value {
	return value{Soft: a.below(2), Hard: a.below(2), Extra: a.below(6) / 5, Secret: a.below(6) / 5}
}

func (a *author) needs(key desired.Key, earlier []desired.Resource, odds int) (needs []desired.Need) {
	for _, on := range earlier {
		if a.oneIn(odds) {
			needs = append(needs, desired.Need{
				On: on.Key, Link: pick(a.dice, desired.Uses, desired.Attached, desired.Bound),
				Ready: a.oneIn(4), Optional: a.oneIn(8), Content: a.oneIn(6), Restart: a.kinds[key.Kind].Startable && a.oneIn(3),
			})
		}
	}
	return needs
}

func (a *author) replicas(key desired.Key, earlier []desired.Resource) *desired.Replicas {
	set := &desired.Replicas{Count: pick(a.dice, 0, 1, 2, 2, 3, 3, 4)}
	switch {
	case a.oneIn(25):
		set.Count = 10 // enough for joins
	case a.oneIn(3):
		set.Count = 0
		for ordinal := 1; ordinal <= 4; ordinal++ {
			m := desired.Member{Ordinal: ordinal, Needs: a.needs(key, earlier, 6)}
			if a.oneIn(3) {
				m.Value, m.Claims = a.value(), []string{fmt.Sprint(key.Kind, ordinal)}
			}
			if !a.oneIn(4) {
				set.Members = append(set.Members, m)
			}
		}
	case a.claims && a.oneIn(2):
		set.Claims = func(ordinal int) []string { return []string{fmt.Sprint(key.Kind, ordinal)} }
	}
	if a.oneIn(4) {
		return set
	}
	set.Rollout = &desired.Rollout{
		MaxUnavailable: pick(a.dice, desired.Amount{}, desired.Number(1), desired.Number(2), desired.Percent(50)),
		MaxSurge:       pick(a.dice, desired.Amount{}, desired.Amount{}, desired.Number(1), desired.Percent(50)),
		Leader:         pick(a.dice, desired.HandOver, desired.HandOver, desired.InPlace, desired.OnApproval),
	}
	if len(set.Members) > 0 && a.kinds[key.Kind].Replace != plan.CreateFirst {
		set.Rollout.MaxUnavailable = desired.Number(1 + a.below(2))
	}
	return set
}

// changed returns a value in which a field or two may differ.
func (a *author) changed(v value) value {
	*pick(a.dice, new(int), new(int), new(int), &v.Later, &v.Soft, &v.Warm, &v.Hard, &v.Hard) += 2
	if a.oneIn(8) {
		field := pick(a.dice, &v.Extra, &v.Secret)
		*field = 1 - *field
	}
	if a.guards && a.oneIn(20) {
		v.Never++
	}
	return v
}

// edit returns a spec that differs from another as the next version would.
func (a *author) edit(previous []desired.Resource) (resources []desired.Resource) {
	gone := map[desired.Key]bool{}
	keep := func(needs []desired.Need) []desired.Need {
		return slices.DeleteFunc(slices.Clone(needs), func(n desired.Need) bool { return gone[n.On] && !n.Optional || a.oneIn(12) })
	}
	for _, r := range previous {
		if gone[r.Key] = a.oneIn(8); gone[r.Key] {
			continue
		}
		r.Value = a.changed(r.Value.(value))
		r.Needs = append(keep(r.Needs), a.needs(r.Key, resources, 12)...)
		if r.Replicas != nil {
			set := *r.Replicas
			set.Members = slices.DeleteFunc(slices.Clone(set.Members), func(desired.Member) bool { return a.oneIn(8) })
			for i := range set.Members {
				m := &set.Members[i]
				if m.Needs = keep(m.Needs); m.Value != nil {
					m.Value = a.changed(m.Value.(value))
				}
			}
			if r.Replicas.Members == nil && a.oneIn(3) {
				set.Count = a.below(5)
			}
			r.Replicas = &set
		}
		resources = append(resources, r)
	}
	return resources
}

// decorate adds states, modes and new keys.
func (a *author) decorate(resources []desired.Resource) {
	for i := range resources {
		r := &resources[i]
		if a.oneIn(10) {
			r.State = pick(a.dice, desired.Stopped, desired.Either)
		}
		switch {
		case !a.modes || !a.oneIn(3):
		case a.oneIn(3):
			r.Leave = &desired.Leave{Blocks: a.oneIn(2)}
		case a.oneIn(2):
			move(resources, r)
		case r.Replicas == nil:
			r.Mode = pick(a.dice, desired.External, desired.Task)
		}
	}
}

func move(resources []desired.Resource, r *desired.Resource) {
	from := r.Key
	r.Key.Name, r.Formerly = "y", []desired.Key{from}
	follow := func(needs []desired.Need) {
		for i := range needs {
			if needs[i].On == from {
				needs[i].On = r.Key
			}
		}
	}
	for _, other := range resources {
		if follow(other.Needs); other.Replicas != nil {
			for _, m := range other.Replicas.Members {
				follow(m.Needs)
			}
		}
	}
}

func (a *author) options(resources []desired.Resource) plan.Options {
	o := plan.Options{
		Owner: "us", Prune: !a.oneIn(6), Destroy: a.oneIn(20), Adopt: a.oneIn(2), AllowEmpty: a.oneIn(2),
		NoStart: a.oneIn(30), PruneEagerly: a.oneIn(8),
	}
	if a.oneIn(10) {
		o.Owner, o.OwnsAll = "", true
	}
	for _, r := range resources {
		if a.modes && a.oneIn(4) {
			list := pick(a.dice, &o.Leave, &o.Force, &o.Force, &o.Keep, &o.Keep, &o.Targets)
			*list = append(*list, r.Key)
		}
	}
	return o
}
