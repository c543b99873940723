package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

func TestFormerKeys(t *testing.T) {
	byIDs := plan.Kind{Name: "own", Digest: func(s plan.Subject) (hash.Digest, error) {
		var ids []string
		for _, link := range s.Links {
			ids = append(ids, link.ID)
		}
		return hash.Of(ids)
	}}
	table(t, []plantest.Case{{
		Name:     "a replacement without an id",
		Observed: instances{{Key: key("df/a"), Value: 1}}, Desired: resources{res("df/b", 2, formerly("df/a"))},
		Order: []string{"delete df/a < create df/b"},
	}, {
		Name:     "two former keys that both exist",
		Observed: instances{{Key: key("df/a"), ID: "1", Value: 1}, {Key: key("df/b"), ID: "2", Value: 7}},
		Desired:  resources{{Key: key("df/c"), Value: 1, Formerly: keys("df/a", "df/b")}},
		Want:     "held df/c: ambiguous",
	}, {
		Name:     "a move to another kind",
		Previous: resources{res("plain/a", 1), res("df/app", 1, needs("bound plain/a"))},
		Desired:  resources{res("soft/a", 2, formerly("plain/a")), res("df/app", 1, needs("bound soft/a"))},
		Order:    []string{"rename soft/a < update soft/a", "no delete"},
	}, {
		Name:     "a kept binding to something gone takes the new key, once",
		Observed: instances{{Key: key("soft/app"), ID: "a", Value: 1, Record: "r1{b=df//old/gone}"}},
		Desired:  resources{res("df/new", 1, formerly("df/old")), res("soft/app", 1)}, Options: plan.Options{Keep: keys("soft/app")},
		Want: "1 create df/new: missing\n2 stamp soft/app: stale-record",
	}, {
		Name:     "a peer that is never renamed goes by its former key",
		Previous: resources{res("df/old", 1), res("soft/app", 1, needs("attached df/old"))},
		Desired:  resources{res("df/new", 2, formerly("df/old")), res("soft/app", 1, needs("attached df/new"))},
		Order:    []string{"detach soft/app from df/old < delete df/old < create df/new < attach soft/app to df/new"},
	}, {
		Name:     "a kind's own digest sees a binding once, under whichever key",
		Kinds:    append([]plan.Kind{byIDs}, kinds...),
		Previous: resources{res("df/old", 1), res("own/app", 1, needs("bound df/old"))},
		Desired:  resources{res("df/new", 1, formerly("df/old")), res("own/app", 1, needs("bound df/new"))},
		Want:     "1 rename df/new: former-key\n2 update own/app after 1: stale-record",
	}})
}

func TestAValueIsAsSecretAsItsFormerKindSays(t *testing.T) {
	p := mustPlan(t, plantest.Case{
		Kinds:    []plan.Kind{{Name: "secret", Rules: []diff.Rule{diff.Sensitive("data")}}},
		Observed: instances{{Key: key("secret/a"), Value: object{"data": "hunter2"}}},
		Desired:  resources{res("config/a", object{"data": "elsewhere"}, formerly("secret/a"))},
	})
	assert.Contains(t, p.String(), "data: changed (sensitive)")
	assert.NotContains(t, p.String(), "hunter2")
}
