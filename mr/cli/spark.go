package cli

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/flagvalue"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/engine/spark"
	"mapreduce/mr/internal/jobs/load"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/sql"
	"mapreduce/mr/internal/state/plan"
)

// notOnSpark says why each flag cannot work with -spark.
var notOnSpark = map[string]string{
	"workers":    "Spark runs a worker for each task; size the cluster with -spark-conf, such as spark.cores.max=8",
	"timeout":    "Spark decides when a task gets a second attempt; see -spark-conf spark.speculation=true",
	"keep":       "Spark holds the intermediate data, and deletes it",
	"update":     "an update reuses the maps' outputs, and Spark deletes those when the job ends",
	"follow":     "each refresh reuses the maps' outputs, and Spark deletes those when the job ends",
	"resume":     "Spark deletes the maps' outputs when a job is cut off",
	"stdout":     "the result is never collected on this machine; read it from the output folder",
	"http":       "Spark's own page shows the job",
	"cpuprofile": "the workers run on other machines",
}

func (r *runFlags) defineSparkFlags(flags *flag.FlagSet) {
	checkedFlag(flags, &r.spark.Master, "spark", "",
		"run on the Spark cluster at `MASTER`, such as spark://host:7077 or yarn", flagvalue.NotEmpty)
	flags.Func("spark-conf", "pass the setting `K=V` to Spark; repeatable", func(text string) error {
		switch name, value, found := strings.Cut(text, "="); {
		case !found || !strings.HasPrefix(name, "spark."):
			return errors.New("want spark.NAME=VALUE; Spark ignores other names, and takes Hadoop's after spark.hadoop")
		case name == "spark.master":
			return errors.New("give the master with -spark")
		case name == "spark.submit.deployMode" && value != "client":
			return errors.New("the driver must run beside mr, in client mode")
		}
		r.spark.Settings = append(r.spark.Settings, text)
		return nil
	})
}

func (r *runFlags) checkSpark(flags *flag.FlagSet, inputs []string) (err error) {
	if r.spark.Master == "" {
		return plan.Refusal("-spark-conf needs -spark")
	}
	if slices.Contains(inputs, input.Stdin) {
		return plan.Refusal("standard input (-) cannot work with -spark: the executors read the inputs themselves")
	}
	flags.Visit(func(f *flag.Flag) {
		if why, refused := notOnSpark[f.Name]; refused && f.Value.String() != "false" {
			err = errors.Join(err, plan.Refuse("-%s cannot work with -spark: %s", f.Name, why))
		}
	})
	return err
}

// connectToSpark starts the one driver that both inspects a query's input and runs its every step.
func (r *runFlags) connectToSpark(ctx context.Context, job runner.Config, memory int64,
	work func(sql.Cluster, runner.Config) error) error {
	config := r.spark
	config.Config, config.Code, config.Memory = job, load.Code{Name: "sql"}, memory
	config.GiveUp, config.Verbose = r.GiveUp, r.verbose
	return spark.WithCluster(ctx, config, func(c *spark.Cluster, job runner.Config) error { return work(c, job) })
}

// executorCommand is the hidden subcommand that Spark starts to run each task. Users do not call it.
var executorCommand = program{
	name: "mr executor",
	define: func(*flag.FlagSet) func([]string) error {
		return func(args []string) error {
			if len(args) != 2 {
				return plan.Refusal("Spark starts this command, for mr run -spark")
			}
			return spark.Execute(args[0], args[1], sql.LoadStep)
		}
	},
}
