package hash_test

// This file implements docs/digests.md from its text, and shares no code with
// the library. It is slow, and panics on what JSON cannot hold.

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding"
	"encoding/base32"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A path is a sequence of names and itemSteps. A pattern may also hold "*" and "**".
type path []string

const itemStep = "[*]"

func (p path) then(step string) path { return append(slices.Clip(p), step) }

func (p path) matches(at path) bool {
	switch {
	case len(p) == 0:
		return len(at) == 0
	case p[0] == "**":
		return p[1:].matches(at) || len(at) > 0 && p.matches(at[1:])
	}
	return len(at) > 0 && (p[0] == at[0] || p[0] == "*" && at[0] != itemStep) && p[1:].matches(at[1:])
}

func (p path) String() string {
	var text string
	for _, step := range p {
		switch step {
		case "*", "**":
			text += "." + step
		case itemStep:
			text += step
		default:
			text += "[" + strconv.QuoteToASCII(step) + "]"
		}
	}
	return cmp.Or(strings.TrimPrefix(text, "."), "**")
}

var impacts = []string{"none", "deferred", "update", "restart", "replace", "forbidden"}

// A rule's sort is the first word of its line, an impact, or a word that digests
// take no notice of. The normaliser is strings.ToLower.
type rule struct {
	sort     string
	pattern  path
	keys     []string
	fallback any
}

type ruleSet []rule

type reference struct {
	rules ruleSet
	floor int // an index of impacts
	key   []byte
	inKey bool
}

func (r reference) last(sort string, at path) *rule {
	for _, c := range slices.Backward(r.rules) {
		if c.sort == sort && c.pattern.matches(at) {
			return &c
		}
	}
	return nil
}

// inherits reports whether a rule of a sort matches the path or a prefix of it.
func (r reference) inherits(sort string, at path) bool {
	return r.last(sort, at) != nil || len(at) > 0 && r.inherits(sort, at[:len(at)-1])
}

func (r reference) deferred(at path) bool {
	for impact, name := range slices.Backward(impacts) {
		if r.last(name, at) != nil {
			return name == "deferred" || impact < r.floor
		}
	}
	if len(at) == 0 {
		return slices.Index(impacts, "update") < r.floor
	}
	return r.deferred(at[:len(at)-1])
}

// someLonger tries enough longer paths: those that end in a piece of a pattern,
// and those that match as little as they can.
func (r reference) someLonger(at path, holds func(path) bool) bool {
	tails := []path{{"unnamed"}, {itemStep}}
	for _, c := range r.rules {
		for i := range c.pattern {
			tails = append(tails, c.pattern[i:]) // where "*" and "**" now stand for unnamed members
		}
	}
	return slices.ContainsFunc(tails, func(tail path) bool { return holds(slices.Concat(at, tail)) })
}

// An object's members, with the zeros of those that are inline.
type object struct{ members, zeros map[string]any }

// data returns nil, a bool, a json.Number, a string, a []any or an object.
func data(v reflect.Value) any {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() {
		return nil
	}
	self := v.Interface()
	if v.CanAddr() {
		self = v.Addr().Interface()
	}
	decoded := roundTrip(self)
	switch self.(type) {
	case json.Marshaler, encoding.TextMarshaler:
		return data(reflect.ValueOf(decoded))
	}
	switch decoded := decoded.(type) {
	case []any:
		for i := range decoded {
			decoded[i] = data(v.Index(i))
		}
	case map[string]any:
		if v.Kind() == reflect.Struct {
			return structData(v, decoded)
		}
		for key, entry := range v.Seq2() {
			decoded[fmt.Sprint(key)] = data(entry)
		}
		return object{members: decoded}
	}
	return decoded
}

// structData expects the shallowest of a name to come first.
func structData(v reflect.Value, written map[string]any) object {
	o := object{map[string]any{}, map[string]any{}}
	for _, f := range reflect.VisibleFields(v.Type()) {
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		name = cmp.Or(name, f.Name)
		_, present := written[name]
		if _, taken := o.members[name]; taken || !present {
			continue
		}
		read := func(field reflect.Value) any {
			if _, quoted := written[name].(string); quoted && option == "string" {
				holder := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "F", Type: f.Type, Tag: f.Tag}}))
				if holder.Elem().Field(0).Set(field); !field.CanAddr() {
					holder = holder.Elem()
				}
				return roundTrip(holder.Interface()).(map[string]any)[name]
			}
			return data(field)
		}
		field, zero := v.FieldByIndex(f.Index), reflect.Zero(f.Type)
		if field.CanAddr() {
			zero = reflect.New(f.Type).Elem()
		}
		if o.members[name] = read(field); f.Type.Kind() != reflect.Pointer && f.Type.Kind() != reflect.Interface {
			o.zeros[name] = read(zero)
		}
	}
	return o
}

func size(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

func numberForm(text json.Number) string {
	n, _ := new(big.Rat).SetString(string(text))
	if n.IsInt() && n.Num().IsInt64() {
		return "i" + string(binary.AppendVarint(nil, n.Num().Int64()))
	}
	exponent := 0
	for ; !n.IsInt(); exponent-- {
		n.Mul(n, big.NewRat(10, 1))
	}
	digits := strings.TrimRight(n.Num().String(), "0")
	return fmt.Sprintf("d%se%d\x00", digits, exponent+len(n.Num().String())-len(digits))
}

func (r reference) form(v any, at path) string {
	switch v := v.(type) {
	case bool:
		return strconv.FormatBool(v)[:1]
	case json.Number:
		return numberForm(v)
	case string:
		return "s" + size(len(v)) + v
	case []any:
		return "[" + r.items(v, at) + "\x00"
	case object:
		out := "{"
		for _, name := range slices.Sorted(maps.Keys(v.members)) {
			out += r.member(v, name, at.then(name))
		}
		return out + "\x00"
	}
	return "n"
}

func (r reference) normalised(v any, at path) any {
	if s, ok := v.(string); ok && r.last("normalize", at) != nil {
		return strings.ToLower(s)
	}
	return v
}

func (r reference) omitted(v any, at path) bool {
	if skipped := r.inherits("skip", at); skipped || r.inKey || !r.deferred(at) {
		return skipped
	}
	switch v.(type) {
	case bool, json.Number, string:
		return true
	}
	return !r.someLonger(at, func(p path) bool { return !r.deferred(p) })
}

func (r reference) filled(v any, at path) any {
	if c := r.last("default", at); v == nil && c != nil {
		v = data(reflect.ValueOf(c.fallback))
	}
	return r.normalised(v, at)
}

func (r reference) item(v any, at path) string {
	if r.omitted(v, at) {
		return "n"
	}
	return r.form(r.filled(v, at), at)
}

func (r reference) member(o object, name string, at path) string {
	v := o.members[name]
	if v == nil || r.omitted(v, at) {
		return ""
	}
	form, leftOut := r.form(r.normalised(v, at), at), false
	thinned := func(p path) bool { return r.inherits("skip", p) || r.deferred(p) || r.last("default", p) != nil }
	switch zero, inline := o.zeros[name]; {
	case r.last("default", at) != nil:
		leftOut = form == r.form(r.filled(nil, at), at)
	case form[0] == '{' && r.someLonger(at, thinned):
		leftOut = form == "{\x00"
	case inline:
		leftOut = form == r.form(r.normalised(zero, at), at)
	}
	if leftOut {
		return ""
	}
	return size(len(name)+1) + name + form
}

func (r reference) items(list []any, at path) (out string) {
	keyed, unordered := r.last("keyed", at), r.last("unordered", at)
	at = at.then(itemStep)
	rank := func(v any) string {
		if keyed != nil {
			return r.keyOf(v, keyed.keys, at)
		} else if unordered != nil {
			return r.item(v, at)
		}
		return ""
	}
	for _, v := range slices.SortedStableFunc(slices.Values(list), func(a, b any) int { return cmp.Compare(rank(a), rank(b)) }) {
		out += r.item(v, at)
	}
	return out
}

func (r reference) keyOf(item any, fields []string, at path) (key string) {
	r.inKey = true
	o, _ := r.filled(item, at).(object)
	for _, name := range fields {
		v, at := o.members[name], at.then(name)
		zero := slices.Contains([]string{"f", "i\x00", "s\x00"}, r.form(v, at))
		if zero && r.last("default", at) == nil && r.last("normalize", at) == nil {
			v = nil
		}
		key += r.item(v, at)
	}
	return key
}

func (r reference) sum(text string) string {
	h := sha256.New()
	if len(r.key) > 0 {
		h = hmac.New(sha256.New, r.key)
	}
	h.Write([]byte(text))
	return strings.ToLower(strings.TrimRight(base32.StdEncoding.EncodeToString(h.Sum(nil)), "="))
}

func (r reference) canonical(v any) string { return r.item(data(reflect.ValueOf(v)), nil) }

func (r reference) digest(v any) string {
	if len(r.key) > 0 {
		return "k1-" + r.sum(r.canonical(v))
	}
	return "v1-" + r.sum(r.canonical(v))
}

func (r reference) line(c rule) string {
	switch head := c.sort + " " + c.pattern.String(); c.sort {
	case "skip", "unordered", "normalize":
		return head
	case "keyed":
		return fmt.Sprintf("%s %+q", head, c.keys)
	case "default":
		return fmt.Sprintf("%s %x", head, reference{}.canonical(c.fallback))
	}
	if slices.Contains(impacts, c.sort) && (r.deferred(nil) || r.someLonger(nil, r.deferred)) {
		return "costs " + c.pattern.String() + " " + c.sort
	}
	return ""
}

// meet reports whether some path matches both patterns.
func meet(p, q path) bool {
	switch {
	case len(p) > 0 && p[0] == "**":
		return meet(p[1:], q) || len(q) > 0 && meet(p, q[1:])
	case len(q) > 0 && q[0] == "**":
		return meet(q, p)
	case len(p) == 0 || len(q) == 0:
		return len(p) == len(q)
	}
	return (p[:1].matches(q[:1]) || q[:1].matches(p[:1])) && meet(p[1:], q[1:])
}

func (r reference) id() string {
	lines := map[string]bool{}
	if r.floor > slices.Index(impacts, "update") && (r.deferred(nil) || r.someLonger(nil, r.deferred)) {
		lines["floor "+impacts[r.floor]] = true
	}
	for i, c := range r.rules {
		lines[r.line(c)] = true
		for _, earlier := range r.rules[:i] {
			if slices.Contains([]string{"keyed", "default", "normalize"}, c.sort) && c.sort == earlier.sort &&
				r.line(c) != r.line(earlier) && meet(c.pattern, earlier.pattern) {
				lines[r.line(c)+" over "+r.line(earlier)] = true
			}
		}
	}
	if delete(lines, ""); len(lines) == 0 && len(r.key) == 0 {
		return ""
	}
	return r.sum("rules\n" + strings.Join(slices.Sorted(maps.Keys(lines)), "\n"))[:8]
}
