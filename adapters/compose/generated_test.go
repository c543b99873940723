package compose_test

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
)

var seeds = flag.Uint64("seeds", 250, "how many situations TestGeneratedScenarios draws")

func TestGeneratedScenarios(t *testing.T) {
	for seed := range *seeds {
		generated := generate(seed)
		t.Run(generated.Name, func(t *testing.T) {
			t.Parallel()
			s := generated.situation(t)
			s.simulate(t, 2, 6)
			for _, s.options.Command = range []compose.Command{compose.Create, compose.Down} {
				if s.options.Command == compose.Down {
					s.options.Services, s.options.SkipProviders = nil, true
				}
				s.simulate(t, 1, 2)
			}
			s.options.Services = s.project.ServiceNames()[:1]
			m := s.engine.clone()
			s.run(t, s.plan(t, m), m, rand.New(rand.NewPCG(seed, 1)), noCrash)
			s.requireUnharmed(t, m)
			require.Zero(t, s.plan(t, m).Len(), "after down of one service")
		})
	}
}
