package compose

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// The kinds of the keys in a plan. A key's name is the one in the Compose file,
// except for a container.
const (
	KindService   = "service"   // its replicas are containers, and ordinals their numbers
	KindContainer = "container" // one that is no replica: a one-off, or someone else's
	KindProvider  = "provider"
	KindNetwork   = "network"
	KindVolume    = "volume"
)

// Plan returns what the command in options would do to state. It is
// [Translate], which says what the project must be and what the errors are,
// and then [Input.Plan].
func Plan(project *types.Project, state State, options Options) (*plan.Plan, error) {
	input, err := Translate(project, state, options)
	if err != nil {
		return nil, err
	}
	return input.Plan()
}

// Input is a project and an engine's state in the terms of package plan, for
// callers who add resources, kinds or options of their own.
type Input struct {
	Spec     *desired.Spec
	Snapshot *observe.Snapshot
	Kinds    []plan.Kind
	Options  plan.Options
}

// Plan builds the plan.
func (in *Input) Plan() (*plan.Plan, error) {
	planner, err := plan.New(in.Kinds...)
	if err != nil {
		return nil, err
	}
	return planner.Build(in.Spec, in.Snapshot, in.Options)
}

// Translate returns the input of a plan. It keeps what project and state point
// to, so the caller must not change them afterwards.
//
// The project is one that compose-go has loaded, with environments resolved and
// the services selected. The error wraps [ErrInvalidOptions] or [ErrNotInspect],
// or joins a [*desired.Error] for each fault in the project.
func Translate(project *types.Project, state State, options Options) (*Input, error) {
	if project == nil || project.Name == "" {
		return nil, fmt.Errorf("%w: there is no project, or it has no name", ErrInvalidOptions)
	}
	if err := errors.Join(options.check(project), state.check()); err != nil {
		return nil, err
	}
	t := &translation{project: project, options: options, engine: newEngine(state), names: naming.For(project, options.Compatibility)}
	t.addresses = knownAddresses(project, t.engine.containers)
	t.addNetworks()
	t.addVolumes()
	t.addServices()
	t.addContainers()

	spec, err := desired.New(t.resources...)
	if err = errors.Join(append(t.faults, err)...); err != nil {
		return nil, err
	}
	snapshot, err := observe.New(t.instances...)
	if err != nil {
		return nil, err
	}
	input := &Input{Spec: spec, Snapshot: snapshot, Kinds: kinds(), Options: t.planOptions()}
	if input.Options.Approve, err = t.approvals(input); err != nil {
		return nil, err
	}
	return input, nil
}

// A translation is the state of one Translate.
type translation struct {
	project *types.Project
	options Options
	engine  *engine
	names   naming.Scheme

	addresses         addresses
	networks, volumes facilities
	services          map[string]*service // those that have containers

	resources   []desired.Resource
	instances   []observe.Instance
	keep, force []desired.Key
	faults      []error
}

func (t *translation) fail(key desired.Key, err error, related ...desired.Key) {
	t.faults = append(t.faults, &desired.Error{Key: key, Err: err, Related: related})
}

// planOptions owns all, because whatever is not the plan's to remove is
// observed with a controller.
func (t *translation) planOptions() plan.Options {
	options := plan.Options{OwnsAll: true}
	if t.options.Command == Down {
		options.Destroy, options.Targets = true, t.downTargets()
		return options
	}
	options.Prune, options.AllowEmpty = t.options.RemoveOrphans, t.options.RemoveOrphans
	options.Keep, options.Force, options.NoStart = t.keep, t.force, t.options.Command == Create
	return options
}

// approvals returns the tokens for the confirmed volumes, which only a plan
// can tell. No other volume is ever up for deletion.
func (t *translation) approvals(input *Input) (tokens []plan.Approval, err error) {
	if len(t.options.ConfirmVolumes) == 0 {
		return nil, nil
	}
	p, err := input.Plan()
	if err != nil {
		return nil, err
	}
	for _, h := range p.Held() {
		if h.Code == plan.HoldNeedsApproval && h.Key.Kind == KindVolume {
			tokens = append(tokens, h.Approval)
		}
	}
	return tokens, nil
}

// sorted yields a map's entries in the order of their keys.
func sorted[M ~map[string]V, V any](m M) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
