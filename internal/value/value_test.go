package value_test

import (
	"bytes"
	"encoding"
	"encoding/json"
	"math"
	"net/netip"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/internal/value"
)

// tree returns all that a view shows, with each number in its one spelling.
func tree(t *testing.T, r *value.Reader, v value.Value) any {
	switch v.Kind() {
	case value.Null:
		return nil
	case value.Bool:
		return v.Bool()
	case value.Int:
		return v.Int()
	case value.Float, value.Decimal:
		return json.Number(v.AppendDecimal(nil))
	case value.String, value.Bytes:
		return v.Text()
	case value.List:
		items := []any{}
		for i := range v.Len() {
			items = append(items, tree(t, r, v.Item(i)))
		}
		return items
	case value.Invalid:
		require.NoError(t, v.Err())
	}
	members, err := r.Members(v)
	require.NoError(t, err)
	object := map[string]any{}
	for _, m := range members {
		object[m.Name] = tree(t, r, m.Value)
	}
	return object
}

type (
	onValue   struct{ N int }
	onPointer struct{ N int }
	letter    byte
	twoWays   struct{}
	oneWord   struct{ P *int }
	namedMap  map[string]int
	odd       int // an odd one is zero

	left   struct{ X, Y, Z int }
	Tagged struct {
		X     int
		Other int `json:"Y"`
	}
	Middle struct{ left }
	Twin   struct{ left }
	Chain  struct {
		*Chain
		Next *Chain
	}
)

func (onValue) MarshalJSON() ([]byte, error)    { return []byte(` {"a": [1.50, null, "\u00e9"]}`), nil }
func (*onPointer) MarshalJSON() ([]byte, error) { return []byte(`"pointer"`), nil }
func (l letter) MarshalText() ([]byte, error)   { return []byte{byte(l)}, nil }
func (twoWays) MarshalJSON() ([]byte, error)    { return []byte(`"json"`), nil }
func (twoWays) MarshalText() ([]byte, error)    { return []byte("text"), nil }
func (m namedMap) MarshalJSON() ([]byte, error) { return json.Marshal(len(m)) }
func (o odd) IsZero() bool                      { return o%2 == 1 }

func TestFaithfulToEncodingJSON(t *testing.T) {
	type tags struct {
		Renamed int `json:"name"`
		Skipped int `json:"-"`
		Dash    int `json:"-,"` //nolint:staticcheck // The name is "-".
		hidden  int
	}
	type omitted struct {
		S string         `json:",omitempty"`
		F float64        `json:",omitempty"`
		L []int          `json:",omitempty"`
		M map[int]int    `json:",omitempty"`
		P *int           `json:",omitempty"`
		I any            `json:",omitempty"`
		A [0]int         `json:",omitempty"`
		T time.Time      `json:",omitzero"`
		O odd            `json:",omitzero"`
		Q *odd           `json:",omitzero"`
		Z map[string]int `json:",omitzero"`
	}
	type quoted struct {
		N int64   `json:",string"`
		S string  `json:",string"`
		P *bool   `json:",string"`
		F float32 `json:",string"`
	}
	type holder struct {
		P onPointer
		A [1]onPointer
		L []onPointer
		M map[string]onPointer
	}
	held := holder{L: []onPointer{{}}, M: map[string]onPointer{"a": {1}, "b": {2}}}
	for name, v := range map[string]any{
		"tags":      tags{1, 2, 3, 4},
		"omitted":   []omitted{{}, {F: math.Copysign(0, -1), L: []int{}, M: map[int]int{}, P: new(0), I: 0, O: 1, Q: new(odd(1)), Z: map[string]int{}}},
		"quoted":    []quoted{{}, {1 << 60, `<"`, new(true), 0.1}},
		"receivers": []any{held, &held, onValue{}, (*onValue)(nil), namedMap(nil), twoWays{}},
		"interfaces": struct {
			T, Nil encoding.TextMarshaler
			J      json.Marshaler
		}{T: netip.IPv6Loopback(), J: twoWays{}},
		"one word": []any{oneWord{new(1)}, oneWord{}, [1]*int{new(2)}, new(new(3))},
		"bytes":    []any{[]byte("ab"), []byte{}, []byte(nil), [2]byte{1, 2}, []letter("ab")},
		"keys":     []any{map[int8]int{-1: 1}, map[uint64]any{1 << 63: 1}, map[letter]int{'a': 1}, map[netip.Addr]int{netip.IPv6Loopback(): 1}},
		"numbers":  []any{float32(0.1), 1e21, 1e-7, float64(1 << 62), uint64(math.MaxUint64), json.Number(""), json.Number("1e400")},
		"raw":      []json.RawMessage{nil, []byte(`1.0`), []byte(`"a\n"`), []byte(`{"a":1,"a":2}`)},
		"conflicts": struct {
			left
			*Tagged
		}{left{1, 2, 3}, &Tagged{4, 5}},
		"embedded twice": struct {
			Middle
			Twin
			*Tagged
			Z int
		}{Z: 1},
		"embeds itself": Chain{&Chain{}, &Chain{}},
	} {
		t.Run(name, func(t *testing.T) {
			document, err := json.Marshal(v)
			require.NoError(t, err)
			var decoded any
			decoder := json.NewDecoder(bytes.NewReader(document))
			decoder.UseNumber()
			require.NoError(t, decoder.Decode(&decoded))
			assert.Equal(t, tree(t, new(value.Reader), value.Of(decoded)), tree(t, new(value.Reader), value.Of(v)))
		})
	}
}

// Later releases of encoding/json write these otherwise, and digests must not move.
func TestFaithfulToGo126(t *testing.T) {
	type inner struct{ A int }
	for document, v := range map[string]any{
		`-0.00024414063`: float32(-0x1p-12),
		`{"T":"text"}`:   struct{ T encoding.TextMarshaler }{twoWays{}},
		`{"F":{"A":1}}`: reflect.ValueOf(struct{ F inner }{inner{1}}).
			Convert(reflect.StructOf([]reflect.StructField{{Name: "F", Type: reflect.TypeFor[inner](), Tag: `json:",embed"`}})).Interface(),
	} {
		want, err := value.Parse([]byte(document))
		require.NoError(t, err)
		assert.Equal(t, tree(t, new(value.Reader), want), tree(t, new(value.Reader), value.Of(v)))
	}
}

func TestNumbersHaveOneSpelling(t *testing.T) {
	for text, want := range map[json.Number]any{
		"-0.0":                 int64(0),
		"1.20E+1":              int64(12),
		"-9223372036854775808": int64(math.MinInt64),
		"9223372036854775808":  json.Number("9223372036854775808e0"),
		"-0.0120":              json.Number("-12e-3"),
		"100e398":              json.Number("1e400"),
	} {
		assert.Equal(t, want, tree(t, nil, value.Of(text)), text)
	}
	for _, text := range []json.Number{"01", "1.", ".5", "+1", "1e", "-", "NaN", "1e9999999999"} {
		assert.Equal(t, value.Invalid, value.Of(text).Kind(), text)
	}
}

func TestBatchesFindEveryStatedField(t *testing.T) {
	var fields []reflect.StructField
	for i := range 130 {
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: reflect.TypeFor[*int]()})
	}
	for i, field := range fields {
		s := reflect.New(reflect.StructOf(fields))
		s.Elem().Field(i).Set(reflect.ValueOf(&i))
		v := value.Of(s.Interface())
		var found []string
		for _, batch := range v.Batches() {
			for set := batch.Present(v); set != 0; set = set.Rest() {
				found = append(found, batch.First(set).Name)
			}
		}
		assert.Equal(t, []string{field.Name}, found)
	}
}
