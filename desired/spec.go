// Package desired describes what should exist: resources, with their values
// and what they need of each other.
//
//	spec, err := desired.New(
//		desired.Resource{Key: db, Value: dbSettings},
//		desired.Resource{Key: web, Value: webSettings, Needs: []desired.Need{{On: db}}},
//	)
//
// Start with [Key], [Resource] and [Need]. [New] checks the resources, and returns an
// immutable [Spec] for package plan. [Replicas] makes a resource a set, and [Take] has it
// take an output of another.
package desired

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/internal/sealed"
)

// A Spec is a checked set of resources. It is immutable, safe for concurrent
// use, and cheap to plan again, as it remembers the digests of its values.
type Spec struct{ contents }

type contents = sealed.Box[catalog.Spec[Key, Resource]]

// New returns a Spec of the resources, whose order means nothing. It keeps what
// they point to, so the caller must not change a value, a slice or Replicas
// afterwards.
//
// The error joins an [*Error] for each fault.
func New(resources ...Resource) (*Spec, error) {
	spec, c := check(resources)
	if len(c.faults) == 0 {
		return spec, nil
	}
	return nil, c.err()
}

func check(resources []Resource) (*Spec, checker) {
	spec := new(Spec)
	c := checker{Spec: sealed.Open(spec)}
	c.Resources, c.Given = catalog.Sorted(resources, func(r *Resource) *catalog.Key { return r.Key.plain() })
	sorted := c.Resources
	c.Index = catalog.NewIndex(len(sorted), func(i int32) *catalog.Key { return sorted[i].Key.plain() })
	c.checkResources()
	c.linkNeeds()
	slices.SortFunc(c.faults, func(a, b *Error) int {
		return cmp.Or(a.Key.Compare(b.Key), strings.Compare(a.Err.Error(), b.Err.Error()))
	})
	c.faults = slices.CompactFunc(c.faults, func(a, b *Error) bool { return a.Error() == b.Error() })
	return spec, c
}

func (c *checker) err() error {
	var joined []error
	for _, fault := range c.faults {
		joined = append(joined, fault)
	}
	return faults.Join(joined...)
}

// Len returns the number of resources.
func (s *Spec) Len() int { return len(s.resources()) }

// All returns the resources in the order of their keys.
func (s *Spec) All() iter.Seq[Resource] { return slices.Values(s.resources()) }

// Get returns the resource with a key.
func (s *Spec) Get(key Key) (Resource, bool) {
	if s.Len() > 0 {
		if i := sealed.Open(s).Index.Find(key.plain()); i >= 0 {
			return s.resources()[i], true
		}
	}
	return Resource{}, false
}

func (s *Spec) resources() []Resource {
	if s == nil {
		return nil
	}
	return sealed.Open(s).Resources
}

// A checker fills a spec, and gathers its faults.
type checker struct {
	*catalog.Spec[Key, Resource]
	ahead     []*catalog.Key
	claimants map[string]Key
	faults    []*Error
	tangles   []int32 // if there are cycles, resources on the same ones have the same number

	takesOutputs bool // some need so far does
}

func (c *checker) fail(r *Resource, cause error, detail string, related ...Key) {
	c.faults = append(c.faults, &Error{Key: r.Key, Err: fmt.Errorf("%w: %s", cause, detail), Related: related})
}

// linkNeeds turns needs into indexes, and orders the resources by them.
func (c *checker) linkNeeds() {
	total := 0
	for i := range c.Resources {
		total += len(c.Resources[i].Needs)
	}
	c.Needs = graph.NewLists[catalog.Need](len(c.Resources), total)
	before := graph.NewLists[int32](len(c.Resources), total)
	needs, targets := make([]catalog.Need, 0, 8), make([]int32, 0, 8)
	for i := range c.Resources {
		if catalog.Due(i, len(c.Resources)) {
			c.prefetchNeeds(catalog.Ahead(c.Resources, i))
		}
		r := &c.Resources[i]
		needs = c.resolve(needs[:0], r, r.Needs)
		c.Needs.Add(needs...)
		targets = appendTargets(targets[:0], needs)
		if r.Replicas != nil && len(r.Replicas.Members) > 0 {
			for _, m := range c.linkMembers(int32(i), needs) {
				targets = appendTargets(targets, m.Needs)
			}
		}
		if before.Add(targets...); c.takesOutputs {
			c.linkTakes(int32(i))
		}
	}
	var acyclic bool
	if c.Order, acyclic = graph.Sort(&before); acyclic {
		return
	}
	c.tangles = graph.Components(&before)
	for _, cycle := range graph.Cycles(&before) {
		keys := make([]Key, len(cycle))
		for i, node := range cycle {
			keys[i] = c.Resources[node].Key
		}
		c.faults = append(c.faults, cycleError(keys))
	}
}

func (c *checker) prefetchNeeds(batch []Resource) {
	c.ahead = c.ahead[:0]
	for i := range batch {
		for j := range batch[i].Needs {
			c.ahead = append(c.ahead, batch[i].Needs[j].On.plain())
		}
	}
	c.Index.Prefetch(c.ahead)
}

func appendTargets(dst []int32, needs []catalog.Need) []int32 {
	for _, need := range needs {
		dst = append(dst, need.To)
	}
	return dst
}

func (c *checker) linkMembers(i int32, shared []catalog.Need) []catalog.Member {
	r := &c.Resources[i]
	declared := r.Replicas.Members
	members := make([]catalog.Member, len(declared))
	for j := range declared {
		members[j] = catalog.Member{Index: j, Needs: c.resolve(slices.Clone(shared), r, declared[j].Needs)}
	}
	slices.SortFunc(members, func(a, b catalog.Member) int {
		return cmp.Compare(declared[a.Index].Ordinal, declared[b.Index].Ordinal)
	})
	if c.Members == nil {
		c.Members = map[int32][]catalog.Member{}
	}
	c.Members[i] = members
	return members
}

// resolve adds needs to dst, and leaves one for each target, in order.
func (c *checker) resolve(dst []catalog.Need, r *Resource, needs []Need) []catalog.Need {
	for i := range needs {
		need := &needs[i]
		c.takesOutputs = c.takesOutputs || need.Input != nil
		switch to := c.Index.Find(need.On.plain()); {
		case need.Link > Bound:
			c.fail(r, ErrInvalidField, fmt.Sprintf("its link to %v is none of Uses, Attached and Bound", need.On), need.On)
		case to >= 0:
			link := need.Link
			if link != Uses && c.Resources[to].Mode == Task {
				link = Uses // there is no instance to hold
			}
			dst = append(dst, catalog.Need{To: to, Link: uint8(link), Flags: need.flags()})
			if c.Flags |= need.flags(); link == Bound {
				c.Flags |= catalog.Binding
			}
		case !need.Optional:
			c.fail(r, ErrUnknownDependency, fmt.Sprintf("%v is not in the spec; add it, as External if it is not yours, or make the need Optional", need.On), need.On)
		}
	}
	if len(dst) < 2 {
		return dst
	}
	slices.SortFunc(dst, func(a, b catalog.Need) int { return int(a.To - b.To) })
	merged := dst[:1]
	for _, need := range dst[1:] {
		if last := &merged[len(merged)-1]; last.To == need.To {
			optional := last.Flags & need.Flags & catalog.Optional
			last.Link, last.Flags = max(last.Link, need.Link), (last.Flags|need.Flags)&^catalog.Optional|optional
		} else {
			merged = append(merged, need)
		}
	}
	return merged
}

func (n *Need) flags() (flags catalog.Flags) {
	for i, set := range [...]bool{n.Ready, n.Optional, n.Restart, n.Content, n.Input != nil} {
		if set {
			flags |= 1 << i
		}
	}
	return flags
}
