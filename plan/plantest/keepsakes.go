package plantest

import (
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// keepsakes are what one run leaves to the next, so that little is done or allocated twice.
type keepsakes struct {
	runtime  stage
	audit    audit
	events   []event
	runnable []plan.Operation
	rests    [3]rest // the last to be of use, first
}

// A rest is a world of the model for which the plan was empty.
type rest struct {
	world []observe.Instance
	plan  *plan.Plan
}

// keepRest keeps the empty plan of the model as it is, in place of the least useful one.
func (k *keepsakes) keepRest(m *model, p *plan.Plan) {
	last := &k.rests[len(k.rests)-1]
	last.world, last.plan = append(last.world[:0], m.items...), p
}

// restAt returns the empty plan of a world that was as the model is now, but for
// its versions. Most runs end alike, and a version means nothing to an empty plan.
func (k *keepsakes) restAt(m *model) *plan.Plan {
	for i, r := range k.rests {
		if r.plan != nil && allAlike(r.world, m.items) {
			copy(k.rests[1:i+1], k.rests[:i])
			k.rests[0] = r
			return r.plan
		}
	}
	return nil
}
