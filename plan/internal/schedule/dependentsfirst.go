package schedule

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Rule 2, Dependents first: whatever is linked to an instance is gone, or lets go,
// before that is deleted.

func (s *scheduler) dependentsFirst() {
	var unused []stepID // for each group, the join after which nothing uses it
	for in := range flat.Each(s.Instances) {
		if catalog.Due(int(in.ID), len(s.Instances)) && unused != nil {
			s.prefetchUsed(catalog.Ahead(s.Instances, int(in.ID)), unused)
		}
		for l := range flat.Each(in.Links) {
			if l.Sort != desired.Uses {
				s.releaseBeforeDelete(in, l)
				continue
			}
			if !s.stopsUsing(in, l) {
				continue
			}
			if unused == nil {
				unused = slices.Repeat([]stepID{notLookedAt}, len(s.Groups))
			}
			if unused[l.Group] == notLookedAt {
				unused[l.Group] = s.beforeDeletes(&s.Groups[l.Group])
			}
			if unused[l.Group] != 0 {
				s.before(s.lettingGo(in), unused[l.Group], DependentsFirst, preferDependents)
			}
		}
	}
}

// releaseBeforeDelete orders the end of a binding or an attachment.
func (s *scheduler) releaseBeforeDelete(dependent *decide.Instance, l *facts.Link) {
	switch peer := s.Peer(l); {
	case peer == nil || !peer.Goes():
	case peer.Terminating: // it may be waiting for its dependents
		if s.Undone(l) {
			s.before(s.detaches[l], s.gone(peer), DependentsFirst, required)
		} else if dependent.Deleted() {
			s.before(s.gone(dependent), s.gone(peer), DependentsFirst, preferDependents)
		}
	case s.Undone(l):
		s.beforeDelete(s.detaches[l], peer)
	default:
		s.beforeDelete(s.gone(dependent), peer)
	}
}

// beforeDelete has a step come before an instance's delete and, where it can, before its stop.
func (s *scheduler) beforeDelete(first stepID, in *decide.Instance) {
	q := s.of(in)
	if s.before(first, q.remove, DependentsFirst, required); !q.paused {
		s.before(first, q.stop, DependentsFirst, preferRunning)
	}
}

// stopsUsing reports whether the plan ends a uses link.
func (s *scheduler) stopsUsing(in *decide.Instance, l *facts.Link) bool {
	if in.Goes() {
		return in.When != decide.IfUnused
	}
	return in.IsCurrent() && in.Slot.Work.Writes() && !facts.Names(s.Needs(in), l.Group, desired.Uses)
}

// lettingGo returns the step that ends an instance's uses links.
func (s *scheduler) lettingGo(in *decide.Instance) stepID {
	if in.Goes() {
		return s.gone(in)
	}
	return s.of(in).written
}

// beforeDeletes returns a join that comes before every deletion in g, if there is one.
func (s *scheduler) beforeDeletes(g *decide.Group) (join stepID) {
	for in := range flat.Each(g.Instances) {
		if in.Deleted() {
			if join == 0 {
				join = s.newJoin()
			}
			s.beforeDelete(join, in)
		}
	}
	return join
}

// prefetchUsed reads ahead what some instances use, one level of pointers at a
// time. It only makes large plans faster: see [catalog.Prefetch].
func (s *scheduler) prefetchUsed(batch []decide.Instance, unused []stepID) {
	var p catalog.Prefetch
	used := make([]*decide.Group, 0, 4*catalog.Batch)
	for in := range flat.Each(batch) {
		for _, l := range in.Links {
			if l.Sort == desired.Uses && in.Goes() && len(used) < cap(used) && unused[l.Group] == notLookedAt {
				used = append(used, &s.Groups[l.Group])
			}
		}
	}
	for _, g := range used {
		p.Int(len(g.Instances))
	}
	for _, g := range used {
		if len(g.Instances) > 0 {
			p.Int(int(g.Instances[0].ID))
		}
	}
	for _, g := range used {
		if len(g.Instances) > 0 {
			p.Int(int(g.Instances[0].Barrier) + int(s.of(&g.Instances[0]).remove))
		}
	}
	p.Done()
}
