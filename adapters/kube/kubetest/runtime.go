package kubetest

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/adapters/kube/internal/apiserver"
	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/offline"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// Case returns a case for a controller that is built from the parts, with every mishap. Its runtime starts as the
// model is now, and has the executor carry out each operation. The Value of each instance is its live object.
func (m *Model) Case(t *testing.T, adapter *kube.Adapter, owner string) plantest.Case {
	t.Helper()
	planner, err := adapter.Planner()
	require.NoError(t, err)
	c := m.newHistory(adapter, owner, m.server.Clone()).asCase()
	c.Build = planner.Build
	return c
}

// A history has each state that a model has reached in any story, and where each event has led from
// there. Stories are run from the start again and again, and a write takes a millisecond.
type history struct {
	model   Model
	adapter *kube.Adapter
	owner   string

	first     *state
	states    map[string]*state
	instances map[[sha256.Size]byte]observe.Instance
	stored    map[client.Object]*apiserver.Object // by the Value of an instance
}

// A state never changes, but for what is found out about it.
type state struct {
	server   *apiserver.Server
	world    []observe.Instance
	outcomes map[event]outcome
}

// An event is an operation or, if it is empty, time passing.
type event struct {
	by        *pass // nil for another writer, or a controller that is built from the parts
	action    plan.Action
	until     plan.Condition
	target    plan.Target
	record    string
	value     hash.Digest
	isPlanned bool
}

type outcome struct {
	next *state
	done plan.Done
	err  error
}

func (m *Model) newHistory(adapter *kube.Adapter, owner string, start *apiserver.Server) *history {
	h := &history{
		model: *m, adapter: adapter, owner: owner,
		states: map[string]*state{}, instances: map[[sha256.Size]byte]observe.Instance{}, stored: map[client.Object]*apiserver.Object{},
	}
	start.KeepsAddresses = true // or two runs could not be compared
	h.first = h.stateOf(start)
	return h
}

// sameEnd leaves out what two runs may differ in with no fault.
func sameEnd(more ...string) []diff.Rule {
	annotation := func(name string) string { return "metadata.annotations[" + strconv.Quote(name) + "]" }
	return []diff.Rule{diff.Ignore(append(more,
		"metadata.uid", "metadata.resourceVersion", "metadata.generation", "metadata.managedFields", "metadata.ownerReferences", "metadata.creationTimestamp",
		annotation(kube.RecordAnnotation), "**."+annotation(offline.ContentAnnotation),
	)...)}
}

func (h *history) asCase() plantest.Case {
	return plantest.Case{Kinds: []plan.Kind{{Rules: sameEnd("status")}}, Runtime: h.runtime, Mishaps: true}
}

func (h *history) stateOf(s *apiserver.Server) *state {
	fingerprint := s.Fingerprint()
	if h.states[fingerprint] == nil {
		found := &state{server: s, outcomes: map[event]outcome{}}
		for _, obj := range s.Objects() {
			found.world = append(found.world, h.instanceOf(s, obj))
		}
		h.states[fingerprint] = found
	}
	return h.states[fingerprint]
}

// instanceOf panics if an object does not fit its Go type. An exploration reports that, with the story.
func (h *history) instanceOf(s *apiserver.Server, stored *apiserver.Object) observe.Instance {
	if in, known := h.instances[stored.Digest]; known {
		return in
	}
	obj, err := s.Decode(stored.Content)
	owner := kube.Owner{Name: h.owner}
	if reference := metav1.GetControllerOf(obj); reference != nil && obj.GetLabels()[h.adapter.Config().OwnerLabel] == h.owner {
		owner.UID = reference.UID
	}
	snapshot, snapshotErr := h.adapter.Snapshot(kube.Listing{Owner: owner, Objects: []kube.Object{obj}})
	if err := errors.Join(err, snapshotErr); err != nil {
		panic(err)
	}
	in := slices.Collect(snapshot.All())[0]
	h.instances[stored.Digest], h.stored[obj] = in, stored
	return in
}

func (h *history) runtime() plantest.Runtime {
	now := h.first
	take := func(e event, do func(*apiserver.Server) (plan.Done, error)) (plan.Done, error) {
		o, known := now.outcomes[e]
		if !known {
			next := now.server.Clone()
			o.done, o.err = do(next)
			o.next = h.stateOf(next)
			now.outcomes[e] = o
		}
		now = o.next
		return o.done, o.err
	}
	return plantest.Runtime{
		Observe: func() []observe.Instance { return now.world },
		Wait: func() {
			if _, err := take(event{}, func(s *apiserver.Server) (plan.Done, error) {
				return plan.Done{}, h.model.wait(context.Background(), s)
			}); err != nil {
				panic(err)
			}
		},
		Do: func(ctx context.Context, op plan.Operation) (plan.Done, error) {
			e := event{action: op.Action, until: op.Until, target: op.Target, record: op.Record, isPlanned: op.ID != 0}
			if e.by, _ = ctx.Value(passKey{}).(*pass); e.by == nil {
				e.value, _ = hash.Of(op.Value) // the write reports a value that cannot be read
			}
			return take(e, func(s *apiserver.Server) (plan.Done, error) {
				switch {
				case e.by != nil:
					return e.by.do(ctx, s, op)
				case e.isPlanned:
					return executor.New(s.Client(), h.adapter).Do(ctx, op)
				}
				return plan.Done{}, meddle(ctx, s, op)
			})
		},
	}
}

var errNotUndone = errors.New("no controller would undo that edit")

// meddle is another writer. It adds nothing, and leaves alone what the controller takes as it is live.
func meddle(ctx context.Context, s *apiserver.Server, op plan.Operation) error {
	if op.Action == plan.Delete {
		return s.Client().Delete(ctx, op.Observed.Value.(client.Object), client.GracePeriodSeconds(0))
	}
	edited := op.Value.(client.Object).DeepCopyObject().(client.Object)
	content, err := s.Encode(edited)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(s.Changes(content), func(c dryrun.Change) bool { return c.Op != dryrun.Changed || offline.FollowsLive(op.Data, c.Path) }) {
		return errNotUndone
	}
	return s.Client().Update(ctx, edited, client.FieldOwner("someone-else"))
}
