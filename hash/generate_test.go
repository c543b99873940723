package hash_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var seeds = flag.Uint64("seeds", 1000, "how many cases each property test generates")

// Types that reflect.StructOf cannot make.
type (
	// quantity has unexported state, and a marshaler on the value.
	quantity struct{ milli int }

	// byPointer writes itself only where it is addressable.
	byPointer struct{ N int }

	// wrapped writes an object.
	wrapped struct{ Text string }

	Base struct {
		A string `json:"a"`
		X int    `json:"x,omitempty"`
	}
	inner struct {
		B int8 `json:"b"`
	}
	embedding struct {
		*Base
		inner
		C      []string `json:"c"`
		Hidden string   `json:"-"`
	}
)

func (q quantity) MarshalJSON() ([]byte, error)   { return json.Marshal(strconv.Itoa(q.milli) + "m") }
func (p *byPointer) MarshalText() ([]byte, error) { return json.Marshal([]int{p.N}) }
func (w wrapped) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"a": w.Text, "b": 0})
}

// pools has a few values for each leaf type, the zero first. No two in a pool
// mean the same, and they are few so that values often coincide. TestGolden pins them.
var pools = [][]any{
	{"", "a", "A", "é<\n", strings.Repeat("x", 128)},
	{0, 1, -1},
	{false, true},
	{int8(0), int8(-128)},
	{uint16(0), uint16(1), uint16(256)},
	{int64(0), int64(1 << 53), int64(1<<53 + 1), int64(math.MinInt64)},
	{uint64(0), uint64(1 << 63), uint64(math.MaxUint64)},
	{0.0, 1.0, 0.1, -1e21, 1e-7, float64(1 << 62), float64(1 << 63)},
	{float32(0), float32(0.1), float32(1e10)},
	{json.Number(""), json.Number("1.0"), json.Number("1e400"), json.Number("-0.0120")},
	{[]byte(nil), []byte{}, []byte{0}, []byte("ab")},
	{json.RawMessage(nil), json.RawMessage(` {"a": 0} `), json.RawMessage(`[1.50]`), json.RawMessage(`"\u0061"`)},
	{quantity{}, quantity{250}, quantity{500}},
	{byPointer{}, byPointer{1}},
	{wrapped{}, wrapped{"a"}},
	{time.Time{}, time.Unix(0, 0).UTC()},
	{netip.Addr{}, netip.IPv6Loopback()},
}

var names = []string{"a", "b", "c", "d.e/f"}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func newType(r *rand.Rand, depth int) reflect.Type {
	if depth == 0 {
		return reflect.TypeOf(pools[r.IntN(pick(r, 1, 3, len(pools)))][0])
	}
	part := func() reflect.Type { return newType(r, pick(r, 0, depth-1, depth-1)) }
	switch r.IntN(12) {
	case 0:
		return reflect.PointerTo(part())
	case 1, 2, 3:
		return reflect.SliceOf(newType(r, depth-1))
	case 4:
		return reflect.ArrayOf(r.IntN(3), part())
	case 5:
		return reflect.MapOf(pick(r, reflect.TypeFor[string](), reflect.TypeFor[string](), reflect.TypeFor[int]()), part())
	case 6:
		return pick(r, reflect.TypeFor[any](), reflect.TypeFor[map[string]any](), reflect.TypeFor[embedding]())
	}
	var fields []reflect.StructField
	for i, n := range r.Perm(len(names))[:1+r.IntN(len(names))] {
		options := pick(r, "", "", "", ",omitempty", ",omitempty", ",omitzero", ",string")
		fields = append(fields, reflect.StructField{
			Name: "F" + strconv.Itoa(i), Type: part(), Tag: reflect.StructTag(`json:"` + names[n] + options + `"`),
		})
	}
	if r.IntN(6) == 0 {
		fields = append(fields, reflect.StructField{Name: "Base", Anonymous: true, Type: pick(r, reflect.TypeFor[Base](), reflect.TypeFor[*Base]())})
	}
	return reflect.StructOf(fields)
}

// A filler makes the same value for the same seed, but for the edits asked of it.
type filler struct {
	r       *rand.Rand
	leaves  int // so far
	changed int // the number of the leaf to change, from 1

	upset  *rand.Rand // if set, it shuffles lists, and empties and zeroes parts
	unique string     // if set, each string is this and a number of its own
}

func (f *filler) fill(v reflect.Value) {
	for _, pool := range pools {
		if reflect.TypeOf(pool[0]) == v.Type() {
			f.fillLeaf(v, pool)
			return
		}
	}
	switch t := v.Type(); t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if t.Field(i).IsExported() || t.Field(i).Anonymous {
				f.fill(v.Field(i))
			}
		}
	case reflect.Array:
		for i := range v.Len() {
			f.fill(v.Index(i))
		}
	default:
		if f.r.IntN(8) > 0 {
			f.fillReference(v)
		}
	}
	if f.upset != nil && v.CanSet() && f.upset.IntN(20) == 0 {
		v.SetZero()
	}
}

func (f *filler) fillLeaf(v reflect.Value, pool []any) {
	i := f.r.IntN(len(pool))
	if f.leaves++; f.leaves == f.changed {
		i = (i + 1) % len(pool)
	}
	if v.Set(reflect.ValueOf(pool[i])); f.unique != "" && v.Type() == reflect.TypeFor[string]() {
		v.SetString(fmt.Sprintf("%s%d_%d_", f.unique, f.leaves, i))
	}
}

func (f *filler) fillReference(v reflect.Value) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		v.Set(f.value(t.Elem()).Addr())
	case reflect.Interface:
		v.Set(f.value(reflect.TypeOf(pick[any](f.r, "", 0, 0.0, false, []any{}, map[string]any{}, map[string]string{}))))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, 0, 0))
		for range f.r.IntN(4) {
			v.Set(reflect.Append(v, f.value(t.Elem())))
		}
		if f.upset != nil && f.upset.IntN(2) == 0 {
			f.upset.Shuffle(v.Len(), reflect.Swapper(v.Interface()))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for _, i := range f.r.Perm(len(names))[:f.r.IntN(4)] {
			key := reflect.ValueOf(names[i])
			if t.Key().Kind() == reflect.Int {
				key = reflect.ValueOf(i * 7)
			}
			v.SetMapIndex(key, f.value(t.Elem()))
		}
	}
}

func (f *filler) value(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	f.fill(v)
	return v
}

// A sample is a generated type, and a source of like values of it.
type sample struct {
	*rand.Rand
	seed   uint64
	typ    reflect.Type
	leaves int
}

// make returns the sample's value, with the filler's edits.
func (s *sample) make(f filler) any {
	f.r = rand.New(rand.NewPCG(s.seed, 1))
	v := f.value(s.typ).Interface()
	s.leaves = f.leaves
	return v
}

func (s *sample) anyLeaf() int { return 1 + s.IntN(max(s.leaves, 1)) }

func eachSample(check func(*sample)) {
	for seed := range *seeds {
		s := sample{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed}
		if s.typ = newType(s.Rand, 1+s.IntN(4)); s.IntN(2) == 0 {
			s.typ = reflect.PointerTo(s.typ)
		}
		check(&s)
	}
}

func marshal(t *testing.T, v any) string {
	document, err := json.Marshal(v)
	require.NoError(t, err)
	return string(document)
}

func roundTrip(v any) (decoded any) {
	document, err := json.Marshal(v)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(document))
		decoder.UseNumber()
		err = decoder.Decode(&decoded)
	}
	if err != nil {
		panic(err)
	}
	return decoded
}

// visit calls f for every part of a decoded value.
func visit(v any, at path, f func(path, any)) {
	f(at, v)
	switch v := v.(type) {
	case []any:
		for _, part := range v {
			visit(part, at.then(itemStep), f)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			visit(v[name], at.then(name), f)
		}
	}
}

// rulesFor returns a few rules of the given sorts, most of which bear on v.
func (s *sample) rulesFor(v any, sorts ...string) (rules ruleSet) {
	type place struct {
		at    path
		value any
	}
	var all, lists []place
	visit(roundTrip(v), nil, func(at path, part any) {
		if _, ok := part.([]any); ok {
			lists = append(lists, place{at, part})
		}
		all = append(all, place{at, part})
	})
	for range s.IntN(5) {
		r, p := rule{sort: pick(s.Rand, sorts...)}, pick(s.Rand, all...)
		switch r.sort {
		case "keyed", "unordered":
			if r.keys = names[s.IntN(2):2]; len(lists) > 0 {
				p = pick(s.Rand, lists...)
			}
		case "default":
			if r.fallback = p.value; p.value == nil {
				r.fallback = "a"
			}
			if k := reflect.ValueOf(p.value).Kind(); k == reflect.Map || k == reflect.Slice {
				r.pattern = p.at // with **, it could apply inside itself
				rules = append(rules, r)
				continue
			}
		}
		r.pattern = slices.Clone(p.at)
		if i := s.IntN(2*len(p.at) + 1); i < len(p.at) && p.at[i] != itemStep && s.IntN(2) == 0 {
			r.pattern[i] = "*"
		} else if i < len(p.at) {
			r.pattern = append(path{"**"}, p.at[i:]...)
		}
		rules = append(rules, r)
	}
	return rules
}
