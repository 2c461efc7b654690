package sql

// A query with a LIMIT may need only the first rows of a pipe, which may never end. So it runs on a copy of the pipe's
// start. If it does not have its rows before the end of that copy, more is copied and it starts again.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/physical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/state/plan"
)

// pipes are the streams that a query has read the starts of.
type pipes struct {
	input.Heads
	// failure is the last error that more of the input might have cured. failedAt is the size of the copies when it
	// was first seen.
	failure  string
	failedAt int64
}

var errNeedsMore = errors.New("the query needs more of a pipe than has been read")

// canStopEarly reports whether a step's rows all pass through one map, which a LIMIT can stop.
func canStopEarly(s physical.Step) bool { return s.Fragment.Reducer == nil && s.OneTask }

// cutTables returns the open tables that lack the end of a pipe.
func (c *catalog) cutTables() (tables []*table.Table) {
	for _, key := range c.keys {
		if c.tables[key].IsCut() {
			tables = append(tables, c.tables[key])
		}
	}
	return tables
}

// needsAll reports whether a query is sure to read some pipe to its end.
func (r *run) needsAll(q *query) bool {
	return slices.ContainsFunc(r.catalog.cutTables(), func(t *table.Table) bool {
		scans := slices.DeleteFunc(slices.Clone(q.steps), func(s physical.Step) bool { return s.Table != t })
		return len(scans) == 0 || slices.ContainsFunc(scans, func(s physical.Step) bool { return !canStopEarly(s) })
	})
}

// settleOnPipes is settle for a query that may read pipes. It reads as much of them as is needed to plan it.
func (r *run) settleOnPipes(ctx context.Context) (*query, error) {
	q, err := r.settle(ctx)
	switch {
	case err != nil:
		return r.readOn(ctx, err)
	case r.needsAll(q):
		return r.reopen(ctx, r.pipes.ReadAll)
	}
	for _, t := range r.catalog.cutTables() {
		if size := r.pipes.Size(); size < table.SampleSize {
			q.cautions = append(q.cautions, fmt.Sprintf("%s: its columns and types go by the %s that had arrived",
				display.Line(t.Name), display.Bytes(size)))
		}
	}
	return q, nil
}

// readOn returns the query for more of its pipes if that may cure a failure, and otherwise the failure.
func (r *run) readOn(ctx context.Context, cause error) (*query, error) {
	if r.pipes == nil || ctx.Err() != nil || !r.pipes.AreCut() || r.isIncurable(cause) {
		return nil, cause
	}
	return r.reopen(ctx, r.pipes.ReadMore)
}

func (r *run) reopen(ctx context.Context, read func(context.Context) error) (*query, error) {
	if err := read(ctx); err != nil {
		return nil, err
	}
	r.catalog.keys = nil
	clear(r.catalog.tables)
	return r.settleOnPipes(ctx)
}

// isIncurable reports whether an error would stand however much of the pipes were read. When in doubt it says no,
// since the error comes back at the end of the input.
func (r *run) isIncurable(cause error) bool {
	if errors.Is(cause, errNeedsMore) {
		return false
	}
	if _, isMistake := errors.AsType[syntax.Mistake](cause); isMistake {
		// A table is proven if it is tiny, or if other rows could have mended the mistake and it was surveyed.
		return !slices.ContainsFunc(r.catalog.cutTables(), func(t *table.Table) bool { return t.IsProven })
	}
	if _, isRefusal := errors.AsType[plan.Refusal](cause); isRefusal || sys.IsDiskFull(cause) {
		return true
	}
	// Cutting a record in two can cause any other error. But that one moves as the copy grows past the record.
	p := r.pipes
	if cause.Error() != p.failure {
		p.failure, p.failedAt = cause.Error(), p.Size()
	}
	return p.AreLines() && p.Size()-p.failedAt > record.MaxQuoted
}
