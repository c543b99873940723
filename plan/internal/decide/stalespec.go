package decide

import (
	"strconv"

	"github.com/reconplan/reconplan/plan/internal/cause"
)

// A spec that is known to be old gets no work done at all. Holding only what the
// later one wrote would still bring back what that pruned, and prune what it left as it was.

// staleSpec returns a hold for any work, if the spec is known to be old.
func (r *restrainer) staleSpec(target Target) *Hold {
	later := r.World.FromLaterSpec
	if later == nil {
		return nil
	}
	return r.newHold(cause.StaleSpec, target).about(targetOf(later)).with(strconv.FormatInt(later.ReadRecord().Generation.Number, 10))
}
