package facts

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
)

// An instance's links and claims are known from observation, else from its
// record, else from the spec. This file says which speaks when.

type source uint8

const (
	observedOnly source = iota
	fromRecord
	fromSpec
)

// linkSources returns, for each sort of link, what adds to those that are observed.
func (in *Instance) linkSources() (sources [desired.Bound + 1]source) {
	sources = [...]source{fromSpec, fromSpec, fromSpec}
	switch g := in.Group; {
	case in.Record.Found && (g.Kind.Rewritable() || g.Resource == nil):
		sources = [...]source{fromRecord, fromRecord, fromRecord}
	case in.Record.Found: // it is written once, and only a binding never changes
		sources[desired.Bound] = fromRecord
	case in.Seen.Links != nil:
		sources[desired.Bound] = observedOnly
	}
	if in.Seen.Links != nil {
		sources[desired.Attached] = observedOnly
	}
	if in.Foreign() && in.Group.Barrier == 0 && sources[desired.Uses] == fromSpec {
		sources[desired.Uses] = observedOnly // the spec says nothing of what a stranger uses
	}
	return sources
}

// claims returns what an instance occupies.
func (in *Instance) claims() []string {
	switch {
	case in.Seen.Claims != nil:
		return in.Seen.Claims
	case in.Temporary: // a swap takes its claims with the rename
		return nil
	case in.Record.Found:
		return in.ReadRecord().Claims
	case in.Group.Resource != nil:
		return in.Group.Claims(in.Member, int(in.Ordinal))
	}
	return nil
}

// Claimants returns the instances that have a claim, or will once their writes are seen.
func (w *World) Claimants(claim string) []*Instance {
	return (*w.claimants.Get(func() map[string][]*Instance {
		claimants := map[string][]*Instance{}
		for in := range flat.Each(w.Instances) {
			_, upcoming := w.upcoming(in)
			for _, claims := range [...][]string{upcoming, in.claims()} {
				for _, claim := range claims {
					claimants[claim] = append(claimants[claim], in)
				}
			}
		}
		return claimants
	}))[claim]
}
