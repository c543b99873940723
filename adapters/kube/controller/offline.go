package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/offline"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// unmanaged is a controller as package kubetest runs it.
type unmanaged struct{ *model }

func (u unmanaged) Adapter() *kube.Adapter { return u.adapter }

func (u unmanaged) reconciler(cl client.Client) *reconciler {
	r := newReconciler(u.model, cl, &events.FakeRecorder{})
	r.uncached = cl
	return r
}

func (u unmanaged) Sweep(ctx context.Context, cl client.Client) error {
	r, all := u.reconciler(cl), u.newSurvey(cl)
	owners, err := all.owners(ctx)
	for _, owner := range owners {
		err = errors.Join(err, u.checkPurity(ctx, all, owner))
		_, failure := r.reconcile(ctx, u.newPass(ctx, all, owner), asListed)
		r.forget(client.ObjectKeyFromObject(owner))
		err = errors.Join(err, failure)
	}
	return err
}

func (u unmanaged) Pass(ctx context.Context, cl client.Client, owner client.Object) (offline.Pass, error) {
	run := func(owner client.Object) *pass {
		p := u.newPass(ctx, u.newSurvey(cl), owner)
		p.now, p.repeatable = time.Unix(1<<40, 0), true // by when every pause has ended
		p.run(asListed)
		return p
	}
	if owner.GetDeletionTimestamp() != nil { // it has the finalizer that a pass would have given it
		alive := owner.DeepCopyObject().(client.Object)
		alive.SetDeletionTimestamp(nil)
		if p := run(alive); p.plan != nil && p.needsFinalizer() {
			controllerutil.AddFinalizer(owner, u.finalizer())
		}
	}
	if !u.looksAfter(owner) || isPaused(owner) {
		return offline.Pass{}, nil
	}
	if err := u.checkPurity(ctx, u.newSurvey(cl), owner); err != nil {
		return offline.Pass{}, err
	}
	p := run(owner)
	if p.plan == nil {
		return offline.Pass{}, errors.Join(p.fault, p.blindness)
	}
	return p.offline()
}

// checkPurity calls the function twice. One that states a random value or the time would write in every pass.
func (u unmanaged) checkPurity(ctx context.Context, cl cluster, owner client.Object) error {
	if owner.GetDeletionTimestamp() != nil || isPaused(owner) {
		return nil
	}
	said := map[desired.Key]client.Object{}
	for range 2 {
		p := u.newPass(ctx, cl, owner)
		p.repeatable = true
		_ = guard(func() error { return p.describe(p.owner, p.children) }) // the pass itself reports that
		first := maps.Clone(said)
		for _, child := range p.children.children {
			if before := first[child.key]; before != nil && !equality.Semantic.DeepEqual(before, child.desired) {
				return fmt.Errorf("the function gives another %v each time; for a random value, use GenerateOnce", child.key)
			}
			said[child.key] = child.desired
		}
	}
	return nil
}

func (p *pass) offline() (_ offline.Pass, err error) {
	result := offline.Pass{Plan: p.plan, Options: p.planOptions(), Do: func(cl client.Client) plan.Func {
		r := unmanaged{p.model}.reconciler(cl).newRun(p)
		return func(ctx context.Context, op plan.Operation) (plan.Done, error) { return r.do(ctx, op, r.write) }
	}}
	var children []desired.Resource
	for _, child := range p.children.children {
		if child.fault != nil {
			return result, errors.New(child.key.String() + ": " + child.fault.Error())
		}
		r := desired.Resource{Key: child.key, Value: child.desired, Data: append(object.Patterns(nil), child.followsLive...)}
		if child.waitsFor != "" || p.instances[child.key].Fenced {
			r.Leave = &desired.Leave{Reason: child.waitsFor}
		}
		children = append(children, r)
	}
	if result.Children, err = desired.New(children...); err == nil && !p.options.NoStatus && !p.isTeardown() {
		if p.writesNow() {
			result.Before = p.owner.DeepCopyObject().(client.Object)
		}
		result.After, err = p.owner, p.tell(p.verdict(nil))
	}
	return result, err
}
