package diff

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/reconplan/reconplan/internal/text"
)

// Impact is what it takes to make a change. Impacts are ordered: the highest
// one decides.
type Impact uint8

// The impacts, from the cheapest.
const (
	None      Impact = iota // nothing differs
	Deferred                // rides along with the next change
	Update                  // changed in place; the default
	Restart                 // changed in place, with a restart
	Replace                 // needs a new instance
	Forbidden               // must not be done at all
)

// String returns the impact's name in lower case.
func (i Impact) String() string {
	return text.Enum(i, "none", "deferred", "update", "restart", "replace", "forbidden")
}

// MarshalText returns [Impact.String].
func (i Impact) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// UnmarshalText reads what [Impact.String] writes.
func (i *Impact) UnmarshalText(b []byte) error { return text.ParseEnum(i, b) }

// A Change is one difference between a live value and a desired one.
type Change struct {
	Path Path

	// From is the live value and To the desired one, as JSON. One of them is
	// nil if the field is added or removed, and both are if it is Sensitive.
	// Sensitive parts of a larger value read "(sensitive)".
	From, To json.RawMessage

	Impact    Impact
	Sensitive bool

	// Unknown says that the desired value is known only once a plan has run
	// that far, as it takes an output. From and To are then nil.
	Unknown bool
}

// String returns one line, such as `image: "shop:1" → "shop:2"`, in which long
// values are cut short.
func (c Change) String() string {
	var what string
	switch {
	case c.Unknown:
		what = "known after apply"
	case c.Sensitive:
		what = "changed " + redacted
	case c.From == nil && c.To == nil:
		what = "changed"
	case c.From == nil:
		what = "added " + excerpt(c.To, 0)
	case c.To == nil:
		what = "removed " + excerpt(c.From, 0)
	default:
		same := 0
		for same < min(len(c.From), len(c.To)) && c.From[same] == c.To[same] {
			same++
		}
		what = excerpt(c.From, same) + " → " + excerpt(c.To, same)
	}
	if len(c.Path) == 0 {
		return what
	}
	return c.Path.String() + ": " + what
}

// excerpt returns the part of a value around the byte at focus.
func excerpt(value []byte, focus int) string {
	const width = 60
	before, after := "", ""
	if start := focus - width/3; len(value) > width && focus > width*2/3 {
		before, value = "…", value[runeStart(value, start):]
	}
	if len(value) > width {
		after, value = "…", value[:runeStart(value, width)]
	}
	return before + text.Line(string(value)) + after
}

func runeStart(b []byte, i int) int {
	for i > 0 && !utf8.RuneStart(b[i]) {
		i--
	}
	return i
}

// Changes is the result of a comparison, in the order of the paths.
type Changes []Change

// Impact returns the highest impact among the changes.
func (cs Changes) Impact() Impact {
	highest := None
	for _, c := range cs {
		highest = max(highest, c.Impact)
	}
	return highest
}

// String returns one line for each change.
func (cs Changes) String() string {
	lines := make([]string, len(cs))
	for i, c := range cs {
		lines[i] = c.String()
	}
	return strings.Join(lines, "\n")
}
