package plantest

import (
	"slices"
	"strconv"

	"github.com/reconplan/reconplan/observe"
)

// An agenda is all that becomes of the input in a story, in order. It starts as
// the Inputs, and mishaps add to it. It is never changed in place.
type agenda []edition

// An edition is the input as it is for a while, and how that came about.
type edition struct {
	input int // its index in Inputs
	event inputEvent
}

type inputEvent byte

const (
	changed      inputEvent = 'c'
	changedBack  inputEvent = 'b'
	ownerDeleted inputEvent = 'd'
	ownerRemade  inputEvent = 'r'
)

func (a agenda) String() string {
	var text []byte
	for _, e := range a {
		text = append(strconv.AppendInt(text, int64(e.input), 10), byte(e.event))
	}
	return string(text)
}

// generation returns the owner of an edition, and how many editions it has had.
func (a agenda) generation(i int) observe.Generation {
	owners, number := 1, int64(0)
	for _, e := range a[:i+1] {
		if number++; e.event == ownerRemade {
			owners, number = owners+1, 1
		}
	}
	return observe.Generation{ID: "uid-" + strconv.Itoa(owners) + "-of-owner", Number: number}
}

// formerOwners returns the IDs of the owners that are gone by the time of an edition.
func (a agenda) formerOwners(i int) (ids []string) {
	for j, e := range a[:i+1] {
		if e.event == ownerRemade {
			ids = append(ids, a.generation(j-1).ID)
		}
	}
	return ids
}

// interpose has editions come before the rest of the agenda, and the first of them now.
func (s *story) interpose(editions ...edition) {
	s.agenda = slices.Concat(s.agenda[:s.now+1], editions, s.agenda[s.now+1:])
	s.advance()
}

// advance has the next edition take effect.
func (s *story) advance() {
	s.tellInput(s.now + 1)
	s.now, s.disturbed, s.idlePasses, s.calmPasses = s.now+1, true, 0, 0
}
