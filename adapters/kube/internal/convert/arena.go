package convert

import (
	"sync"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// An Arena lends the maps of conversions that are only looked at, which are most of their cost. A nil Arena
// makes new ones.
type Arena struct {
	maps []object.Map
	lent int
}

// smallMap is the most entries that fit the least memory a map can have, so that any such map serves.
const smallMap = 8

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewArena returns an Arena with nothing lent.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Release ends the life of the Arena, and of all that was converted with it.
func (a *Arena) Release() {
	for _, m := range a.maps[:a.lent] {
		clear(m)
	}
	a.lent = 0
	arenas.Put(a)
}

func (a *Arena) newMap(size int) object.Map {
	if a == nil || size > smallMap {
		return make(object.Map, size)
	}
	if a.lent == len(a.maps) {
		a.maps = append(a.maps, object.Map{})
	}
	a.lent++
	return a.maps[a.lent-1]
}
