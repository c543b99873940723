package desired

import (
	"fmt"

	"github.com/reconplan/reconplan/internal/catalog"
)

func (c *checker) checkResources() {
	for i := range c.Resources {
		r := &c.Resources[i]
		switch {
		case r.Key.incomplete():
			c.fail(r, ErrInvalidKey, "give it a kind and a name")
		case i > 0 && r.Key == c.Resources[i-1].Key:
			c.fail(r, ErrDuplicateKey, "it is declared more than once; rename or remove one")
		}
		if r.Mode > Task {
			c.fail(r, ErrInvalidField, "its mode is none of Managed, External and Task")
		}
		if r.State > Either {
			c.fail(r, ErrInvalidField, "its state is none of Running, Stopped and Either")
		}
		c.checkFormerly(int32(i))
		c.claim(r, r.Claims)

		size := 1
		if r.Replicas != nil {
			size = c.checkReplicas(r)
		}
		if size > catalog.Limit-c.Replicas {
			c.fail(r, ErrTooLarge, "a plan holds at most 10,000,000 resources and replicas")
		} else {
			c.Replicas += size
		}
	}
}

func (c *checker) checkFormerly(i int32) {
	r := &c.Resources[i]
	for _, key := range r.Formerly {
		switch heir, taken := c.Formerly[key]; {
		case key.incomplete():
			c.fail(r, ErrInvalidKey, fmt.Sprintf("its former key %v needs a kind and a name", key), key)
		case c.Index.Find(key.plain()) >= 0:
			c.fail(r, ErrDuplicateKey, fmt.Sprintf("its former key %v is still in the spec; remove one of them", key), key)
		case taken && heir != i:
			rival := c.Resources[heir].Key
			c.fail(r, ErrDuplicateKey, fmt.Sprintf("%v was formerly %v too; only one can be", rival, key), rival)
		case c.Formerly == nil:
			c.Formerly = map[Key]int32{key: i}
		default:
			c.Formerly[key] = i
		}
	}
}

func (c *checker) claim(r *Resource, claims []string) {
	for _, claim := range claims {
		switch rival, taken := c.claimants[claim]; {
		case claim == "":
			c.fail(r, ErrInvalidField, "one of its claims is empty")
		case taken && rival != r.Key:
			c.fail(r, ErrDuplicateClaim, fmt.Sprintf("%v claims %q too; only one can have it", rival, claim), rival)
		case c.claimants == nil:
			c.claimants = map[string]Key{claim: r.Key}
		default:
			c.claimants[claim] = r.Key
		}
	}
}

// checkReplicas returns the size of a set.
func (c *checker) checkReplicas(r *Resource) int {
	set := r.Replicas
	switch {
	case set.Count < 0:
		c.fail(r, ErrInvalidReplicas, fmt.Sprintf("the count is %d; it must be 0 or more", set.Count))
	case len(set.Members) > 0 && (set.Count > 0 || set.Claims != nil):
		c.fail(r, ErrInvalidReplicas, "it has Members, so it can have neither Count nor a Claims function")
	case r.Mode != Managed:
		c.fail(r, ErrInvalidReplicas, "only a managed resource can be a set")
	}
	size := max(set.Count, len(set.Members))
	if size > 1 && len(r.Claims) > 0 {
		c.fail(r, ErrDuplicateClaim, fmt.Sprintf("its %d replicas would share %q; give each its own", size, r.Claims[0]))
	}
	c.checkMembers(r)
	if set.Rollout != nil {
		if flaw := set.Rollout.flaw(); flaw != "" {
			c.fail(r, ErrInvalidReplicas, flaw)
		}
	}
	return size
}

func (c *checker) checkMembers(r *Resource) {
	ordinals, claimants := map[int]bool{}, map[string]int{}
	for _, m := range r.Replicas.Members {
		if m.Ordinal < 0 || m.Ordinal > catalog.MaxOrdinal {
			c.fail(r, ErrInvalidReplicas, fmt.Sprintf("ordinal %d is negative, or over a billion", m.Ordinal))
		} else if ordinals[m.Ordinal] {
			c.fail(r, ErrInvalidReplicas, fmt.Sprintf("ordinal %d is repeated; give each member its own", m.Ordinal))
		}
		ordinals[m.Ordinal] = true
		c.claim(r, m.Claims)
		for _, claim := range m.Claims {
			if rival, taken := claimants[claim]; taken && rival != m.Ordinal {
				c.fail(r, ErrDuplicateClaim, fmt.Sprintf("several members claim %q; give each its own", claim))
			}
			claimants[claim] = m.Ordinal
		}
	}
}

func (r *Rollout) flaw() string {
	down, up := r.MaxUnavailable, r.MaxSurge
	switch {
	case down.n < 0 || up.n < 0:
		return "MaxUnavailable and MaxSurge cannot be negative"
	case down.percent && down.n > 100:
		return "MaxUnavailable cannot be over 100%"
	case down.set && down.n == 0 && up.n == 0:
		return "with MaxUnavailable and MaxSurge both zero, the rollout can never move; raise one"
	case r.Leader > OnApproval:
		return "the leader policy is none of HandOver, InPlace and OnApproval"
	}
	return ""
}
