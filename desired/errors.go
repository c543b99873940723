package desired

import (
	"errors"
	"fmt"
	"strings"
)

// The causes of an [Error], for errors.Is.
var (
	ErrInvalidKey        = errors.New("invalid key")
	ErrDuplicateKey      = errors.New("duplicate key")
	ErrUnknownDependency = errors.New("unknown dependency")
	ErrCycle             = errors.New("dependency cycle")
	ErrDuplicateClaim    = errors.New("duplicate claim")
	ErrInvalidReplicas   = errors.New("invalid replicas")
	ErrInvalidField      = errors.New("invalid field")
	ErrTooLarge          = errors.New("too large")
)

// An Error is one fault in a spec. [New] joins one for each.
type Error struct {
	Key Key   // the resource at fault
	Err error // wraps one of the causes above, or a *diff.ValueError

	// Related holds the unknown dependency, the rival for a claim or a former
	// key, or the keys of a cycle, from Key on.
	Related []Key
}

// Error names the resource, the fault and the remedy.
func (e *Error) Error() string { return fmt.Sprintf("%v: %v", e.Key, e.Err) }

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

func cycleError(cycle []Key) *Error {
	const shown = 8
	var names []string
	for _, key := range cycle[:min(len(cycle), shown)] {
		names = append(names, key.String())
	}
	if len(cycle) > shown {
		names = append(names, fmt.Sprintf("(%d more)", len(cycle)-shown))
	}
	path := strings.Join(append(names, names[0]), " → ")
	return &Error{Key: cycle[0], Related: cycle, Err: fmt.Errorf("%w: %s; remove one of these needs", ErrCycle, path)}
}
