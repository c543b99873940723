package observe

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
)

// The errors of [Record.Parse] wrap one of these.
var (
	ErrBadRecord   = errors.New("unreadable record")
	ErrNewerRecord = errors.New("record from a newer release")
)

// A Record is what a plan remembers about an instance, stored with the instance
// itself: in an annotation, a label or a column. Most callers only pass its
// text from an operation to the runtime, and from there to [Instance].
type Record struct {
	Owner   string
	Digest  hash.Digest // of the value that was written
	RulesID string      // the ID of the hasher that made Digest

	Protect, Retain bool

	Claims []string
	Links  []Link

	// Content stands for the values of the dependencies whose content counts.
	Content map[desired.Key]string

	// Unfollowed is set if the value was written while something that tracks it
	// had no Content that could show as much. The Content of what has followed
	// since starts with it.
	Unfollowed string

	// Generation is that of the spec which was written, if the plan was given one.
	Generation Generation
}

// A Generation is one version of whatever a spec is made from: on Kubernetes, the
// UID and the generation of the owning object. The zero Generation is none.
type Generation struct {
	ID     string // another one says that the owner has been made again
	Number int64  // from 1; it only rises, for as long as the ID stays
}

// The text is stored on users' objects, so version 1 can never change.
// docs/formats.md specifies it.
const (
	recordOpen  = "r1{"
	recordClose = "}"
	linkFields  = "uab" // by desired.Link
	knownFields = "odhprfct" + linkFields
)

// String returns the record's text: one line of printable ASCII.
func (r Record) String() string {
	b := append(make([]byte, 0, 256), recordOpen...)
	field := func(name byte, parts ...string) {
		if len(b) > len(recordOpen) {
			b = append(b, ';')
		}
		b = append(b, name)
		for len(parts) > 0 && parts[len(parts)-1] == "" {
			parts = parts[:len(parts)-1]
		}
		separator := byte('=')
		for _, part := range parts {
			b, separator = appendEscaped(append(b, separator), part), '/'
		}
	}
	for i, s := range [...]string{r.Owner, string(r.Digest), r.RulesID, r.Unfollowed} {
		if s != "" {
			field("odhf"[i], s)
		}
	}
	for i, set := range [...]bool{r.Protect, r.Retain} {
		if set {
			field("pr"[i])
		}
	}
	for _, claim := range r.Claims {
		field('c', claim)
	}
	for _, l := range r.Links {
		ordinal := ""
		if l.Ordinal > 0 {
			ordinal = strconv.Itoa(l.Ordinal)
		}
		field(linkFields[min(l.Link, desired.Bound)], l.On.Kind, l.On.Scope, l.On.Name, l.ID, ordinal)
	}
	if len(r.Content) > 0 {
		for _, key := range slices.SortedFunc(maps.Keys(r.Content), desired.Key.Compare) {
			field('t', key.Kind, key.Scope, key.Name, r.Content[key])
		}
	}
	if g := r.Generation; g.Number > 0 { // a capital, which the first release passes over
		field('G', strconv.FormatInt(g.Number, 10), g.ID)
	}
	return string(append(b, recordClose...))
}

// Parse sets r from its text, reusing the memory of r's slices. White space
// around the text is ignored. After an error, r is empty.
func (r *Record) Parse(text string) error {
	*r = Record{Claims: r.Claims[:0], Links: r.Links[:0]}
	text = strings.TrimSpace(text)
	body, ok := strings.CutPrefix(text, recordOpen)
	if !ok {
		version, _, _ := strings.Cut(text, "{")
		if n, err := strconv.ParseUint(strings.TrimPrefix(version, "r"), 10, 32); err == nil && n > 1 && version[0] == 'r' {
			return fmt.Errorf("%w: version %d", ErrNewerRecord, n)
		}
		return fmt.Errorf("%w: it does not start with %q", ErrBadRecord, recordOpen)
	}
	if body, ok = strings.CutSuffix(body, recordClose); !ok {
		return fmt.Errorf("%w: it is cut short", ErrBadRecord)
	}
	if len(body) > 1<<10 { // mostly links, then
		r.Links = slices.Grow(r.Links, strings.Count(body, ";"))
	}
	for rest := body; rest != ""; {
		size, ok := r.parseField(rest)
		if !ok {
			*r = Record{}
			if name := rest[0]; size > 0 && name >= 'a' && name <= 'z' && !strings.Contains(knownFields, rest[:1]) {
				return fmt.Errorf("%w: it has the field %q", ErrNewerRecord, name)
			}
			return fmt.Errorf("%w: malformed field at offset %d", ErrBadRecord, len(recordOpen)+len(body)-len(rest))
		}
		rest = rest[size:]
	}
	return nil
}

// parseField reads the first field of s, and returns its size with its separator.
func (r *Record) parseField(s string) (size int, ok bool) {
	var parts [5]string
	n, i := 0, 1
	for separator := byte('='); i < len(s) && s[i] == separator && n < len(parts); separator = '/' {
		var size int
		if parts[n], size, ok = cutEscaped(s[i+1:]); !ok {
			return 0, false
		}
		n, i = n+1, i+1+size
	}
	if i < len(s) && (s[i] != ';' || i == len(s)-1) {
		return 0, false
	}
	key := desired.Key{Kind: parts[0], Scope: parts[1], Name: parts[2]}
	switch name := s[0]; name {
	case 'o':
		ok, r.Owner = n == 1 && r.Owner == "", parts[0]
	case 'd':
		ok, r.Digest = n == 1 && r.Digest == "", hash.Digest(parts[0])
	case 'h':
		ok, r.RulesID = n == 1 && r.RulesID == "", parts[0]
	case 'p':
		ok, r.Protect = n == 0, true
	case 'r':
		ok, r.Retain = n == 0, true
	case 'f':
		ok, r.Unfollowed = n == 1 && r.Unfollowed == "", parts[0]
	case 'c':
		ok, r.Claims = n <= 1, append(r.Claims, parts[0])
	case 'u', 'a', 'b':
		link := Link{On: key, Link: desired.Link(strings.IndexByte(linkFields, name)), ID: parts[3]}
		if ok = true; parts[4] != "" {
			ordinal, err := strconv.Atoi(parts[4])
			ok, link.Ordinal = err == nil && ordinal > 0, ordinal
		}
		r.Links = append(r.Links, link)
	case 't':
		if r.Content == nil {
			r.Content = map[desired.Key]string{}
		}
		ok, r.Content[key] = n <= 4, parts[3]
	case 'G':
		if number, err := strconv.ParseInt(parts[0], 10, 64); err == nil && number > 0 {
			r.Generation = Generation{parts[1], number}
		}
		ok = true // any form of it has been accepted before
	default: // what a later release may write, and this one may do without
		ok = name >= 'A' && name <= 'Z'
	}
	return min(i+1, len(s)), ok
}

// verbatim marks the bytes that stand for themselves in a record.
var verbatim = func() (table [256]bool) {
	for c := '!'; c <= '~'; c++ {
		table[c] = !strings.ContainsRune(`%/;={}"'\`, c)
	}
	return table
}()

func appendEscaped(dst []byte, s string) []byte {
	for _, c := range []byte(s) {
		if verbatim[c] {
			dst = append(dst, c)
		} else {
			dst = fmt.Appendf(dst, "%%%02X", c)
		}
	}
	return dst
}

// cutEscaped reads one part, up to a separator.
func cutEscaped(s string) (part string, size int, ok bool) {
	for size < len(s) && verbatim[s[size]] {
		size++
	}
	if size == len(s) || s[size] != '%' {
		return s[:size], size, true
	}
	b := []byte(s[:size])
	for ; size < len(s) && (verbatim[s[size]] || s[size] == '%'); size++ {
		c := s[size]
		if c == '%' {
			n, err := strconv.ParseUint(s[size+1:min(size+3, len(s))], 16, 8)
			if err != nil || size+3 > len(s) {
				return "", 0, false
			}
			c, size = byte(n), size+2
		}
		b = append(b, c)
	}
	return string(b), size, true
}
