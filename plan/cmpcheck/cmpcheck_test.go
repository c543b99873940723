package cmpcheck_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/cmpcheck"
)

func TestSensitiveRulesApplyUnderJSONNames(t *testing.T) {
	type (
		Password string
		Creds    struct{ PW string }
		value    struct {
			Password
			Creds `json:"Creds"`
			Keys  map[desired.Key]string
		}
	)
	planner, err := plan.New(plan.Kind{
		ChecksOnly: true, Rules: []diff.Rule{diff.Sensitive("Password", "Creds.PW", "Keys.k/n")},
		Checks: []plan.Check{cmpcheck.New[value]("cmp", diff.Update)},
	})
	require.NoError(t, err)
	of := func(s string) value {
		return value{Password(s), Creds{s}, map[desired.Key]string{{Kind: "k", Name: "n"}: s}}
	}
	verdict, err := planner.Compare(desired.Resource{Key: desired.Key{Kind: "x", Name: "a"}, Value: of("hunter2")}, observe.Instance{Value: of("hunter1")})
	require.NoError(t, err)
	assert.Equal(t, "Password: changed (sensitive)\nCreds.PW: changed (sensitive)\nKeys.k/n: changed (sensitive)", verdict.Changes().String())
}

type login struct{ Password string }

func (l *login) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]string{"pw": l.Password})
}

func TestSensitiveRulesApplyToWhatAPointerWrites(t *testing.T) {
	planner, err := plan.New(plan.Kind{
		ChecksOnly: true, Rules: []diff.Rule{diff.Sensitive("pw")}, Checks: []plan.Check{cmpcheck.New[*login]("cmp", diff.Update)},
	})
	require.NoError(t, err)
	verdict, err := planner.Compare(desired.Resource{Value: &login{"hunter2"}}, observe.Instance{Value: &login{"hunter1"}})
	require.NoError(t, err)
	assert.Equal(t, diff.Update, verdict.Impact)
	assert.NotContains(t, verdict.String(), "hunter")
}

func TestAFailureNamesNoMapKey(t *testing.T) {
	type (
		token struct {
			Expiry int
			cached bool
		}
		tokens map[string]token
	)
	planner, err := plan.New(plan.Kind{ChecksOnly: true, Checks: []plan.Check{cmpcheck.New[tokens]("cmp", diff.Update)}})
	require.NoError(t, err)
	value := tokens{"hunter2": {cached: true}}
	_, err = planner.Compare(desired.Resource{Value: value}, observe.Instance{Value: value})
	require.ErrorContains(t, err, "token consider using cmpopts.")
	assert.NotContains(t, err.Error(), "hunter2")
}
