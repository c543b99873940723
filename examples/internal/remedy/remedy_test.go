package remedy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/examples/internal/remedy"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

func TestAPlanNamesFlagsAndNoOptions(t *testing.T) {
	a := desired.Key{Kind: "disk", Name: "a"}
	ours := observe.Instance{Key: a, Value: 1, Owner: "us"}
	for name, c := range map[string]struct {
		wanted []desired.Resource
		live   observe.Instance
		leave  []desired.Key
		want   string
	}{
		"an approval":      {[]desired.Resource{{Key: a, Value: 2}}, ours, nil, "add --approve delete-"},
		"no owner":         {[]desired.Resource{{Key: a, Value: 1}}, observe.Instance{Key: a, Value: 1}, nil, "add --adopt disk/a"},
		"an empty spec":    {nil, ours, nil, "add --allow-empty"},
		"a bad record":     {[]desired.Resource{{Key: a, Value: 1}}, observe.Instance{Key: a, Record: "r1{"}, nil, "remove the record of disk/a"},
		"what has no flag": {[]desired.Resource{{Key: a, Value: 2}}, ours, []desired.Key{a}, "disk/a is left alone"},
	} {
		t.Run(name, func(t *testing.T) {
			planner, err := plan.New(plan.Kind{Impact: diff.Replace, HoldsData: c.wanted != nil})
			require.NoError(t, err)
			spec, err := desired.New(c.wanted...)
			require.NoError(t, err)
			snapshot, err := observe.New(c.live)
			require.NoError(t, err)
			p, err := planner.Build(spec, snapshot, plan.Options{Owner: "us", Prune: true, Leave: c.leave})
			require.NoError(t, err)

			adopt := remedy.IfDesired(spec, func(key desired.Key) string { return "--adopt " + key.String() })
			p = p.WithRemedies(remedy.Flags{Approve: remedy.Token, Adopt: adopt, AllowEmpty: "--allow-empty"}.Of)
			document, err := p.MarshalJSON()
			require.NoError(t, err)
			for _, output := range []string{p.String(), string(document), p.Why(a).String()} {
				assert.Contains(t, output, c.want)
				assert.NotContains(t, output, "Options")
			}
		})
	}
}
