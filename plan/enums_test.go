package plan_test

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

func TestEnumerationsAreStoredAsText(t *testing.T) {
	type stored struct {
		Action  plan.Action
		Until   plan.Condition
		Reason  plan.ReasonCode
		Outcome plan.Outcome
		Status  plan.Status
		State   plan.State
		Hold    plan.HoldCode
		Warning plan.WarningCode
		Impact  diff.Impact
	}
	for document, value := range map[string]stored{
		`{"Action":"","Until":"","Reason":"","Outcome":"none","Status":"converged","State":"succeeded","Hold":"","Warning":"","Impact":"none"}`: {},
		`{"Action":"hand-over","Until":"gone","Reason":"issued","Outcome":"replace","Status":"waiting","State":"failed",
		  "Hold":"blocked","Warning":"same-id","Impact":"forbidden"}`: {
			plan.HandOver, plan.UntilGone, plan.ReasonIssued, plan.OutcomeReplace, plan.Waiting, plan.StateFailed,
			plan.HoldBlocked, plan.WarnSameID, diff.Forbidden,
		},
	} {
		written, err := json.Marshal(value)
		require.NoError(t, err)
		assert.JSONEq(t, document, string(written))
		var read stored
		require.NoError(t, json.Unmarshal(written, &read))
		assert.Equal(t, value, read)
	}

	err := json.Unmarshal([]byte(`{"Action":"Create"}`), new(stored))
	require.ErrorIs(t, err, strconv.ErrSyntax)
	assert.ErrorContains(t, err, `"Create" is no plan.Action`)
}
