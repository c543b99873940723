package executor

import (
	"slices"
	"sync"
)

// An idSet is a set of containers that is safe for concurrent use.
type idSet struct {
	mu  sync.Mutex
	ids []string
}

func (s *idSet) set(id string, member bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ids = slices.DeleteFunc(s.ids, func(other string) bool { return other == id }); member {
		s.ids = append(s.ids, id)
	}
}

func (s *idSet) list() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ids)
}

func (s *idSet) has(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.ids, id)
}
