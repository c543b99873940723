package scenario

import (
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/plantest"
)

// Describe returns a case as text, for the report of a failure.
func Describe(c plantest.Case) (text string) {
	for _, k := range c.Kinds {
		text += fmt.Sprintf("kind %s: impact %v, replace %d, startable %t, sync %t, data %t, record %d, stamps %t, dispose %t, lags %t\n",
			k.Name, k.Impact, k.Replace, k.Startable, k.SyncDelete, k.HoldsData, k.Record, k.Stamps, k.Dispose != nil, k.ListingLags)
	}
	for i, r := range slices.Concat(c.Previous, c.Desired) {
		text += fmt.Sprintf("%s %v %v needs %v mode %d state %d leave %v protect %t retain %t",
			map[bool]string{true: "was", false: "now"}[i < len(c.Previous)], r.Key, r.Value, describeNeeds(r.Needs), r.Mode, r.State, r.Leave, r.Protect, r.Retain)
		if set := r.Replicas; set != nil {
			text += fmt.Sprintf(" count %d claims %t members %v rollout %v", set.Count, set.Claims != nil, set.Members, set.Rollout)
		}
		text += "\n"
	}
	c.Build, c.Report = nil, func(in *observe.Instance) {
		text += fmt.Sprintf("seen %v[%d] %s %v %v %v %v temporary %t fenced %t owner %q controller %q links %v record %.8q\n",
			in.Key, in.Ordinal, in.ID, in.Value, in.Phase, in.Health, in.Role, in.Temporary, in.Fenced, in.Owner, in.Controller, in.Links, in.Record)
	}
	_, _ = c.Plan() // only for what it reports
	return text + fmt.Sprintf("options %+v\napprove %v, unobserved %v", c.Options, c.Approve, c.Unobserved)
}

func describeNeeds(needs []desired.Need) (all []string) {
	for _, n := range needs {
		text := fmt.Sprint(n.Link, " ", n.On)
		for flag, set := range map[string]bool{"ready": n.Ready, "optional": n.Optional, "restart": n.Restart, "content": n.Content} {
			if set {
				text += " " + flag
			}
		}
		if n.Input != nil {
			text += " takes " + sealed.Open(n.Input).Output + " into " + fieldOf(n).path
		}
		all = append(all, text+";")
	}
	return all
}
