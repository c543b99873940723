package plantest

import (
	"reflect"

	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// keepsakes are what one run leaves to the next, so that little is done or allocated twice.
type keepsakes struct {
	runtime  stage
	audit    audit
	events   []event
	runnable []plan.Operation
	rests    [2]rest // the latest, first
}

// A rest is a world of the model for which the plan was empty.
type rest struct {
	world []observe.Instance
	plan  *plan.Plan
}

// restAt returns the empty plan of a world that was as the model is now, but for
// its versions. Most runs end alike, and a version means nothing to an empty plan.
func (k *keepsakes) restAt(m *model) *plan.Plan {
	for _, r := range k.rests {
		same := r.plan != nil && len(r.world) == len(m.items)
		for i := 0; same && i < len(m.items); i++ {
			was, now := &r.world[i], &m.items[i]
			was.Version = now.Version
			same = now.HealthVersion == "" && was.Health == now.Health && was.Record == now.Record
		}
		same = same && reflect.DeepEqual(r.world, m.items)
		if same {
			return r.plan
		}
	}
	return nil
}
