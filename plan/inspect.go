package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/observe"
)

// inspect reads each instance once: whose it is, what it holds, and whether it
// has diverged. None of that depends on what the plan will do.
func (b *builder) inspect() error {
	b.trackContents()
	var (
		record     observe.Record
		ties       []tie
		unfollowed []*instance
		invalid    []error
	)
	for in := range each(b.instances) {
		if catalog.Due(int(in.index), len(b.instances)) {
			b.prefetchRecords(catalog.Ahead(b.instances, int(in.index)))
		}
		unreadable := in.readRecord(&record)
		if unreadable == nil && in.hasRecordText() {
			in.traits |= recorded
		}
		b.own(in, &record, unreadable)

		// One block of memory serves many instances.
		if room := len(record.Links) + len(in.Links) + len(b.needs(in.group, in.member)); cap(ties) < room {
			ties = make([]tie, 0, max(room, min(4*(len(b.instances)-int(in.index)), 1024)))
		}
		in.ties = b.appendTies(ties, in, &record)
		ties = in.ties[len(in.ties):]
		for t := range each(in.ties) {
			b.strayTies = b.strayTies || t.to != nil && !names(b.needs(in.group, in.member), t.group, t.link)
		}

		if b.unobserved != nil {
			b.noteUnobservedLinks(in, &record)
		}
		if b.isJudged(in) {
			if b.judge(in, &record); in.verdict != nil {
				if fault, ok := errors.AsType[*observe.Error](in.verdict.err); ok {
					invalid = append(invalid, fault)
				}
			}
		}
		if b.contents != nil {
			b.markBlindlyTracked(in, &record)
		}
		if record.Unfollowed != "" {
			unfollowed = append(unfollowed, in)
		}
	}
	b.keepUnfollowed(unfollowed)
	return faults.Join(invalid...)
}

func (in *instance) hasRecordText() bool { return in.Record != "" && in.group.kind.Record != NoRecord }

// readRecord sets r to the instance's record, which is empty if there is none.
func (in *instance) readRecord(r *observe.Record) error {
	if !in.hasRecordText() {
		*r = observe.Record{Claims: r.Claims[:0], Links: r.Links[:0]}
		return nil
	}
	return r.Parse(in.Record)
}

// record returns the instance's record, for the stages that seldom need it.
func (in *instance) record() (r observe.Record) {
	_ = in.readRecord(&r) // an unreadable record is held, and counts as none
	return r
}

// isJudged reports whether in could be the instance that a resource wants.
func (b *builder) isJudged(in *instance) bool {
	g := in.group
	return b.wanted(g) && g.barrier == nil && g.resource.Mode == desired.Managed && !in.is(phantom|terminating) &&
		(g.set == nil || g.set.members == nil || in.member != noMember) &&
		(!in.is(untouchable) || in.isForeign())
}

func (b *builder) judge(in *instance, record *observe.Record) {
	g, k := in.group, in.group.kind
	digest, err := b.digest(g, in.member, in.ordinal, func() []observe.Link { return boundLinks(in.Instance, record) })
	switch {
	case err != nil:
		in.verdict = &verdict{err: fmt.Errorf("its digest: %w", err), noDigest: true}
	case digest == record.Digest && in.Value == nil && in.Applied == nil && len(k.Checks) == 0:
		// The common case: the record says it all.
	default:
		s := in.subject(record, digest)
		if v := k.judge(&s); len(v.Findings) > 0 || v.err != nil {
			in.verdict = new(v)
			if in.is(moved) { // the live value is as secret as its own kind says
				b.digests.planner.kind(in.Key.Kind).redact(v.Findings...)
			}
		}
	}
	if record.Digest == "" && in.Value == nil && in.Applied == nil && g.value(in.member) != nil {
		in.traits |= unknown
	}
	if b.contents != nil || record.Content != nil {
		b.judgeContent(in, record)
	}
	if !in.is(recorded) || b.recordIsStale(in, record, digest) {
		in.traits |= staleRecord
		if digest != record.Digest && in.Applied == nil && !g.checksOnly() && !diffInternals.ReadsAllBack(k.rules) {
			in.traits |= unverified
		}
	}
}

func (in *instance) subject(record *observe.Record, digest hash.Digest) Subject {
	s := Subject{Resource: in.group.declared(in.member, in.ordinal), Instance: *in.Instance, Record: *record, Digest: digest}
	if k := in.group.kind; len(k.Checks) > 0 || k.Dispose != nil { // the record's memory is used again
		s.Record.Claims, s.Record.Links = slices.Clone(record.Claims), slices.Clone(record.Links)
		s.Links = boundLinks(in.Instance, record)
	}
	return s
}

// recordIsStale reports whether a write would record something else. Bindings
// never change, and attachments are left to the operations that change them.
func (b *builder) recordIsStale(in *instance, record *observe.Record, digest hash.Digest) bool {
	g, r := in.group, in.group.resource
	if in.is(adopted) || in.Doubt != "" || b.options.Owner != "" && record.Owner != b.options.Owner ||
		record.Protect != r.Protect || record.Retain != r.Retain ||
		!g.checksOnly() && (record.Digest != digest || record.RulesID != g.kind.recordedID) ||
		!slices.Equal(record.Claims, g.claims(in.member, in.ordinal)) {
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
