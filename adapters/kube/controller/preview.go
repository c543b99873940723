package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// A Preview is what a controller would do to one owner.
type Preview struct {
	Owner client.ObjectKey

	// Paused says that the controller would wait with the Plan until the owner is resumed.
	Paused bool

	// Plan is nil if Err is why there is none. Do not run it.
	Plan *plan.Plan
	Err  error

	// Restarts are the workloads whose Pods the plan would replace.
	Restarts []desired.Key
}

// Previews are those of all owners, by name.
type Previews []Preview

// Preview returns what this build of the controller would do to every owner in a cluster, and writes nothing.
// Run it before an upgrade, to see what that will restart. It lists each kind once, so give it a client
// without a cache.
func (c *Controller) Preview(ctx context.Context, cl client.Client) (Previews, error) {
	m, err := newModel(c, cl.Scheme())
	if err != nil {
		return nil, err
	}
	all := m.newSurvey(cl)
	owners, err := all.owners(ctx)
	if err != nil {
		return nil, err
	}
	var previews Previews
	for _, owner := range owners {
		p := m.newPass(ctx, all, owner)
		p.run(asListed)
		previews = append(previews, Preview{
			Owner: client.ObjectKeyFromObject(owner), Paused: isPaused(owner),
			Plan: p.plan, Err: errors.Join(p.blindness, p.fault, errors.Join(p.unread...)), Restarts: restartsOf(p.plan),
		})
	}
	return previews, nil
}

func restartsOf(p *plan.Plan) (keys []desired.Key) {
	for op := range cmp.Or(p, new(plan.Plan)).Operations() {
		podSpec, runsPods := builtin.PodSpecPath(schema.ParseGroupKind(op.Key.Kind))
		if !runsPods || op.Key.Kind == "CronJob.batch" {
			continue
		}
		template := "/" + strings.Join(podSpec[:len(podSpec)-1], "/") + "/"
		rolls := slices.ContainsFunc(op.Reason.Changes, func(c diff.Change) bool { return strings.HasPrefix(c.Path.Pointer()+"/", template) })
		if op.Action == plan.Update && rolls || op.Action == plan.Create && op.Observed != nil {
			keys = append(keys, objectKeyOf(op.Target))
		}
	}
	return keys
}

// String returns the plan of each owner that has something to do, and then the totals.
func (all Previews) String() string {
	var (
		b                                 strings.Builder
		changed, restarts, paused, failed int
	)
	for _, p := range all {
		owner := p.Owner.String()
		if p.Paused {
			paused, owner = paused+1, owner+" (paused)"
		}
		if p.Err != nil {
			failed++
			fmt.Fprintf(&b, "== %s: %s\n", owner, oneLine(p.Err.Error(), 4096))
		}
		if p.Plan != nil && p.Plan.Status() != plan.Converged {
			changed, restarts = changed+1, restarts+len(p.Restarts)
			fmt.Fprintf(&b, "== %s: %s\n%v", owner, p.Plan.Summary(), p.Plan)
		}
		for _, key := range p.Restarts {
			fmt.Fprintf(&b, "restarts the Pods of %v\n", key)
		}
	}
	fmt.Fprintf(&b, "owners: %d; with changes: %d; workloads restarted: %d; paused: %d; not known: %d\n", len(all), changed, restarts, paused, failed)
	return b.String()
}
