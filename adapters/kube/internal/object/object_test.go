package object_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

func TestPathsAndPatterns(t *testing.T) {
	path := object.Path{}.Field("ports").Item(1, object.KeyField{Name: "port", Value: 80}).Field("a/~1")
	assert.Equal(t, "ports[port=80].a/~1", path.String())
	assert.Equal(t, "/ports/1/a~1~01", path.Pointer())
	for pointer, want := range map[string][2]bool{
		path.Pointer():          {true, true},
		"/ports/*":              {true, true},
		"/ports/0":              {false, false},
		path.Pointer() + "/key": {false, true},
	} {
		pattern, err := object.ParsePointer(pointer)
		require.NoError(t, err)
		assert.Equal(t, want, [2]bool{pattern.Covers(path), pattern.Overlaps(path)}, pointer)
	}
	_, err := object.ParsePointer("spec.replicas")
	assert.ErrorContains(t, err, "must start with a slash")
}

func TestNumbersCompareByValue(t *testing.T) {
	for _, tt := range []struct {
		a, b any
		want bool
	}{
		{int64(1), 1.0, true},
		{json.Number("1"), 1, true},
		{0.5, 0.5, true},
		{1, 1.5, false},
		{1, "1", false},
		{int64(1<<53 + 1), float64(1 << 53), false},
		{int64(math.MaxInt64), 1e19, false},
		{object.Map{"a": nil}, object.Map{"b": nil}, false},
	} {
		assert.Equal(t, tt.want, object.Equal(tt.a, tt.b), "%v, %v", tt.a, tt.b)
		assert.Equal(t, tt.want, object.Equal(tt.b, tt.a), "%v, %v", tt.b, tt.a)
	}
}
