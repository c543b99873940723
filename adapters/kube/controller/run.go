package controller

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/plan"
)

// A run carries out the plan of one pass.
type run struct {
	*reconciler
	pass   *pass
	memory *memory

	refusals  map[attempt]error // that stand after this run
	failures  map[desired.Key]failure
	transient []error
}

// An attempt is a write, as far as it decides whether the server refuses it.
type attempt struct {
	plan.Target
	action     plan.Action
	record     string
	generation int64
}

type failure struct {
	err      error
	terminal bool
}

func (r *reconciler) newRun(p *pass) *run {
	return &run{reconciler: r, pass: p, memory: r.memoryOf(p.owner), refusals: map[attempt]error{}, failures: map[desired.Key]failure{}}
}

func (r *run) carryOut(ctx context.Context) plan.Result {
	if r.pass.plan.Status() == plan.HasWork {
		log.FromContext(ctx).V(1).Info(r.pass.plan.Summary(), "plan", r.pass.plan.String())
	}
	tracked := r.executor.Tracked(r.pass.identity.Name, r.write)
	result := plan.Runner{Progress: r.progress}.Run(ctx, r.pass.plan, func(ctx context.Context, op plan.Operation) (plan.Done, error) {
		return r.do(ctx, op, tracked)
	})
	r.memory.refusals = r.refusals
	return result
}

// errUntilEvent answers an operation that goes on when a watched object changes.
var errUntilEvent = plan.NotYet(0)

func (r *run) do(ctx context.Context, op plan.Operation, write plan.Func) (plan.Done, error) {
	if op.Until == plan.UntilReady || op.Until == plan.UntilGone {
		return plan.Done{}, errUntilEvent // the function has not seen that yet, and may then say something else
	}
	if pause := r.pass.pauseBefore(&op); pause > 0 {
		return plan.Done{}, plan.NotYet(pause)
	}
	if op.Action == plan.HandOver {
		if len(op.After) == 0 { // so the status asks for it
			r.event(r.pass.owner, objectKeyOf(op.Peer), corev1.EventTypeNormal, "HandingOver", op.String()+": "+op.Reason.Message)
		}
		return plan.Done{}, errUntilEvent
	}
	a := attempt{op.Target, op.Action, op.Record, r.pass.owner.GetGeneration()}
	if err, refused := r.memory.refusals[a]; refused {
		r.refusals[a] = err
		return plan.Done{}, err
	}
	done, err := write(ctx, op)
	switch {
	case executor.IsTerminal(err):
		r.refusals[a] = err
	case op.Action == plan.Create && err != nil: // it may exist, with other values than what follows rests on
		if r.memory.hidden.Insert(objectKeyOf(op.Target)); errors.Is(err, plan.ErrExists) {
			return plan.Done{}, plan.NotYet(executor.DefaultPoll)
		}
	}
	return done, err
}

func (r *run) write(ctx context.Context, op plan.Operation) (plan.Done, error) {
	if op.Action == plan.Restart {
		return r.restart(ctx, op)
	}
	return r.executor.Do(ctx, op)
}

var eventReasons = map[plan.Action]string{plan.Create: "Created", plan.Update: "Updated", plan.Restart: "Restarted", plan.Delete: "Deleted", plan.Forget: "Forgotten"}

func (r *run) progress(e plan.Event) {
	op := e.Operation
	if op.Action == plan.Await || e.State == plan.StateStarted {
		return
	}
	operationsTotal.WithLabelValues(r.name, op.Action.String(), e.State.String()).Inc()
	switch reason, worthTelling := eventReasons[op.Action]; {
	case e.State == plan.StateFailed:
		f := failure{&plan.OperationError{Operation: op, Err: e.Err}, executor.IsTerminal(e.Err)}
		if r.failures[objectKeyOf(op.Target)] = f; !f.terminal {
			r.transient = append(r.transient, f.err)
		}
	case e.State == plan.StateSucceeded && e.Err == nil && worthTelling:
		r.event(r.pass.owner, objectKeyOf(op.Target), corev1.EventTypeNormal, reason, op.String()+": "+op.Reason.Message)
	}
}

// objectKeyOf returns the key of the object that a target is, which in a set is not its own.
func objectKeyOf(t plan.Target) desired.Key {
	if t.Ordinal > 0 {
		t.Key.Name += "-" + strconv.Itoa(t.Ordinal)
	}
	return t.Key
}

// event puts a digest of the note into the related object, as the recorder folds events that differ only in their notes.
func (r *reconciler) event(owner client.Object, about desired.Key, eventType, reason, note string) {
	const limit = 1024 // the server refuses a longer note
	about = cmp.Or(about, keyOf(kind{GroupVersionKind: r.ownerKind}, owner))
	digest, _ := hash.Of(note) // text can always be read
	related := &corev1.ObjectReference{Kind: schema.ParseGroupKind(about.Kind).Kind, Namespace: about.Scope, Name: about.Name, FieldPath: string(digest)}
	r.recorder.Eventf(owner, related, eventType, reason, "Reconcile", "%s", oneLine(note, limit))
}

func oneLine(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
