package desired

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/text"
)

// A Key identifies a resource for as long as it lives. An API version is no
// part of it. Kind and Name are required.
type Key struct {
	Kind  string
	Scope string // a namespace, a project, a zone
	Name  string
}

// String returns "kind/name" or "kind/scope/name". A part that could be misread
// is written as a Go string literal, so [ParseKey] gives the same key back.
func (k Key) String() string {
	const special = "/[]#"
	if k.Scope == "" {
		return text.Word(k.Kind, special) + "/" + text.Word(k.Name, special)
	}
	return text.Word(k.Kind, special) + "/" + text.Word(k.Scope, special) + "/" + text.Word(k.Name, special)
}

// ParseKey reads what [Key.String] writes. The error wraps [ErrInvalidKey].
func ParseKey(s string) (Key, error) {
	var parts []string
	for rest, more := s, true; more; {
		var part string
		if literal, err := strconv.QuotedPrefix(rest); err == nil && rest[0] == '"' {
			part, _ = strconv.Unquote(literal)
			if rest, more = strings.CutPrefix(rest[len(literal):], "/"); !more && rest != "" {
				parts = nil
				break
			}
		} else {
			part, rest, more = strings.Cut(rest, "/")
		}
		parts = append(parts, part)
	}
	if n := len(parts); n == 2 || n == 3 {
		return Key{Kind: parts[0], Scope: strings.Join(parts[1:n-1], ""), Name: parts[n-1]}, nil
	}
	return Key{}, fmt.Errorf("%w %q: want kind/name or kind/scope/name", ErrInvalidKey, s)
}

// MarshalText returns [Key.String].
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText is [ParseKey].
func (k *Key) UnmarshalText(b []byte) (err error) {
	*k, err = ParseKey(string(b))
	return err
}

// Compare orders keys by kind, scope and name.
func (k Key) Compare(other Key) int {
	switch {
	case k.Kind != other.Kind:
		return strings.Compare(k.Kind, other.Kind)
	case k.Scope != other.Scope:
		return strings.Compare(k.Scope, other.Scope)
	}
	return strings.Compare(k.Name, other.Name)
}

func (k *Key) plain() *catalog.Key { return (*catalog.Key)(k) }

func (k *Key) incomplete() bool { return k.Kind == "" || k.Name == "" }
