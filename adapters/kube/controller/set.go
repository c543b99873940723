package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A Set is children of one kind that roll within a budget. Those of the set "db" are named db-1, db-2
// and so on. Only Name is required; by default, one member may be unavailable.
type Set struct {
	Name    string
	Rollout desired.Rollout

	// Observe sees each live member, also one that is to go, and may set its Role, Lag, Health and Fenced. See [kube.Edit].
	Observe func(*observe.Instance)

	// Pause is how long every member must have been ready, by its condition Ready or Available, before the next is taken down.
	Pause time.Duration

	// HandOver is called when the leader is next, under [desired.HandOver], with the name of its successor. Ask for the
	// change in the owner's status. The rollout goes on once Observe finds that another member leads.
	HandOver func(to string)

	// RestartBy has the annotations that make a member restart in place, where a check finds that to be enough.
	RestartBy map[string]string
}

// MemberOf makes the child a member of a set.
func (c *Child) MemberOf(set *Set) *Child {
	if c.set = cmp.Or(set, new(Set)); !c.kubeSet().Place(&observe.Instance{Key: c.key}) {
		c.set, c.fault = nil, fmt.Errorf("a member of the set %[1]q must be named %[1]s-1, %[1]s-2 and so on", c.set.Name)
	}
	return c
}

func (c *Child) kubeSet() kube.Set {
	return kube.Set{Key: desired.Key{Kind: c.key.Kind, Scope: c.key.Scope, Name: c.set.Name}, Rollout: &c.set.Rollout}
}

// firstMembers returns one child of each set.
func (c *Children) firstMembers() (first []*Child) {
	for _, child := range c.children {
		if child.set != nil && !slices.ContainsFunc(first, func(other *Child) bool { return other.resourceKey() == child.resourceKey() }) {
			first = append(first, child)
		}
	}
	return first
}

// setOf returns the set that has a key in the plan, or an empty one.
func (c *Children) setOf(key desired.Key) *Set {
	for _, member := range c.firstMembers() {
		if member.resourceKey() == key {
			return member.set
		}
	}
	return new(Set)
}

// gather makes one resource of a set's members, which waits and is protected if any of them is.
func gather(set kube.Set, resources []desired.Resource) []desired.Resource {
	gathered := set.Gather(resources)
	whole := &gathered[len(gathered)-1]
	for _, r := range resources {
		if set.Place(&observe.Instance{Key: r.Key}) {
			whole.Leave, whole.Protect = cmp.Or(whole.Leave, r.Leave), whole.Protect || r.Protect
		}
	}
	return gathered
}

// pauseBefore returns what is left of the pause of an operation's set. That rests on the
// members alone, so a new controller keeps the pause that the last one began.
func (p *pass) pauseBefore(op *plan.Operation) (left time.Duration) {
	pause := p.children.setOf(op.Key).Pause
	if !op.Disrupts || pause <= 0 {
		return 0
	}
	for key, in := range p.instances {
		if in.Key != op.Key || !in.Ready() {
			continue
		}
		for _, c := range object.List(contentOf(p.live[key]), "status", "conditions") {
			since, err := time.Parse(time.RFC3339, object.String(c, "lastTransitionTime"))
			if name := object.String(c, "type"); err == nil && (name == "Ready" || name == "Available") {
				left = max(left, since.Add(pause+time.Second).Sub(p.now)) // the server drops fractions of a second
			}
		}
	}
	return left
}

// askForHandOvers calls Set.HandOver for each hand-over that waits for nothing.
func (p *pass) askForHandOvers() error {
	for op := range p.plan.Operations() {
		if op.Action != plan.HandOver || len(op.After) > 0 || p.pauseBefore(&op) > 0 {
			continue
		}
		set := p.children.setOf(op.Key)
		if set.HandOver == nil {
			return fmt.Errorf("%w: the leader of the set %q must hand over, so set its HandOver, or another Rollout.Leader", kube.ErrInvalidConfig, set.Name)
		}
		set.HandOver(objectKeyOf(op.Peer).Name)
	}
	return nil
}

// restart patches the annotations alone, since the rest of a member may differ in ways that are not checked, and cannot be changed.
func (r *run) restart(ctx context.Context, op plan.Operation) (plan.Done, error) {
	annotations := r.pass.children.setOf(op.Key).RestartBy
	if len(annotations) == 0 {
		return plan.Done{}, fmt.Errorf("%w: only a member of a Set with RestartBy can be restarted in place", kube.ErrInvalidObject)
	}
	k, _ := r.childKind(op.Key.Kind)
	member := k.named(objectKeyOf(op.Target))
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {UID: types.UID(op.InstanceID), ResourceVersion: op.Version, Annotations: annotations}})
	if err == nil {
		err = r.client.Patch(ctx, member, client.RawPatch(types.MergePatchType, patch), r.fieldOwner())
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return plan.Done{}, plan.NotYet(executor.DefaultPoll)
	}
	return plan.Done{ID: string(member.GetUID()), Version: member.GetResourceVersion()}, err
}
