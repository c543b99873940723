package diff

import (
	"sync"

	"github.com/reconplan/reconplan/internal/value"
)

// A walker holds the memory that one comparison or encoding needs.
type walker struct {
	value.Reader
	depth int

	// Encoding.
	buf          []byte
	withDeferred bool
	withZeros    bool // struct fields that hold their zero values

	// Comparing.
	changes  Changes
	path     Path
	pairs    []int // a stack of the pairings of lists
	threeWay bool  // there is an applied value
	inOrder  bool  // visit the entries of maps by name
	probing  bool  // only note in differs whether anything does
	differs  bool
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

func newWalker() *walker { return walkers.Get().(*walker) }

func (w *walker) release() {
	w.Reset()
	*w = walker{Reader: w.Reader, buf: w.buf[:0], path: w.path[:0], pairs: w.pairs[:0]}
	walkers.Put(w)
}

// enter steps into a container. The caller decrements depth on the way out; a
// fault ends the walk.
func (w *walker) enter() *fault {
	if w.depth++; w.depth > value.MaxDepth {
		return &fault{err: ErrTooDeep}
	}
	return nil
}

// members is Reader.Members with a fault for its error.
func (w *walker) members(v value.Value) ([]value.Member, *fault) {
	members, err := w.Members(v)
	if err != nil {
		return nil, &fault{err: err}
	}
	return members, nil
}

// unreadable returns the fault of the first value that has one.
func unreadable(values ...value.Value) *fault {
	for _, v := range values {
		if v.Kind() == value.Invalid {
			return &fault{err: v.Err()}
		}
	}
	return nil
}
