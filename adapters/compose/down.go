package compose

import (
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/desired"
)

// downTargets returns what `down SERVICE...` selects: those services, what
// depends on them, the networks and volumes that no other service declares, and
// the orphans that are to go.
func (t *translation) downTargets() (targets []desired.Key) {
	if len(t.options.Services) == 0 {
		return nil
	}
	selected := map[desired.Key]bool{}
	_ = t.project.ForEachService(t.options.Services, func(name string, _ *types.ServiceConfig) error {
		selected[t.serviceKey(name)] = true
		return nil
	}, types.IncludeDependents) // the names have been checked

	released, retained := map[desired.Key]bool{}, map[desired.Key]bool{}
	for _, r := range t.resources {
		for _, need := range r.Needs {
			if selected[r.Key] {
				released[need.On] = true
			} else {
				retained[need.On] = true
			}
		}
	}
	for _, r := range t.resources {
		if f, ok := r.Data.(*facility); selected[r.Key] || ok && f.atRisk && released[r.Key] && !retained[r.Key] {
			targets = append(targets, r.Key)
		}
	}
	for i := range t.instances {
		in := &t.instances[i]
		if _, isReplica := in.Data.(*replica); !isReplica && in.Controller == "" && (in.Key.Kind == KindService || in.Key.Kind == KindContainer) {
			targets = append(targets, in.Key)
		}
	}
	slices.SortFunc(targets, desired.Key.Compare)
	return slices.Compact(targets)
}
