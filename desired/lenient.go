package desired

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/internal/sealed"
)

// NewLenient is [New] for resources that come from many hands, where one at fault
// must not stop the rest. A plan holds such a resource, and what needs it, and never
// takes it for unwanted. That covers an unknown need, a cycle, a claim that is made
// twice, and a value that the planner cannot read.
//
// It still fails if a key is incomplete or is given twice, or if there are too many resources.
func NewLenient(resources ...Resource) (*Spec, error) {
	spec, c := check(resources)
	found := map[int32]error{}
	note := func(i int32, err error) {
		if i >= 0 && found[i] == nil {
			found[i] = err
		}
	}
	for _, fault := range c.faults {
		i := c.Index.Find(fault.Key.plain())
		if fault.Key.incomplete() || errors.Is(fault, ErrTooLarge) || errors.Is(fault, ErrDuplicateKey) && fault.Related == nil {
			return nil, c.err()
		}
		note(i, fault.Err)
	}
	for _, fault := range c.faults { // neither of two rivals is the right one
		if errors.Is(fault, ErrDuplicateClaim) && fault.Related != nil {
			note(c.Index.Find(fault.Related[0].plain()), fmt.Errorf("%w: %v has one of its claims too; only one can have it", ErrDuplicateClaim, fault.Key))
		}
	}
	sizes := map[int32]int{}
	for _, tangle := range c.tangles {
		sizes[tangle]++
	}
	for i, tangle := range c.tangles {
		if sizes[tangle] > 1 {
			note(int32(i), fmt.Errorf("%w: it needs itself, through others; remove one of those needs", ErrCycle))
		}
	}
	if len(found) > 0 {
		sound := slices.Clone(c.Resources)
		for i := range found {
			sound[i] = c.standIn(i)
		}
		spec, _ = check(sound) // with the same indexes, and no fault
	}
	sealed.Open(spec).Faults = found
	return spec, nil
}

// standIn returns what can be kept of a resource at fault: what protects its instances, and those that they are linked to.
func (c *checker) standIn(i int32) Resource {
	r := &c.Resources[i]
	kept, needs := Resource{Key: r.Key, Data: r.Data, Protect: r.Protect, Retain: r.Retain}, r.Needs
	if r.Replicas != nil {
		for _, m := range r.Replicas.Members {
			needs = slices.Concat(needs, m.Needs)
		}
	}
	for _, need := range needs {
		to := c.Index.Find(need.On.plain())
		if to >= 0 && to != i && (c.tangles == nil || c.tangles[to] != c.tangles[i]) {
			kept.Needs = append(kept.Needs, Need{On: need.On, Link: min(need.Link, Bound), Optional: need.Optional})
		}
	}
	for _, key := range r.Formerly {
		if heir, ok := c.Formerly[key]; ok && heir == i {
			kept.Formerly = append(kept.Formerly, key)
		}
	}
	return kept
}
