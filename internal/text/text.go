// Package text keeps users' text from being read as anything else: as a line
// break, a terminal escape or a change of writing direction.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns s with every character that does not print written as an escape.
func Line(s string) string {
	if isPlain(s, "") {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		_, size := utf8.DecodeRuneInString(s)
		if char := s[:size]; isPlain(char, "") {
			b.WriteString(char)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(char), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

// Word returns s as it is, or as a Go string literal if it is empty, does not
// print, or holds a space, a quote, a backslash or one of special.
func Word(s, special string) string {
	if s != "" && isPlain(s, special) && !strings.ContainsAny(s, ` "\`) {
		return s
	}
	return strconv.Quote(s)
}

func isPlain(s, special string) bool {
	return utf8.ValidString(s) && !strings.ContainsAny(s, special) &&
		!strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// AppendJSON appends s as a JSON string in which everything prints.
func AppendJSON(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		switch {
		case r == '"', r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		case unicode.IsPrint(r):
			dst = utf8.AppendRune(dst, r)
		default:
			dst = appendEscape(dst, r)
		}
	}
	return append(dst, '"')
}

// PrintableJSON escapes what does not print in a compact JSON document.
func PrintableJSON(document []byte) []byte {
	out := make([]byte, 0, len(document))
	for _, r := range string(document) {
		if unicode.IsPrint(r) {
			out = utf8.AppendRune(out, r)
		} else {
			out = appendEscape(out, r)
		}
	}
	return out
}

func appendEscape(dst []byte, r rune) []byte {
	for _, unit := range utf16.AppendRune(nil, r) {
		dst = fmt.Appendf(dst, `\u%04x`, unit)
	}
	return dst
}

// Enum returns the name of value i of an enumeration.
func Enum[E ~uint8](i E, names ...string) string {
	if int(i) < len(names) {
		return names[i]
	}
	return "invalid(" + strconv.Itoa(int(i)) + ")"
}

// An Enumeration is a small number with a name.
type Enumeration interface {
	~uint8
	fmt.Stringer
}

// ParseEnum sets e to the value whose text is name. The error wraps [strconv.ErrSyntax].
func ParseEnum[E Enumeration](e *E, name []byte) error {
	for v := range 256 {
		if E(v).String() == string(name) {
			*e = E(v)
			return nil
		}
	}
	return fmt.Errorf("%w: %q is no %T", strconv.ErrSyntax, name, *e)
}
