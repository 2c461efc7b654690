package cli

import (
	"context"
	"flag"
	"os"

	"mapreduce/mr/internal/engine/local"
	"mapreduce/mr/internal/run/follow"
	"mapreduce/mr/internal/state/plan"
)

// checkFollow refuses the flags that cannot go with -follow, but leaves -spark to checkSpark.
func (r *runFlags) checkFollow(flags *flag.FlagSet) error {
	namesOutput := false
	flags.Visit(func(f *flag.Flag) { namesOutput = namesOutput || f.Name == "o" })
	switch {
	case !r.follows || r.spark.Master != "":
	case r.HTTP != "":
		return plan.Refusal("-http shows one run, and -follow makes a new one at each change")
	case r.OutputDir != "" && !namesOutput:
		return plan.Refusal("-follow replaces the result at each change; name its folder with -o")
	}
	return nil
}

// followJob keeps a job's result current until ctx ends. run runs the job once.
func followJob(ctx context.Context, here local.Config, run func(context.Context, local.Config) error) error {
	config := follow.Config{Job: here.Job, Stdout: here.Job.Stdout, Stderr: os.Stderr}
	return follow.Run(ctx, config, func(ctx context.Context, r *follow.Refresh) error {
		if err := r.Watch(r.Job.Inputs); err != nil {
			return err
		}
		here.Job, here.Coordinator.Console = r.Job, r.Job.Console
		here.Job.Stdout = r.Stdout
		return run(ctx, here)
	})
}
