package saved

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// A describer reduces a plan to all that it rests on.
type describer struct {
	*schedule.Result // empty if there is no operation and no hold
	sealer
	ignoreVersions bool
}

func describe(p *plan.Plan, s sealer, ignoreVersions bool) *file {
	d, f := describer{sealed.Open(p), s, ignoreVersions}, &file{IgnoreVersions: ignoreVersions}
	if d.Decisions == nil {
		f.Text = []string{p.Summary()}
		return f
	}
	o := &d.World.Options
	f.Options = d.seal("options", o.Owner, o.Prune, o.Destroy, o.PruneEagerly, o.NoStart)

	var hidden []string // tokens, for a Replacer
	for _, token := range d.Holds.Approvals() {
		f.Approvals = append(f.Approvals, d.token(token))
		if token != "" {
			hidden = append(hidden, "approval "+token, "an approval")
		}
	}
	slices.Sort(f.Approvals)
	for _, h := range p.Held() {
		f.Held = append(f.Held, place{h.Key, h.Ordinal})
	}
	p = p.WithRemedies(func(h plan.Hold) string {
		if h.Approval != "" {
			return "needs approval"
		}
		return h.Remedy
	})
	f.Text = strings.Split(strings.TrimSuffix(strings.NewReplacer(hidden...).Replace(p.String()), "\n"), "\n")

	names := make([]string, 0, p.Len()) // that do not depend on ids
	for op := range p.Operations() {
		described, before := d.operation(&op), make([]string, len(op.After))
		for i, id := range op.After {
			before[i] = names[id-1]
		}
		slices.Sort(before)
		order := d.seal("order", before)
		if op.Action == plan.Join {
			names = append(names, string(order))
		} else {
			names, described.Seals[Order] = append(names, op.String()+described.ID), order
		}
		f.Operations = append(f.Operations, described)
	}
	return f
}

func instanceOf(key desired.Key, ordinal int, id string) instance {
	if id != "" {
		id = text.Word(id, "") // JSON has no room for bytes that are not UTF-8
	}
	return instance{place{key, ordinal}, id}
}

func (d describer) operation(op *plan.Operation) operation {
	out := operation{
		Action: op.Action, Until: op.Until, After: op.After,
		instance: instanceOf(op.Key, op.Ordinal, op.InstanceID), Peer: instanceOf(op.Peer.Key, op.Peer.Ordinal, op.Peer.InstanceID),
	}
	in := d.Step(int32(op.ID - 1)).On
	if in == nil {
		return out
	}
	if out.Seals = d.resource(in.Group.Group, in.Member); op.Action == plan.Await {
		return out
	}
	add := func(part Part, values ...any) { out.Seals[part] = d.seal(string(part), values...) }
	if op.Version != "" && !d.ignoreVersions {
		add(Version, op.Version)
	}
	for _, l := range op.Links {
		out.Links = append(out.Links, link{l.Link.String(), instanceOf(l.On, l.Ordinal, l.ID)})
	}
	slices.SortStableFunc(out.Links, func(x, y link) int { return cmp.Or(x.Key.Compare(y.Key), cmp.Compare(x.Link, y.Link)) })

	var record observe.Record
	_ = record.Parse(op.Record) // there may be none
	add(Record, record.Owner, record.Protect, record.Retain)
	add(Claims, append([]string{}, op.Claims...))

	template := templateOf(in)
	takes, filled := d.World.Takes(in.Group.Group, in.Member), d.Replica(in).Filled
	if filled.IsKnown() {
		add(Content, record.Content)
	}
	for i, t := range takes {
		if filled != nil && i < len(filled.Readings) && filled.Readings[i].Outlook == facts.Stands {
			add(Part(fmt.Sprint(Output, " ", i+1)), t.Output, filled.Readings[i].Value, filledBy(&t, template, filled.Readings[i].Value))
		}
	}
	add(Live, liveSide(op, takes), takenSide(op, takes, template))
	return out
}

func templateOf(in *decide.Instance) any {
	if in.Group.Resource == nil {
		return nil
	}
	return in.Group.Value(in.Member)
}

// filledBy returns what the function of a take changes in a value. Its closure is as much a part of the spec as the value is.
func filledBy(t *facts.Take, template, output any) string {
	filled, _ := t.Fill(template, output) // then there is none
	changes, _ := (*diff.Rules)(nil).CompareApplied(filled, template, template)
	var b strings.Builder
	for _, c := range changes {
		b.WriteString(c.Path.Pointer() + "=" + string(c.To) + "\n")
	}
	return b.String()
}

// takenSide returns what is live in the fields that take outputs.
func takenSide(op *plan.Operation, takes []facts.Take, template any) []string {
	side := []string{}
	if len(takes) == 0 || op.Observed == nil || op.Observed.Value == nil {
		return side
	}
	changes, _ := (*diff.Rules)(nil).CompareApplied(template, op.Observed.Value, op.Observed.Value) // what cannot be read is left to its version
	for _, c := range changes {
		if flat.Any(takes, func(t *facts.Take) bool { return diffs.Overlap(c.Path, t.Path) }) {
			side = append(side, c.Path.Pointer(), string(c.From))
		}
	}
	return side
}

var diffs = sealed.Open(new(diff.Rules))

// liveSide returns what an operation's reason says of the live value, but for fields that take outputs.
func liveSide(op *plan.Operation, takes []facts.Take) []string {
	side := []string{}
	for _, c := range op.Reason.Changes {
		if !flat.Any(takes, func(t *facts.Take) bool { return diffs.Overlap(c.Path, t.Path) }) {
			side = append(side, c.Path.Pointer(), string(c.From))
		}
	}
	return side
}

// resource seals what the spec and the options say of one replica, or of a key that is not in the spec.
func (d describer) resource(g *facts.Group, member facts.Member) map[Part]seal {
	r, k := g.Resource, g.Kind
	terms := []any{uint8(k.Replace), k.Startable, k.SyncDelete, k.PruneEagerly, g.Policy == facts.Keep, g.QuietBarrier}
	if r == nil {
		return map[Part]seal{Value: d.seal("no value"), Declaration: d.seal("declaration", terms...)}
	}
	if terms = append(terms, uint8(r.Mode), uint8(r.State), r.Protect, r.Retain, g.Size()); g.Set != nil && g.Set.Rollout != nil {
		terms = append(terms, g.Set.Unavailable, g.Set.Surge, uint8(g.Set.Rollout.Leader))
	}
	for _, n := range d.World.Needs(g, member) {
		terms = append(terms, d.World.Groups[n.To].Key, n.Link, n.Is(catalog.Ready), n.Is(catalog.Optional), n.Is(catalog.Restart), n.Is(catalog.Content))
	}
	for _, t := range d.World.Takes(g, member) {
		terms = append(terms, d.World.Groups[t.To].Key, t.Output, t.Pattern, filledBy(&t, g.Value(member), t.Sample))
	}
	// Under no rules, as what is ignored is written all the same; unless it cannot be read without them.
	value := cmp.Or(d.seal("value", g.Key, g.Value(member)), d.seal("digest", g.Key, d.World.Identity(g, member)))
	return map[Part]seal{Value: value, Declaration: d.seal("declaration", terms...)}
}

// firstSecret returns a key whose value a seal without a key could give away, if
// there is one. Any may be among the content that an operation records.
func firstSecret(p *plan.Plan) *desired.Key {
	d := sealed.Open(p).Decisions
	if d == nil {
		return nil
	}
	for g := range flat.Each(d.Desired()) {
		for member := range g.Members() {
			value := d.Replica(&decide.Instance{Group: g, Member: member}).Value()
			if g.Kind.HasSecret(value) || d.World.Secrets(g.Group, member) != nil ||
				g.Is(desired.External) && flat.Any(g.Instances, func(in *decide.Instance) bool { return g.Kind.HasSecret(in.Seen.Value) }) {
				return g.Key
			}
		}
	}
	return nil
}
