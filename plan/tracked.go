package plan

import (
	"context"
	"errors"
	"time"

	"github.com/reconplan/reconplan/observe"
)

// Tracked returns a Func that calls do, and tells a tracker of each write that
// succeeds and of the health that it learns. Any change to an existing instance
// is tracked only if that has a version, or the change rewrites its record.
func Tracked(tracker *observe.Tracker, now func() time.Time, do Func) Func {
	return func(ctx context.Context, op Operation) (Done, error) {
		done, err := do(ctx, op)
		note := noteOf(&op, done)
		if err == nil && (op.Action == Create || op.Action == Update || op.Action == Restart) {
			note.Applied = op.Value
		}
		// A tolerated failure also shows that the snapshot was behind.
		if (err == nil || op.Tolerates != nil && errors.Is(err, op.Tolerates)) && op.Action != Await && op.Action != Run {
			tracker.NoteWrite(note, now())
		}
		if done.Health != observe.HealthUnknown {
			in := observe.Instance{Key: op.Key, Ordinal: op.Ordinal, ID: note.ID, Version: done.Version, Health: done.Health}
			if op.Action == Await && in.Version == "" {
				in.Version = op.Version // it wrote nothing
			}
			tracker.NoteHealth(in)
		}
		return done, err
	}
}

func noteOf(op *Operation, done Done) observe.Note {
	note, seen := observe.Note{Before: op.Version, After: done.Version}, op.Observed
	note.Issued = observe.Issued{Key: op.Key, Ordinal: op.Ordinal, ID: op.InstanceID, Write: observe.WriteUpdate, Links: op.Links, Claims: op.Claims}
	switch op.Action {
	case Create:
		if note.ID, note.Write = done.ID, observe.WriteCreate; seen != nil {
			note.Replaces = seen.ID
		}
	case Rename:
		if seen != nil {
			note.Key = seen.Key // as a snapshot that is behind has it
		}
	case Delete:
		note.Write = observe.WriteDelete
	}
	if seen != nil && seen.Version == "" && op.Record != "" {
		note.Before, note.After = seen.Record, op.Record
	}
	return note
}
