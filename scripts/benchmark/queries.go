package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A query is one aggregation, as each contestant spells it.
type query struct {
	kind       string // of input
	keys       string
	aggregates string // in SQL
	polars     string // the same
}

// The queries q1 to q10 are those of the H2O.ai group-by benchmark.
var queries = map[string]query{
	"q1":    {"table", "id1", "sum(v1)", `c("v1").sum()`},
	"q2":    {"table", "id1, id2", "sum(v1)", `c("v1").sum()`},
	"q3":    {"table", "id3", "sum(v1), avg(v3)", `c("v1").sum(), c("v3").mean()`},
	"q4":    {"table", "id4", "avg(v1), avg(v2), avg(v3)", `c("v1", "v2", "v3").mean()`},
	"q5":    {"table", "id6", "sum(v1), sum(v2), sum(v3)", `c("v1", "v2", "v3").sum()`},
	"q6":    {"table", "id4, id5", "median(v3), stddev(v3)", `c("v3").median().alias("m"), c("v3").std()`},
	"q10":   {"table", "id1, id2, id3, id4, id5, id6", "sum(v3), count(*)", `c("v3").sum(), pl.len()`},
	"other": {"table", "v2, id5", "min(v3), max(id6), count(DISTINCT v1)", `c("v3").min(), c("id6").max(), c("v1").n_unique()`},
	"json":  {"events", "user.country", "count(*), sum(ms)", `pl.len(), c("ms").sum()`},
}

// inputOf returns a table of about ten million rows in one file at the default size, or else 8 files of that size in all.
func (b *bench) inputOf(kind string) string {
	if kind == "table" || kind == "quoted" {
		return b.input(kind, max(b.mib*486/1024, 1), 1)
	}
	return b.input(kind, b.mib, 8)
}

// againstPeers returns a contest of one of ours with DuckDB and Polars. Each peer is told the columns' types.
func (b *bench) againstPeers(q query, ours contestant) contest {
	files := b.inputOf(q.kind) + "/*.txt"
	table := fmt.Sprintf("read_csv(%s, header = true, auto_detect = false, columns = {id1: 'VARCHAR', id2: 'VARCHAR', id3: 'VARCHAR', "+
		"id4: 'INT', id5: 'INT', id6: 'INT', v1: 'INT', v2: 'INT', v3: 'DOUBLE'})", sqlString(files))
	frame := fmt.Sprintf(`pl.scan_csv(%q, schema=dict(id1=pl.String, id2=pl.String, id3=pl.String, `+
		`id4=pl.Int32, id5=pl.Int32, id6=pl.Int32, v1=pl.Int32, v2=pl.Int32, v3=pl.Float64))`, files)
	keys := fmt.Sprintf("%q.split(', ')", q.keys)
	if q.kind == "events" {
		table = fmt.Sprintf(`read_ndjson(%s, columns = {"user": 'STRUCT(country VARCHAR)', ms: 'INT'})`, sqlString(files))
		frame = fmt.Sprintf(`pl.scan_ndjson(%q, schema=dict(user=pl.Struct(dict(country=pl.String)), ms=pl.Int64)).with_columns(c("user").struct.field("country").alias("user.country"))`, files)
	}
	script := fmt.Sprintf(`import polars as pl; c = pl.col; %s.group_by(%s).agg(%s).sort(%[2]s).collect().write_csv("out", include_header=False, separator=" ")`, frame, keys, q.polars)
	return contest{keys: len(strings.Fields(q.keys)), entrants: []contestant{
		ours, duckDB(fmt.Sprintf("SELECT %s, %s FROM %s GROUP BY ALL ORDER BY %[1]s", strings.Replace(q.keys, "user", `"user"`, 1), q.aggregates, table)),
		{name: "Polars", command: []string{"env", "POLARS_MAX_THREADS=2", "python3", "-c", script}, outputs: "out", probe: []string{"python3", "-c", "import polars"}},
	}}
}

func (b *bench) sql(name string, args ...string) contestant {
	return contestant{name: name, command: append([]string{filepath.Join(b.bin, "mr"), "sql", "-workers", "2", "-o", "mr-output"}, args...), outputs: "mr-output/mr-out-*", csv: true}
}

func sqlContest(name string) func(*bench) contest {
	return func(b *bench) contest {
		q := queries[name]
		return b.againstPeers(q, b.sql("mr sql", fmt.Sprintf("SELECT %s, %s GROUP BY ALL ORDER BY %[1]s", q.keys, q.aggregates), b.inputOf(q.kind)))
	}
}

// sqlMemory gives queries that cannot combine a budget of a tenth of what their values take as 8 bytes each, or less.
func (b *bench) sqlMemory() contest {
	c := contest{inputsDiffer: true}
	for _, text := range []string{
		"select count(*)", "select id3, v3, count(*) group by all", "select * order by v3", "select count(distinct v3)", "select median(v3)", "select * limit 10",
	} {
		c.entrants = append(c.entrants, b.sql(text, "-memory", "8MiB", text, b.inputOf("table")))
	}
	return c
}
