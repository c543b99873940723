package plan_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// No runtime could be in most of these states, so they are not simulated.
func TestOddSnapshots(t *testing.T) {
	chain := func(v int) resources {
		return resources{
			{Key: key("soft/ext"), Mode: desired.External},
			res("soft/cfg", v, needs("uses soft/ext content")), res("df/app", 1, needs("uses soft/cfg content")),
		}
	}
	for _, c := range []plantest.Case{{
		Name:     "an external that has only a temporary name is missing",
		Observed: instances{{Key: key("swap/db"), ID: "t", Temporary: true}},
		Desired:  resources{res("swap/db", 1, external), res("soft/app", 1, needs("uses swap/db"))},
		Want:     "held soft/app: blocked by swap/db\nheld swap/db: unavailable",
	}, {
		Name:     "what guarded a former key still does",
		Previous: resources{res("df/a", 1, protect), res("data/b", 1)},
		Desired:  resources{res("df/c", 2, formerly("df/a")), res("df/d", 2, formerly("data/b"))},
		Want:     "held df/c: protected\nheld df/d: protected",
	}, {
		Name:     "a second listing passes on its protection",
		Observed: instances{{Key: key("df/a"), ID: "1", Protected: true}, {Key: key("df/b"), ID: "1", Value: 1}},
		Desired:  resources{res("df/b", 2)},
		Want:     "held df/b: protected",
	}, {
		Name:     "an id is not pruned while it is also listed as another's",
		Observed: instances{{Key: key("df/a"), ID: "1", Owner: "us"}, {Key: key("cf/b"), ID: "1", Controller: "them"}},
		Options:  plan.Options{Owner: "us", Destroy: true},
		Want:     "held df/a: ambiguous",
	}, {
		Name:     "nor replaced while it is desired under another kind",
		Observed: instances{{Key: key("df/a"), ID: "1", Value: 1}, {Key: key("cf/a"), ID: "1", Value: 1}},
		Desired:  resources{res("df/a", 2), res("cf/a", 1)},
		Want:     "held df/a: ambiguous",
	}, {
		Name:     "of equal duplicates, the one that is held stays",
		Observed: instances{{Key: key("cf/a"), ID: "1", Value: 1}, {Key: key("cf/a"), ID: "2", Value: 1}, {Key: key("cf/x"), ID: "x", Value: 1, Links: boundTo("cf/a", "2")}},
		Desired:  resources{res("cf/a", 1), res("cf/x", 1, needs("bound cf/a"))},
		Want:     "1 delete cf/a#1: duplicate",
	}, {
		Name:     "one that is known beats one that is not",
		Observed: instances{{Key: key("plain/a"), ID: "1"}, {Key: key("plain/a"), ID: "2", Value: 1}},
		Desired:  resources{res("plain/a", 2)},
		Order:    []string{"update plain/a#2 < delete plain/a#1"},
	}, {
		Name:     "without an id, create first deletes first",
		Observed: instances{{Key: key("cf/a"), Value: 1}}, Desired: resources{res("cf/a", 2)},
		Order: []string{"delete cf/a < create cf/a"},
	}, {
		Name:     "adopting what nothing is known of keeps the budget",
		Observed: instances{{Key: key("plain/w"), Ordinal: 1, ID: "1", Health: observe.Ready}, {Key: key("plain/w"), Ordinal: 2, ID: "2", Health: observe.Ready}},
		Desired:  resources{res("plain/w", 1, count(2, oneByOne))}, Options: plan.Options{Owner: "us", Adopt: true},
		Order: []string{"update plain/w[1] < await plain/w[1] ready < update plain/w[2]"},
	}, {
		Name:     "a create that is not seen yet takes up the surge",
		Observed: instances{replica("cf/w", 1, 1), replica("cf/w", 2, 1)}, Issued: []observe.Issued{{Key: key("cf/w"), Ordinal: 1, ID: "new"}},
		Desired: resources{res("cf/w", 2, count(2, surge))},
		Want:    "1 await cf/w[1]#new seen: issued\nheld cf/w[2]: blocked by cf/w[1]",
	}, {
		Name:     "content that is not known hides no other",
		Observed: instances{{Key: key("soft/ext"), ID: "e"}}, Previous: chain(1), Desired: chain(2),
		Order: []string{"update soft/cfg < create df/app"},
	}, {
		Name:       "a target that could not be observed is not gone",
		Unobserved: []desired.Key{{Kind: "df"}}, Options: plan.Options{Owner: "us", Destroy: true, Targets: keys("df/a")},
		Want: "held df/a: not-observed",
	}, {
		Name:       "a whole scope can be unobserved",
		Unobserved: []desired.Key{{Scope: "s"}}, Desired: resources{{Key: desired.Key{Kind: "df", Scope: "s", Name: "a"}}},
		Want: "held df/s/a: not-observed",
	}, {
		Name:     "nothing is deleted for a create whose digest fails",
		Kinds:    []plan.Kind{{Digest: func(plan.Subject) (hash.Digest, error) { return "", errors.New("no") }}},
		Observed: instances{{Key: key("x/a"), ID: "1"}}, Desired: resources{res("x/a", 1)}, Options: plan.Options{Force: keys("x/a")},
		Want: "held x/a: check-failed",
	}, {
		Name:     "keep does not let a forbidden change in by a replacement",
		Kinds:    []plan.Kind{{Name: "df", Impact: diff.Replace}, {Impact: diff.Forbidden}},
		Previous: resources{res("df/a", 1), res("x/b", 1, needs("bound df/a"))},
		Desired:  resources{res("df/a", 2), res("x/b", 2, needs("bound df/a"))}, Options: plan.Options{Keep: keys("x/b")},
		Want: "held df/a: blocked by x/b\nheld x/b: forbidden",
	}} {
		t.Run(c.Name, func(t *testing.T) {
			if c.Kinds == nil {
				c.Kinds = kinds
			}
			plantest.Check(t, c)
		})
	}
}

func TestATaskThatWaitsIsConverged(t *testing.T) {
	p := build(t, resources{res("cf/db", 1), res("cf/job", 1, task, needs("uses cf/db ready"))}, instances{{Key: key("cf/db"), Value: 1}}, plan.Options{})
	assert.Equal(t, []plan.Action{plan.Await, plan.Run}, p.Actions())
	assert.Equal(t, plan.Converged, p.Status())
}

func TestWarnings(t *testing.T) {
	noRecords := []plan.Kind{{Record: plan.NoRecord}}
	for name, c := range map[string]struct {
		plantest.Case
		want plan.WarningCode
	}{
		"protection that a record is too old for": {
			plantest.Case{Previous: resources{res("once/a", 1)}, Desired: resources{res("once/a", 1, protect)}}, plan.WarnUnrecorded,
		},
		"retention with no record to keep it": {
			plantest.Case{Kinds: noRecords, Previous: resources{res("x/a", 1)}, Desired: resources{res("x/a", 1, retain)}}, plan.WarnUnrecorded,
		},
		"one id under two keys": {
			plantest.Case{Observed: instances{{Key: key("x/a"), ID: "1"}, {Key: key("x/b"), ID: "1"}}, Desired: resources{res("x/a", 1)}}, plan.WarnSameID,
		},
	} {
		t.Run(name, func(t *testing.T) {
			warnings := mustPlan(t, c.Case).Warnings()
			require.Len(t, warnings, 1)
			assert.Equal(t, c.want, warnings[0].Code)
		})
	}
}

func TestASecondListingPassesOnItsGuards(t *testing.T) {
	for name, alias := range map[string]observe.Instance{
		"protected":  {Key: key("df/old"), Protected: true},
		"fenced":     {Key: key("df/old"), Fenced: true},
		"controlled": {Key: key("df/old"), Controller: "them"},
		"data":       {Key: key("data/old")},
	} {
		t.Run(name, func(t *testing.T) {
			alias.ID = "7"
			p := build(t, resources{res("df/new", 2)}, instances{alias, {Key: key("df/new"), ID: "7", Value: 1}}, plan.Options{})
			assert.Equal(t, "held df/new: protected\n", p.Compact())
		})
	}
}

func TestAFailedLookupIsNoValue(t *testing.T) {
	one, two := object{"a": 1}, object{"a": 1, "b": 2}
	for name, c := range map[string]struct {
		was           object
		live, applied any
		want          diff.Impact
	}{
		"a nil pointer":           {was: one, live: (*object)(nil), applied: (*object)(nil)},
		"no document":             {was: one, live: json.RawMessage(nil)},
		"a nil map is empty":      {was: one, live: object(nil), want: diff.Update},
		"a removal is still seen": {was: two, live: two, applied: object(nil), want: diff.Update},
	} {
		t.Run(name, func(t *testing.T) {
			in := made(build(t, resources{res("x/a", c.was)}, nil, plan.Options{}))[0]
			in.Value, in.Applied = c.live, c.applied
			verdict, err := new(plan.Planner).Compare(res("x/a", one), in)
			require.NoError(t, err)
			assert.Equal(t, c.want, verdict.Impact)
			outcomes := build(t, resources{res("x/a", one)}, instances{in}, plan.Options{}).Outcomes()
			assert.Equal(t, c.want != diff.None, len(outcomes) > 0)
		})
	}
}
