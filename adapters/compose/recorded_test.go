package compose_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/moby/moby/api/types/container"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

var recordedErrors = map[string]error{
	"container-name-with-replicas": compose.ErrNamedReplicas,
	"dependency-cycle":             desired.ErrCycle,
	"required-dependency-disabled": compose.ErrDisabledDependency,
}

// graveFlaws mark a plan of Compose's that an engine refuses, or that does not converge.
var graveFlaws = []string{
	"stop-races-remove", "rewire-races-remove", "orphan-removed-too-late", "dropped-network-still-held",
	"dropped-volume-still-held", "name-collision", "blocked-by-bystander", "disconnect-not-attached",
	"dead-container-rewired", "start-refused",
	"temp-name-kept", "unconverged-reference", "unconverged-network", "unconverged-volume",
}

func TestRecordedScenarios(t *testing.T) {
	for _, line := range readLines(t, cmp.Or(os.Getenv("RECONPLAN_SCENARIOS"), "testdata/scenarios.jsonl")) {
		var header struct{ Name string }
		require.NoError(t, json.Unmarshal(line, &header))
		t.Run(header.Name, func(t *testing.T) {
			t.Parallel()
			checkRecording(t, line)
		})
	}
}

func readLines(t *testing.T, path string) (lines [][]byte) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 {
			lines = append(lines, line)
		}
	}
	require.NotEmpty(t, lines)
	return lines
}

func checkRecording(t *testing.T, text []byte) {
	t.Helper()
	recorded := new(scenario)
	require.NoError(t, json.Unmarshal(text, recorded))
	require.NotNil(t, recorded.Desired, "it has no desired project")
	s := recorded.situation(t)
	if recorded.Error != "" {
		_, err := compose.Plan(s.project, s.engine.inspect(), s.options)
		require.Contains(t, recordedErrors, recorded.Error)
		require.ErrorIs(t, err, recordedErrors[recorded.Error])
		return
	}
	after := s.simulate(t, 8, 24)
	if !slices.ContainsFunc(recorded.Flaws, func(flaw string) bool { return slices.Contains(graveFlaws, flaw) }) {
		s.requireSameAsCompose(t, recorded, after)
	}
}

// A tally says what is removed and what is created under each key. What is kept
// is in neither list, and what is replaced is in both.
type tally map[desired.Key]turnover

type turnover struct{ Removed, Created []string }

func (y tally) remove(kind, key, name string) {
	k := desired.Key{Kind: kind, Name: key}
	y[k] = turnover{append(y[k].Removed, name), y[k].Created}
}

func (y tally) create(kind, key, name string) {
	k := desired.Key{Kind: kind, Name: key}
	y[k] = turnover{y[k].Removed, append(y[k].Created, name)}
}

func (y tally) removeContainer(b *box) {
	if b.replicaOf() == "" {
		y.remove(compose.KindContainer, b.name, b.name)
	} else {
		y.remove(compose.KindService, b.replicaOf(), b.name)
	}
}

// composeTally reads the recorded operations.
func (s *situation) composeTally(t *testing.T, recorded *scenario) tally {
	t.Helper()
	y := tally{}
	for _, op := range recorded.Ops {
		kind, rest, _ := strings.Cut(op.Resource, ":")
		key, _, _ := strings.Cut(rest, ":")
		key = s.keyOf(kind, op.Name, key)
		switch op.Op {
		case "create_network", "create_volume", "run_provider":
			y.create(kind, key, op.Name)
		case "remove_network", "remove_volume":
			inUse := s.engine.all(func(b *box) bool { return s.isBystander(b) && b.live() && b.networks[op.Name] != "" })
			if !op.BestEffort || len(inUse) == 0 {
				y.remove(kind, key, op.Name)
			}
		case "remove_container":
			require.Contains(t, s.engine.containers, engineID(op.ContainerID), "%v", op)
			y.removeContainer(s.engine.containers[engineID(op.ContainerID)])
		case "rename_container":
			y.create(kind, key, op.Name)
		case "create_container":
			if !slices.ContainsFunc(recorded.Observed.Containers, func(c *seenContainer) bool { return strings.HasPrefix(op.Name, c.ID[:min(len(c.ID), shortID)]+"_") }) {
				y.create(kind, key, op.Name)
			}
		case "start_container", "stop_container", "connect_network", "disconnect_network":
		default:
			require.Failf(t, "unknown operation", "%v", op)
		}
	}
	return y
}

// keyOf returns the key that a network's or a volume's name has in the project,
// which need not be the one that it was made under.
func (s *situation) keyOf(kind, name, otherwise string) string {
	for _, key := range s.project.NetworkNames() {
		if kind == compose.KindNetwork && s.project.Networks[key].Name == name {
			return key
		}
	}
	for _, key := range s.project.VolumeNames() {
		if kind == compose.KindVolume && s.project.Volumes[key].Name == name {
			return key
		}
	}
	return otherwise
}

// tallyOf compares the engine after a run with that before it.
func (s *situation) tallyOf(after *model) tally {
	y := tally{}
	for _, b := range s.engine.all(func(b *box) bool { return after.containers[b.id] == nil }) {
		y.removeContainer(b)
	}
	for _, b := range after.all(func(b *box) bool { return s.engine.containers[b.id] == nil }) {
		y.create(compose.KindService, b.replicaOf(), b.name)
	}
	compare := func(kind string, from, to map[string]facility, note func(kind, key, name string)) {
		for name, f := range from {
			if f.labels != nil && to[name].id != f.id {
				note(kind, s.keyOf(kind, name, f.labels[label+kind]), name)
			}
		}
	}
	compare(compose.KindNetwork, s.engine.networks, after.networks, y.remove)
	compare(compose.KindNetwork, after.networks, s.engine.networks, y.create)
	compare(compose.KindVolume, s.engine.volumes, after.volumes, y.remove)
	compare(compose.KindVolume, after.volumes, s.engine.volumes, y.create)
	for _, name := range after.providers {
		y.create(compose.KindProvider, name, "")
	}
	return y
}

// requireSameAsCompose compares a run with Compose's plan, key by key. A key may
// differ only if it is held, or by one of the rules in docs/compose.md.
func (s *situation) requireSameAsCompose(t *testing.T, recorded *scenario, after *model) {
	t.Helper()
	p, theirs, ours := s.plan(t, s.engine), s.composeTally(t, recorded), s.tallyOf(after)
	keys := maps.Clone(theirs)
	maps.Copy(keys, ours)
	for key := range keys {
		difference := gocmp.Diff(theirs[key], ours[key], cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare))
		if difference == "" {
			continue
		}
		rule := s.ruleFor(key, p, theirs, ours)
		require.NotEmpty(t, rule, "%v (-Compose +ours):\n%s\n%v", key, difference, p)
		t.Logf("%v differs on purpose: %s", key, rule)
	}
}

// ruleFor returns the deliberate difference that applies to a key, if any.
func (s *situation) ruleFor(key desired.Key, p *plan.Plan, theirs, ours tally) string {
	if i := slices.IndexFunc(p.Held(), func(h plan.Hold) bool { return h.Key == key }); i >= 0 {
		return "what cannot be done safely is held: " + p.Held()[i].Root().Code.String()
	}
	heldOn := func(h plan.Hold) bool { // a held container keeps a renamed network in use
		b := s.engine.containers[h.InstanceID]
		return b != nil && slices.ContainsFunc(theirs[key].Removed, func(name string) bool { return b.networks[name] != "" })
	}
	if key.Kind == compose.KindNetwork && slices.Equal(theirs[key].Created, ours[key].Created) && slices.ContainsFunc(p.Held(), heldOn) {
		return "what cannot be done safely is held: a network in use"
	}
	if s.hasStaleName(key) {
		return "the name in the file counts, with or without a fingerprint"
	}
	service, enabled := s.project.Services[key.Name]
	replicas := s.engine.replicas(key.Name)
	beingRemoved := func(b *box) bool { return b.status == container.StateRemoving }
	if key.Kind != compose.KindService || !enabled {
		if len(s.engine.all(func(b *box) bool { return beingRemoved(b) && slices.Contains(ours[key].Removed, b.name) })) > 0 {
			return "a container that is being removed counts as gone"
		}
		return ""
	}

	// No rule changes how many containers there are in the end.
	x, y := theirs[key], ours[key]
	if len(x.Created)-len(x.Removed) != len(y.Created)-len(y.Removed) {
		return ""
	}
	losesVolume := func(b *box) bool {
		return slices.ContainsFunc(b.mounts, func(m container.MountPoint) bool {
			return slices.Contains(theirs[desired.Key{Kind: compose.KindVolume, Name: s.engine.volumes[m.Name].labels[label+"volume"]}].Removed, m.Name)
		})
	}
	unready := func(b *box) bool { return !b.healthy && !s.hasCompleted(b) }
	never := s.policyOf(key.Name) == compose.Never
	offNetwork := func(b *box) bool {
		return !b.live() && slices.ContainsFunc(slices.Collect(maps.Keys(b.networks)), func(name string) bool { return s.engine.networks[name].id != b.networks[name] })
	}
	switch {
	case len(y.Removed) > len(x.Removed) && slices.ContainsFunc(replicas, offNetwork):
		return "a container that can never start is replaced"
	case len(x.Removed) == len(replicas) && len(y.Removed) == len(replicas) && s.usesRemovedVolume(service, theirs):
		return "replicas keep their numbers when a volume is recreated"
	case never && s.usesRemovedVolume(service, theirs) && slices.ContainsFunc(replicas, func(b *box) bool { return !losesVolume(b) }):
		return "under never, only what holds a recreated volume goes with it"
	case slices.ContainsFunc(replicas, beingRemoved):
		return "a container that is being removed counts as gone"
	case len(replicas) > service.GetScale() && slices.ContainsFunc(replicas, unready) &&
		s.awaited(key.Name, types.ServiceConditionHealthy, types.ServiceConditionCompletedSuccessfully):
		return "a service that is waited for loses its unready replicas first"
	}
	for _, parent := range sharesWith(service) {
		if rule := s.ruleForSharing(key, desired.Key{Kind: compose.KindService, Name: parent}, p, theirs, ours); rule != "" {
			return rule
		}
	}
	for _, need := range facilitiesOf(service) {
		if s.hasStaleName(need) {
			return "the name in the file counts, with or without a fingerprint"
		}
	}
	return ""
}

func (s *situation) ruleForSharing(key, parent desired.Key, p *plan.Plan, theirs, ours tally) string {
	var lost, kept bool // whether a container's partner goes or is gone, and whether one stays
	for _, b := range s.engine.replicas(key.Name) {
		for _, id := range slices.Concat(b.owners(), b.service.VolumesFrom) {
			switch partner := s.engine.containers[id]; {
			case partner == nil || partner.status == container.StateRemoving:
				lost = lost || slices.Contains(b.owners(), id)
			case partner.replicaOf() != parent.Name:
			case slices.Contains(ours[parent].Removed, partner.name):
				lost = true
			default:
				kept = true
			}
		}
	}
	switch more := len(ours[key].Removed) - len(theirs[key].Removed); {
	case more > 0 && lost:
		return "a container goes with the one that it shares with, whatever the policy"
	case more < 0 && kept && len(theirs[parent].Removed)+len(ours[parent].Removed) > 0:
		return "a container stays while the replica that it shares with stays"
	case !slices.Equal(slices.Sorted(slices.Values(theirs[parent].Removed)), slices.Sorted(slices.Values(ours[parent].Removed))):
		return s.ruleFor(parent, p, theirs, ours)
	}
	return ""
}

// hasStaleName reports whether Compose takes a network or a volume under another
// name for the one in the file: because it has no fingerprint, or because the
// one with the right name has no labels.
func (s *situation) hasStaleName(key desired.Key) bool {
	objects, name := s.engine.networks, s.project.Networks[key.Name].Name
	if key.Kind == compose.KindVolume {
		objects, name = s.engine.volumes, s.project.Volumes[key.Name].Name
	}
	named := objects[name]
	return key.Kind != compose.KindService && named.labels[label+key.Kind] != key.Name &&
		slices.ContainsFunc(slices.Collect(maps.Values(objects)), func(f facility) bool {
			return f.labels[label+key.Kind] == key.Name && (f.labels[label+"config-hash"] == "" || named.id != "")
		})
}

func facilitiesOf(service types.ServiceConfig) (keys []desired.Key) {
	for name := range service.Networks {
		keys = append(keys, desired.Key{Kind: compose.KindNetwork, Name: name})
	}
	for _, v := range service.Volumes {
		if v.Type == types.VolumeTypeVolume && v.Source != "" {
			keys = append(keys, desired.Key{Kind: compose.KindVolume, Name: v.Source})
		}
	}
	return keys
}

func (s *situation) usesRemovedVolume(service types.ServiceConfig, y tally) bool {
	return slices.ContainsFunc(facilitiesOf(service), func(key desired.Key) bool { return key.Kind == compose.KindVolume && len(y[key].Removed) > 0 }) ||
		slices.ContainsFunc(service.VolumesFrom, func(entry string) bool {
			name, _, _ := strings.Cut(entry, ":")
			return s.usesRemovedVolume(s.project.Services[name], y)
		})
}
