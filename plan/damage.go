package plan

import (
	"strings"

	"github.com/reconplan/reconplan/observe"
)

const (
	digestSize        = len("v1-") + 52
	rulesIDSize       = 8
	contentValuesSize = 20
)

// isDamaged reports whether a record that parses has a field in another form than
// is ever written. Losing the ";" before "p" turns protection into a longer digest.
func (k *kind) isDamaged(r *observe.Record, text string) bool {
	_ = r.Parse(text) // it has been read before
	if k.isDamagedDigest(string(r.Digest)) || r.RulesID != "" && !isBase32(r.RulesID, rulesIDSize) ||
		r.Unfollowed != "" && len(r.Unfollowed) != contentRulesSize {
		return true
	}
	for _, link := range r.Links {
		if link.On.Kind == "" || link.On.Name == "" {
			return true
		}
	}
	for _, content := range r.Content {
		if rules, values, _ := strings.Cut(content, "."); content != unknownContent && (!isBase32(rules, contentRulesSize) || !isBase32(values, contentValuesSize)) {
			return true
		}
	}
	return false
}

// isDamagedDigest lets pass what looks nothing like one of ours: another tool may have written it.
func (k *kind) isDamagedDigest(digest string) bool {
	prefixed := strings.HasPrefix(digest, "v1-") || strings.HasPrefix(digest, "k1-")
	if k.Digest != nil {
		return prefixed && len(digest) == digestSize+1 && isBase32(digest[len("v1-"):], 53)
	}
	if prefixed {
		return !isBase32(digest[len("v1-"):], 52)
	}
	return len(digest) == digestSize-1 || len(digest) == digestSize
}

func isBase32(s string, size int) bool {
	for _, c := range []byte(s) {
		if (c < 'a' || c > 'z') && (c < '2' || c > '7') {
			return false
		}
	}
	return len(s) == size
}
