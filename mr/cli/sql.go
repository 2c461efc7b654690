package cli

import (
	"cmp"
	"errors"
	"flag"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/flagvalue"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/sql"
	"mapreduce/mr/internal/state/plan"
)

// notForQueries are the flags of mr run that mean nothing for a query, or that have another meaning there.
var notForQueries = []string{
	"mapper", "combiner", "reducer", "D", "pipefail", "resume", "sorted", "limit", "param", "format", "reduces",
}

// insteadOfFlag says what a query has in place of some flags of mr run.
var insteadOfFlag = map[string]string{
	"-limit":  "write LIMIT in the query",
	"-sorted": "write ORDER BY in the query",
	"-resume": "a query with -o resumes by itself",
}

var queryUsages = map[string]string{
	"o":          "write the result to `PATH`: a folder, or a file named " + fileKinds,
	"stdout":     "with -o, also print the result",
	"compress":   "write the files of a folder as mr-out-N.gz",
	"scratch":    "keep intermediate files under `DIR` (default .mr-job in the output folder, or else $TMPDIR)",
	"header":     "take a table's first row as its header, even if it looks like data",
	"skip-bad":   "pass over up to `N` bad records",
	"workers":    "run `N` workers (default the CPUs available, as far as memory allows)",
	"cpuprofile": "write a CPU profile to `FILE`",
}

var queryFormats = []output.Format{
	output.CSV, output.TSV, output.Excel, output.JSONL, output.JSON, output.Aligned, output.Markdown, output.Parquet,
}

var sqlCommand = program{
	name: "mr sql", brief: "answer a query over CSV, JSON, Parquet or logs",
	usages: []string{"mr sql [flags] QUERY [INPUT...]", "mr sql [flags] -f FILE [INPUT...]"},
	details: "QUERY is a SELECT in DuckDB's dialect, with joins, subqueries and windows.\n" +
		"A table is a quoted file, folder or pattern, a name from -table, or an INPUT by its name: " +
		"orders.csv.gz is orders. With no FROM, the INPUTs are one table, and - is standard input.\n" +
		"DESCRIBE shows the columns of a table or a query, SUMMARIZE their values, and EXPLAIN a query's steps.",
	example: `mr sql "select path, count(*) hits from 'logs/' where status >= 500 group by all order by hits desc"` +
		"\n  " + `mr sql "select name, sum(net) from orders join people using (id) group by all" orders/ people.csv` +
		"\n  " + `mr sql -f report.sql -table hits=logs/ -param day=2026-01-05`,
	define: func(flags *flag.FlagSet) func([]string) error {
		q := defineQueryFlags(flags)
		return func(args []string) error { return q.query(flags, args) }
	},
}

type queryFlags struct {
	*runFlags
	file   string
	tables sql.Tables
	params sql.Params
}

func defineQueryFlags(flags *flag.FlagSet) *queryFlags {
	all := flag.NewFlagSet("", flag.ContinueOnError)
	q := &queryFlags{runFlags: defineRunFlags(all, ""), tables: sql.Tables{}, params: sql.Params{}}
	all.VisitAll(func(f *flag.Flag) {
		if usage, differs := queryUsages[f.Name]; differs {
			f.Usage, f.DefValue = usage, ""
		}
		if !slices.Contains(notForQueries, f.Name) {
			flags.Var(f.Value, f.Name, f.Usage)
			flags.Lookup(f.Name).DefValue = f.DefValue
		}
	})
	checkedFlag(flags, &q.Format, "format", "csv; table on a terminal",
		"write rows as `F`: csv, tsv, excel, jsonl, json, table, markdown or parquet", formatFrom(queryFormats))
	checkedFlag(flags, &q.Reduces, "reduces", "10; more above 2 GiB of input",
		"make `N` partitions in each step that shuffles", flagvalue.Number(1, plan.MaxReduces))
	checkedFlag(flags, &q.file, "f", "", "read the query from `FILE`; - is standard input", flagvalue.NotEmpty)
	flags.Func("table", "name a file, folder or pattern for FROM, as `NAME=PATH`; repeatable", q.tables.Set)
	flags.Func("param", "give $NAME a value, as `NAME=VALUE`; it is never read as SQL; repeatable", q.params.Set)
	return q
}

// takeQuery returns the query's text, and the arguments that are INPUTs.
func (q *queryFlags) takeQuery(args []string) (text string, inputs []string, err error) {
	switch {
	case q.file != "":
		text, err = readQuery(q.file)
		return text, args, err
	case len(args) == 0:
		return "", nil, usageError("give a query, in quotes, or -f and its file")
	case strings.HasSuffix(args[0], ".sql") && exists(args[0]):
		return "", nil, plan.Refuse("to run the query in a file, give -f %s", display.ShellWord(args[0]))
	}
	return args[0], args[1:], nil
}

func readQuery(path string) (string, error) {
	const most = 1 << 20
	file := os.Stdin
	if path != input.Stdin {
		opened, err := os.Open(path)
		if err != nil {
			return "", plan.Refuse("-f: %v", err)
		}
		defer opened.Close()
		file = opened
	}
	text, err := io.ReadAll(io.LimitReader(file, most+1))
	if err != nil {
		return "", plan.Refuse("-f: %v", err)
	}
	if len(text) > most {
		return "", plan.Refuse("-f: %s has more than %s, which is too long for a query", path, display.Bytes(most))
	}
	return strings.TrimPrefix(string(text), "\uFEFF"), nil
}

func (q *queryFlags) query(flags *flag.FlagSet, args []string) (err error) {
	text, inputs, err := q.takeQuery(args)
	if err != nil {
		return err
	}
	paths := slices.Concat(append(slices.Collect(maps.Values(q.tables)), inputs)...)
	if err := checkStdinIsReadOnce(append(paths, q.file)); err != nil {
		return err
	}
	job, err := q.withInputs(inputs)
	if err != nil {
		return err
	}
	if err := cmp.Or(q.checkFollow(flags), chooseFile(&job, false), q.checkResult(job)); err != nil {
		return err
	}
	if q.toStdout && job.OutputDir != "" {
		job.Stdout = os.Stdout
	}
	config := sql.Config{
		Config: q.onThisMachine(job),
		Text:   text, Tables: q.tables, Params: q.params, Memory: q.worker.memory, Stdout: os.Stdout,
	}
	if q.spark.Master != "" || q.spark.Settings != nil {
		if err := q.checkSpark(flags, paths); err != nil {
			return err
		}
		config.Connect = q.connectToSpark
	}
	if q.worker.profile != "" {
		stopProfile, startErr := startProfile(q.worker.profile)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stopProfile()) }()
	}
	ctx, stop := interruptible()
	defer stop()
	if q.follows {
		return sql.Follow(ctx, config)
	}
	return sql.Run(ctx, config)
}

// checkResult refuses the flags that do not fit where the result goes.
func (q *queryFlags) checkResult(job runner.Config) error {
	prints := job.OutputDir == ""
	switch {
	case prints && (q.Compress || q.Keep || q.Overwrite || q.Update):
		return plan.Refusal("-compress, -keep, -overwrite and -update are about an output folder or file; name one with -o")
	case prints && q.spark.Master != "" && !strings.HasPrefix(q.spark.Master, "local"):
		return plan.Refusal("on a cluster, the result needs a folder that the executors can reach; name one with -o")
	case prints && job.Format == output.Parquet:
		return plan.Refusal("Parquet is never printed; name a file with -o NAME.parquet")
	case !prints && job.Format == output.JSON:
		return plan.Refusal("-format json is one array, and a folder has several files; give -o NAME.json, or -format jsonl")
	case !prints && job.Format.OfParts() == output.Aligned:
		return plan.Refuse("-format %s is only printed; leave out -o, and redirect the output", job.Format)
	}
	return nil
}
