package facts

import (
	"errors"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/observe"
)

// inspect reads each instance once: whose it is, what it is linked to, and how it differs.
func (w *World) inspect() error {
	var (
		records = newRecords(len(w.Instances))
		links   = linkFinder{World: w}
		marked  []*Instance
		refused []error
	)
	for batch := range slices.Chunk(w.Instances, len(records)) {
		w.readRecords(batch, records)
		for i := range batch {
			in, record := &batch[i], &records[i]
			if w.AtRest != nil && w.AtRest[in.Seen.Key] {
				in.Judged = false
				continue
			}
			in.Links = links.find(in, record)
			if w.unobserved != nil {
				w.noteUnobservedLinks(in, record)
			}
			if in.Judged && !in.Group.IsTemplate {
				w.judge(in, record)
			}
			if in.Verdict != nil && in.Verdict.Err != nil {
				if fault, ok := errors.AsType[*observe.Error](in.Verdict.Err); ok {
					refused = append(refused, fault)
				}
			}
			if w.contents.wanted != nil {
				w.noteUnrecordedContent(in, record)
			}
			if in.FromLaterSpec = w.isFromLaterSpec(record); in.FromLaterSpec && w.FromLaterSpec == nil {
				w.FromLaterSpec = in
			}
			if in.Unfollowed = record.Unfollowed != ""; in.Unfollowed {
				marked = append(marked, in)
			}
		}
	}
	w.keepUnfollowed(marked)
	return faults.Join(refused...)
}

// readRecords reads the records of some instances, and settles whose they are.
func (w *World) readRecords(batch []Instance, records []observe.Record) {
	if len(records) > 1 {
		w.prefetchRecords(batch)
		defer w.prefetchLinks(batch, records)
	}
	for i := range batch {
		in, record, g := &batch[i], &records[i], batch[i].Group
		found, err := g.Kind.ReadRecord(in.Seen, record)
		in.Record = RecordState{Found: found, Damaged: found && isDamaged(record, g.Kind)}
		w.findOwner(in, record, err != nil)
		w.findProtection(in, record)
		in.Judged = g.Wanted && g.Barrier == 0 && g.Resource.Mode == desired.Managed && !in.Presumed && !in.Terminating &&
			(!g.HasMembers() || in.Member != NoMember) && (!in.Barred() || in.Foreign())
	}
}

// newRecords returns the memory to read records into. For many instances that is
// a batch of them, so that what they name can be read ahead.
func newRecords(instances int) []observe.Record {
	const links = 4
	size := 1
	if catalog.Due(0, instances) {
		size = catalog.Batch
	}
	records, room := make([]observe.Record, size), make([]observe.Link, links*min(size, instances))
	for i := range min(size, instances) {
		records[i].Links = room[links*i:][:0:links]
	}
	return records
}
