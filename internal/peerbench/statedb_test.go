package peerbench

import (
	"context"
	"iter"
	"log/slog"
	"testing"

	"github.com/cilium/hive"
	"github.com/cilium/hive/cell"
	"github.com/cilium/hive/job"
	"github.com/cilium/statedb"
	"github.com/cilium/statedb/index"
	"github.com/cilium/statedb/reconciler"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// A row is a resource in a table of statedb, which neither compares its value nor follows its needs.
type row struct {
	desired.Resource
	status reconciler.Status
}

func (*row) TableHeader() []string { return []string{"Name"} }
func (r *row) TableRow() []string  { return []string{r.Key.Name} }

var byName = statedb.Index[*row, string]{
	Name: "name", Unique: true, FromKey: index.String,
	FromObject: func(r *row) index.KeySet { return index.NewKeySet(index.String(r.Key.Name)) },
}

// A stateDB is a table with its reconciler, whose operations are only counted.
type stateDB struct {
	db         *statedb.DB
	table      statedb.RWTable[*row]
	reconciler reconciler.Reconciler[*row]
	revision   statedb.Revision // of the last edit
	operations int
}

func newStateDB(tb testing.TB, w world) keeper {
	s := new(stateDB)
	register := func(params reconciler.Params) (err error) {
		s.db = params.DB
		if s.table, err = statedb.NewTable(s.db, "rows", byName); err != nil {
			return err
		}
		s.reconciler, err = reconciler.Register(params, s.table,
			func(r *row) *row { return new(*r) },
			func(r *row, status reconciler.Status) *row { r.status = status; return r },
			func(r *row) reconciler.Status { return r.status },
			s, nil,
			// By default it waits for more edits, and now and then goes over all rows.
			reconciler.WithRoundLimits(1000, rate.NewLimiter(rate.Inf, 1)), reconciler.WithoutPruning(), reconciler.WithRefreshing(0, nil))
		return err
	}
	h := hive.New(cell.SimpleHealthCell, statedb.Cell, job.Cell,
		cell.Module("bench", "Bench", cell.Provide(job.Registry.NewGroup), cell.Invoke(register)))
	quiet := slog.New(slog.DiscardHandler)
	require.NoError(tb, h.Start(quiet, tb.Context()))
	tb.Cleanup(func() { require.NoError(tb, h.Stop(quiet, context.Background())) })
	s.put(w.resources...)
	s.settle(tb, len(w.resources))
	return s
}

func (s *stateDB) write(edit func(statedb.WriteTxn)) {
	txn := s.db.WriteTxn(s.table)
	edit(txn)
	s.revision = s.table.Revision(txn.Commit())
}

// An edit that fails shows in settle, as an operation too few.
func (s *stateDB) put(resources ...desired.Resource) {
	s.write(func(txn statedb.WriteTxn) {
		for _, r := range resources {
			_, _, _ = s.table.Insert(txn, &row{r, reconciler.StatusPending()})
		}
	})
}

func (s *stateDB) remove(key desired.Key) {
	s.write(func(txn statedb.WriteTxn) { _, _, _ = s.table.Delete(txn, &row{Resource: desired.Resource{Key: key}}) })
}

// see marks a row as pending, since statedb does not look at what is live.
func (s *stateDB) see(in observe.Instance) {
	if r, _, found := s.table.Get(s.db.ReadTxn(), byName.Query(in.Key.Name)); found {
		s.put(r.Resource)
	}
}

func (s *stateDB) settle(tb testing.TB, operations int) {
	if _, _, err := s.reconciler.WaitUntilReconciled(tb.Context(), s.revision); err != nil || s.operations != operations {
		require.Fail(tb, "not the work that is to be measured", "%d operations, %v", s.operations, err)
	}
	s.operations = 0
}

func (s *stateDB) Update(context.Context, statedb.ReadTxn, statedb.Revision, *row) error {
	s.operations++
	return nil
}

func (s *stateDB) Delete(context.Context, statedb.ReadTxn, statedb.Revision, *row) error {
	s.operations++
	return nil
}

func (*stateDB) Prune(context.Context, statedb.ReadTxn, iter.Seq2[*row, statedb.Revision]) error {
	return nil
}
