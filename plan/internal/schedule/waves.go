package schedule

import (
	"maps"
	"slices"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 10, Waves: of what goes for good, each wave is gone before a later one is deleted.

func (s *scheduler) waves() {
	waves := map[int8][]*decide.Instance{}
	for in := range flat.Each(s.Instances) {
		if in.Goes() && s.InWave(in) {
			waves[in.Seen.Wave] = append(waves[in.Seen.Wave], in)
		}
	}
	if len(waves) == 0 {
		return
	}
	var earlier stepID
	for _, wave := range slices.Sorted(maps.Keys(waves)) {
		parts := []stepID{earlier}
		for _, in := range waves[wave] {
			if in.Deleted() && in.When == decide.Late {
				s.before(earlier, s.of(in).exit(), Waves, preferWaves)
			}
			parts = append(parts, s.gone(in))
		}
		earlier = s.join(parts, Waves)
	}
}
