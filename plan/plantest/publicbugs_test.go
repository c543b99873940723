package plantest_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var soundStates = flag.Int("states", 100, "how many states TestPublicBugs gives to each sound model")

// TestPublicBugs explores each model with every mishap on.
func TestPublicBugs(t *testing.T) {
	for _, bug := range []struct {
		name     string
		model    func(faulty bool) operator
		reported []string // what the story has, as the report tells it
	}{
		{"rabbitmq/cluster-operator 648", rabbitmq648, []string{"starts again", "as it was being deleted", "statefulset/server is deleted"}},
		{"rabbitmq/cluster-operator 758", rabbitmq758, []string{"Before the controller has seen that", "pod/server[3] is missing"}},
		{"rabbitmq/cluster-operator 782", rabbitmq782, []string{"deletes statefulset/server", "crashes", "pvc/data-1 still needs the change 10 → 15"}},
		{"pravega/zookeeper-operator 312", zookeeper312, []string{"starts again", "as it was being deleted", "pvc/data-1 is deleted"}},
		{"pravega/zookeeper-operator 314", zookeeper314, []string{"starts again", "the old input 1", "pvc/data-2 is deleted"}},
		{"Orange-OpenSource/casskop 370", casskop370, []string{"updates statefulset/server", "crashes", "the decommissioned pod is not found"}},
		{"xlab-uiuc/acto 282", acto282, []string{"changes back", "stays held"}},
		{"rabbitmq/cluster-operator 653", rabbitmq653, []string{"starts again", "the old input 10", "statefulset/server is deleted"}},
		{"instaclustr/cassandra-operator 398", cassandra398, []string{"pod/server-2 is gone", "pvc/data-2 is left over"}},
		{"instaclustr/cassandra-operator 402", cassandra402, []string{"starts again", "as it was being deleted", "pvc/data-1 is deleted"}},
		{"instaclustr/cassandra-operator 407", cassandra407, []string{"pod/server-2 is still being deleted", "pvc/data-2 is deleted"}},
		{"Orange-OpenSource/nifikop 130", nifikop130, []string{"updates config/server", "crashes", "pod/server still needs the change"}},
	} {
		t.Run(bug.name, func(t *testing.T) {
			faulty, sound := bug.model(true), bug.model(false)
			faulty.Mishaps, sound.Mishaps = true, true

			start := time.Now()
			broken := story(t, faulty)
			t.Logf("caught in %v, with %d steps:\n%v", time.Since(start).Round(time.Millisecond), len(broken.History), broken)
			assert.LessOrEqual(t, len(broken.History), 10)

			again := faulty
			again.Replay = broken.Replay
			assert.Equal(t, broken.Error(), story(t, again).Error())

			// Another mishap may show the same fault sooner. The way of the report must be found too.
			if slices.ContainsFunc(bug.reported, func(words string) bool { return !strings.Contains(broken.Error(), words) }) {
				faulty.Mishaps, faulty.Invariant = !slices.Contains(bug.reported, "crashes"), noOtherWriters
				broken = story(t, faulty)
				t.Logf("and with fewer mishaps to choose from, in %d steps:\n%v", len(broken.History), broken)
				assert.LessOrEqual(t, len(broken.History), 10)
			}
			for _, words := range bug.reported {
				assert.ErrorContains(t, broken, words)
			}

			coverage, err := plantest.Exploration{States: *soundStates}.Run(sound)
			require.NoError(t, err)
			t.Log("the sound logic:", coverage)
		})
	}
}

func story(t *testing.T, subject plantest.Subject) *plantest.BrokenPromiseError {
	t.Helper()
	coverage, err := plantest.Exploration{}.Run(subject)
	broken, ok := errors.AsType[*plantest.BrokenPromiseError](err)
	require.True(t, ok, "%v; %v", err, coverage)
	return broken
}

func noOtherWriters(op plan.Operation, _ []observe.Instance) error {
	if op.ID == 0 {
		return fmt.Errorf("%v is no operation of a plan", op)
	}
	return nil
}
