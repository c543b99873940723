package manifest

import (
	"errors"
	"fmt"
)

// Source is a place in the input. Its numbers count from 1, and are 0 where they do not apply.
type Source struct {
	File string
	// Document counts the documents of the file, leaving out those that hold only comments or nothing.
	Document int
	// Line is where the document starts or, in an [Error], where the fault is, if that is known.
	Line int
	// Item is the position in the list that the document holds.
	Item int
}

// String gives "app.yaml:12: document 2, item 3".
func (s Source) String() string {
	text := s.File
	if s.Line > 0 {
		text += fmt.Sprintf(":%d", s.Line)
	}
	if s.Document > 0 {
		text += fmt.Sprintf(": document %d", s.Document)
	}
	if s.Item > 0 {
		text += fmt.Sprintf(", item %d", s.Item)
	}
	return text
}

// Error is a fault in the input.
type Error struct {
	Source Source
	// Err wraps [ErrEncoding], [ErrSyntax], [ErrNotObject] or [ErrTooLarge], or is the error with which reading failed.
	Err error
}

func (e *Error) Error() string { return e.Source.String() + ": " + e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// The causes of an [Error], for use with [errors.Is].
var (
	ErrEncoding  = errors.New("not UTF-8 or UTF-16 text")
	ErrSyntax    = errors.New("invalid syntax")
	ErrNotObject = errors.New("not a Kubernetes object")
	ErrTooLarge  = errors.New("too large")
)

func (s Source) fault(cause error, format string, args ...any) *Error {
	return &Error{Source: s, Err: fmt.Errorf("%w: %s", cause, fmt.Sprintf(format, args...))}
}
