package diff

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// patternSyntax holds the characters that a bare name cannot.
const patternSyntax = ".[]*"

type segmentKind uint8

const (
	namedMember segmentKind = iota // name, ["name"]
	anyMember                      // *
	anyItem                        // [*]
	anyDepth                       // **
)

type segment struct {
	kind segmentKind
	name string
}

// A pattern is a parsed path pattern. The empty one is the whole value.
type pattern []segment

func parsePattern(source string) (pattern, error) {
	var p pattern
	for rest := source; ; {
		seg, size, reason := cutSegment(rest, len(p) == 0)
		if reason != "" {
			return nil, &PatternError{source, len(source) - len(rest) + size, reason}
		}
		if p, rest = append(p, seg), rest[size:]; rest == "" {
			break
		}
	}
	// Rules hold beneath their paths, so a final ** adds nothing.
	for len(p) > 0 && p[len(p)-1].kind == anyDepth {
		p = p[:len(p)-1]
	}
	return p, nil
}

// cutSegment reads one segment and its size, or says what is wrong and where.
func cutSegment(s string, first bool) (seg segment, size int, reason string) {
	if strings.HasPrefix(s, "[") {
		return cutBrackets(s)
	}
	if !first {
		if s[0] != '.' {
			return seg, 0, `want "." or "["`
		}
		s, size = s[1:], 1
	}
	end := strings.IndexAny(s, ".[")
	if end < 0 {
		end = len(s)
	}
	switch name := s[:end]; name {
	case "":
		return seg, size, `want a name, "*" or "**"`
	case "*":
		seg.kind = anyMember
	case "**":
		seg.kind = anyDepth
	default:
		if i := strings.IndexAny(name, "]*\"\\ \t\r\n"); i >= 0 {
			return seg, size + i, `write a name with this character as ["name"]`
		}
		seg.name = name
	}
	return seg, size + end, ""
}

func cutBrackets(s string) (seg segment, size int, reason string) {
	switch {
	case strings.HasPrefix(s, "[*"):
		seg.kind, size = anyItem, 2
	case strings.HasPrefix(s, `["`):
		literal, err := strconv.QuotedPrefix(s[1:])
		if err != nil {
			return seg, 1, "the quoted name is malformed or does not end"
		}
		if !utf8.ValidString(literal) { // Unquote would put U+FFFD in their place
			return seg, 1, `write bytes that are not UTF-8 as \xff`
		}
		seg.name, _ = strconv.Unquote(literal)
		size = 1 + len(literal)
	default:
		return seg, 1, `want [*] for the items of a list, or ["name"]`
	}
	if !strings.HasPrefix(s[size:], "]") {
		return seg, size, `want "]"`
	}
	return seg, size + 1, ""
}

// overlaps reports whether some path matches both p and q.
func (p pattern) overlaps(q pattern) bool {
	// meet[j] says whether p[i:] and q[j:] overlap, and next the same of p[i+1:].
	meet, next := make([]bool, len(q)+1), make([]bool, len(q)+1)
	for i := len(p); i >= 0; i-- {
		meet, next = next, meet
		for j := len(q); j >= 0; j-- {
			inP, inQ := i < len(p), j < len(q)
			if inP && p[i].kind == anyDepth || inQ && q[j].kind == anyDepth {
				meet[j] = inP && next[j] || inQ && meet[j+1]
			} else {
				meet[j] = !inP && !inQ || inP && inQ && next[j+1] && (p[i].covers(q[j]) || q[j].covers(p[i]))
			}
		}
	}
	return meet[0]
}

// covers reports whether s matches every single step that other does.
func (s segment) covers(other segment) bool {
	return s == other || s.kind == anyMember && other.kind == namedMember
}

// String returns the one spelling of p. It is part of a stored identifier, so
// it depends on no Unicode table.
func (p pattern) String() string {
	if len(p) == 0 {
		return "**"
	}
	var b strings.Builder
	for _, seg := range p {
		if seg.kind == namedMember {
			b.WriteString("[" + strconv.QuoteToASCII(seg.name) + "]")
		} else {
			b.WriteString([...]string{anyMember: ".*", anyItem: "[*]", anyDepth: ".**"}[seg.kind])
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}
