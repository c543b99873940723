package saved_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/scenario"
	"github.com/reconplan/reconplan/plan/plantest"
	"github.com/reconplan/reconplan/plan/saved"
)

type object = map[string]any

var (
	secretKey = []byte("0123456789abcdef")
	address   = desired.Output[string]{Name: "address", Stable: true}
)

func key(s string) desired.Key { return must(desired.ParseKey(s)) }

// A world has all that a plan depends on, by key, to be changed.
type world struct {
	kinds     map[string]*plan.Kind
	resources map[string]*desired.Resource
	instances map[string]*observe.Instance
	options   plan.Options
}

func (w *world) build() *plan.Plan {
	return must(must(plan.New(values(w.kinds)...)).Build(must(desired.New(values(w.resources)...)), must(observe.New(values(w.instances)...)), w.options))
}

func values[T any](m map[string]*T) (all []T) {
	for _, v := range m {
		all = append(all, *v)
	}
	return all
}

// run carries out the first n operations of a plan.
func (w *world) run(p *plan.Plan, n int) {
	walk := p.Walk()
	for op, ok := walk.Next(); ok && n > 0; op, ok = walk.Next() {
		n--
		id := cmp.Or(op.InstanceID, fmt.Sprintf("%s-%.7s", op.Key.Name, op.Digest))
		in := &observe.Instance{Key: op.Key, ID: id, Version: op.Version + "1", Value: op.Value, Record: op.Record, Outputs: address.Is("at " + id)}
		maps.DeleteFunc(w.instances, func(_ string, old *observe.Instance) bool { return old.ID == id })
		if name := op.Key.String(); op.Action != plan.Delete && w.instances[name] == nil {
			w.instances[name] = in
		} else if op.Action != plan.Delete {
			w.instances[name+"'"] = in
		}
		walk.Finish(op, plan.Done{ID: id, Version: in.Version, Outputs: in.Outputs}, nil)
	}
}

// shop returns a world in which a disk is replaced, an app and a role are updated, and a cache is pruned.
func shop() *world {
	w := &world{
		kinds: map[string]*plan.Kind{
			"":     {SyncDelete: true, Rules: []diff.Rule{diff.WriteOnly("password"), diff.Ignore("note")}},
			"disk": {Name: "disk", SyncDelete: true, Impact: diff.Replace, Replace: plan.CreateFirst, HoldsData: true},
		},
		resources: map[string]*desired.Resource{}, instances: map[string]*observe.Instance{}, options: plan.Options{Owner: "us", Prune: true},
	}
	add := func(name string, value object, needs ...desired.Need) {
		w.resources[name] = &desired.Resource{Key: key(name), Value: value, Needs: needs}
	}
	take := func(from, field string) desired.Need {
		return desired.Take(key(from), address, field, func(v *object, s string) { (*v)[field] = s })
	}
	add("net/main", object{})
	add("config/app", object{"debug": false})
	add("cache/old", object{})
	add("disk/data", object{"size": 1}, desired.Need{On: key("net/main"), Link: desired.Bound})
	add("role/app", object{"limit": 1, "password": "hunter1"})
	add("app/web", object{"image": 1}, take("disk/data", "disk"), take("net/main", "net"), desired.Need{On: key("config/app"), Content: true})
	w.run(w.build(), 99)
	w.resources["config/app"] = &desired.Resource{Key: key("config/app"), Mode: desired.External}
	w.run(w.build(), 99)

	delete(w.resources, "cache/old")
	w.resources["disk/data"].Value = object{"size": 2}
	w.resources["role/app"].Value = object{"limit": 2, "password": "hunter2"}
	w.options.Approve = w.build().Approvals()
	return w
}

// review saves the plan of a world, which then forgets its approvals.
func review(w *world, o saved.Options) *saved.Plan {
	defer func() { w.options.Approve = nil }()
	return must(saved.Unmarshal(must(saved.Marshal(w.build(), o)), o.Key))
}

func TestEachThingThatAPlanRestsOnIsRefusedByName(t *testing.T) {
	for _, c := range []struct {
		want   string
		change func(*world)
	}{
		{"create role/new: added", func(w *world) { w.resources["role/new"] = &desired.Resource{Key: key("role/new")} }},
		{"update role/app: dropped", func(w *world) { w.resources["role/app"].Value = object{"limit": 1, "password": "hunter1"} }},
		{"update role/app: dropped", func(w *world) { w.options.Leave = []desired.Key{key("role/app")} }},
		{"update role/app: dropped", func(w *world) { w.options.Keep = []desired.Key{key("role/app")} }},
		{"delete cache/old: dropped", func(w *world) { w.options.Prune = false }},
		{"create disk/data: dropped", func(w *world) { w.resources["disk/data"].Value = object{"size": 3} }}, // the approval is void
		{"delete cache/old: instance", func(w *world) { w.instances["cache/old"].ID = "another" }},
		{"delete cache/old: version", func(w *world) { w.instances["cache/old"].Version = "9" }},
		{"update role/app: value", func(w *world) { w.resources["role/app"].Value = object{"limit": 2, "password": "hunter3"} }},
		{"update role/app: value", func(w *world) { w.resources["role/app"].Value = object{"limit": 2, "password": "hunter2", "note": "x"} }},
		{"update role/app: live", func(w *world) { w.instances["role/app"].Value = object{"limit": 7} }},
		{"update role/app: record", func(w *world) { w.resources["role/app"].Protect = true }},
		{"update role/app: claims", func(w *world) { w.resources["role/app"].Claims = []string{"name"} }},
		{"update role/app: links", func(w *world) { w.resources["role/app"].Needs = []desired.Need{{On: key("net/main")}} }},
		{"update app/web: output", func(w *world) { w.instances["net/main"].Outputs = address.Is("elsewhere") }},
		{"update app/web: live", func(w *world) { w.instances["app/web"].Value.(object)["disk"] = "by hand" }},
		{"update app/web: declaration", func(w *world) {
			w.resources["app/web"].Needs[0] = desired.Take(key("disk/data"), address, "disk", func(v *object, s string) { (*v)["disk"] = s + ":22" })
		}},
		{"update app/web: declaration", func(w *world) { w.resources["app/web"].Needs[1].Optional = true }},
		{"create disk/data: declaration", func(w *world) { w.kinds["disk"].Replace = plan.DeleteFirst }},
		{"create disk/data: links", func(w *world) { w.instances["net/main"].ID = "another" }},
		{"order", func(w *world) { w.instances["cache/old"].Claims = []string{"path"} }},          // so it goes first, and not last
		{"options", func(w *world) { w.options.Prune = false; delete(w.instances, "cache/old") }}, // as a caller lists less without it
		{"options", func(w *world) { w.options.PruneEagerly = true }},
	} {
		t.Run(c.want, func(t *testing.T) {
			w := shop()
			w.resources["disk/data"].Claims = []string{"path"}
			reviewed := review(w, saved.Options{Key: secretKey})
			c.change(w)
			for _, check := range []func(*plan.Plan) (*plan.Plan, error){reviewed.Check, reviewed.Resume} {
				p, err := check(w.build())
				assert.Nil(t, p)
				assert.Contains(t, strings.Join(movesOf(t, err), "\n"), c.want)
			}
		})
	}
}

func movesOf(t *testing.T, err error) (moves []string) {
	t.Helper()
	var stale *saved.StaleError
	require.ErrorAs(t, err, &stale)
	for _, m := range stale.Moves {
		moves = append(moves, fmt.Sprintf("%v %v: %s", m.Action, m.Key, m.Part))
	}
	return moves
}

func TestContentThatIsTrackedIsRefusedByName(t *testing.T) {
	w := shop()
	w.resources["disk/data"].Value = object{"size": 1}
	w.instances["config/app"].Value = object{"debug": true}
	reviewed := review(w, saved.Options{Key: secretKey})
	w.instances["config/app"].Value = object{"debug": "very"}
	_, err := reviewed.Check(w.build())
	assert.Equal(t, []string{"update app/web: content"}, movesOf(t, err))
}

func TestVersionsCanBeLeftOut(t *testing.T) {
	w := shop()
	reviewed := review(w, saved.Options{Key: secretKey, IgnoreVersions: true})
	w.instances["role/app"].Version = "9"
	_, err := reviewed.Check(w.build())
	assert.NoError(t, err)
}

func TestAnApplyThatIsCutOffIsResumed(t *testing.T) {
	for done := range shop().build().Len() + 1 {
		w := shop()
		reviewed := review(w, saved.Options{Key: secretKey})
		require.NotEmpty(t, w.build().Held(), "the approval comes from the file")
		p := must(reviewed.Check(w.build()))
		require.Empty(t, p.Held())

		w.run(p, done)
		_, err := reviewed.Check(w.build())
		assert.Equal(t, done > 0, err != nil)
		rest, err := reviewed.Resume(w.build())
		require.NoError(t, err, "after %d operations", done)
		assert.Equal(t, p.Len()-done, rest.Len())

		w.run(rest, 99)
		assert.Equal(t, plan.Converged, w.build().Status())
	}
}

func TestTheFileGivesAwayNoSecret(t *testing.T) {
	w := shop()
	w.resources["role/app"].Protect, w.options.Force = true, []desired.Key{key("role/app")}
	w.options.Approve = append(w.options.Approve, "delete-unused")
	p := w.build()
	require.NotEmpty(t, p.Approvals())

	file := string(must(saved.Marshal(p, saved.Options{Key: secretKey})))
	for _, secret := range slices.Concat(p.Approvals(), w.options.Approve, []plan.Approval{"hunter", `"v1-`, plan.Approval(secretKey)}) {
		assert.NotContains(t, file, secret)
	}

	_, err := saved.Marshal(p, saved.Options{})
	assert.ErrorIs(t, err, saved.ErrKey)
	assert.ErrorContains(t, err, "role/app is sensitive")
	_, err = saved.Marshal(p, saved.Options{Key: []byte("short")})
	assert.ErrorIs(t, err, saved.ErrKey)

	delete(w.resources, "role/app")
	_, err = review(w, saved.Options{}).Check(w.build())
	assert.NoError(t, err, "with nothing sensitive, it needs no key")
}

var update = flag.Bool("update", false, "write testdata/shop.v1.json, if it is missing")

// Never edit the fixture: people keep files like it.
func TestAFileOfVersion1(t *testing.T) {
	const name = "testdata/shop.v1.json"
	w := shop()
	if _, err := os.Stat(name); err != nil && *update {
		require.NoError(t, os.WriteFile(name, must(saved.Marshal(w.build(), saved.Options{Key: secretKey})), 0o644))
	}
	file := string(must(os.ReadFile(name)))
	w.options.Approve = nil
	var compact bytes.Buffer
	require.NoError(t, json.Compact(&compact, []byte(file)))
	for _, form := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n") + "\r\n", compact.String()} {
		reviewed, err := saved.Unmarshal([]byte(form), secretKey)
		require.NoError(t, err)
		assert.Contains(t, reviewed.String(), "size: 1 → 2")
		_, err = reviewed.Check(w.build())
		assert.NoError(t, err)
	}
}

func TestAFileThatIsCutOrEdited(t *testing.T) {
	file := string(must(saved.Marshal(shop().build(), saved.Options{Key: secretKey})))
	unkeyed := string(must(saved.Marshal(new(plan.Plan), saved.Options{})))
	for name, c := range map[string]struct {
		file string
		key  []byte
		want error
	}{
		"empty":               {"", secretKey, saved.ErrDamaged},
		"null":                {"null", secretKey, saved.ErrDamaged},
		"a JSON plan":         {string(must(shop().build().MarshalJSON())), secretKey, saved.ErrDamaged},
		"its text edited":     {strings.Replace(file, "1 → 2", "1 → 3", 1), secretKey, saved.ErrDamaged},
		"an operation":        {strings.Replace(file, `"action": "update"`, `"action": "delete"`, 1), secretKey, saved.ErrDamaged},
		"a field added":       {strings.Replace(file, "{", `{"ignoreVersions": true,`, 1), secretKey, saved.ErrDamaged},
		"edited, with no key": {strings.Replace(unkeyed, "nothing", "much", 1), nil, saved.ErrDamaged},
		"a later version":     {strings.Replace(file, `"version": 1`, `"version": 2`, 1), secretKey, saved.ErrNewer},
		"another key":         {file, []byte("fedcba9876543210"), saved.ErrKey},
		"no key":              {file, nil, saved.ErrKey},
		"saved without one":   {unkeyed, secretKey, saved.ErrKey},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := saved.Unmarshal([]byte(c.file), c.key)
			assert.ErrorIs(t, err, c.want)
		})
	}
	for size := 0; size < len(file)-1; size += 37 {
		_, err := saved.Unmarshal([]byte(file[:size]), secretKey)
		require.ErrorIs(t, err, saved.ErrDamaged)
	}
}

// Each generated plan fits itself, and most can be resumed wherever they are cut off.
func TestGeneratedPlansAreResumed(t *testing.T) {
	cases, first := scenario.Seeds(t, 1000)
	resumed, refused := 0, map[string]int{}
	for seed := first; seed < first+cases; seed++ {
		c := scenario.Generate(seed)
		p := must(c.Plan())
		reviewed := must(saved.Unmarshal(must(saved.Marshal(p, saved.Options{Key: secretKey})), secretKey))
		_, err := reviewed.Check(must(c.Plan()))
		require.NoError(t, err, "seed %d", seed)
		if c.Name != scenario.Ordinary || len(p.Held()) > 0 {
			continue
		}
		planner, reached := must(plan.New(c.Kinds...)), false
		c.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
			fresh := must(planner.Build(spec, snapshot, options))
			if reached && fresh.Status() == plan.HasWork && len(snapshot.Issued()) == 0 {
				if _, err := reviewed.Resume(fresh); err != nil {
					refused[strings.SplitN(movesOf(t, err)[0], ": ", 2)[1]]++
				} else {
					resumed++
				}
			}
			reached = reached || options.Prune && fresh.Fingerprint() == p.Fingerprint()
			return fresh, nil
		}
		require.NoError(t, plantest.Simulation{Seed: seed, Runs: 4}.Run(c))
	}
	t.Logf("%d plans were resumed; refused were %v", resumed, refused)
	for _, n := range refused {
		resumed -= 9 * n
	}
	assert.Positive(t, resumed, "more than one in ten are refused")
}

func TestAStalePlanNamesTheHoldThatKeepsItsWorkBack(t *testing.T) {
	key := desired.Key{Kind: "disk", Name: "a"}
	spec, snapshot := must(desired.New(desired.Resource{Key: key})), must(observe.New(observe.Instance{Key: key, ID: "1"}))
	adopting := must(new(plan.Planner).Build(spec, snapshot, plan.Options{Owner: "us", Adopt: true}))
	reviewed := must(saved.Unmarshal(must(saved.Marshal(adopting, saved.Options{})), nil))
	_, err := reviewed.Check(must(new(plan.Planner).Build(spec, snapshot, plan.Options{Owner: "us"})))
	assert.ErrorContains(t, err, "\nthe fresh plan holds disk/a: foreign: disk/a has no owner")
}
