package cli

import (
	"errors"
	"flag"
	"os"
	"slices"
	"strings"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/sql"
	"mapreduce/mr/internal/state/plan"
)

// notForQueries are the flags of mr run that mean nothing for a query, or that one of its clauses replaces.
var notForQueries = []string{"mapper", "combiner", "reducer", "param", "D", "pipefail", "resume", "sorted", "limit", "stdout"}

var queryUsages = map[string]string{
	"o":          "write the result as mr-out-N in `DIR`, where the query can resume, and do not print it",
	"format":     "write rows as `F`: csv, tsv, excel or jsonl (default csv; aligned columns on a terminal)",
	"reduces":    "make `N` partitions and output files (default 10; more above 2 GiB of input)",
	"scratch":    "keep intermediate files under `DIR` (default .mr-job in the output folder, or else $TMPDIR)",
	"header":     "take a table's first row as its header, even if it looks like data",
	"skip-bad":   "pass over up to `N` bad records",
	"workers":    "run `N` workers (default the CPUs available, as far as memory allows)",
	"cpuprofile": "write a CPU profile to `FILE`",
}

var sqlCommand = program{
	name: "mr sql", brief: "answer a SELECT over CSV, TSV, JSON Lines or access logs",
	usages: []string{"mr sql [flags] QUERY [INPUT...]"},
	details: "QUERY is one SELECT over one table: the file, folder or pattern that FROM quotes, or else the INPUTs.\n" +
		"It has DISTINCT, WHERE, GROUP BY, HAVING, ORDER BY and LIMIT. EXPLAIN before it shows its maps and reduces.",
	example: `mr sql "select path, count(*) hits from 'logs/' where status >= 500 group by path order by hits desc limit 20"`,
	define: func(flags *flag.FlagSet) func([]string) error {
		all := flag.NewFlagSet("", flag.ContinueOnError)
		r := defineRunFlags(all, "")
		all.VisitAll(func(f *flag.Flag) {
			if usage, differs := queryUsages[f.Name]; differs {
				f.Usage, f.DefValue = usage, ""
			}
			if !slices.Contains(notForQueries, f.Name) {
				flags.Var(f.Value, f.Name, f.Usage)
				flags.Lookup(f.Name).DefValue = f.DefValue
			}
		})
		return func(args []string) error { return r.query(flags, args) }
	},
}

func (r *runFlags) query(flags *flag.FlagSet, args []string) (err error) {
	switch prints := r.OutputDir == ""; {
	case len(args) == 0:
		return usageError("give a query, in quotes")
	case r.Format == output.Text || r.Format == output.ValueOnly:
		return plan.Refuse("-format %s is for keys and values; a query takes csv, tsv, excel or jsonl", r.Format)
	case r.Reduces == 0:
		return plan.Refusal("-reduces 0 is not for a query, which has no reduces unless it needs them")
	case prints && (r.Compress || r.Keep || r.Overwrite || r.Update):
		return plan.Refusal("-compress, -keep, -overwrite and -update are about an output folder; name one with -o")
	case prints && r.spark.Master != "" && !strings.HasPrefix(r.spark.Master, "local"):
		return plan.Refusal("on a cluster, the result needs a folder that the executors can reach; name one with -o")
	case r.spark.Master != "" || r.spark.Settings != nil:
		if err := r.checkSpark(flags, args[1:]); err != nil {
			return err
		}
	}
	if r.worker.profile != "" {
		stopProfile, startErr := startProfile(r.worker.profile)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stopProfile()) }()
	}
	job, err := r.withInputs(args[1:])
	if err != nil {
		return err
	}
	r.spark.GiveUp, r.spark.Verbose = r.GiveUp, r.verbose
	ctx, stop := interruptible()
	defer stop()
	return sql.Run(ctx, sql.Config{
		Config: r.onThisMachine(job),
		Text:   args[0], Memory: r.worker.memory, Spark: r.spark, Stdout: os.Stdout,
	})
}
