package compose_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/plan"
)

const noCrash = math.MaxInt

func (s *situation) plan(t *testing.T, m *model) *plan.Plan {
	t.Helper()
	p, err := compose.Plan(s.project, m.inspect(), s.options)
	require.NoError(t, err)
	return p
}

// unforced returns the situation for a later run, as a forced one never settles.
func (s *situation) unforced() *situation {
	later := *s
	for _, policy := range []*compose.Policy{&later.options.Recreate, &later.options.RecreateDependencies} {
		if *policy == compose.Force {
			*policy = compose.Diverged
		}
	}
	return &later
}

// run carries out at most limit operations of p, in a random legal order.
func (s *situation) run(t *testing.T, p *plan.Plan, m *model, random *rand.Rand, limit int) {
	t.Helper()
	var ready []plan.Operation
	var order []int
	for walk := p.Walk(); len(order) < limit; {
		for op, ok := walk.Next(); ok; op, ok = walk.Next() {
			ready = append(ready, op)
		}
		if len(ready) == 0 {
			require.NoError(t, walk.Result().Err)
			return
		}
		i := len(ready) - 1 // following one thread finds the races that an even choice rarely does
		if random.IntN(2) == 0 {
			i = random.IntN(len(ready))
		}
		op := ready[i]
		ready, order = slices.Delete(ready, i, i+1), append(order, op.ID)
		if op.Action == plan.Start {
			s.requireDependenciesUp(t, p, m, op.Key.Name)
		}
		done, err := m.do(s.project, op)
		require.NoError(t, err, "%v, in the order %v of\n%v", op, order, p)
		walk.Finish(op, done, nil)
	}
}

func isHeld(p *plan.Plan, service string) bool {
	return slices.ContainsFunc(p.Held(), func(h plan.Hold) bool { return h.Key.Kind == compose.KindService && h.Key.Name == service })
}

func (s *situation) requireDependenciesUp(t *testing.T, p *plan.Plan, m *model, name string) {
	t.Helper()
	for on, d := range s.project.Services[name].DependsOn {
		dependency, enabled := s.project.Services[on]
		if !enabled || dependency.Provider != nil || isHeld(p, on) {
			continue
		}
		up := m.all(func(b *box) bool {
			return b.replicaOf() == on && (s.hasCompleted(b) ||
				d.Condition == types.ServiceConditionStarted && b.live() || d.Condition == types.ServiceConditionHealthy && b.healthy)
		})
		require.GreaterOrEqual(t, len(up), dependency.GetScale(), "%s starts before %s is %s", name, on, d.Condition)
	}
}

// awaited reports whether a service is depended on with one of the conditions.
func (s *situation) awaited(name string, conditions ...string) bool {
	for _, service := range s.project.Services {
		if slices.Contains(conditions, service.DependsOn[name].Condition) {
			return true
		}
	}
	return false
}

func (s *situation) hasCompleted(b *box) bool {
	return b.status == container.StateExited && b.exitCode == 0 && s.awaited(b.replicaOf(), types.ServiceConditionCompletedSuccessfully)
}

// simulate runs the situation's plan in sampled orders, to its end and with
// crashes, and checks where each run leads. It returns the engine after one.
func (s *situation) simulate(t *testing.T, orders, crashes int) (after *model) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	first := s.plan(t, s.engine)
	require.Equal(t, first.Fingerprint(), s.plan(t, s.engine).Fingerprint(), "the order of the state matters")
	s.requireExplained(t, first, s.engine)

	for range orders {
		after = s.engine.clone()
		s.run(t, first, after, random, noCrash)
		s.requireSettled(t, first, after, random)
	}
	for _, at := range random.Perm(first.Len())[:min(crashes, first.Len())] {
		m := s.engine.clone()
		s.run(t, first, m, random, at+1)
		if second := s.plan(t, m); random.IntN(2) == 0 {
			s.run(t, second, m, random, random.IntN(second.Len()+1))
		}
		last := s.plan(t, m)
		s.requireExplained(t, last, m)
		s.run(t, last, m, random, noCrash)
		s.requireSettled(t, last, m, random)
	}
	s.requireInherited(t, after)
	return after
}

// requireSettled checks that the next plan has no work, and that this is so
// because the engine is as the project says.
func (s *situation) requireSettled(t *testing.T, last *plan.Plan, m *model, random *rand.Rand) {
	t.Helper()
	later := s.unforced()
	next := later.plan(t, m)
	if forced := s.options.Recreate == compose.Force || s.options.RecreateDependencies == compose.Force; forced && len(last.Held()) > 0 {
		m = m.clone() // what waited for a forced replacement no longer does
		later.run(t, next, m, random, noCrash)
		next = later.plan(t, m)
	}
	for op := range next.Operations() {
		require.True(t, op.Key.Kind == compose.KindProvider || op.Action == plan.Await || op.Action == plan.Join, "after\n%vthe next plan has work:\n%v", last, next)
	}
	s.requireExplained(t, next, m)
	s.requireUnharmed(t, m)
	for name, service := range s.project.Services {
		if service.Provider == nil && !isHeld(next, name) {
			s.requireServing(t, m, name)
		}
	}
	for _, b := range m.all(s.isRemovableOrphan) {
		require.True(t, slices.ContainsFunc(next.Held(), func(h plan.Hold) bool { return h.InstanceID == b.id }), "%s is still there after\n%v", b.name, next)
	}
}

func (s *situation) requireServing(t *testing.T, m *model, name string) {
	t.Helper()
	service, replicas := s.project.Services[name], m.replicas(name)
	if s.options.Command == compose.Down {
		require.Empty(t, replicas)
		return
	}
	require.Len(t, replicas, service.GetScale(), name)
	for _, b := range replicas {
		require.True(t, s.options.Command == compose.Create || b.live() && b.status != container.StatePaused || s.hasCompleted(b), "%s is %s", b.name, b.status)
		for key := range service.Networks {
			network := s.project.Networks[key].Name
			require.Contains(t, b.networks, network, b.name)
			require.Contains(t, []string{"", m.networks[network].id}, b.networks[network], b.name)
		}
		if s.policyOf(name) == compose.Never {
			continue
		}
		number, err := strconv.Atoi(b.labels[label+"container-number"])
		require.NoError(t, err)
		require.Equal(t, usualName(s.project, name, number), b.name)
		fingerprint, err := compose.ServiceFingerprint(bind(service, func(parent string) string { return s.anchorOf(m, parent, b) }))
		require.NoError(t, err)
		require.Equal(t, fingerprint, b.labels[label+"config-hash"], "Compose would recreate %s", b.name)
		for _, v := range service.Volumes {
			if v.Type == types.VolumeTypeVolume && v.Source != "" {
				require.True(t, b.mountsVolume(s.project.Volumes[v.Source].Name), "%s lacks %s", b.name, v.Source)
			}
		}
	}
}

// anchorOf returns the container of parent to which Compose would bind b, unless
// b is bound to the one with the lowest number.
func (s *situation) anchorOf(m *model, parent string, b *box) string {
	replicas := m.replicas(parent)
	number := func(b *box) int {
		n, _ := strconv.Atoi(b.labels[label+"container-number"])
		return n
	}
	lowest := slices.MinFunc(replicas, func(x, y *box) int { return number(x) - number(y) })
	if slices.Contains(b.owners(), lowest.id) || slices.Contains(b.service.VolumesFrom, lowest.id) {
		return lowest.id
	}
	return replicas[0].id
}

func (s *situation) isReplica(b *box) bool {
	service, enabled := s.project.Services[b.replicaOf()]
	return enabled && service.Provider == nil
}

func (s *situation) isRemovableOrphan(b *box) bool {
	_, enabled := s.project.Services[b.replicaOf()]
	_, disabled := s.project.DisabledServices[b.replicaOf()]
	ended := b.status == container.StateExited || b.status == container.StateDead
	return s.options.RemoveOrphans && !enabled && !disabled && (b.replicaOf() != "" || ended)
}

func (s *situation) isBystander(b *box) bool {
	return !s.isReplica(b) && !s.isRemovableOrphan(b) && b.status != container.StateRemoving
}

// requireUnharmed checks that no bystander was touched, and no data lost unasked.
func (s *situation) requireUnharmed(t *testing.T, m *model) {
	t.Helper()
	for id, b := range s.engine.containers {
		if s.isBystander(b) {
			require.Equal(t, b, m.containers[id])
		}
	}
	for name, v := range s.engine.volumes {
		if !slices.ContainsFunc(s.options.ConfirmVolumes, func(key string) bool { return s.project.Volumes[key].Name == name }) {
			require.Equal(t, v, m.volumes[name], "the volume %s", name)
		}
	}
}

// requireInherited checks that replacements have their predecessors' anonymous
// volumes, unless those are to be renewed.
func (s *situation) requireInherited(t *testing.T, m *model) {
	t.Helper()
	for _, b := range m.all(func(b *box) bool { return s.engine.containers[b.id] == nil }) {
		before := s.engine.all(func(old *box) bool {
			return old.replicaOf() == b.replicaOf() && old.labels[label+"container-number"] == b.labels[label+"container-number"]
		})
		for _, v := range b.service.Volumes {
			if v.Type == types.VolumeTypeVolume && v.Source == "" && len(before) == 1 && before[0].mountAt(v.Target) != "" {
				assert.Equal(t, !s.options.RenewAnonymousVolumes, before[0].mountAt(v.Target) == b.mountAt(v.Target), "whether %s inherits %s", b.name, v.Target)
			}
		}
	}
}

// requireExplained checks that each hold goes back to a cause that the
// situation shows.
func (s *situation) requireExplained(t *testing.T, p *plan.Plan, m *model) {
	t.Helper()
	for _, h := range p.Held() {
		for h.Code == plan.HoldBlocked && h.Cause != nil {
			h = *h.Cause
		}
		require.True(t, s.explains(h, m), "nothing explains %v in\n%v", h, p)
	}
}

func (s *situation) explains(h plan.Hold, m *model) bool {
	bystander := func(test func(*box) bool) bool {
		return len(m.all(func(b *box) bool { return s.isBystander(b) && test(b) })) > 0
	}
	type cause struct {
		kind string
		code plan.HoldCode
	}
	switch name := h.Key.Name; (cause{h.Key.Kind, h.Code}) {
	case cause{compose.KindNetwork, plan.HoldBystander}:
		return bystander(func(b *box) bool { return b.live() && b.networks[m.networkName(h.InstanceID)] == h.InstanceID })
	case cause{compose.KindVolume, plan.HoldBystander}:
		return bystander(func(b *box) bool { return b.mountsVolume(h.InstanceID) })
	case cause{compose.KindNetwork, plan.HoldUnavailable}:
		return bool(s.project.Networks[name].External) && m.networks[s.project.Networks[name].Name].id == ""
	case cause{compose.KindVolume, plan.HoldUnavailable}:
		return bool(s.project.Volumes[name].External) && m.volumes[s.project.Volumes[name].Name].id == ""
	case cause{compose.KindService, plan.HoldUnavailable}:
		return slices.ContainsFunc(sharesWith(s.project.Services[name]), func(parent string) bool { return s.endsEmpty(m, parent) })
	case cause{compose.KindService, plan.HoldBystander}:
		return len(m.all(func(b *box) bool { // what shares with it has nowhere to go, or is not to be replaced
			shares := slices.Contains(b.owners(), h.InstanceID) || slices.Contains(b.service.VolumesFrom, h.InstanceID)
			return shares && s.isReplica(b) && (s.endsEmpty(m, name) || s.policyOf(b.replicaOf()) == compose.Never)
		})) > 0
	case cause{compose.KindService, plan.HoldLeft}:
		return s.options.Command == compose.Down && slices.Contains(s.project.DisabledServiceNames(), name)
	case cause{compose.KindService, plan.HoldClaimConflict}:
		return s.isContested(m, name, h.Ordinal) || h.Cause != nil && s.explains(h.Root(), m)
	}
	return false
}

// endsEmpty reports whether a service will have no container to share with.
func (s *situation) endsEmpty(m *model, name string) bool {
	if service, enabled := s.project.Services[name]; enabled {
		return service.GetScale() == 0
	}
	return len(m.all(func(b *box) bool { return b.replicaOf() == name && b.status != container.StateRemoving })) == 0
}

// isContested reports whether a replica's name or port is declared twice, or
// taken by a container that is not to be replaced.
func (s *situation) isContested(m *model, name string, number int) bool {
	service := s.project.Services[name]
	for other, rival := range s.project.Services {
		if (other != name || service.GetScale() > 1) && portsClash(service, rival) {
			return true
		}
	}
	return len(m.all(func(b *box) bool {
		stays := s.isBystander(b) || s.isReplica(b) && s.policyOf(b.replicaOf()) == compose.Never
		return stays && (b.name == usualName(s.project, name, number) || portsClash(service, b.service))
	})) > 0
}
