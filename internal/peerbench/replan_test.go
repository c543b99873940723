package peerbench

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// An agent has a world at rest, both in a Replanner and in the slices of a cold plan.
type agent struct {
	world
	*plan.Replanner
	random *rand.Rand
	serial int
}

func newAgent(tb testing.TB, w world) (a *agent, bytesPerResource float64) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	a = &agent{world: w, Replanner: planner.Replanner(false), random: rand.New(rand.NewPCG(4, 4))}
	a.Put(w.resources...)
	for _, in := range w.instances {
		a.PutInstance(in)
	}
	a.settle(tb, 0)
	runtime.GC()
	runtime.ReadMemStats(&after)
	return a, float64(after.HeapAlloc-before.HeapAlloc) / float64(len(w.resources))
}

// settle plans, requires a number of operations, and feeds their results back.
func (a *agent) settle(tb testing.TB, operations int) {
	p, err := a.Plan(a.options)
	if err != nil || p.Len() != operations {
		require.Fail(tb, "not the plan that is to be measured", "%v\n%v", err, p)
	}
	for op := range p.Operations() {
		in := observe.Instance{Key: op.Key, ID: cmp.Or(op.InstanceID, op.Key.Name), Record: op.Record, Health: observe.Ready}
		if op.Action == plan.Delete {
			a.RemoveInstance(in)
		} else {
			a.PutInstance(in)
		}
	}
}

func (a *agent) pick() *desired.Resource { return &a.resources[1+a.random.IntN(len(a.resources)-1)] }

func (a *agent) leaf(n int) desired.Resource {
	key := desired.Key{Kind: "service", Scope: "shop", Name: "added-" + strconv.Itoa(n)}
	return desired.Resource{Key: key, Value: a.resources[0].Value, Needs: []desired.Need{{On: a.pick().Key}}}
}

// edits each call for one operation.
var edits = []struct {
	name string
	make func(*agent, *testing.B)
}{
	{"value", func(a *agent, _ *testing.B) {
		r := a.pick()
		next := *r.Value.(*service)
		next.Limits.MilliCPU++
		r.Value = &next
		a.Put(*r)
	}},
	{"add", func(a *agent, _ *testing.B) {
		a.serial++
		a.Put(a.leaf(a.serial))
	}},
	{"remove", func(a *agent, b *testing.B) {
		if a.serial == 0 {
			b.StopTimer()
			for ; a.serial < 1000; a.settle(b, 1) {
				a.serial++
				a.Put(a.leaf(a.serial))
			}
			b.StartTimer()
		}
		a.Remove(a.leaf(a.serial).Key)
		a.serial--
	}},
	{"relink", func(a *agent, _ *testing.B) {
		for {
			i := 2 + a.random.IntN(len(a.resources)-2)
			r, on := &a.resources[i], a.resources[a.random.IntN(i)].Key
			if len(r.Needs) != 1 || r.Needs[0].On != on {
				r.Needs = []desired.Need{{On: on}}
				a.Put(*r)
				return
			}
		}
	}},
	{"drift", func(a *agent, _ *testing.B) {
		i := a.random.IntN(len(a.instances))
		in := a.instances[i]
		in.Value = &service{Name: in.Key.Name}
		a.PutInstance(in)
	}},
}

func BenchmarkReplan(b *testing.B) {
	for _, n := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			w := newWorld("service", n, desired.Uses, upToThree()).applied(b)
			a, bytesPerResource := newAgent(b, w.edited(func(int) bool { return false }))
			for _, edit := range edits {
				b.Run("case="+edit.name+"/impl=reconplan", func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						edit.make(a, b)
						a.settle(b, 1)
					}
					b.ReportMetric(bytesPerResource, "B/resource")
				})
			}
			b.Run("case=value/impl=cold", func(b *testing.B) { cold(b, w.edited(first)) })
		})
	}
}
