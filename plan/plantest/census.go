package plantest

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A slot is the place of an instance, which outlasts its id.
type slot struct {
	key     desired.Key
	ordinal int
}

func slotOf(in *observe.Instance) slot { return slot{in.Key, in.Ordinal} }

func (s slot) target() plan.Target { return plan.Target{Key: s.key, Ordinal: s.ordinal} }

func (s slot) String() string { return s.target().String() }

func (s slot) compare(other slot) int {
	return cmp.Or(s.key.Compare(other.key), cmp.Compare(s.ordinal, other.ordinal))
}

// A life is where an instance came from.
type life struct {
	slot        slot // that it first had
	id          string
	serial      int  // in order of birth
	born        int  // the edition that it was made for, or -1 if it was there at the start
	misbegotten bool // by a plan that was wrong about the world
	late        bool // by a plan that was behind the input
}

// A sight is the world at one time. It never changes, and an unchanged world keeps its sight.
type sight struct {
	instances []observe.Instance
	lives     []*life // of each
	entries   []entry // once they have been needed
}

// An entry is an instance of a sight.
type entry struct {
	*observe.Instance
	*life
	summary *summary
}

// inOrder returns the instances by slot, and then by age.
func (v *sight) inOrder() []entry {
	if v.entries == nil {
		v.entries = make([]entry, len(v.instances))
		for i := range v.instances {
			v.entries[i] = entry{Instance: &v.instances[i], life: v.lives[i]}
		}
		slices.SortFunc(v.entries, func(a, b entry) int {
			return cmp.Or(slotOf(a.Instance).compare(slotOf(b.Instance)), cmp.Compare(a.serial, b.serial))
		})
	}
	return v.entries
}

// A census follows each instance of a runtime, from its birth to its deletion.
type census struct {
	world  *sight
	lives  []*life
	losses []loss
}

// A loss is an instance that has been deleted, by whomever.
type loss struct {
	entry
	edition int
}

// An identity tells an instance from all others that exist with it.
type identity struct {
	id        string
	slot      slot // only a kind, if there is an id: one object may be listed under two
	temporary bool
}

func identityOf(in *observe.Instance) identity {
	if in.ID != "" {
		return identity{id: in.ID, slot: slot{key: desired.Key{Kind: in.Key.Kind}}}
	}
	return identity{slot: slotOf(in), temporary: in.Temporary}
}

// sortedCopies returns an Observe for a fake that may hand out its own list, or list in any order.
func sortedCopies(list func() []observe.Instance) func() []observe.Instance {
	return func() []observe.Instance {
		instances := slices.Clone(list())
		slices.SortStableFunc(instances, func(a, b observe.Instance) int {
			return cmp.Or(slotOf(&a).compare(slotOf(&b)), cmp.Compare(a.ID, b.ID))
		})
		return instances
	}
}

// look observes the runtime. What is new gets a life like the given one. It returns what has been deleted.
func (s *story) look(newborn life) []loss {
	was, now := cmp.Or(s.world, new(sight)), &sight{instances: s.Observe()}
	if s.world != nil && sameInstances(was.instances, now.instances) {
		return nil
	}
	now.lives = make([]*life, len(now.instances))
	earlier, stays := finder{instances: was.instances}, make([]bool, len(was.instances))
	for i := range now.instances {
		in := &now.instances[i]
		if j := earlier.find(in, i); j >= 0 {
			now.lives[i], stays[j] = was.lives[j], present(in)
			continue
		}
		newborn.slot, newborn.id, newborn.serial = slotOf(in), in.ID, len(s.lives)
		now.lives[i] = new(newborn)
		s.lives = append(s.lives, now.lives[i])
	}
	known := len(s.losses)
	for j := range was.instances {
		if in := &was.instances[j]; !stays[j] && present(in) {
			s.losses = append(s.losses, loss{entry{Instance: in, life: was.lives[j]}, s.now})
		}
	}
	s.world = now
	return s.losses[known:]
}

func sameInstances(a, b []observe.Instance) bool {
	same := len(a) == len(b)
	for i := 0; same && i < len(a); i++ {
		same = a[i].Version == b[i].Version
	}
	return same && allAlike(a, b)
}

func allAlike(a, b []observe.Instance) bool {
	same := len(a) == len(b)
	for i := 0; same && i < len(a); i++ {
		same = alike(&a[i], &b[i])
	}
	return same
}

// A finder finds instances in an earlier list, in which most have the same place.
type finder struct {
	instances []observe.Instance
	places    map[identity]int // from 1
}

func (f *finder) find(in *observe.Instance, likely int) int {
	wanted := identityOf(in)
	for i := likely; i < min(likely+2, len(f.instances)); i++ {
		if identityOf(&f.instances[i]) == wanted {
			return i
		}
	}
	if f.places == nil {
		f.places = make(map[identity]int, len(f.instances))
		for i := range f.instances {
			f.places[identityOf(&f.instances[i])] = i + 1
		}
	}
	return f.places[wanted] - 1
}
