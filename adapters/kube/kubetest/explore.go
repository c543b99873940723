package kubetest

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/internal/apiserver"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/offline"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// A Step is what people have written, at one time.
type Step struct {
	// Name is how a story tells of it. By default, that is the owner's spec.
	Name string

	// Owner has the same kind, namespace and name in each step. Only the first step's status counts.
	Owner client.Object

	// Inputs are objects that the function may read, and that change from step to step.
	Inputs []client.Object
}

// String returns the name of the step.
func (s Step) String() string {
	var owner struct{ Spec json.RawMessage }
	if text, err := json.Marshal(s.Owner); s.Name != "" || err != nil || json.Unmarshal(text, &owner) != nil {
		return s.Name
	}
	return string(owner.Spec)
}

// Controller returns what [plantest.Explore] needs to explore a controller whose owner goes through some steps,
// with every mishap. Each story starts from the model as it is now.
//
// Set the result's Invariant, Finally and ExpectHold as you need. The Value of each instance in their world is a live
// object. One of them is the owner, with its status as the function has set it, and without the conditions.
func (m *Model) Controller(t *testing.T, c *controller.Controller, steps ...Step) plantest.Controller[Step] {
	t.Helper()
	require.NotEmpty(t, steps, "a controller is explored through at least one Step")
	insides, err := offline.Open(c, m.Client.Scheme())
	require.NoError(t, err)
	start := m.server.Clone()
	x := &explorer{insides: insides, passes: map[string]*pass{}}
	for i, step := range steps {
		require.NotNil(t, step.Owner, "step %d has no Owner", i+1)
		owner, err := start.Encode(step.Owner)
		require.NoError(t, err)
		if id := object.IDOf(owner); i == 0 {
			_, err = start.Overwrite(owner)
			x.ownerKey = desired.Key{Kind: id.GroupKind().String(), Scope: id.Namespace, Name: id.Name}
		}
		require.NoError(t, err)
		require.Equal(t, x.ownerKey.Scope+"/"+x.ownerKey.Name, client.ObjectKeyFromObject(step.Owner).String(), "the Owner of step %d", i+1)
	}
	x.history = m.newHistory(insides.Adapter(), kube.OwnerName(x.ownerKey.Kind, x.ownerKey.Scope, x.ownerKey.Name), start)

	subject := plantest.Controller[Step]{Case: x.asCase(), Inputs: steps, Describe: x.describe}
	subject.Kinds = append(subject.Kinds, plan.Kind{Name: x.ownerKey.Kind, Rules: sameEnd("status.observedGeneration")})
	subject.Report = func(in *observe.Instance) { // for plantest's garbage collector
		if reference := metav1.GetControllerOfNoCopy(in.Value.(client.Object)); reference != nil {
			in.Controller = string(reference.UID)
		}
	}
	return subject
}

// An explorer puts a controller into plantest's loop. That gives the owner's identity and its spec. Its status is part of the world.
type explorer struct {
	*history
	insides  offline.Controller
	ownerKey desired.Key
	passes   map[string]*pass // by what they were made from
}

// A pass is what the controller makes of one view.
type pass struct {
	offline.Pass
	intent plantest.Intent
	err    error

	owner   client.Object // as the view has it
	version string        // of that, once the status before the plan is stored
}

type passKey struct{}

// uidAnnotation says which of the owners that have had its name the stored status is of.
const uidAnnotation = "kubetest/uid"

func (x *explorer) describe(p plantest.Pass[Step]) (plantest.Intent, error) {
	if p.Generation != p.Latest {
		return plantest.Intent{}, nil // the controller asks the server before it writes
	}
	var from strings.Builder
	fmt.Fprintf(&from, "%p %p %v %t", p.Input.Owner, p.Input.Inputs, p.Generation, p.Deleting)
	for in := range p.World.All() {
		fmt.Fprintf(&from, " %p", in.Value)
	}
	made := x.passes[from.String()]
	if made == nil {
		made = new(pass)
		made.err, x.passes[from.String()] = x.decide(made, &p), made
	}
	return made.intent, made.err
}

func (x *explorer) decide(made *pass, p *plantest.Pass[Step]) error {
	var objects []*apiserver.Object
	for in := range p.World.All() {
		if objects = append(objects, x.stored[in.Value.(client.Object)]); in.Key == x.ownerKey {
			made.owner = in.Value.(client.Object)
		}
	}
	view := x.first.server.With(objects)
	owner, err := x.ownerIn(view.Clone(), made.owner, p)
	if err != nil {
		return err
	}
	for _, input := range p.Input.Inputs {
		content, err := view.Encode(input)
		if err == nil {
			_, err = view.Overwrite(content)
		}
		if err != nil {
			return err
		}
	}
	if made.Pass, err = x.insides.Pass(context.Background(), view.Client(), owner); err != nil || made.Plan == nil {
		return err
	}
	made.intent = plantest.Intent{Spec: made.Children, Options: made.Options, Plan: made.Plan, Wrap: func(do plan.Func) plan.Func {
		return func(ctx context.Context, op plan.Operation) (plan.Done, error) {
			return do(context.WithValue(ctx, passKey{}, made), op)
		}
	}}
	made.version = made.owner.GetResourceVersion()
	if made.intent.Before, made.version, err = x.statusWrite(view, made.Before, made.version); err == nil {
		made.intent.After, _, err = x.statusWrite(view, made.After, made.version)
	}
	return err
}

// ownerIn returns the owner that a pass reads: that of its step, with the defaults, and with the status that is stored.
func (x *explorer) ownerIn(view *apiserver.Server, stored client.Object, p *plantest.Pass[Step]) (client.Object, error) {
	content, err := view.Encode(p.Input.Owner)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	if uid := stored.GetAnnotations()[uidAnnotation]; uid == "" || uid == p.Generation.ID {
		content["status"] = x.stored[stored].Content["status"]
	}
	if content, err = view.Overwrite(content); err != nil {
		return nil, err
	}
	owner, err := view.Decode(content)
	owner.SetUID(types.UID(p.Generation.ID))
	if owner.SetGeneration(p.Generation.Number); p.Deleting {
		owner.SetDeletionTimestamp(new(owner.GetCreationTimestamp()))
	}
	return owner, err
}

// statusWrite returns the operation that stores an owner, unless that leaves the version as it is, and the version after it.
func (x *explorer) statusWrite(view *apiserver.Server, owner client.Object, version string) (_ *plan.Operation, next string, _ error) {
	if owner == nil {
		return nil, version, nil
	}
	content, err := view.Encode(owner)
	if err == nil {
		err = unstructured.SetNestedField(content, string(owner.GetUID()), "metadata", "annotations", uidAnnotation)
	}
	if err == nil {
		content, err = view.Overwrite(content)
	}
	if next = object.String(content, "metadata", "resourceVersion"); err != nil || next == version {
		return nil, version, err
	}
	return &plan.Operation{Action: plan.Update, Target: plan.Target{Key: x.ownerKey, Version: version}, Value: content}, next, nil
}

// do carries out an operation of the pass, unless someone has changed the owner since that read it.
func (p *pass) do(ctx context.Context, s *apiserver.Server, op plan.Operation) (plan.Done, error) {
	now, version := p.owner.DeepCopyObject().(client.Object), p.version
	if err := s.Client().Get(ctx, client.ObjectKeyFromObject(now), now); err != nil {
		return plan.Done{}, err
	}
	status, isStatus := op.Value.(object.Map)
	if isStatus {
		version = op.Version
	}
	switch {
	case now.GetResourceVersion() != version:
		return plan.Done{}, plan.NotYet(0)
	case isStatus:
		_, err := s.Overwrite(status)
		return plan.Done{}, err
	}
	return p.Do(s.Client())(ctx, op)
}
