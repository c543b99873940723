package peerbench

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A keeper has a world at rest, and takes edits of it.
type keeper interface {
	put(...desired.Resource)
	remove(desired.Key)
	see(observe.Instance)

	// settle works out what the edits call for, requires a number of operations, and feeds their results back.
	settle(tb testing.TB, operations int)
}

var keepers = []struct {
	name string
	make func(testing.TB, world) keeper
}{{"reconplan", newReplanning}, {"cold", newRebuilding}, {"statedb", newStateDB}}

// carryOut requires a number of operations of a plan, and reports the instances that they leave or remove.
func carryOut(tb testing.TB, p *plan.Plan, operations int, see, forget func(observe.Instance)) {
	if p.Len() != operations {
		require.Fail(tb, "not the plan that is to be measured", "%v", p)
	}
	for op := range p.Operations() {
		in := observe.Instance{Key: op.Key, ID: cmp.Or(op.InstanceID, op.Key.Name), Record: op.Record, Health: observe.Ready}
		if op.Action == plan.Delete {
			forget(in)
		} else {
			see(in)
		}
	}
}

type replanning struct {
	*plan.Replanner
	options plan.Options
}

func newReplanning(tb testing.TB, w world) keeper {
	r := &replanning{planner.Replanner(), w.options}
	r.Put(w.resources...)
	for _, in := range w.instances {
		r.see(in)
	}
	r.settle(tb, 0)
	return r
}

func (r *replanning) put(resources ...desired.Resource) { r.Put(resources...) }
func (r *replanning) remove(key desired.Key)            { r.Remove(key) }
func (r *replanning) see(in observe.Instance)           { r.PutInstance(in) }

func (r *replanning) settle(tb testing.TB, operations int) {
	p, err := r.Plan(r.options)
	if err != nil {
		require.NoError(tb, err)
	}
	carryOut(tb, p, operations, r.see, r.RemoveInstance)
}

// rebuilding keeps two slices, and plans cold.
type rebuilding struct {
	world
	resourceAt, instanceAt places
}

func newRebuilding(_ testing.TB, w world) keeper {
	r := &rebuilding{world{options: w.options}, places{}, places{}}
	r.put(w.resources...)
	for _, in := range w.instances {
		r.see(in)
	}
	return r
}

// places say where in a slice each key is.
type places map[desired.Key]int

func set[T any](list []T, at places, key desired.Key, item T) []T {
	if i, found := at[key]; found {
		list[i] = item
		return list
	}
	at[key] = len(list)
	return append(list, item)
}

func drop[T any](list []T, at places, key desired.Key, keyOf func(T) desired.Key) []T {
	i, last := at[key], list[len(list)-1]
	list[i], at[keyOf(last)] = last, i
	delete(at, key)
	return list[:len(list)-1]
}

func (r *rebuilding) put(resources ...desired.Resource) {
	for _, resource := range resources {
		r.resources = set(r.resources, r.resourceAt, resource.Key, resource)
	}
}

func (r *rebuilding) remove(key desired.Key) {
	r.resources = drop(r.resources, r.resourceAt, key, func(r desired.Resource) desired.Key { return r.Key })
}

func (r *rebuilding) see(in observe.Instance) {
	r.instances = set(r.instances, r.instanceAt, in.Key, in)
}

func (r *rebuilding) settle(tb testing.TB, operations int) {
	carryOut(tb, r.plan(tb), operations, r.see, func(in observe.Instance) {
		r.instances = drop(r.instances, r.instanceAt, in.Key, func(in observe.Instance) desired.Key { return in.Key })
	})
}

// An editor makes the same edits for each keeper. Each calls for one operation.
type editor struct {
	world
	keeper
	random *rand.Rand
	added  int
}

func newEditor(w world, k keeper) *editor {
	w.resources = slices.Clone(w.resources)
	return &editor{world: w, keeper: k, random: rand.New(rand.NewPCG(4, 4))}
}

func (e *editor) pick() *desired.Resource { return &e.resources[e.random.IntN(len(e.resources))] }

func addedKey(n int) desired.Key {
	return desired.Key{Kind: "service", Scope: "shop", Name: "added-" + strconv.Itoa(n)}
}

func (e *editor) add() {
	e.added++
	e.put(desired.Resource{Key: addedKey(e.added), Value: e.resources[0].Value, Needs: []desired.Need{{On: e.pick().Key}}})
}

func (e *editor) removeAdded() {
	e.remove(addedKey(e.added))
	e.added--
}

func (e *editor) changeValue() {
	r := e.pick()
	next := *r.Value.(*service)
	next.Limits.MilliCPU++
	r.Value = &next
	e.put(*r)
}

func (e *editor) relink() {
	for {
		i := 2 + e.random.IntN(len(e.resources)-2)
		r, on := &e.resources[i], e.resources[e.random.IntN(i)].Key
		if len(r.Needs) != 1 || r.Needs[0].On != on {
			r.Needs = []desired.Need{{On: on}}
			e.put(*r)
			return
		}
	}
}

func (e *editor) drift() {
	in := e.instances[e.random.IntN(len(e.instances))]
	in.Value = &service{Name: in.Key.Name}
	e.see(in)
}

type edit struct {
	name string
	make func(*editor)
}

var edits = []edit{
	{"value", (*editor).changeValue}, {"add", (*editor).add}, {"remove", (*editor).removeAdded},
	{"relink", (*editor).relink}, {"drift", (*editor).drift},
}

// batch is the most resources that are added at a time.
const batch = 500

// prepare returns what must come before an edit, off the clock: there must be something to remove, and the world must keep its size.
func (e *editor) prepare(tb testing.TB, next edit) func() {
	switch {
	case next.name == "remove" && e.added == 0:
		return func() { e.repeat(tb, (*editor).add) }
	case next.name == "add" && e.added == batch:
		return func() { e.repeat(tb, (*editor).removeAdded) }
	}
	return nil
}

func (e *editor) repeat(tb testing.TB, edit func(*editor)) {
	for range batch {
		edit(e)
	}
	e.settle(tb, batch)
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a pool outlasts one
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkReplan(b *testing.B) {
	for _, n := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			w := newWorld("service", n, desired.Uses, upToThree()).applied(b)
			for _, edit := range edits {
				for _, impl := range keepers {
					b.Run("case="+edit.name+"/impl="+impl.name, func(b *testing.B) {
						before := heap()
						k := impl.make(b, w)
						kept := heap() - before
						e := newEditor(w, k)
						b.ReportAllocs()
						for b.Loop() {
							if prepare := e.prepare(b, edit); prepare != nil {
								b.StopTimer()
								prepare()
								b.StartTimer()
							}
							edit.make(e)
							e.settle(b, 1)
						}
						b.ReportMetric(kept/float64(n), "B/resource")
					})
				}
			}
		})
	}
}

func TestEachEditIsOneOperation(t *testing.T) {
	w := newWorld("service", 200, desired.Uses, upToThree()).applied(t)
	for _, impl := range keepers {
		t.Run(impl.name, func(t *testing.T) {
			for _, edit := range edits {
				e := newEditor(w, impl.make(t, w))
				if prepare := e.prepare(t, edit); prepare != nil {
					prepare()
				}
				edit.make(e)
				e.settle(t, 1)
			}
		})
	}
}

// BenchmarkChurn replaces the oldest of 10,000 keys by a new one, again and again: two edits an iteration.
// Each key has a claim and a need, and each write is tracked. The metric is how the heap grows once all keys have changed.
func BenchmarkChurn(b *testing.B) {
	const n = 10_000
	r := &replanning{planner.LenientReplanner(), plan.Options{Owner: "bench", Prune: true}}
	do := r.Tracked(time.Now, func(_ context.Context, op plan.Operation) (plan.Done, error) { return plan.Done{ID: op.Key.Name}, nil })
	r.Put(desired.Resource{Key: addedKey(-1)})
	r.settle(b, 1)
	next := 0
	churn := func() {
		key := addedKey(next)
		r.Put(desired.Resource{Key: key, Value: next, Claims: []string{key.Name}, Needs: []desired.Need{{On: addedKey(-1)}}})
		operations := 1
		if next++; next > n {
			r.Remove(addedKey(next - n - 1))
			operations++
		}
		p, err := r.Plan(r.options)
		require.NoError(b, err)
		require.NoError(b, p.Run(b.Context(), do).Err)
		carryOut(b, p, operations, r.see, r.RemoveInstance)
	}
	for range 5 * n {
		churn()
	}
	before := heap()
	for b.Loop() {
		churn()
	}
	b.ReportMetric(heap()/before, "growth")
	runtime.KeepAlive(r)
}
