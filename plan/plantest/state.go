package plantest

import (
	"fmt"
	"hash/maphash"
	"math/bits"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// Two stories are in the same state if they have the same world, input and
// memory, and the same operations left in the same order. Which plan those come
// from does not count, so the plan after a crash mostly joins the one before it.

// A state is a hash of all that the rest of a story depends on.
type state = uint64

var stateSeed = maphash.MakeSeed()

func hashOf[T comparable](v T) uint64 { return maphash.Comparable(stateSeed, v) }

func mix(sum uint64, parts ...uint64) uint64 {
	for _, part := range parts {
		sum = hashOf([2]uint64{sum, part})
	}
	return sum
}

func hashValue(v any) uint64 {
	if v == nil {
		return 0
	}
	digest, err := hash.Of(v)
	if err != nil {
		return hashOf(fmt.Sprintf("%#v", v))
	}
	return hashOf(digest)
}

// remember adds to what the controller has been told. A memory cannot be read, but it depends on nothing else.
func (s *story) remember(news uint64) {
	if s.remembers && s.logic != nil {
		s.memory = mix(s.memory, news)
	}
}

// A summary is an instance with its ids and its version set apart.
type summary struct {
	content uint64
	linked  []string
}

func (e *entry) summarize() *summary {
	if e.summary != nil {
		return e.summary
	}
	in, record := e.Instance, recordOf(e.Instance)
	e.summary = new(summary)
	sum := hashOf(plainPart(in))
	text := in.Record
	if len(record.Links) > 0 {
		for i := range record.Links {
			e.summary.linked, record.Links[i].ID = append(e.summary.linked, record.Links[i].ID), ""
		}
		text = record.String()
	}
	for _, l := range in.Links {
		e.summary.linked, l.ID = append(e.summary.linked, l.ID), ""
		sum = mix(sum, hashOf(l))
	}
	for _, claim := range in.Claims {
		sum = mix(sum, hashOf(claim))
	}
	if in.Outputs != nil {
		sum = mix(sum, hashOf(fmt.Sprint(*in.Outputs))) // the pointer would print their names alone
	}
	e.summary.content = mix(sum, hashOf(text), hashValue(in.Value), hashValue(in.Applied), hashValue(in.Data))
	return e.summary
}

// exactly returns a hash of an instance, with its ids and its version as they are.
func (e *entry) exactly() uint64 {
	sum := mix(e.summarize().content, hashOf([2]string{e.ID, e.Version}))
	for _, id := range e.summary.linked {
		sum = mix(sum, hashOf(id))
	}
	return sum
}

func (v *sight) exactly() (sum uint64) {
	for i := range v.inOrder() {
		sum += v.entries[i].exactly()
	}
	return sum
}

// A namer numbers ids and versions in the order in which it meets them, as a
// runtime hands them out in whatever order the operations ran.
type namer map[[2]string]uint64

func (n namer) name(id, version string) uint64 {
	key := [2]string{id, version}
	if key != [2]string{} && n[key] == 0 {
		n[key] = uint64(len(n) + 1)
	}
	return n[key]
}

func (n namer) hash(v *sight) (sum uint64) {
	for i, entries := 0, v.inOrder(); i < len(entries); i++ {
		e := &entries[i]
		sum = mix(sum, e.summarize().content, n.name(e.ID, "")<<32|n.name(e.ID, e.Version))
		for _, id := range e.summary.linked {
			sum = mix(sum, n.name(id, ""))
		}
	}
	return sum
}

// states returns the state of a story, and that with its past, which matters
// only while a cache can still fall behind.
func (s *story) states(withPast bool) (bare, full state) {
	n := namer{}
	bare = mix(n.hash(s.world), hashOf(s.agenda.String()), s.memory, hashOf([...]int{s.now, s.idlePasses}), hashOf([...]bool{s.atRest, len(s.passes) == 0}))
	for _, e := range s.world.inOrder() {
		bare = mix(bare, hashOf(life{born: e.born, misbegotten: e.misbegotten, late: e.late}))
	}
	for _, key := range s.meddled {
		bare += hashOf(key)
	}
	if s.isWalking() {
		bare = mix(bare, s.hashRemainder(n), hashOf(s.sawEdition), hashOf(s.disturbed))
	}
	if s.isWalking() && s.misled {
		bare = mix(bare, n.hash(s.view))
	}
	if !withPast {
		return bare, bare
	}
	full = mix(bare, hashOf(s.restarted), hashOf(s.stillBehind()))
	if !s.restarted {
		full = mix(full, hashOf([...]int{s.sawEdition, s.sawMoment}))
	}
	for _, m := range s.oldWorlds() {
		full = mix(full, hashOf(m.edition), n.hash(m.world))
	}
	return bare, full
}

// A sketch is what is known of an operation before a walk comes to it.
type sketch struct {
	content      uint64 // 0 for a join
	target, peer plan.Target
	follows      []uint64 // a bit for each operation that it comes after, directly or not
}

func (p *pass) sketches() []sketch {
	sketches, values := make([]sketch, p.plan.Len()), map[desired.Key]uint64{}
	words := (len(sketches) + 63) / 64
	for op := range p.plan.Operations() {
		k := sketch{target: op.Target, peer: op.Peer, follows: make([]uint64, words)}
		for _, id := range op.After {
			k.follows[(id-1)/64] |= 1 << ((id - 1) % 64)
			for i, word := range sketches[id-1].follows {
				k.follows[i] |= word
			}
		}
		if _, known := values[op.Key]; !known {
			r, _ := p.spec.Get(op.Key)
			values[op.Key] = hashTemplates(&r)
		}
		if op.Action != plan.Join {
			record := recordOf(&observe.Instance{Record: op.Record})
			k.content = mix(values[op.Key], hashOf(struct {
				operationName
				generation            observe.Generation
				owner, unfollowed     string
				temporary, bestEffort bool
			}{nameOf(&op), record.Generation, record.Owner, record.Unfollowed, op.Temporary, op.BestEffort}))
		}
		sketches[op.ID-1] = k
	}
	return sketches
}

// hashTemplates returns a hash of a resource's values, before they take any output.
func hashTemplates(r *desired.Resource) uint64 {
	sum := hashValue(r.Value)
	if r.Replicas != nil {
		for _, m := range r.Replicas.Members {
			sum = mix(sum, hashValue(m.Value))
		}
	}
	return sum
}

// hashRemainder returns a hash of the operations that are yet to run, each with those that it waits for.
func (s *story) hashRemainder(n namer) (sum uint64) {
	name := func(t plan.Target) uint64 {
		if t.InstanceID == "" {
			t.InstanceID = s.made[slot{t.Key, t.Ordinal}]
		}
		return n.name(t.InstanceID, "")
	}
	sketches := s.lastPass().outline()
	left := make([]uint64, len(sketches)+2) // and the operations before and after the plan
operations:
	for i := range sketches {
		k, waitsFor := &sketches[i], uint64(0)
		if _, ended := s.ended[i+1]; ended || k.content == 0 {
			continue
		}
		for w, word := range k.follows {
			for ; word != 0; word &= word - 1 {
				earlier := w*64 + bits.TrailingZeros64(word)
				if waitsFor += left[earlier]; left[earlier] == 0 && s.ended[earlier+1] != plan.StateSucceeded {
					continue operations // it will not run in this pass
				}
			}
		}
		left[i] = mix(k.content, name(k.target)<<32|name(k.peer))
		sum += mix(left[i], waitsFor)
	}
	for _, op := range [...]*plan.Operation{s.lastPass().before, s.lastPass().after} {
		if s.isYetToRun(op) {
			left[op.ID-1] = mix(hashOf(op.ID-len(left)), hashOf(nameOf(op)), hashValue(op.Value))
			sum += left[op.ID-1]
		}
	}
	for i := range s.runnable {
		op := &s.runnable[i]
		if sum += mix(left[op.ID-1], hashOf(op.Digest), hashOf(op.Reason.Code == plan.ReasonStaleRecord)); s.misled {
			sum += mix(left[op.ID-1], n.name(op.InstanceID, op.Version))
		}
	}
	return sum
}
