package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// A query reads the table t, which is one kind of input.
type query struct {
	kind, text string
	// peer, if set, is DuckDB's text. columns, if set, replaces the columns that DuckDB is told of.
	peer, columns string
}

const (
	byHour     = "select date_trunc('hour', time) as hour, type, count(*), avg(ms) from t group by all order by 1, 2"
	byCountry  = `select "user".country, count(*), sum(ms) from t group by all order by 1`
	logTime    = "strptime(day, '[%d/%b/%Y:%H:%M:%S')"
	logProduct = `select try_cast(regexp_extract(%s, '/products/(\d+)/', 1) as int) product, count(*) hits, sum(bytes)
		from t where status = 200 group by all order by hits desc, product limit 20`
	logFailures = `select time_bucket(interval 5 minute, %s) as start, count(*) filter (status >= 500), count(*) from t
		group by all order by 1`
)

// Those named q1 to q10 are from the H2O.ai group-by benchmark.
var queries = map[string]query{
	"q1":     {kind: "table", text: "select id1, sum(v1) from t group by all order by 1"},
	"q2":     {kind: "table", text: "select id1, id2, sum(v1) from t group by all order by 1, 2"},
	"q3":     {kind: "table", text: "select id3, sum(v1), avg(v3) from t group by all order by 1"},
	"q5":     {kind: "table", text: "select id6, sum(v1), sum(v2), sum(v3) from t group by all order by 1"},
	"json":   {kind: "events", text: byCountry, columns: `"user": 'STRUCT(country VARCHAR)', ms: 'INT'`},
	"access": {kind: "logs", text: "select client, sum(bytes) from t group by all order by 1"},
	"filter": {kind: "table", text: "select * from t where v1 >= 3"},
	"case": {kind: "table", text: `select case when v2 > 10 then lower(id1) else 'other' end k, sum(v1 * v2 + 1) from t
		where id4 between 10 and 90 and id2 like 'id0%' group by all order by 1`},
	"top":      {kind: "table", text: "select id3, v3 from t order by v3 desc, id3 limit 10"},
	"order":    {kind: "table", text: "select id6, v3 from t order by v3, id6"},
	"distinct": {kind: "table", text: "select id4, count(distinct id6) from t group by all order by 1"},
	"ranks": {kind: "table", text: `select id6, v3 from t
		qualify row_number() over (partition by id6 order by v3 desc) <= 2 order by 1, 2`},

	"q6": {kind: "table", text: "select id4, id5, median(v3), stddev(v3) from t group by all order by 1, 2"},
	"q9": {kind: "table", text: "select id2, id4, pow(corr(v1, v2), 2) from t group by all order by 1, 2"},
	"q10": {kind: "table", text: `select id1, id2, id3, id4, id5, id6, sum(v3), count(*) from t
		group by all order by 1, 2, 3, 4, 5, 6`},
	"text":   {kind: "table", text: "select upper(id1) || '-' || right(id3, 2), max(v3) from t group by all order by 1"},
	"rollup": {kind: "table", text: "select id1, id4, sum(v1), avg(v3) from t group by rollup (id1, id4) order by 1, 2"},
	"hours":  {kind: "events", text: byHour, columns: "time: 'TIMESTAMP', type: 'VARCHAR', ms: 'INT'"},
	"tags": {kind: "events", columns: "tags: 'VARCHAR[]', ms: 'INT'",
		text: "select tag, count(*), max(ms) from t, unnest(tags) u(tag) group by all order by 1"},
	"users": {kind: "events", columns: `"user": 'STRUCT(id INT)', type: 'VARCHAR', search: 'VARCHAR'`,
		text: `select type, count(distinct "user".id) from t where search ilike '%e%' group by all order by 1`},
	"failures": {kind: "logs", text: fmt.Sprintf(logFailures, "time"), peer: fmt.Sprintf(logFailures, logTime)},
	"products": {kind: "logs", text: fmt.Sprintf(logProduct, "path"), peer: fmt.Sprintf(logProduct, "request")},
}

// inputOf returns a table of about ten million rows in one file at the default size, or else 8 files of that size in
// all.
func (b *bench) inputOf(kind string) string {
	if kind == "table" {
		return b.input(kind, max(b.mib*486/1024, 1), 1)
	}
	return b.input(kind, b.mib, 8)
}

// peerText returns a query as DuckDB gets it, with the types of its columns.
func (b *bench) peerText(q query) string {
	dir := b.inputOf(q.kind)
	var source string
	switch q.kind {
	case "table":
		source = fmt.Sprintf("read_csv(%s, header = true, auto_detect = false, columns = {id1: 'VARCHAR', id2: 'VARCHAR', "+
			"id3: 'VARCHAR', id4: 'INT', id5: 'INT', id6: 'INT', v1: 'INT', v2: 'INT', v3: 'DOUBLE'})", sqlString(dir+"/*"))
	case "events":
		source = fmt.Sprintf("read_ndjson(%s, columns = {%s})", sqlString(dir+"/*"), q.columns)
	case "logs":
		source = readCSV(dir, " ", `"`, logColumns)
	default:
		source = readCSV(dir, "\t", "", "line: 'VARCHAR'")
	}
	return strings.Replace(cmp.Or(q.peer, q.text), "from t", "from "+source+" t", 1)
}

func (b *bench) sql(name string, args ...string) contestant {
	command := append([]string{filepath.Join(b.bin, "mr"), "sql", "-workers", "2", "-o", "mr-output"}, args...)
	return contestant{name: name, command: command, outputs: "mr-output/mr-out-*", csv: true}
}

// ask returns our side of a query.
func (b *bench) ask(name string, q query, flags ...string) contestant {
	text := strings.Replace(q.text, "from t", "from "+sqlString(b.inputOf(q.kind)), 1)
	return b.sql(name, append(flags, text)...)
}

func (b *bench) queryContest(q query, flags ...string) contest {
	return contest{byRows: true, entrants: []contestant{b.ask("mr sql", q, flags...), duckDBTable("", b.peerText(q))}}
}

// jobContest has a Go job do the work of a query.
func (b *bench) jobContest(job source, q query) contest {
	ours := b.mr("mr", b.compile(job), b.inputOf(q.kind))
	return contest{keys: 1, entrants: []contestant{ours, duckDB(b.peerText(q))}}
}

const (
	commonLayout  = `$client $ident $user [$time_local] "$request" $status $bytes`
	commonPattern = `^(?P<client>\S+) \S+ \S+ \[[^]]*\] "[^"]*" \d+ (?P<bytes>\d+)$`
)

func (b *bench) layoutContest() contest {
	q := queries["access"]
	return contest{byRows: true, entrants: []contestant{b.ask("-layout", q, "-layout", commonLayout), b.ask("the access reader", q)}}
}

func (b *bench) patternContest() contest {
	peer := fmt.Sprintf("select m.client, sum(m.bytes::bigint) from (select regexp_extract(line, %s, ['client', 'bytes']) m "+
		"from %s) group by all order by 1", sqlString(commonPattern), readCSV(b.inputOf("logs"), "\t", "", "line: 'VARCHAR'"))
	ours := b.ask("-pattern", queries["access"], "-pattern", commonPattern)
	return contest{byRows: true, entrants: []contestant{ours, duckDBTable("", peer)}}
}

// levels counts a log's lines by one column, which DuckDB finds with a pattern.
func (b *bench) levels(kind, column, pattern string) contest {
	const text = "select %s, count(*) from t group by all order by 1"
	extract := "regexp_extract(line, " + sqlString(pattern) + ", 1)"
	return b.queryContest(query{kind: kind, text: fmt.Sprintf(text, column), peer: fmt.Sprintf(text, extract)})
}

// sqlMemory gives queries that cannot combine a budget of a tenth of what their values take as 8 bytes each, or less.
func (b *bench) sqlMemory() contest {
	c := contest{inputsDiffer: true}
	for _, text := range []string{
		"select count(*) from t", "select id3, v3, count(*) from t group by all", "select median(v3) from t",
		"select max(s) from (select sum(v1) over (order by v3) s from t)",
	} {
		c.entrants = append(c.entrants, b.ask(text, query{kind: "table", text: text}, "-memory", "8MiB"))
	}
	return c
}
