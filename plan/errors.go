package plan

import (
	"errors"
	"fmt"
	"time"

	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/internal/text"
)

// The errors of [New] and [Planner.Build] wrap these. Faults that only a kind
// can show in a spec are each a [*desired.Error].
var (
	ErrInvalidKind    = errors.New("invalid kind")
	ErrInvalidOptions = errors.New("invalid options")
)

// ErrWrongType is the failure of a typed check or [Func] that meets a value of
// another type.
var ErrWrongType = errors.New("wrong type")

// A [Func] wraps these to report a failure that may be as good as success: see
// [Operation.Tolerates].
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
)

// NotYet returns the answer of an operation that cannot finish now. It is no
// failure: the operation and what follows it are pending, and the caller plans
// again after the delay. With a delay of 0, it waits for an event instead. An
// error that wraps or joins it counts as that answer, whatever else it holds.
func NotYet(delay time.Duration) error { return faults.NotYetError(delay) }

// An OperationError is the failure of one operation.
type OperationError struct {
	Operation Operation
	Err       error
}

// Error names the operation and the cause.
func (e *OperationError) Error() string {
	return fmt.Sprintf("%v: %s", e.Operation, text.Line(fmt.Sprint(e.Err)))
}

// Unwrap returns Err.
func (e *OperationError) Unwrap() error { return e.Err }

// A PanicError is a panic in a [Func], which fails that operation alone.
type PanicError struct {
	Value any // nil if the function ended its goroutine
	Stack []byte
}

// Error returns the value of the panic.
func (e *PanicError) Error() string {
	if e.Value == nil {
		return "the function ended its goroutine"
	}
	return fmt.Sprintf("panic: %v", e.Value)
}
