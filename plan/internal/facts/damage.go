package facts

import (
	"strings"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

const (
	digestPrefix = len("v1-")
	digestSize   = digestPrefix + 52
	rulesIDSize  = 8
)

// isDamaged reports whether a record that parses has a field in another form than
// is ever written. Losing the ";" before "p" turns protection into a longer digest.
func isDamaged(r *observe.Record, k *kinds.Kind) bool {
	if isDamagedDigest(string(r.Digest), k) || r.RulesID != "" && !isBase32(r.RulesID, rulesIDSize) ||
		r.Unfollowed != "" && len(r.Unfollowed) != contentRulesSize ||
		flat.Any(r.Links, func(l *observe.Link) bool { return l.On.Kind == "" || l.On.Name == "" }) {
		return true
	}
	if r.Content == nil {
		return false
	}
	for _, content := range r.Content {
		if rules, values, _ := strings.Cut(content, "."); content != unknownContent && (!isBase32(rules, contentRulesSize) || !isBase32(values, contentValuesSize)) {
			return true
		}
	}
	return false
}

// isDamagedDigest lets pass what looks nothing like one of ours: another tool may have written it.
func isDamagedDigest(digest string, k *kinds.Kind) bool {
	prefixed := strings.HasPrefix(digest, "v1-") || strings.HasPrefix(digest, "k1-")
	switch {
	case k.Digest != nil:
		return prefixed && isBase32(digest[digestPrefix:], digestSize-digestPrefix+1)
	case prefixed:
		return !isBase32(digest[digestPrefix:], digestSize-digestPrefix)
	}
	return len(digest) == digestSize-1 || len(digest) == digestSize
}

var notBase32 = func() (table [256]byte) {
	for c := range table {
		if (c < 'a' || c > 'z') && (c < '2' || c > '7') {
			table[c] = 1
		}
	}
	return table
}()

// isBase32 does not branch on the letters, which are random.
func isBase32(s string, size int) bool {
	var others byte
	for _, c := range []byte(s) {
		others |= notBase32[c]
	}
	return others == 0 && len(s) == size
}

// salvagedLinks returns the links in those fields of an unreadable record that can
// still be read, so that what they name is not deleted under its instance.
func salvagedLinks(text string) (links []observe.Link) {
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '{' || r == '}' }) {
		var record observe.Record
		if record.Parse("r1{"+strings.TrimSpace(field)+"}") == nil {
			links = append(links, record.Links...)
		}
	}
	return links
}

// RecordedLinks reads an instance's record, and returns all that a plan may take from it as links.
func RecordedLinks(k *kinds.Kind, in *observe.Instance, record *observe.Record) []observe.Link {
	if _, err := k.ReadRecord(in, record); err != nil {
		return salvagedLinks(in.Record)
	}
	return record.Links
}
