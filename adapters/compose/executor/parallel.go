package executor

import (
	"errors"

	"golang.org/x/sync/errgroup"
)

// parallelCalls is how many inspections or pulls are under way at once.
const parallelCalls = 8

// inParallel calls do for each item, and joins the errors.
func inParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	faults := make([]error, len(items))
	for i, item := range items {
		group.Go(func() error {
			faults[i] = do(item)
			return nil
		})
	}
	return errors.Join(group.Wait(), errors.Join(faults...))
}
