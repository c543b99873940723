package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/internal/text"
)

// A Path leads from the root of a value to one of its parts.
type Path []Step

// A Step selects a member of an object or, if Item is set, an item of a list.
type Step struct {
	Name string // the member's name
	Item bool

	// Index is the item's place in the live list, or in the desired list if the
	// live one lacks it.
	Index int

	// Key names an item of a keyed list for people, as in `name="web"`.
	Key string
}

// String returns the path as in `spec.containers[name="web"].args[0]`.
func (p Path) String() string {
	var b strings.Builder
	for i, s := range p {
		switch name := text.Word(s.Name, patternSyntax); {
		case s.Item && s.Key != "":
			b.WriteString("[" + text.Line(s.Key) + "]")
		case s.Item:
			b.WriteString("[" + strconv.Itoa(s.Index) + "]")
		case name != s.Name:
			b.WriteString("[" + name + "]")
		case i > 0:
			b.WriteString("." + name)
		default:
			b.WriteString(name)
		}
	}
	return b.String()
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer returns the path as a JSON Pointer (RFC 6901).
func (p Path) Pointer() string {
	var b strings.Builder
	for _, s := range p {
		b.WriteByte('/')
		if s.Item {
			b.WriteString(strconv.Itoa(s.Index))
		} else {
			b.WriteString(pointerEscaper.Replace(s.Name))
		}
	}
	return b.String()
}

func comparePaths(a, b Path) int {
	return slices.CompareFunc(a, b, func(a, b Step) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Index, b.Index), strings.Compare(a.Key, b.Key))
	})
}
