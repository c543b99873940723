package plan_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/scenario"
	"github.com/reconplan/reconplan/plan/plantest"
)

// A mirror has what a Replanner has, and builds cold from that after each edit.
type mirror struct {
	*plan.Replanner
	planner *plan.Planner
	lenient bool
	random  *rand.Rand

	resources map[desired.Key]desired.Resource
	instances map[plan.Target]observe.Instance
	notes     *observe.Snapshot
	options   plan.Options

	edits   int
	story   []string
	earlier struct { // the plan before, which must stay as it was
		*plan.Plan
		text string
	}
}

func newMirror(planner *plan.Planner, lenient bool, seed uint64) *mirror {
	newReplanner := map[bool]func() *plan.Replanner{false: planner.Replanner, true: planner.LenientReplanner}[lenient]
	return &mirror{
		Replanner: newReplanner(), planner: planner, lenient: lenient, random: rand.New(rand.NewPCG(seed, 1)),
		resources: map[desired.Key]desired.Resource{}, instances: map[plan.Target]observe.Instance{},
	}
}

func whole(p *plan.Plan, err error) string {
	if err != nil {
		return err.Error()
	}
	var records strings.Builder
	for op := range p.Operations() {
		records.WriteString(op.Record + "\n")
	}
	return p.String() + records.String() + string(must(p.MarshalJSON()))
}

// compare plans both ways.
func (m *mirror) compare(edit string) error {
	m.edits, m.story = m.edits+1, append(m.story, edit)
	newSpec := map[bool]func(...desired.Resource) (*desired.Spec, error){false: desired.New, true: desired.NewLenient}[m.lenient]
	spec, coldErr := newSpec(slices.Collect(maps.Values(m.resources))...)
	var cold *plan.Plan
	if coldErr == nil {
		snapshot := must(observe.New(slices.Collect(maps.Values(m.instances))...))
		cold, coldErr = m.planner.Build(spec, snapshot.WithUnobserved(m.notes.Unobserved()...).WithIssued(m.notes.Issued()...).WithGone(m.notes.Gone()...), m.options)
	}
	warm, err := m.Plan(m.options)
	want, got := whole(cold, coldErr), whole(warm, err)
	if want == got && err == nil && len(cold.Approvals()) > 0 {
		want, got = whole(cold.Approved(cold.Approvals()...)), whole(warm.Approved(cold.Approvals()...))
	}
	switch {
	case want != got:
		return fmt.Errorf("after %s\ncold:\n%.1500s\nreplanned:\n%.1500s", strings.Join(m.story[max(len(m.story)-6, 0):], "; "), want, got)
	case m.earlier.Plan != nil && m.earlier.String() != m.earlier.text:
		return errors.New("an earlier plan has changed")
	case err == nil && m.edits%8 == 0:
		m.earlier.Plan, m.earlier.text = warm, warm.String()
	}
	return nil
}

// become takes the mirror to other inputs, one edit at a time in a random order.
func (m *mirror) become(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) error {
	edits := map[string]func(){}
	for key := range m.resources {
		if _, stays := spec.Get(key); !stays {
			edits["remove "+key.String()] = func() { delete(m.resources, key); m.Remove(key) }
		}
	}
	for r := range spec.All() {
		if was := m.resources[r.Key]; was.Replicas != r.Replicas || !reflect.DeepEqual(withoutFunctions(was), withoutFunctions(r)) {
			edits["put "+r.Key.String()] = func() { m.resources[r.Key] = r; m.Put(r) }
		}
	}
	gone := maps.Clone(m.instances)
	for in := range snapshot.All() {
		at := plan.Target{Key: in.Key, InstanceID: in.ID}
		if delete(gone, at); !reflect.DeepEqual(m.instances[at], in) {
			edits["see "+in.Key.String()+" "+in.ID] = func() { m.instances[at] = in; m.PutInstance(in) }
		}
	}
	for at, in := range gone {
		edits["lose "+in.Key.String()+" "+in.ID] = func() { delete(m.instances, at); m.RemoveInstance(in) }
	}
	if !reflect.DeepEqual([]any{m.notes.Issued(), m.notes.Unobserved(), m.notes.Gone()}, []any{snapshot.Issued(), snapshot.Unobserved(), snapshot.Gone()}) {
		edits["annotate"] = func() { m.notes = snapshot; m.Annotate(snapshot) }
	}
	if !reflect.DeepEqual(m.options, options) {
		edits["options"] = func() { m.options = options }
	}
	names := slices.Sorted(maps.Keys(edits))
	for n, i := range m.random.Perm(len(names)) {
		if edits[names[i]](); n < len(names)-1 && m.random.IntN(8) == 0 {
			m.story = append(m.story, names[i]+" and") // two edits for one plan
		} else if err := m.compare(names[i]); err != nil {
			return err
		}
	}
	return nil
}

func withoutFunctions(r desired.Resource) desired.Resource {
	r.Replicas = nil
	return r
}

// stir makes one edit and takes it back. With most keys at rest, it must find all that it concerns by itself.
func (m *mirror) stir(c plantest.Case, seen []observe.Instance) error {
	declared := slices.Concat(c.Previous, c.Desired)
	if len(declared) == 0 || len(seen) == 0 {
		return nil
	}
	r, other, in := declared[m.random.IntN(len(declared))], declared[m.random.IntN(len(declared))], seen[m.random.IntN(len(seen))]
	setResource := func(r desired.Resource, wanted bool) error {
		if delete(m.resources, r.Key); wanted {
			m.resources[r.Key] = r
			m.Put(r)
		} else {
			m.Remove(r.Key)
		}
		return m.compare(fmt.Sprintf("%v wanted %t, with %v", r.Key, wanted, r.Needs))
	}
	setInstance := func(in observe.Instance, exists bool) error {
		at := plan.Target{Key: in.Key, InstanceID: in.ID}
		if delete(m.instances, at); exists {
			m.instances[at] = in
			m.PutInstance(in)
		} else {
			m.RemoveInstance(in)
		}
		return m.compare(fmt.Sprintf("%v %s exists %t", in.Key, in.ID, exists))
	}
	was, wanted := m.resources[r.Key]
	choice := m.random.IntN(12)
	if choice < 7 {
		if was.Key = r.Key; wanted && choice > 1 {
			r = was
		}
		switch choice {
		case 2, 3:
			r.Needs = append(slices.Clip(r.Needs), desired.Need{On: other.Key, Link: desired.Link(m.random.IntN(3)), Content: m.random.IntN(2) == 0})
		case 4:
			r.Claims = append(slices.Clip(other.Claims), "p")
		case 5:
			r.Mode, r.Replicas = desired.Mode(m.random.IntN(3)), nil
		case 6:
			r.Needs = nil
		}
		return cmp.Or(setResource(r, choice > 0), setResource(was, wanted))
	}
	if choice == 7 {
		notes := m.notes
		m.notes = must(observe.New()).WithIssued(observe.Issued{Key: in.Key, Ordinal: in.Ordinal, ID: in.ID, Write: observe.WriteKind(m.random.IntN(3)), Links: in.Links})
		m.Annotate(m.notes)
		err := m.compare("a write to " + in.ID)
		m.notes = notes
		m.Annotate(notes)
		return cmp.Or(err, m.compare("it is seen"))
	}
	if choice == 8 {
		in.Key = other.Key // listed under two keys
	}
	old, existed := m.instances[plan.Target{Key: in.Key, InstanceID: in.ID}]
	old.Key, old.ID = in.Key, in.ID
	return cmp.Or(setInstance(in, choice != 9), setInstance(old, existed))
}

// replan follows a simulated run of a generated case, and then stirs what that has left at rest.
func replan(seed uint64) (edits int, _ error) {
	c := scenario.Generate(seed)
	planner := must(plan.New(c.Kinds...))
	m := newMirror(planner, seed%3 > 0, seed)
	var (
		failure error
		seen    []observe.Instance
	)
	c.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
		if options.Owner == c.Options.Owner && seed%5 == 0 {
			options.Generation = observe.Generation{ID: "owner", Number: int64(1 + spec.Len()%3)}
		}
		if seen = slices.AppendSeq(seen, snapshot.All()); failure == nil {
			failure = m.become(spec, snapshot, options)
		}
		return planner.Build(spec, snapshot, options)
	}
	_ = plantest.Simulation{Seed: seed, Runs: 1}.Run(c) // other tests judge the run
	for range 12 {
		if failure == nil {
			failure = m.stir(c, seen)
		}
	}
	if failure == nil {
		failure = m.empty()
	}
	return m.edits, failure
}

// empty takes all out at once, after which nothing may be kept.
func (m *mirror) empty() error {
	m.Remove(slices.Collect(maps.Keys(m.resources))...)
	m.Observe(must(observe.New()))
	for range 2 { // what the last options have named is open for one more plan
		must(m.Plan(plan.Options{Owner: m.options.Owner}))
	}
	if m.Size() > 0 {
		return fmt.Errorf("an empty Replanner keeps %d things", m.Size())
	}
	return nil
}

func TestEditsThatHaveGivenAnotherPlan(t *testing.T) {
	for name, seed := range map[string]uint64{
		"a terminating user": 5006404, "a step that only an approval brings": 5015043,
		"an abandoned instance is current again": 6014000, "content that a held write would change": 6015054,
	} {
		if _, err := replan(seed); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestGeneratedEditsGiveTheColdPlan(t *testing.T) {
	cases, first := scenario.Seeds(t, 100)
	total := 0
	for seed, failures := first, 0; seed < first+cases && failures < 20; seed++ {
		edits, err := replan(seed)
		if total += edits; err != nil {
			failures++
			t.Errorf("RECONPLAN_SEED=%d RECONPLAN_CASES=1: %v\n%s", seed, err, scenario.Describe(scenario.Generate(seed)))
		}
	}
	t.Log(total, "edits")
}
