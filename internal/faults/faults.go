// Package faults has what the public packages share of errors.
package faults

import (
	"errors"
	"fmt"
	"slices"
)

const shown = 100

// Join is [errors.Join], but its text has only the first hundred errors and the
// number of the rest. Unwrap still returns them all.
func Join(errs ...error) error {
	errs = slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil })
	if len(errs) <= shown {
		return errors.Join(errs...)
	}
	return &manyError{errs}
}

type manyError struct{ errs []error }

func (e *manyError) Error() string {
	return fmt.Sprintf("%v\nand %d more", errors.Join(e.errs[:shown]...), len(e.errs)-shown)
}

func (e *manyError) Unwrap() []error { return e.errs }
