package sql

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/sql/exec"
	"mapreduce/mr/internal/sql/physical"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// Rows are a query's result for a program. They wait in a temporary folder until they are closed.
type Rows struct {
	Columns []Column
	// Zone is the query's time zone.
	Zone *time.Location

	run  *run
	plan []string // the lines of EXPLAIN, which are in no folder
}

// Open runs a query to its end, and returns its rows. Its Job must have no OutputDir.
//
// A pipe is refused as input: a read from one cannot be cancelled, and so could outlast the query.
func Open(ctx context.Context, c Config) (_ *Rows, err error) {
	var plan strings.Builder
	c.Stdout = &plan
	r, err := c.newRun()
	if err != nil {
		return nil, err
	}
	r.refusesStreams = true
	r.keepNothing()
	env, err := r.env().Load()
	if err == nil {
		err = r.execute(ctx, physical.Values)
	}
	if err != nil {
		return nil, errors.Join(err, r.temp.Remove())
	}
	answer := &Rows{Columns: r.result.columns, Zone: env.Zone, run: r}
	if r.statement.Verb == syntax.Explain {
		answer.Columns = []Column{{"plan", vector.Text}}
		answer.plan = strings.Split(strings.TrimSuffix(plan.String(), "\n"), "\n")
	}
	return answer, nil
}

// Close removes the rows. Their cursors must be closed first.
func (r *Rows) Close() error { return r.run.temp.Remove() }

// A Cursor reads rows from the first to the last, a batch at a time.
type Cursor struct {
	lines   *lineReader
	decoder *rows.Decoder
	plan    []string
}

// Read returns a cursor over the columns with some indexes, of which there must be at least one.
func (r *Rows) Read(wanted []int) *Cursor {
	var types []vector.Type
	for _, column := range r.Columns {
		types = append(types, vector.Computed(column.Kind))
	}
	c := &Cursor{decoder: rows.NewDecoder(types, wanted), plan: r.plan}
	if r.plan == nil {
		c.lines = r.run.result.lines()
	}
	return c
}

// Next returns a batch of computed values, which is valid until the next call, or io.EOF.
func (c *Cursor) Next() (*vector.Batch, error) {
	if c.lines == nil {
		return c.nextOfPlan()
	}
	for {
		if batch := c.decoder.Next(); batch != nil {
			return batch, nil
		}
		line, err := c.lines.next()
		if err != nil {
			return nil, err
		}
		block, isOurs := exec.StoredBlock(line)
		if !isOurs {
			return nil, errors.New("the result in " + c.lines.dir + " is not as the query wrote it")
		}
		c.decoder.Load(block)
	}
}

func (c *Cursor) nextOfPlan() (*vector.Batch, error) {
	if len(c.plan) == 0 {
		return nil, io.EOF
	}
	line := &vector.Vector{Texts: slices.Clone(c.plan[:1])}
	c.plan = c.plan[1:]
	return &vector.Batch{Columns: []*vector.Vector{line}, Rows: 1}, nil
}

// Close closes the file that the cursor is reading.
func (c *Cursor) Close() error {
	if c.lines == nil {
		return nil
	}
	return c.lines.close()
}
