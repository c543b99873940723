package peerbench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A service is a typed value of about 600 bytes as JSON.
type service struct {
	Name    string            `json:"name"`
	Image   string            `json:"image"`
	Command []string          `json:"command"`
	Env     []variable        `json:"env"`
	Labels  map[string]string `json:"labels"`
	Ports   []port            `json:"ports"`
	Mounts  []mount           `json:"mounts"`
	Limits  limits            `json:"limits"`
	Restart string            `json:"restart,omitempty"`
	User    string            `json:"user,omitempty"`
	Init    *bool             `json:"init,omitempty"`
}

type (
	variable struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	port struct {
		Target    int    `json:"target"`
		Published int    `json:"published,omitempty"`
		Protocol  string `json:"protocol"`
	}
	mount struct {
		Source   string `json:"source"`
		Target   string `json:"target"`
		ReadOnly bool   `json:"readOnly,omitempty"`
	}
	limits struct {
		MilliCPU int   `json:"milliCPU"`
		Memory   int64 `json:"memory"`
	}
)

func newService(name string, version int) *service {
	return &service{
		Name: name, Image: fmt.Sprintf("shop/%s:1.%d.0", name, version), Command: []string{"serve", "--port=8080"},
		Env:    []variable{{"LOG_LEVEL", "info"}, {"QUEUE", name + "-jobs"}, {"REGION", "north-1"}},
		Labels: map[string]string{"app": name, "team": "payments", "tier": "backend"},
		Ports:  []port{{8080, 80, "tcp"}, {9090, 0, "tcp"}},
		Mounts: []mount{{"data", "/var/lib/data", false}, {"certs", "/etc/certs", true}},
		Limits: limits{500, 512 << 20}, Restart: "always", Init: new(true),
	}
}

// A world is what a caller has in hand before it plans.
type world struct {
	resources []desired.Resource
	instances []observe.Instance
	options   plan.Options
}

var planner, _ = plan.New(
	plan.Kind{Name: "container", Impact: diff.Replace, SyncDelete: true},
	plan.Kind{Name: "volume", Impact: diff.Replace, SyncDelete: true, HoldsData: true},
)

// newWorld returns n resources of a kind, with shuffled names. Each needs those
// that needs gives for its number, which must be lower.
func newWorld(kind string, n int, link desired.Link, needs func(i int) []int) world {
	names := rand.New(rand.NewPCG(1, 1)).Perm(n)
	w := world{resources: make([]desired.Resource, n), options: plan.Options{Owner: "bench", Prune: true}}
	for i := range w.resources {
		r := &w.resources[i]
		r.Key = desired.Key{Kind: kind, Scope: "shop", Name: fmt.Sprintf("service-%d", names[i])}
		r.Value = newService(r.Key.Name, 1)
		for _, j := range needs(i) {
			r.Needs = append(r.Needs, desired.Need{On: w.resources[j].Key, Link: link})
		}
	}
	return w
}

// upToThree gives each resource from none to three seeded dependencies.
func upToThree() func(int) []int {
	random := rand.New(rand.NewPCG(2, 2))
	return func(i int) (needs []int) {
		for range min(i, random.IntN(4)) {
			needs = append(needs, random.IntN(i))
		}
		return needs
	}
}

// applied returns w with the instances that applying it leaves: they have
// records and no live values, and are listed in no useful order.
func (w world) applied(tb testing.TB) world {
	walk := w.plan(tb).Walk()
	var made []observe.Instance
	for op, ok := walk.Next(); ok; op, ok = walk.Next() {
		id := fmt.Sprintf("%012x", op.ID)
		made = append(made, observe.Instance{Key: op.Key, Ordinal: op.Ordinal, ID: id, Record: op.Record, Health: observe.Ready})
		walk.Finish(op, plan.Done{ID: id}, nil)
	}
	rand.New(rand.NewPCG(3, 3)).Shuffle(len(made), func(i, j int) { made[i], made[j] = made[j], made[i] })

	// As if freshly read from a runtime, they share no memory with the spec.
	for i := range made {
		in := &made[i]
		for _, s := range []*string{&in.Key.Kind, &in.Key.Scope, &in.Key.Name, &in.ID, &in.Record} {
			*s = string([]byte(*s))
		}
	}
	w.instances = made
	return w
}

// edited returns w with a new value for each resource that changes picks.
func (w world) edited(changes func(i int) bool) world {
	w.resources = slices.Clone(w.resources)
	for i := range w.resources {
		if r := &w.resources[i]; changes(i) {
			r.Value = newService(r.Key.Name, 2)
		}
	}
	return w
}

func (w world) inputs(tb testing.TB) (*desired.Spec, *observe.Snapshot) {
	spec, err := desired.New(w.resources...)
	if err != nil {
		require.NoError(tb, err)
	}
	snapshot, err := observe.New(w.instances...)
	if err != nil {
		require.NoError(tb, err)
	}
	return spec, snapshot
}

// plan does all that a caller pays for.
func (w world) plan(tb testing.TB) *plan.Plan {
	spec, snapshot := w.inputs(tb)
	return w.build(tb, spec, snapshot)
}

func (w world) build(tb testing.TB, spec *desired.Spec, snapshot *observe.Snapshot) *plan.Plan {
	p, err := planner.Build(spec, snapshot, w.options)
	if err != nil {
		require.NoError(tb, err)
	}
	return p
}
