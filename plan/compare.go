package plan

import (
	"slices"
	"strings"

	"github.com/reconplan/reconplan/diff"
)

// A comparison is what the digest and the field diff say of an instance.
type comparison struct {
	Finding

	// guessed says that the Impact is the price of a change which may not have
	// been made: the digest differs, and a cheaper change could explain that too.
	guessed bool
}

// compare decides from whatever is known of the digest, the live value and the
// applied one. docs/divergence.md has it as a table.
func (k *kind) compare(s *Subject) (c comparison, err error) {
	want, live, applied := s.Resource.Value, s.Instance.Value, s.Instance.Applied
	matches := s.Record.Digest == s.Digest
	differs := s.Record.Digest != "" && !matches
	sameRules := s.Record.RulesID == k.recordedID
	vouches := matches && k.Record == Rewritable // for all of the value
	if differs && applied != nil && k.Record == Rewritable && k.Digest == nil && sameRules {
		if digest, _ := k.recorded.Sum(applied); digest == s.Digest {
			applied = nil // the record shows that something else was written since
		}
	}
	traced := vouches || applied != nil // every change is among the Changes
	switch {
	case vouches && live != nil:
		c.Changes, err = k.rules.Compare(want, live)
	case applied != nil:
		if live == nil {
			live = applied
		}
		c.Changes, err = k.rules.CompareApplied(want, live, applied)
		if vouches {
			c.Changes = slices.DeleteFunc(c.Changes, func(c diff.Change) bool { return c.Impact > diff.Deferred })
		}
	case live != nil:
		c.Changes, err = k.rules.Compare(want, live)
		if differs && sameRules && !diffInternals.Exhaustive(k.rules) {
			if c.Impact = k.unexplained(); err == nil { // a field may have been removed
				traced = k.trace(&c, s)
			}
		}
	case differs:
		c.Impact, c.guessed = k.unexplained(), k.overpriced
	}
	c.Message = k.describeUnseen(&c, want, traced)
	return c, err
}

// trace looks for the fields that moved a digest, and reports whether it found them.
func (k *kind) trace(c *comparison, s *Subject) (found bool) {
	want, live := s.Resource.Value, s.Instance.Value
	overpriced := k.overpriced && c.Changes.Impact() < c.Impact
	var changes diff.Changes
	if k.Digest == nil && (overpriced || k.unread > diff.None) {
		changes, found = diffInternals.Recall(k.rules, want, live, func(guess any) bool {
			digest, _ := k.recorded.Sum(guess)
			return digest == s.Record.Digest
		})
	}
	switch {
	case !overpriced:
	case found:
		c.Changes, c.Impact = changes, diff.None
	case k.Digest == nil && !diffInternals.HasUnstated(k.rules, want, live):
		c.Impact = min(c.Impact, k.unread)
		fallthrough
	default:
		c.guessed = c.Impact > max(c.Changes.Impact(), diff.Update)
	}
	return found
}

// describeUnseen says what has changed, or may have, beside the Changes.
func (k *kind) describeUnseen(c *comparison, want any, traced bool) string {
	var unread []string
	if !traced && k.unread > diff.None {
		for _, path := range diffInternals.Unread(k.rules, want) {
			unread = append(unread, path.String())
		}
	}
	paths := strings.Join(unread, ", ")
	switch visible := c.Changes.Impact() > diff.Deferred; {
	case visible && paths != "":
		return paths + " may have changed too"
	case visible || c.Impact == diff.None:
		return ""
	case paths != "":
		return "its desired value has changed, perhaps at " + paths
	}
	return "its desired value has changed"
}
