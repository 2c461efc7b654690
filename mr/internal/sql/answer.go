package sql

import (
	"context"
	"errors"
	"io"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/sql/bind"
	"mapreduce/mr/internal/sql/exec"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/physical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/plan"
)

// A query is a statement that has been bound to one guess at its tables' types.
type query struct {
	physical.Query
	cautions   []string
	readsClock bool
	// steps is the first plan. Later ones scan the same tables in the same way.
	steps []physical.Step
	// unverified counts each table's scans that have yet to prove their types.
	unverified map[*table.Table]int
	result     []resultColumn // if it is written as Parquet
}

// answer explains the query or runs it. It starts again each time that a survey corrects a guess, which happens at
// most once for each table.
func (r *run) answer(ctx context.Context) error {
	r.catalog = newCatalog(ctx, r)
	q, err := r.settleOnPipes(ctx)
	if err != nil {
		return err
	}
	if r.statement.Verb == syntax.Explain {
		_, err := io.WriteString(r.Stdout, physical.Explain(q.steps))
		return err
	}
	for config := r.Job; ; config.IsRetry = true {
		var better *query
		config.Reconsider = func(ctx context.Context, cause error) (err error) {
			better, err = r.reconsider(ctx, q, cause)
			if err != nil {
				better, err = r.readOn(ctx, err)
			}
			return err
		}
		r.result = q.resultIn(r.Job.OutputDir)
		_, err := flow.Run(ctx, config, r.workers, r.flowSteps(q, q.steps, 0))
		if better == nil || errors.Is(err, jobdir.ErrKilled) {
			return err
		}
		q = better
	}
}

// settle prepares the query, after surveying any table whose sample is not enough to understand it.
func (r *run) settle(ctx context.Context) (*query, error) {
	for {
		q, err := r.prepare(r.catalog)
		suspects := r.suspects(q, err)
		if len(suspects) == 0 {
			return q, err
		}
		for _, t := range suspects {
			if err := r.survey(ctx, t); err != nil {
				return nil, err
			}
		}
	}
}

// reconsider returns a better query to run if a wrong guess has made one fail, and otherwise the error to report.
func (r *run) reconsider(ctx context.Context, q *query, cause error) (*query, error) {
	if errors.Is(cause, errOtherWidths) {
		return r.settle(ctx)
	}
	suspects := r.suspects(q, cause)
	for _, t := range suspects {
		if err := r.survey(ctx, t); flow.IsFault(err) && flow.IsFault(cause) {
			return nil, cause
		} else if err != nil {
			return nil, err
		}
	}
	if len(suspects) == 0 || !errors.Is(cause, table.ErrWrongGuess) && !slices.ContainsFunc(q.steps, isOutdated) {
		return nil, cause
	}
	better, err := r.settle(ctx)
	if err == nil && r.Job.Update && r.refresh == nil && r.catalog.recalled != nil {
		r.Job.Console.Say("reading " + display.Line(suspects[0].Name) + " again: its columns or their types have changed")
	}
	return better, err
}

func isOutdated(s physical.Step) bool { return s.Table != nil && !s.Table.Fits(s.Scan) }

func (r *run) env() exec.Env {
	options := r.Job.Reading
	return exec.Env{Zone: options.Zone, MonthFirst: options.Dates == "mdy", DayFirst: options.Dates == "dmy"}
}

// prepare binds and plans the statement.
func (r *run) prepare(tables bind.Catalog) (q *query, err error) {
	env, err := r.env().Load()
	if err != nil {
		return nil, err
	}
	err = r.guard(func() error {
		bound, err := bind.Bind(r.Text, r.statement, bind.World{Catalog: tables, Env: env, Params: r.Params, Now: r.start})
		if err != nil {
			return err
		}
		if r.refresh != nil {
			r.refresh.Expires = bound.Expires
		}
		return syntax.Catch(r.Text, func() {
			r.catalog.checkInputsAreUsed()
			q = &query{cautions: bound.Cautions, readsClock: !bound.Expires.IsZero(), unverified: map[*table.Table]int{}}
			q.Query = physical.Query{
				Builder: bound.Builder, Columns: bound.Columns, Names: bound.Names, Format: r.Job.Format, Memory: r.Memory,
			}
			q.Root, q.Estimator = logical.Optimize(bound.Builder, bound.Node, bound.Columns)
			if q.Format == output.Parquet {
				r.proposeFields(q)
			}
			q.steps = physical.Plan(q.Query, nil)
			for _, s := range q.steps {
				q.unverified[s.Table]++
			}
		})
	})
	return q, err
}

// suspects returns the tables whose samples may be to blame for an error. q is nil if the error came before the run.
func (r *run) suspects(q *query, err error) []*table.Table {
	unproven := r.catalog.unproven()
	if doubt, ok := errors.AsType[bind.Doubt](err); ok {
		return []*table.Table{doubt.Table}
	}
	if wrong, ok := errors.AsType[wrongGuess](err); ok {
		return []*table.Table{wrong.table}
	}
	if _, isMistake := errors.AsType[syntax.Mistake](err); isMistake && unproven != nil {
		// Text is the widest type, and can be read as any other. If even that is a mistake, no row can help.
		if _, again := r.prepare(widest{r.catalog}); !errors.As(again, new(syntax.Mistake)) {
			return unproven
		}
	}
	if flow.IsFault(err) {
		return slices.DeleteFunc(unproven, func(t *table.Table) bool { return q.unverified[t] == 0 })
	}
	return nil
}

// A wrongGuess is the error of a step whose maps have read a table that is not as it was taken to be.
type wrongGuess struct {
	error
	table *table.Table
}

// survey reads all of a table, to prove its columns and their types.
func (r *run) survey(ctx context.Context, t *table.Table) error {
	code, err := encode(t.Survey())
	if err != nil {
		return err
	}
	options := plan.Options{Split: r.Job.Split, Workers: r.Job.Workers, AnyParts: true}
	options.Reading = t.Options
	survey := flow.Job{Code: code, Options: options, Inputs: []flow.Input{{Listed: &t.Listing}}}
	findings, err := flow.Probe(ctx, r.Job, r.workers, survey)
	if err != nil {
		return err
	}
	return t.Learn(findings)
}
