package value

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCloneSharesNothingThatCanBeWritten(t *testing.T) {
	type embedded struct{ List []int }
	type thing struct {
		embedded
		Map     map[string]any
		Pointer *thing
		Array   [1][]int
		hidden  int
	}
	build := func() *thing {
		v := &thing{embedded{[]int{1}}, map[string]any{"a": []any{map[string]int{"b": 1}}, "nil": nil}, nil, [1][]int{{1}}, 7}
		v.Pointer = v
		return v
	}
	original := build()
	clone := Clone(original)
	assert.Equal(t, original, clone)
	assert.Same(t, clone, clone.Pointer)

	clone.List[0], clone.Array[0][0], clone.hidden = 2, 2, 2
	clone.Map["a"].([]any)[0].(map[string]int)["b"] = 2
	assert.Equal(t, build(), original)
}
