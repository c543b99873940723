package plan_test

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/observe"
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

	later := stored{Hold: plan.HoldLeft}
	require.NoError(t, json.Unmarshal([]byte(`{"Reason":"new","Hold":"new","Warning":"new","Action":"run"}`), &later))
	assert.Equal(t, stored{Action: plan.Run}, later)

	err := json.Unmarshal([]byte(`{"Action":"Create"}`), new(stored))
	require.ErrorIs(t, err, strconv.ErrSyntax)
	assert.ErrorContains(t, err, `"Create" is no plan.Action`)
}

// Programs have these numbers and texts in them. Add to the ends, and change nothing.
func TestCodesOfVersion1(t *testing.T) {
	for want, got := range map[string]string{
		"- create update restart delete start stop rename attach detach hand-over run stamp forget await join": texts[plan.Action](),
		"- ready gone seen":                              texts[plan.Condition](),
		"none create delete update restart replace":      texts[plan.Outcome](),
		"converged has-work waiting":                     texts[plan.Status](),
		"succeeded held pending started skipped failed":  texts[plan.State](),
		"none deferred update restart replace forbidden": texts[diff.Impact](),
		"unknown ready not-ready":                        texts[observe.Health](),
		"running stopped completed terminating":          texts[observe.Phase](),
		"follower leader ineligible":                     texts[observe.Role](),
		"uses attached bound":                            texts[desired.Link](),

		"- postponed check-error unknown-key unused-approval same-id unrecorded": texts[plan.WarningCode](),
		"- needs-approval protected forbidden foreign unavailable not-observed left bystander over-budget no-successor " +
			"claim-conflict empty-spec check-failed bad-record ambiguous in-flight blocked": texts[plan.HoldCode](),
		"- missing changed drifted content-changed rebound forced pruned destroyed scaled-down duplicate retained former-key " +
			"swapped relinked run-state paused stale-record task needed within-budget leader-last terminating issued": texts[plan.ReasonCode](),
	} {
		assert.Equal(t, want, got[:min(len(want), len(got))])
	}
}

func texts[E text.Enumeration]() string {
	var all []string
	for e := E(0); !strings.HasPrefix(e.String(), "invalid"); e++ {
		all = append(all, cmp.Or(e.String(), "-"))
	}
	return strings.Join(all, " ")
}
