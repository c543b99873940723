// Package executor observes a Compose project on an engine and carries out its plans, with moby's client.
//
//	e, err := executor.New(project, compose.Options{})
//	defer e.Close()
//	err = e.Prepare(ctx)
//	input, err := e.Observe(ctx)
//	p, err := input.Plan()
//	result := plan.Runner{Concurrency: 16}.Run(ctx, p, e.Do)
//	err = e.Finish(ctx)
//
// Observe and plan again until a plan is converged; package loop does that. An await
// blocks, so allow enough operations at once that the others go on meanwhile.
//
// A run may be killed at any point. The next one finishes its work.
package executor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor/internal/request"
	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/plan"
)

// ErrFailed is wrapped by the error for a container or a hook that has failed, or is not ready in time.
var ErrFailed = errors.New("a container or a hook has failed")

// A failedError is an ErrFailed that says what has failed, and so does without its text.
type failedError string

func (e failedError) Error() string { return string(e) }

func (failedError) Unwrap() error { return ErrFailed }

func failed(format string, args ...any) error { return failedError(fmt.Sprintf(format, args...)) }

// An Executor is the I/O of one command, such as one `up`: it remembers what it has started, and
// so runs a job once. Set its fields before first use. It is safe for concurrent use.
type Executor struct {
	// StopTimeout, unless it is nil, takes the place of each container's own grace period.
	StopTimeout *time.Duration

	// WaitTimeout limits each wait for a container. With 0, only the context does.
	WaitTimeout time.Duration

	// WaitForAll has [Executor.Finish] wait for every service, as `up --wait` does.
	WaitForAll bool

	// Environment has variables that every container gets, unless its service sets them: proxies, say.
	Environment map[string]string

	// Credentials returns what a pull of an image presents, as moby's authconfig.Encode writes it.
	// Without it, pulls are anonymous.
	Credentials func(image string) (string, error)

	// Notify is told what a person should know, and no plan shows: a pull, a setting that has no
	// effect, a warning of the engine. Calls may overlap.
	Notify func(message string)

	client  *client.Client
	project *types.Project
	options compose.Options
	names   naming.Scheme

	preparing sync.Mutex
	requests  *request.Builder // nil until the project has passed Prepare

	started, excused idSet
	broken           failures // of rolled replicas
	clock            clock
	noted            idSet // the networks and volumes that are known to be someone else's
	bequests         bequests
	preStarts        map[string]*preStart // by service
	choosingPort     sync.Mutex
}

// New returns an Executor for the engine that DOCKER_HOST, DOCKER_TLS_VERIFY and DOCKER_CERT_PATH name,
// unless clientOptions name another. The API version is negotiated at the first call, unless
// DOCKER_API_VERSION sets it. The project, the options and their errors are those of [compose.Translate].
func New(project *types.Project, options compose.Options, clientOptions ...client.Opt) (*Executor, error) {
	if _, err := compose.Translate(project, compose.State{}, options); err != nil {
		return nil, err
	}
	engine, err := client.New(append([]client.Opt{client.FromEnv}, clientOptions...)...)
	if err != nil {
		return nil, err
	}
	e := &Executor{client: engine, project: project, options: options, names: naming.For(project, options.Compatibility), preStarts: map[string]*preStart{}}
	for name := range project.Services {
		e.preStarts[name] = &preStart{}
	}
	return e, nil
}

// Close closes the connections to the engine.
func (e *Executor) Close() error { return e.client.Close() }

// Do is a [plan.Func] for the plans of [Executor.Observe]. It does nothing unless [Executor.Prepare] succeeds.
func (e *Executor) Do(ctx context.Context, op plan.Operation) (plan.Done, error) {
	if err := e.Prepare(ctx); err != nil {
		return plan.Done{}, err
	}
	switch op.Key.Kind {
	case compose.KindService, compose.KindContainer:
		return e.doContainer(ctx, op)
	case compose.KindNetwork:
		return plan.Typed(e.doNetwork)(ctx, op)
	case compose.KindVolume:
		return plan.Typed(e.doVolume)(ctx, op)
	}
	return plan.Done{}, unsupported(op)
}

// IsTerminal reports whether an error of an Executor would only come again on another attempt.
func IsTerminal(err error) bool {
	return errors.Is(err, ErrFailed) || errors.Is(err, errors.ErrUnsupported) || errdefs.IsInvalidArgument(err)
}

func unsupported(op plan.Operation) error { return fmt.Errorf("%w: %v", errors.ErrUnsupported, op) }

// asGone has the engine's "not found" tell a plan that the thing is gone.
func asGone(err error) error {
	if errdefs.IsNotFound(err) {
		return fmt.Errorf("%w: %w", plan.ErrNotFound, err)
	}
	return err
}

func (e *Executor) notify(format string, args ...any) {
	if e.Notify != nil {
		e.Notify(fmt.Sprintf(format, args...))
	}
}
