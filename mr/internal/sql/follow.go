package sql

import (
	"context"
	"os"

	"mapreduce/mr/internal/run/follow"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/state/plan"
)

// Follow keeps a query's answer current until ctx ends. The query is bound anew for each refresh, so it sees the
// columns, the types and the time as a fresh run would.
func Follow(ctx context.Context, c Config) error {
	statement, err := syntax.Parse(c.Text)
	if err != nil {
		return plan.Refusal(err.Error())
	}
	if statement.Verb == syntax.Explain {
		return plan.Refusal("-follow keeps an answer current, and EXPLAIN computes none")
	}
	config := follow.Config{Job: c.Job, Stdout: c.Job.Stdout, Stderr: os.Stderr}
	if c.Job.OutputDir == "" {
		config.Stdout = c.Stdout
	}
	return follow.Run(ctx, config, c.refreshOnce)
}

func (c Config) refreshOnce(ctx context.Context, r *follow.Refresh) error {
	c.refresh, c.Job, c.Stdout, c.Coordinator.Console = r, r.Job, r.Stdout, r.Job.Console
	if c.Job.Stdout != nil {
		c.Job.Stdout = r.Stdout
	}
	return Run(ctx, c)
}
