package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

const optional = catalog.Optional

// A Verdict says how an instance has diverged from its resource.
type Verdict struct {
	Impact diff.Impact // the highest among the findings

	// Findings has that of the digest and the field diff first, with no Check,
	// and then those of the checks, in order.
	Findings []Finding
}

// String returns the findings as one sentence.
func (v Verdict) String() string {
	parts := make([]string, len(v.Findings))
	for i, f := range v.Findings {
		parts[i] = cmp.Or(f.Message, summarize(f.Changes), f.Check)
		if f.Message != "" && len(f.Changes) > 0 {
			parts[i] += " (" + summarize(f.Changes) + ")"
		}
	}
	return strings.Join(parts, "; ")
}

// summarize names the few changes that cost the most.
func summarize(changes diff.Changes) string {
	const shown = 3
	costliest := slices.SortedStableFunc(slices.Values(changes), func(x, y diff.Change) int { return cmp.Compare(y.Impact, x.Impact) })
	var parts []string
	for _, c := range costliest[:min(len(costliest), shown)] {
		parts = append(parts, c.String())
	}
	if more := len(changes) - shown; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	return strings.Join(parts, "; ")
}

// Changes returns the field changes of all findings.
func (v Verdict) Changes() (changes diff.Changes) {
	for _, f := range v.Findings {
		changes = append(changes, f.Changes...)
	}
	return changes
}

// Compare judges one instance against one resource, as a plan would, but for
// what its dependencies add. If checks fail, the error joins their errors and
// the Verdict still has what the others found.
func (p *Planner) Compare(resource desired.Resource, instance observe.Instance) (Verdict, error) {
	if p == nil {
		p = &defaultPlanner
	}
	k, s := p.kind(resource.Key.Kind), Subject{Resource: resource, Instance: instance}
	if set := resource.Replicas; set != nil {
		for _, m := range set.Members {
			if m.Ordinal == instance.Ordinal && m.Value != nil {
				s.Resource.Value = m.Value
			}
		}
	}
	if instance.Record != "" && k.Record != NoRecord {
		if err := s.Record.Parse(instance.Record); err != nil {
			return Verdict{}, err
		}
	}
	s.Links = boundLinks(&instance, &s.Record)
	var err error
	if k.Digest != nil {
		s.Digest, err = k.ownDigest(s)
	} else {
		s.Digest, err = k.recorded.Sum(s.Resource.Value)
	}
	if err != nil {
		return Verdict{}, &desired.Error{Key: resource.Key, Err: err}
	}
	v := k.judge(&s)
	return v.Verdict, v.err
}

// A verdict is a Verdict, and what a plan makes of it.
type verdict struct {
	Verdict
	repair, divergence diff.Impact // Impact, by the sort of finding

	code     ReasonCode
	cause    *group // whose content changed
	err      error
	disposal Disposal
	asked    bool // disposal is known
}

func (v *verdict) add(f Finding) {
	if f.Impact = min(max(f.Impact, f.Changes.Impact()), diff.Forbidden); f.Impact == diff.None {
		return
	}
	if v.Impact, v.Findings = max(v.Impact, f.Impact), append(v.Findings, f); f.Repair {
		v.repair = max(v.repair, f.Impact)
	} else {
		v.divergence = max(v.divergence, f.Impact)
	}
}

func (v *verdict) impact() diff.Impact {
	if v == nil {
		return diff.None
	}
	return v.Impact
}

// inconclusive reports whether a failure may hide a change.
func (v *verdict) inconclusive() bool { return v != nil && v.err != nil && v.Impact <= diff.Deferred }

// isJudged reports whether in could be the instance that a resource wants.
func (b *builder) isJudged(in *instance) bool {
	g := in.group
	return b.wanted(g) && g.barrier == nil && g.resource.Mode == desired.Managed && !in.is(phantom|terminating) &&
		(g.set == nil || g.set.members == nil || in.member != noMember) &&
		(!in.is(untouchable) || in.pinned.Code == Foreign)
}

func (b *builder) judge(in *instance, record *observe.Record) {
	g, k := in.group, in.group.kind
	digest, err := b.digest(g, in.member, in.Ordinal, func() []observe.Link { return boundLinks(in.Instance, record) })
	switch {
	case err != nil:
		in.verdict = &verdict{err: fmt.Errorf("its digest: %w", err)}
	case digest == record.Digest && in.Value == nil && in.Applied == nil && len(k.Checks) == 0:
		// The common case: the record says it all.
	default:
		s := in.subject(record, digest)
		if v := k.judge(&s); v.Impact > diff.None || v.err != nil {
			in.verdict = new(v)
		}
	}
	if b.contents != nil || record.Content != nil {
		b.judgeContent(in, record)
	}
	if !in.is(recorded) || b.recordIsStale(in, record, digest) {
		in.traits |= staleRecord
	}
}

func (in *instance) subject(record *observe.Record, digest hash.Digest) Subject {
	s := Subject{Resource: in.group.declared(in.member, in.Ordinal), Instance: *in.Instance, Record: *record, Digest: digest}
	if k := in.group.kind; len(k.Checks) > 0 || k.Dispose != nil { // the record's memory is used again
		s.Record.Claims, s.Record.Links = slices.Clone(record.Claims), slices.Clone(record.Links)
		s.Links = boundLinks(in.Instance, record)
	}
	return s
}

// boundLinks returns what an instance is observed, or else recorded, to be bound to.
func boundLinks(in *observe.Instance, record *observe.Record) (bound []observe.Link) {
	for _, link := range slices.Concat(in.Links, record.Links) {
		if link.Link == desired.Bound {
			bound = append(bound, link)
		}
	}
	slices.SortStableFunc(bound, func(x, y observe.Link) int { return x.On.Compare(y.On) })
	return slices.CompactFunc(bound, func(x, y observe.Link) bool { return x.On == y.On })
}

func (k *kind) judge(s *Subject) (v verdict) {
	v.code = Changed
	if !k.ChecksOnly && !s.Resource.ChecksOnly {
		var f Finding
		f, v.err = k.compare(s)
		v.add(f)
	}
	for _, check := range k.Checks {
		f, err := check.run(*s)
		if err != nil {
			v.err = errors.Join(v.err, fmt.Errorf("check %q: %w", check.name, err))
			continue
		}
		f.Check, f.Changes = check.name, slices.Clone(f.Changes)
		for i, c := range f.Changes {
			f.Changes[i] = k.rules.Redact(c)
		}
		v.add(f)
	}
	if v.Impact > diff.None && s.Digest == s.Record.Digest && k.Record == Rewritable && len(v.Changes()) > 0 {
		v.code = Drifted
	}
	return v
}

// compare decides from whatever is known of the digest, the live value and the
// applied one.
func (k *kind) compare(s *Subject) (f Finding, err error) {
	want, live, applied := s.Resource.Value, s.Instance.Value, s.Instance.Applied
	matches := s.Record.Digest == s.Digest
	differs := s.Record.Digest != "" && !matches
	vouches := matches && k.Record == Rewritable // for all of the value
	switch {
	case vouches && live != nil:
		f.Changes, err = k.rules.Compare(want, live)
	case applied != nil:
		if live == nil {
			live = applied
		}
		f.Changes, err = k.rules.CompareApplied(want, live, applied)
		if vouches {
			f.Changes = slices.DeleteFunc(f.Changes, func(c diff.Change) bool { return c.Impact > diff.Deferred })
		}
	case live != nil:
		f.Changes, err = k.rules.Compare(want, live)
		if differs && s.Record.Rules == k.recordedID && !k.rules.Exhaustive() {
			f.Impact = k.unexplained() // a field may have been removed
		}
	case differs:
		f.Impact = k.unexplained()
	}
	if f.Impact > diff.None && f.Changes.Impact() <= diff.Deferred {
		f.Message = "its desired value has changed"
	}
	return f, err
}

// judgeContent compares the content that an instance tracks with its record.
func (b *builder) judgeContent(in *instance, record *observe.Record) {
	tracked := 0
	for _, n := range b.needs(in.group, in.member) {
		if !n.Is(catalog.Content) {
			continue
		}
		to := &b.groups[n.To]
		want, had := b.contents[n.To], record.Content[*to.key]
		for _, former := range to.resource.Formerly {
			if had == "" && record.Content[former] != "" {
				had, in.traits = record.Content[former], in.traits|staleRecord
			}
		}
		if had != "" {
			tracked++
		}
		switch {
		case want == "" || want == had:
		case !in.is(recorded) || had != "" && !strings.HasPrefix(had, want[:contentRulesSize]):
			in.traits |= blindContent | staleRecord
		default:
			in.verdict = in.verdict.withContent(in.group.kind, to, n)
		}
	}
	if tracked != len(record.Content) {
		in.traits |= staleRecord
	}
}

// withContent returns a copy of v that also says that the content of a need changed.
func (v *verdict) withContent(k *kind, to *group, n need) *verdict {
	var with verdict
	if v != nil {
		with = *v
		with.Findings = slices.Clip(with.Findings)
	}
	if with.cause != nil && !n.Is(catalog.Restart) {
		return v // one is reason enough
	}
	if with.Impact <= diff.Deferred {
		with.code = ContentChanged
	}
	impact := min(k.unexplained(), diff.Replace)
	if n.Is(catalog.Restart) {
		impact = max(impact, diff.Restart)
	}
	with.cause = to
	with.add(Finding{Impact: impact, Message: "the content of " + to.key.String() + " has changed"})
	return &with
}

// recordIsStale reports whether a write would record something else. Bindings
// never change, and attachments are left to the operations that change them.
func (b *builder) recordIsStale(in *instance, record *observe.Record, digest hash.Digest) bool {
	g, r := in.group, in.group.resource
	if in.is(adopted) || b.options.Owner != "" && record.Owner != b.options.Owner ||
		record.Protect != r.Protect || record.Retain != r.Retain ||
		!g.checksOnly() && (record.Digest != digest || record.Rules != g.kind.recordedID) ||
		!slices.Equal(record.Claims, g.claims(in.member, in.Ordinal)) {
		return true
	}
	needs := b.needs(g, in.member)
	nextUsed := func() *group {
		for len(needs) > 0 {
			n := needs[0]
			if needs = needs[1:]; desired.Link(n.Link) == desired.Uses {
				return &b.groups[n.To]
			}
		}
		return nil
	}
	for link := range each(record.Links) {
		if link.Link == desired.Uses {
			if to := nextUsed(); to == nil || *to.key != link.On {
				return true
			}
		} else if _, moved := b.spec.Formerly[link.On]; moved {
			return true
		}
	}
	return nextUsed() != nil
}

func (g *group) checksOnly() bool { return g.kind.ChecksOnly || g.resource.ChecksOnly }
