// Package hash gives a value a digest that moves only when its content does.
//
// Values are read as package diff reads them, under the same rules. Go type
// names, field order, map order, nulls and zero struct fields add nothing, so a
// struct that gains a field keeps its digest. A pointer to zero and a zero map
// entry count.
//
// Digests are meant to be stored. They name their scheme, fit a Kubernetes
// label value, and never change between releases.
package hash

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"sync"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/sealed"
)

// A Digest stands for the content of a value. It is "v1-", or "k1-" if it was
// made with a key, and then 52 lower-case letters and digits.
type Digest string

// Of returns the digest of v under no rules. The error is a [*diff.ValueError].
func Of(v any) (Digest, error) { return Hasher{}.Sum(v) }

// A Hasher makes digests under rules. It is safe for concurrent use.
type Hasher struct {
	Rules *diff.Rules

	// Key makes the digest an HMAC, so that a reader who lacks the key cannot
	// guess a short secret from it.
	Key []byte
}

var (
	internals = sealed.Open(new(diff.Rules))
	buffers   = sync.Pool{New: func() any { return new([]byte) }}
	alphabet  = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)
)

// Sum returns the digest of v. The error is a [*diff.ValueError].
func (h Hasher) Sum(v any) (Digest, error) {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	form, err := internals.AppendCanonical(h.Rules, (*buf)[:0], v)
	if err != nil {
		return "", err
	}
	*buf = form
	digest := [55]byte{'v', '1', '-'}
	if len(h.Key) > 0 {
		digest[0] = 'k'
	}
	sum := h.sum(form)
	alphabet.Encode(digest[3:], sum[:])
	return Digest(digest[:]), nil
}

// ID names the rules and the key: digests are comparable only if they were made
// under the same ID. It is empty for the zero Hasher.
func (h Hasher) ID() string {
	rules := internals.Text(h.Rules)
	if rules == "" && len(h.Key) == 0 {
		return ""
	}
	sum := h.sum([]byte("rules\n" + rules))
	return alphabet.EncodeToString(sum[:5])
}

func (h Hasher) sum(data []byte) [sha256.Size]byte {
	if len(h.Key) == 0 {
		return sha256.Sum256(data)
	}
	mac := hmac.New(sha256.New, h.Key)
	mac.Write(data)
	return [sha256.Size]byte(mac.Sum(nil))
}
