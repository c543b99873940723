package facts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// digests are those of a spec's values under one set of kinds. The spec remembers the latest.
type digests struct {
	kinds     *kinds.Set
	resources []hash.Digest
	members   map[int32][]hash.Digest
	takes     map[catalog.Replica][]Take
	secrets   map[catalog.Replica]*diff.Rules
	faults    map[int32]error // of a lenient spec, by resource
	err       error
}

// CheckSpec returns the faults of a spec that only its kinds can show.
func CheckSpec(spec *Spec, set *kinds.Set) error {
	_, err := digestsOf(spec, set, nil)
	return err
}

// Fault returns what is wrong with a resource of a lenient spec, if anything.
func (w *World) Fault(g *Group) error { return w.digests.faults[g.Index] }

func digestsOf(spec *Spec, set *kinds.Set, atRest map[desired.Key]bool) (*digests, error) {
	if d, ok := spec.Memo.Load().(*digests); ok && d.kinds == set {
		return d, d.err
	}
	d := &digests{kinds: set, resources: make([]hash.Digest, len(spec.Resources))}
	var (
		k        *kinds.Kind
		kindName string
		errs     []error
	)
	if spec.Flags&(catalog.Content|catalog.Takes|catalog.Binding) != 0 {
		atRest = nil // a record or a token may rest on another resource's digest
	}
	for n, i := range spec.Given {
		if catalog.Due(n, len(spec.Given)) {
			prefetchResources(spec, catalog.Ahead(spec.Given, n))
		}
		r := &spec.Resources[i]
		if n == 0 || r.Key.Kind != kindName {
			k, kindName = set.Of(r.Key.Kind), r.Key.Kind
		}
		fail := func(err error) {
			if err != nil {
				errs = append(errs, &desired.Error{Key: r.Key, Err: err})
			}
		}
		fail(mismatch(k, spec, i))
		if k.Digest != nil || atRest != nil && r.Replicas == nil && atRest[r.Key] {
			continue
		}
		var err error
		d.resources[i], err = k.Recorded.Sum(r.Value)
		fail(err)
		if r.Replicas != nil && len(r.Replicas.Members) > 0 {
			fail(d.addMembers(k, r, i, spec.Members[i]))
		}
	}
	errs = append(errs, d.addTakes(spec)...)
	slices.SortFunc(errs, func(x, y error) int { return cmp.Compare(x.Error(), y.Error()) })
	if spec.Faults == nil {
		d.err = faults.Join(errs...)
	} else {
		d.faults = maps.Clone(spec.Faults)
		for _, err := range errs {
			fault, _ := errors.AsType[*desired.Error](err) // they all are
			i := spec.Index.Find((*catalog.Key)(&fault.Key))
			d.faults[i] = cmp.Or(d.faults[i], fault.Err)
		}
	}
	spec.Memo.Store(d)
	return d, d.err
}

func (d *digests) addMembers(k *kinds.Kind, r *desired.Resource, i int32, members []catalog.Member) error {
	if d.members == nil {
		d.members = map[int32][]hash.Digest{}
	}
	var errs []error
	for _, m := range members {
		digest, declared := d.resources[i], &r.Replicas.Members[m.Index]
		if declared.Value != nil {
			var err error
			if digest, err = k.Recorded.Sum(declared.Value); err != nil {
				errs = append(errs, fmt.Errorf("member %d: %w", declared.Ordinal, err))
			}
		}
		d.members[i] = append(d.members[i], digest)
	}
	return faults.Join(errs...)
}

// mismatch says why resource i cannot be of kind k, if so.
func mismatch(k *kinds.Kind, spec *Spec, i int32) error {
	r := &spec.Resources[i]
	if spec.Flags&catalog.Restart != 0 && !k.Startable && r.Mode == desired.Managed {
		lists := [][]Need{spec.Needs.Of(i)}
		for _, m := range spec.Members[i] {
			lists = append(lists, m.Needs)
		}
		for _, needs := range lists {
			if n := flat.Find(needs, func(n *Need) bool { return n.Is(catalog.Restart) }); n != nil {
				return fmt.Errorf("%w: its need of %v has Restart set, but its kind is not Startable", desired.ErrInvalidField, spec.Resources[n.To].Key)
			}
		}
	}
	if set := r.Replicas; set != nil && set.Rollout != nil && len(set.Members) > 0 && k.Replace != kinds.CreateFirst {
		if unavailable, _ := set.Rollout.Limits(len(set.Members)); unavailable == 0 {
			return fmt.Errorf("%w: members can surge only if their kind is replaced CreateFirst, so the rollout can never move; raise MaxUnavailable", desired.ErrInvalidReplicas)
		}
	}
	return nil
}

// Digest returns what a record says of a replica's desired value. A kind's own
// digest also sees the bindings among the observed and the recorded links.
func (w *World) Digest(r Replica, observed, recorded []observe.Link) (hash.Digest, error) {
	switch g := r.Group; {
	case g.Kind.Digest != nil:
		return g.Kind.CallDigest(kinds.Subject{Resource: r.resource(), Links: kinds.Bindings(observed, recorded)})
	case r.Filled != nil:
		return r.Filled.Digest, nil
	case r.Member != NoMember:
		return w.digests.members[g.Index][r.Member], nil
	}
	return w.digests.resources[r.Group.Index], nil
}

// Identity stands for all of a desired value that matters, whatever exists. Of a template, it leaves out the outputs.
func (w *World) Identity(g *Group, member Member) hash.Digest {
	return w.identity(Replica{Group: g, Member: member})
}

func (w *World) identity(r Replica) hash.Digest {
	if k := r.Group.Kind; k.Digest != nil || k.Record == kinds.WriteOnce {
		if digest, err := k.Whole.Sum(r.Value()); err == nil {
			return digest
		}
	}
	digest, _ := w.Digest(r, nil, nil)
	return digest
}

// ShortDigest returns the first letters of the digest of some strings.
func ShortDigest(parts []string, size int) string {
	digest, _ := hash.Of(parts) // strings can always be read
	return string(digest[len("v1-"):][:size])
}
