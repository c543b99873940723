package plantest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// An ending is a story at rest.
type ending struct {
	world *sight
	lives []*life // of all that has ever been
	wish  *pass   // nil if the controller has never had a spec
	held  []plan.Hold

	// unfinished has the keys with a hold or an await that time does not end. How
	// far those have come depends on the way there, and that is no fault.
	unfinished map[desired.Key]bool
}

func (s *story) ending() *ending {
	end := &ending{world: s.world, lives: s.lives, wish: s.wish, unfinished: map[desired.Key]bool{}}
	if p := s.lastPass().plan; p != nil {
		end.held = p.Held()
		for op := range p.Operations() {
			end.unfinished[op.Key] = true
		}
	}
	for _, h := range end.held {
		end.unfinished[h.Key] = true
	}
	for key := range end.unfinished {
		r, _ := end.wish.resource(key)
		for _, former := range r.Formerly {
			end.unfinished[former] = true
		}
	}
	return end
}

// placeOf returns a slot, without its ordinal unless the spec names that member.
// Where a set has only a count, ordinals are as arbitrary as ids.
func (p *pass) placeOf(s slot) slot {
	if r, _ := p.resource(s.key); r.Replicas == nil || len(r.Replicas.Members) == 0 {
		s.ordinal = 0
	}
	return s
}

// A rulebook compares values as their kinds do.
type rulebook struct {
	*scenario
	compiled map[string]*diff.Rules
}

func (b *rulebook) of(name string) *diff.Rules {
	if b.compiled[name] == nil {
		kind := b.kind(name)
		rules := slices.Clip(kind.Rules)
		if kind.Impact != diff.None {
			rules = append(rules, diff.Costs(kind.Impact, "**"))
		}
		if b.compiled == nil {
			b.compiled = map[string]*diff.Rules{}
		}
		b.compiled[name], _ = diff.Compile(rules...) // it is the planner that reports faulty rules
	}
	return b.compiled[name]
}

// resource returns what the spec of a pass has under a key. A nil pass has nothing.
func (p *pass) resource(key desired.Key) (desired.Resource, bool) {
	if p == nil {
		return desired.Resource{}, false
	}
	return p.spec.Get(key)
}

// byPlace returns the instances as a snapshot reports them, the oldest first.
func (e *ending) byPlace(s *scenario) map[slot][]*observe.Instance {
	found := map[slot][]*observe.Instance{}
	for _, entry := range e.world.inOrder() {
		in := &s.reported([]observe.Instance{*entry.Instance})[0]
		place := e.wish.placeOf(slotOf(in))
		found[place] = append(found[place], in)
	}
	return found
}

// compare returns an error with the differences between the ending of a story and that of a calm run.
func (b *rulebook) compare(got, want *ending, meddled []desired.Key) error {
	have, wanted := got.byPlace(b.scenario), want.byPlace(b.scenario)
	slots := slices.AppendSeq(slices.Collect(maps.Keys(have)), maps.Keys(wanted))
	slices.SortFunc(slots, slot.compare)
	var differences []string
	for _, at := range slices.Compact(slots) {
		// No controller undoes what another writer did to something that it no longer wants.
		_, isWanted := got.wish.resource(at.key)
		mayBeStuck := len(got.held) > 0 || len(want.unfinished) > 0 // any hold that it has is expected
		if !isWanted && slices.Contains(meddled, at.key) || want.unfinished[at.key] || got.unfinished[at.key] && mayBeStuck {
			continue
		}
		differences = append(differences, b.comparePlace(got, want, have[at], wanted[at])...)
	}
	if n := len(differences) - maxListed; n > 0 {
		differences = append(differences[:maxListed], fmt.Sprint("and ", n, " more"))
	}
	if differences == nil {
		return nil
	}
	return errors.New(strings.Join(differences, "; "))
}

// comparePlace pairs off the instances that are alike, and describes the rest.
func (b *rulebook) comparePlace(got, want *ending, have, wanted []*observe.Instance) (differences []string) {
	have = slices.DeleteFunc(have, func(in *observe.Instance) bool {
		i := slices.IndexFunc(wanted, func(other *observe.Instance) bool { return b.compareInstances(got, want, in, other) == "" })
		if i >= 0 {
			wanted = slices.Delete(wanted, i, i+1)
		}
		return i >= 0
	})
	for i := range max(len(have), len(wanted)) {
		switch {
		case i >= len(have):
			differences = append(differences, slotOf(wanted[i]).String()+" is missing")
		case i >= len(wanted):
			differences = append(differences, slotOf(have[i]).String()+" is left over")
		default:
			differences = append(differences, slotOf(have[i]).String()+" "+b.compareInstances(got, want, have[i], wanted[i]))
		}
	}
	return differences
}

func (b *rulebook) compareInstances(got, want *ending, have, wanted *observe.Instance) string {
	if d := b.compareValues(got, want, have, wanted); d != "" {
		return d
	}
	if b.NeverReady != nil && b.NeverReady(*have) { // it may be ready from before, until anything disturbs it
		have = new(*have)
		have.Health, have.HealthVersion = wanted.Health, ""
	}
	is, should := got.traits(have), want.traits(wanted)
	for i := range is {
		if is[i] != should[i] {
			return "is " + is[i] + ", and should be " + should[i]
		}
	}
	return ""
}

// compareValues passes over what the kind's rules do not act on, and over ids.
func (b *rulebook) compareValues(got, want *ending, have, wanted *observe.Instance) string {
	is, should, rules := got.value(have), want.value(wanted), b.of(have.Key.Kind)
	if is == nil || should == nil {
		return "" // it is not known
	}
	// A comparison asks only whether one value holds all that the other states, so it takes two.
	changes, _ := rules.Compare(should, is) // a value that cannot be read has no changes
	extras, _ := rules.Compare(is, should)
	for _, c := range extras {
		c.From, c.To = c.To, c.From
		changes = append(changes, c)
	}
	for _, c := range changes {
		if c.Impact > diff.Deferred && (c.Sensitive || got.withoutIDs(c.From, have) != want.withoutIDs(c.To, wanted)) {
			return "still needs the change " + c.String()
		}
	}
	return ""
}

// value returns that of an instance. One that takes outputs is stood for by its
// template: outputs are as arbitrary as ids, and a plan at rest has filled them in.
func (e *ending) value(in *observe.Instance) any {
	r, _ := e.wish.resource(in.Key)
	if slices.ContainsFunc(needsOf(&r, in.Ordinal), func(n desired.Need) bool { return n.Input != nil }) {
		return valueOf(&r, in.Ordinal)
	}
	return in.Value
}

func valueOf(r *desired.Resource, ordinal int) any {
	if r.Replicas != nil {
		for _, m := range r.Replicas.Members {
			if m.Ordinal == ordinal && m.Value != nil {
				return m.Value
			}
		}
	}
	return r.Value
}

// withoutIDs returns a part of an instance's value with the name of a place for each id, and without the instance's version.
func (e *ending) withoutIDs(part []byte, in *observe.Instance) string {
	if string(part) == `"`+in.Version+`"` {
		return "its version"
	}
	var pairs []string
	for _, l := range slices.SortedFunc(slices.Values(e.lives), func(a, b *life) int { return len(b.id) - len(a.id) }) {
		if l.id != "" {
			pairs = append(pairs, l.id, e.nameOf(l))
		}
	}
	return strings.NewReplacer(pairs...).Replace(string(part))
}

func (e *ending) nameOf(l *life) string {
	if i := slices.Index(e.world.lives, l); i >= 0 {
		return e.wish.placeOf(slotOf(&e.world.instances[i])).String()
	}
	return "a former " + e.wish.placeOf(l.slot).String()
}

// traits returns in words what else must be the same of an instance. Roles and lags are the runtime's own affair.
func (e *ending) traits(in *observe.Instance) [6]string {
	var links []string
	for _, l := range in.Links {
		to := l.On.String()
		if i := slices.IndexFunc(e.lives, func(other *life) bool { return other.id == l.ID }); l.ID != "" && i >= 0 {
			if l.Link == desired.Attached && !slices.Contains(e.world.lives, e.lives[i]) {
				continue // a connection ends with its peer
			}
			to = e.nameOf(e.lives[i])
		}
		if l.Link != desired.Uses {
			links = append(links, l.Link.String()+" to "+to)
		}
	}
	slices.Sort(links)
	phase, health := in.Phase.String(), either(in.Ready(), "ready", "not ready")
	r, _ := e.wish.resource(in.Key)
	if r.State == desired.Either || e.wish != nil && e.wish.Options.NoStart { // then the spec does not say
		phase, health = "", ""
	}
	claims := slices.Sorted(slices.Values(in.Claims))
	if r.Replicas != nil && r.Replicas.Claims != nil {
		claims = nil // they go by the ordinal
	}
	return [...]string{
		phase, health, either(in.Temporary, "under a temporary name", "under its own name"),
		cmp.Or(strings.Join(slices.Compact(links), " and "), "linked to nothing"),
		fmt.Sprintf("the claimant of %q", claims),
		fmt.Sprintf("owned by %q", ownerOf(in)),
	}
}
