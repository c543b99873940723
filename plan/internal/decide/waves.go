package decide

import (
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// Rule 10, Waves: of what goes for good, each wave is gone before a later one is
// deleted. While a deletion in one wave is held, so are those of the later ones.

// InWave reports whether an instance of ours is to go for good, and has a wave.
func (d *Decisions) InWave(in *Instance) bool {
	if in.Outdated != cause.Pruned && in.Outdated != cause.Destroyed || in.Seen.Wave == 0 || in.Foreign() || in.Retained {
		return false
	}
	h := d.Holds.OfDeletion(in)
	return h == nil || !h.Quiet
}

func (r *restrainer) holdWaves() {
	var first *Instance
	for in := range flat.Each(r.Instances) {
		if r.OfDeletion(in) != nil && r.InWave(in) && !in.Terminating && (first == nil || in.Seen.Wave < first.Seen.Wave) {
			first = in
		}
	}
	if first == nil {
		return
	}
	for in := range flat.Each(r.Instances) {
		if r.InWave(in) && in.Seen.Wave > first.Seen.Wave && in.When == Late && r.OfDeletion(in) == nil {
			r.holdDeletion(in, r.newHold(cause.EarlierWaveIsHeld, in.Target()).about(first.Target()).following(r.OfDeletion(first)))
		}
	}
}
