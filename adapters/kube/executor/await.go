package executor

import (
	"context"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

func (e *Executor) await(ctx context.Context, op plan.Operation) (plan.Done, error) {
	// Only the next listing can show that a write is seen, or that something which this one lacks is gone.
	if op.Until == plan.UntilSeen || op.Until == plan.UntilGone && op.Observed == nil {
		return plan.Done{}, e.notYet()
	}
	obj, err := e.target(op)
	if err != nil {
		return plan.Done{}, err
	}
	err = e.get(ctx, obj)
	if err != nil && !apierrors.IsNotFound(err) {
		return plan.Done{}, err
	}
	gone := err != nil || op.InstanceID != "" && string(obj.GetUID()) != op.InstanceID
	switch {
	case op.Until == plan.UntilGone && gone:
		return plan.Done{}, nil
	case op.Until == plan.UntilGone, gone, isOlder(obj.GetResourceVersion(), op.Version):
		return plan.Done{}, e.notYet()
	}
	switch status := e.adapter.Status(obj); {
	case status.Failed:
		return e.done(obj), fmt.Errorf("%w: %s", ErrFailed, status.Message)
	case status.Health != observe.Ready:
		return e.done(obj), e.notYet()
	}
	return e.done(obj), nil
}

// isOlder reports whether a cache shows an object as it was before a write, when its health means nothing.
func isOlder(read, written string) bool {
	order, err := resourceversion.CompareResourceVersion(read, written)
	return err == nil && order < 0
}

// target returns an empty object with the Go type, kind and name of what an operation acts on. In a set, the
// operation's key does not tell that name.
func (e *Executor) target(op plan.Operation) (kube.Object, error) {
	value := op.Value
	if op.Observed != nil && (op.Until != plan.UntilReady || value == nil) {
		value = op.Observed.Value
	}
	obj, _ := value.(kube.Object)
	key, err := e.adapter.Key(obj)
	if err != nil {
		return nil, err
	}
	return named(obj, key.Scope, key.Name), nil
}

// named returns an object of a kind that is empty but for its name. It keeps the Go type, since that decides
// whether a client reads from its cache.
func named(kind kube.Object, namespace, name string) kube.Object {
	empty := reflect.New(reflect.TypeOf(kind).Elem()).Interface().(kube.Object)
	empty.GetObjectKind().SetGroupVersionKind(kind.GetObjectKind().GroupVersionKind())
	empty.SetNamespace(namespace)
	empty.SetName(name)
	return empty
}
