package kinds

import (
	"slices"

	"github.com/reconplan/reconplan/diff"
)

// A comparison is what the digest and the field diff say of an instance.
type comparison struct {
	changes diff.Changes
	impact  diff.Impact // of what the digest shows beside the changes
	traced  bool        // nothing has changed but the changes

	// guessed says that the impact is the price of a change which may not have
	// been made: the digest differs, and a cheaper change could explain that too.
	guessed bool
}

// compare decides from whatever is known of the digest, the live value and the
// applied one. docs/divergence.md has it as a table.
func (k *Kind) compare(s *Subject) (c comparison, err error) {
	want, live, applied := s.Resource.Value, s.Instance.Value, s.Instance.Applied
	matches := s.Record.Digest == s.Digest
	differs := s.Record.Digest != "" && !matches
	sameRules := s.Record.RulesID == k.RecordedID
	vouches := matches && k.Rewritable() // for all of the value
	if differs && applied != nil && k.Rewritable() && k.Digest == nil && sameRules {
		if digest, _ := k.Recorded.Sum(applied); digest == s.Digest {
			applied = nil // the record shows that something else was written since
		}
	}
	c.traced = vouches || applied != nil
	switch {
	case vouches && live != nil:
		c.changes, err = k.Rules.Compare(want, live)
	case applied != nil:
		if live == nil {
			live = applied
		}
		c.changes, err = k.Rules.CompareApplied(want, live, applied)
		if vouches {
			c.changes = slices.DeleteFunc(c.changes, func(c diff.Change) bool { return c.Impact > diff.Deferred })
		}
	case live != nil:
		c.changes, err = k.Rules.Compare(want, live)
		if differs && sameRules && !diffs.Exhaustive(k.Rules) {
			if c.impact = k.UntracedImpact(); err == nil { // a field may have been removed
				k.trace(&c, s)
			}
		}
	case differs:
		c.impact, c.guessed = k.UntracedImpact(), k.overpriced
	}
	return c, err
}

// trace looks for the fields that moved a digest, where that could lower the
// impact or clear a field that is never read back.
func (k *Kind) trace(c *comparison, s *Subject) {
	want, live := s.Resource.Value, s.Instance.Value
	overpriced := k.overpriced && c.changes.Impact() < c.impact
	var changes diff.Changes
	if k.Digest == nil && (overpriced || k.unread > diff.None) {
		recorded := s.Record.Digest
		changes, c.traced = diffs.Recall(k.Rules, want, live, func(guess any) bool {
			digest, _ := k.Recorded.Sum(guess)
			return digest == recorded
		})
	}
	switch {
	case !overpriced:
	case c.traced:
		c.changes, c.impact = changes, diff.None
	case k.Digest == nil && !diffs.HasUnstated(k.Rules, want, live):
		c.impact = min(c.impact, k.unread)
		fallthrough
	default:
		c.guessed = c.impact > max(c.changes.Impact(), diff.Update)
	}
}
