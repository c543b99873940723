package plan

import (
	"maps"
	"slices"
)

// inWave reports whether an instance of ours is to go for good, and has a wave.
func (b *builder) inWave(in *instance) bool {
	return in.Wave != 0 && (in.outdated == ReasonPruned || in.outdated == ReasonDestroyed) && !in.isForeign() && !in.is(retained) &&
		(in.pinned == nil || !in.pinned.quiet)
}

// holdWaves holds the late deletions of every wave after one that is held.
func (b *builder) holdWaves() {
	var first *instance
	for in := range each(b.instances) {
		if b.inWave(in) && in.pinned != nil && !in.is(terminating) && (first == nil || in.Wave < first.Wave) {
			first = in
		}
	}
	for in := range each(b.instances) {
		if first != nil && b.inWave(in) && in.Wave > first.Wave && in.fate == late && in.pinned == nil {
			b.pin(in, blockedBy(in.target(), "it goes after "+first.target().String()+", which is held", first.pinned))
		}
	}
}

// wavesInTurn has each wave gone before a later one is deleted.
func (b *builder) wavesInTurn() {
	waves := map[int8][]*instance{}
	for in := range each(b.instances) {
		if b.inWave(in) && in.doomed() {
			waves[in.Wave] = append(waves[in.Wave], in)
		}
	}
	var earlier stepID
	for _, wave := range slices.Sorted(maps.Keys(waves)) {
		parts := []stepID{earlier}
		for _, in := range waves[wave] {
			if in.deleted() && in.fate == late {
				b.before(earlier, b.exit(in), preferWaves)
			}
			parts = append(parts, b.gone(in))
		}
		earlier = b.join(parts)
	}
}
