package kube

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// A Set makes objects the members of a replica set, such as the Pods of a database. Its members have the
// Kind and Scope of its Key, and its Name with an ordinal from 1: Pod/shop/db has the Pods db-1 and db-2.
type Set struct {
	Key     desired.Key
	Rollout *desired.Rollout
}

// Gather returns the resources with the members among them gathered into one, which comes last. Each member
// keeps its Value, Needs, Claims and Data.
func (s Set) Gather(resources []desired.Resource) []desired.Resource {
	replicas := &desired.Replicas{Rollout: s.Rollout}
	others := make([]desired.Resource, 0, len(resources)+1)
	for _, r := range resources {
		if ordinal, ok := s.ordinal(r.Key); ok {
			replicas.Members = append(replicas.Members, desired.Member{Ordinal: ordinal, Value: r.Value, Needs: r.Needs, Claims: r.Claims, Data: r.Data})
		} else {
			others = append(others, r)
		}
	}
	return slices.Clip(append(others, desired.Resource{Key: s.Key, Replicas: replicas}))
}

// Place gives an instance the set's key and its ordinal, if it is a member, and reports whether it is. Call
// it from an edit of [Adapter.Snapshot], and then set the member's Role, Lag and Fenced.
func (s Set) Place(in *observe.Instance) bool {
	ordinal, ok := s.ordinal(in.Key)
	if ok {
		in.Key, in.Ordinal = s.Key, ordinal
	}
	return ok
}

func (s Set) ordinal(key desired.Key) (int, bool) {
	suffix, ok := strings.CutPrefix(key.Name, s.Key.Name+"-")
	n, _ := strconv.Atoi(suffix)
	return n, ok && key.Kind == s.Key.Kind && key.Scope == s.Key.Scope && n > 0 && strconv.Itoa(n) == suffix
}
