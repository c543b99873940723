package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/internal/value"
	"github.com/reconplan/reconplan/observe"
)

// digests are those of a spec's values under one planner. The spec remembers
// the latest.
type digests struct {
	planner   *Planner
	resources []hash.Digest
	members   map[int32][]hash.Digest
	err       error
}

// digestsOf hashes a spec, and checks what only its kinds can show.
func (p *Planner) digestsOf(spec *indexedSpec) (*digests, error) {
	if d, ok := spec.Memo.Load().(*digests); ok && d.planner == p {
		return d, d.err
	}
	d := &digests{planner: p, resources: make([]hash.Digest, len(spec.Resources))}
	var (
		k        *kind
		kindName string
		errs     []error
	)
	for n, i := range spec.Given {
		if catalog.Due(n, len(spec.Given)) {
			prefetchResources(spec, catalog.Ahead(spec.Given, n))
		}
		r := &spec.Resources[i]
		if n == 0 || r.Key.Kind != kindName {
			k, kindName = p.kind(r.Key.Kind), r.Key.Kind
		}
		fail := func(err error) {
			if err != nil {
				errs = append(errs, &desired.Error{Key: r.Key, Err: err})
			}
		}
		fail(k.admits(r, spec, i))
		if k.Digest != nil {
			continue
		}
		var err error
		d.resources[i], err = k.recorded.Sum(r.Value)
		fail(err)
		if r.Replicas != nil && len(r.Replicas.Members) > 0 {
			fail(d.addMembers(k, r, i, spec.Members[i]))
		}
	}
	slices.SortFunc(errs, func(x, y error) int { return cmp.Compare(x.Error(), y.Error()) })
	d.err = faults.Join(errs...)
	spec.Memo.Store(d)
	return d, d.err
}

func (d *digests) addMembers(k *kind, r *desired.Resource, i int32, members []catalog.Member) error {
	if d.members == nil {
		d.members = map[int32][]hash.Digest{}
	}
	var errs []error
	for _, m := range members {
		digest, declared := d.resources[i], &r.Replicas.Members[m.Index]
		if declared.Value != nil {
			var err error
			if digest, err = k.recorded.Sum(declared.Value); err != nil {
				errs = append(errs, fmt.Errorf("member %d: %w", declared.Ordinal, err))
			}
		}
		d.members[i] = append(d.members[i], digest)
	}
	return faults.Join(errs...)
}

// admits says why a resource cannot be of kind k.
func (k *kind) admits(r *desired.Resource, spec *indexedSpec, i int32) error {
	if spec.Flags&catalog.Restart != 0 && !k.Startable && r.Mode == desired.Managed {
		lists := [][]need{spec.Needs.Of(i)}
		for _, m := range spec.Members[i] {
			lists = append(lists, m.Needs)
		}
		for _, needs := range lists {
			for _, n := range needs {
				if n.Is(catalog.Restart) {
					return fmt.Errorf("%w: its need of %v has Restart set, but its kind is not Startable", desired.ErrInvalidField, spec.Resources[n.To].Key)
				}
			}
		}
	}
	if set := r.Replicas; set != nil && set.Rollout != nil && len(set.Members) > 0 && k.Replace != CreateFirst {
		if unavailable, _ := set.Rollout.Limits(len(set.Members)); unavailable == 0 {
			return fmt.Errorf("%w: members can surge only if their kind is replaced CreateFirst, so the rollout can never move; raise MaxUnavailable", desired.ErrInvalidReplicas)
		}
	}
	return nil
}

// digest returns what a record says of the desired value, given what the
// instance is bound to.
func (b *builder) digest(g *group, member int32, ordinal int, bound func() []observe.Link) (hash.Digest, error) {
	switch {
	case g.kind.Digest != nil:
		return g.kind.ownDigest(Subject{Resource: g.declared(member, ordinal), Links: bound()})
	case member != noMember:
		return b.digests.members[g.index][member], nil
	}
	return b.digests.resources[g.index], nil
}

func (k *kind) ownDigest(s Subject) (digest hash.Digest, err error) {
	defer value.Recover(&err)
	return k.Digest(s)
}

// identity stands for all of a desired value that matters, whatever exists.
func (b *builder) identity(g *group, member int32) hash.Digest {
	if g.kind.Digest != nil || g.kind.Record == WriteOnce {
		if digest, err := g.kind.whole.Sum(g.value(member)); err == nil {
			return digest
		}
	}
	digest, _ := b.digest(g, member, 0, func() []observe.Link { return nil })
	return digest
}

func shortDigest(parts []string, size int) string {
	digest, _ := hash.Of(parts) // strings can always be read
	return string(digest[len("v1-"):][:size])
}
