package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

func TestEveryCauseHasItsWords(t *testing.T) {
	for why := cause.Hold(1); why < cause.Holds; why++ {
		text := holdTexts[why]
		assert.NotZero(t, text.code, "cause %d", why)
		assert.NotEmpty(t, text.message, "cause %d", why)
		assert.Equal(t, text.code == HoldForeign, why.IsForeign(), text.message)
		assert.Equal(t, text.code == HoldLeft, why.IsLeft(), text.message)
		assert.Equal(t, text.code == HoldProtected, why.IsProtection(), text.message)
	}
	for why := cause.Reason(1); why < cause.Reasons; why++ {
		assert.NotZero(t, reasons[why].code, "reason %d", why)
	}
}

// These are converted, and not looked up.
func TestTheStagesNumberTheirConstantsAsThePublicOnes(t *testing.T) {
	assert.Equal(t, []Strategy{DeleteFirst, CreateFirst, Swap}, []Strategy{Strategy(kinds.DeleteFirst), Strategy(kinds.CreateFirst), Strategy(kinds.Swap)})
	assert.Equal(t, []Disposal{MustDelete, TryDelete, Abandon}, []Disposal{Disposal(kinds.MustDelete), Disposal(kinds.TryDelete), Disposal(kinds.Abandon)})
	assert.Equal(t, []Storage{Rewritable, WriteOnce, NoRecord}, []Storage{Storage(kinds.Rewritable), Storage(kinds.WriteOnce), Storage(kinds.NoRecord)})
	for own, public := range map[decide.Outcome]Outcome{
		decide.Unchanged: OutcomeNone, decide.Created: OutcomeCreate, decide.Deleted: OutcomeDelete,
		decide.Updated: OutcomeUpdate, decide.Restarted: OutcomeRestart, decide.Replaced: OutcomeReplace,
	} {
		assert.Equal(t, public, Outcome(own))
	}
}
