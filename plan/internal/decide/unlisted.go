package decide

import "github.com/reconplan/reconplan/plan/internal/cause"

// keepsEvidence returns a hold on work that would delete or rewrite an instance
// whose link names an id that is not listed. Without that link, no later plan would know of it.
func (r *restrainer) keepsEvidence(in *Instance, target Target) *Hold {
	unlisted := r.World.Unlisted(in.Instance)
	if unlisted == nil {
		return nil
	}
	barrier := r.OfDeletion(&r.Instances[unlisted.Index])
	r.list(barrier)
	return r.newHold(cause.NamesUnlisted, target).about(barrier.Target).following(barrier)
}
