package facts

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// A Verdict says how an instance differs from its resource: in its own value,
// and in the content that it tracks. Its methods take nil for "not at all".
type Verdict struct {
	kinds.Verdict
	Contents []ContentChange
	Provider *Group       // whose output calls for the change, if that is the reason
	Own      diff.Impact  // Impact, but for the contents
	Reason   cause.Reason // the one that sums it up
	NoDigest bool         // Err is that of the kind's Digest, so no write could be made
}

// A ContentChange is a change in the value of something that an instance tracks.
type ContentChange struct {
	Of     *Group
	Impact diff.Impact
}

// Cost returns the impact of bringing the instance in line.
func (v *Verdict) Cost() diff.Impact {
	if v == nil {
		return diff.None
	}
	return v.Impact
}

// Inconclusive reports whether a failure may hide a change.
func (v *Verdict) Inconclusive() bool { return v != nil && v.Err != nil && v.Impact <= diff.Deferred }

// Evidence says what is not known of an instance's value.
type Evidence struct {
	Missing bool // there is no digest, no live value and no applied one
	Partial bool // parts of it are never read back, and no digest vouches for them
}

// Complete reports whether a comparison has seen all of the value.
func (e Evidence) Complete() bool { return !e.Missing && !e.Partial }

func (w *World) judge(in *Instance, record *observe.Record) {
	g, k, seen := in.Group, in.Group.Kind, in.Seen
	digest, err := w.Digest(in.Replica(), seen.Links, record.Links)
	switch {
	case err != nil:
		in.Verdict = &Verdict{Verdict: kinds.Verdict{Err: err}, NoDigest: true}
	case digest == record.Digest && seen.Value == nil && seen.Applied == nil && len(k.Checks) == 0:
		// The common case: the record says it all.
	default:
		if v := in.judgeValue(record, digest); len(v.Findings) > 0 || v.Err != nil {
			if in.Verdict = (&Verdict{Verdict: v, Own: v.Impact, Reason: cause.Changed}); v.Drifted {
				in.Verdict.Reason = cause.Drifted
			}
			if secrets := w.Secrets(g, in.Member); secrets != nil {
				kinds.Redact(secrets, v.Findings)
			}
			if in.HasFormerKey { // the live value is as secret as its own kind says
				w.Kinds.Of(seen.Key.Kind).RedactAll(v.Findings...)
			}
		}
	}
	if w.contents.wanted != nil || record.Content != nil {
		w.judgeContent(in, record)
	}
	if w.isStale(in, record, digest) {
		if in.Record.Stale = true; digest != record.Digest && seen.Applied == nil && !g.ChecksOnly() && !k.ReadsAllBack() {
			in.Evidence.Partial = true
		}
	}
	in.Evidence.Missing = record.Digest == "" && seen.Value == nil && seen.Applied == nil && g.Value(in.Member) != nil
}

func (in *Instance) subject(record *observe.Record, digest hash.Digest) kinds.Subject {
	return in.Group.Kind.Subject(in.Replica().resource(), in.Seen, record, digest)
}

func (in *Instance) judgeValue(record *observe.Record, digest hash.Digest) kinds.Verdict {
	s := in.subject(record, digest)
	return in.Group.Kind.Judge(&s)
}

// Compare judges one instance against one resource, outside any plan.
func Compare(k *kinds.Kind, r *desired.Resource, seen *observe.Instance) (kinds.Verdict, error) {
	g := &Group{Key: &r.Key, Resource: r, Kind: k}
	if r.Replicas != nil {
		g.Set = new(Set)
		if i := slices.IndexFunc(r.Replicas.Members, func(m desired.Member) bool { return m.Ordinal == seen.Ordinal }); i >= 0 {
			g.Set.members = []catalog.Member{{Index: i}}
		}
	}
	replica := Replica{Group: g, Member: g.MemberWith(seen.Ordinal), Ordinal: seen.Ordinal}.resource()
	var record observe.Record
	_, err := k.ReadRecord(seen, &record)
	if err = cmp.Or(g.claimsFault(), err); err != nil {
		return kinds.Verdict{}, err
	}
	s := k.Subject(replica, seen, &record, "")
	if k.Digest != nil {
		s.Links = kinds.Bindings(seen.Links, record.Links)
		s.Digest, err = k.CallDigest(s)
	} else {
		s.Digest, err = k.Recorded.Sum(replica.Value)
	}
	if err != nil {
		return kinds.Verdict{}, &desired.Error{Key: r.Key, Err: err}
	}
	return k.Judge(&s), nil
}

// Disposal asks an instance's kind what becomes of it if it is replaced.
func (w *World) Disposal(in *Instance) (kinds.Disposal, error) {
	if in.Group.Kind.Dispose == nil || in.Temporary || in.Barred() {
		return kinds.MustDelete, nil
	}
	record := in.ReadRecord()
	digest, _ := w.Digest(in.Replica(), in.Seen.Links, record.Links)
	disposal, err := in.Group.Kind.CallDispose(in.subject(&record, digest))
	if disposal == kinds.TryDelete && in.Seen.ID == "" {
		return kinds.MustDelete, nil // a late delete could not tell the old one from the new
	}
	return disposal, err
}
