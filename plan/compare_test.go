package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

func TestACheapChangeToAKindThatIsReplaced(t *testing.T) {
	type (
		disk struct {
			Name string `json:"name"`
			Size int    `json:"size"`
		}
		server struct {
			Image string `json:"image"`
			Size  int    `json:"size"`
			Boot  disk   `json:"boot"`
			Disks []disk `json:"disks,omitempty"`
		}
	)
	kind := plan.Kind{Impact: diff.Replace, SyncDelete: true, Stamps: true, Rules: []diff.Rule{
		diff.Costs(diff.Update, "**.size", "tags"), diff.Costs(diff.Deferred, "note"), diff.WriteOnly("password"),
		diff.Keyed("disks", "name"), diff.Unordered("tags"),
	}}
	const update, replace, ask = "1 update x/a: changed", "1 delete x/a: changed\n2 create x/a after 1: changed", "held x/a: needs-approval"
	for name, c := range map[string]struct {
		written, live, desired any
		want                   string
	}{
		"alone":                   {object{"size": 1}, object{"size": 1}, object{"size": 2}, update},
		"beside defaults":         {object{"size": 1}, object{"size": 1, "zone": "a", "id": 7}, object{"size": 2}, update},
		"beside a password":       {object{"size": 1, "password": "x"}, object{"size": 1, "id": 7}, object{"size": 2, "password": "x"}, update},
		"beside a deferred one":   {object{"size": 1, "note": 1}, object{"size": 1, "note": 1, "id": 7}, object{"size": 2, "note": 2}, update},
		"beside drift":            {object{"size": 1, "b": object{"size": 1}}, object{"size": 1, "b": object{"size": 9}, "id": 7}, object{"size": 2, "b": object{"size": 1}}, update},
		"stated for a first time": {object{"image": "a"}, object{"image": "a", "size": 1, "id": 7}, object{"image": "a", "size": 2}, update},
		"stated as it is live":    {object{"image": "a"}, object{"image": "a", "size": 1, "id": 7}, object{"image": "a", "size": 1}, "1 update x/a: stale-record"},
		"removed":                 {object{"size": 1}, object{"size": 1, "id": 7}, object{}, update},
		"in an unordered list":    {object{"tags": []int{1, 2}}, object{"tags": []int{2, 1}, "id": 7}, object{"tags": []int{3, 2}}, update},
		"in a struct, from zero":  {server{Image: "a"}, object{"image": "a", "size": 0, "id": 7}, server{Image: "a", Size: 2}, update},
		"in an empty struct":      {server{Image: "a"}, object{"image": "a", "boot": disk{}, "id": 7}, server{Image: "a", Boot: disk{Size: 2}}, update},
		"in a keyed list": {
			server{Disks: []disk{{"a", 1}, {"b", 1}}}, object{"disks": []disk{{"theirs", 1}, {"b", 1}, {"a", 1}}}, server{Disks: []disk{{"a", 1}, {"b", 2}}}, update,
		},

		"beside a dear one":             {object{"size": 1, "zone": "a"}, object{"size": 1, "zone": "a"}, object{"size": 2, "zone": "b"}, replace},
		"a removed field":               {object{"size": 1, "zone": "a"}, object{"size": 1, "zone": "a", "id": 7}, object{"size": 1}, replace},
		"beside a removed field":        {object{"size": 1, "zone": "a"}, object{"size": 1, "zone": "a", "id": 7}, object{"size": 2}, replace},
		"a removed item":                {server{Disks: []disk{{"a", 1}, {"b", 1}}}, server{Disks: []disk{{"a", 1}, {"b", 1}}}, server{Disks: []disk{{"a", 1}}}, replace},
		"over drift, beside a default":  {object{"size": 1}, object{"size": 9, "zone": "a"}, object{"size": 2}, ask},
		"beside a password that is new": {object{"size": 1, "password": "x"}, object{"size": 1}, object{"size": 2, "password": "y"}, ask},
		"with no live value":            {object{"size": 1}, nil, object{"size": 2}, ask},
	} {
		t.Run(name, func(t *testing.T) {
			pc := plantest.Case{
				Kinds: []plan.Kind{kind}, Previous: resources{res("x/a", c.written)}, Desired: resources{res("x/a", c.desired)},
				Disturb: func(in *observe.Instance) { in.Value = c.live }, Want: c.want,
			}
			if plantest.Check(t, pc); c.want == ask {
				pc.Approve, pc.Want = keys("x/a"), replace
				plantest.Check(t, pc)
			}
		})
	}
}

func TestWithNothingUnstatedNoFieldWasRemoved(t *testing.T) {
	kinds := []plan.Kind{{Impact: diff.Replace, Stamps: true, Rules: []diff.Rule{diff.Costs(diff.Update, "size")}}}
	resized := func(size int) func(*observe.Instance) {
		return func(in *observe.Instance) { in.Value = object{"size": size} }
	}
	was, now := resources{res("x/a", object{"size": 1})}, resources{res("x/a", object{"size": 2})}
	table(t, []plantest.Case{
		{Name: "over drift", Kinds: kinds, Previous: was, Desired: now, Disturb: resized(9), Want: "1 update x/a: changed"},
		{Name: "made by hand already", Kinds: kinds, Previous: was, Desired: now, Disturb: resized(2), Want: "1 stamp x/a: stale-record"},
	})
}

func TestAReasonNamesWhatIsNeverReadBack(t *testing.T) {
	for says, now := range map[string]object{
		"limit: 1 → 2": {"limit": 2, "password": "old"},
		"password may have changed too (limit: 1 → 2)":       {"limit": 2, "password": "new"},
		"the desired value has changed, perhaps at password": {"limit": 1, "password": "new"},
	} {
		p := mustPlan(t, plantest.Case{
			Kinds:    []plan.Kind{{Rules: []diff.Rule{diff.WriteOnly("password")}}},
			Previous: resources{res("x/a", object{"limit": 1, "password": "old"})}, Desired: resources{res("x/a", now)},
			Disturb: func(in *observe.Instance) { in.Value = object{"limit": 1} },
		})
		assert.Equal(t, says, firstOperation(p).Reason.Message)
	}
}
