package faults

import (
	"errors"
	"time"
)

// A NotYetError is what plan.NotYet returns.
type NotYetError time.Duration

func (NotYetError) Error() string { return "not yet" }

// DelayOf reports whether an error is a "not yet", and the delay that it asks for.
func DelayOf(err error) (delay time.Duration, notYet bool) {
	e, notYet := errors.AsType[NotYetError](err)
	return time.Duration(e), notYet
}
