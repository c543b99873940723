package compose_test

import (
	"flag"
	"testing"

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
		})
	}
}
