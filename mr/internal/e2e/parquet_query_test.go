package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// widening returns a table in which only the last row shows the types of most columns.
func widening(rows int) string {
	var text strings.Builder
	text.WriteString("id,price,big,ratio,word,at,day,ok,zip\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,%[1]d,%[1]d,%[1]d,%[1]d,2026-01-05,2026-01-05,,01234\n", i)
	}
	return text.String() + "-1,1.125,99999999999999999999,1e300,x,2026-01-05T10:00:00.25+01:00,2026-01-06,true,00100\n"
}

// readWithArrow returns the types and then the rows that pyarrow or Polars finds in a file.
func (u *user) readWithArrow(program, path string) string {
	script, err := filepath.Abs("../data/parquet/testdata/peers.py")
	u.check(err)
	var table struct {
		Columns []struct {
			Type  string
			Cells [][]byte
		}
	}
	u.check(json.Unmarshal([]byte(u.ok(os.Getenv("ARROW_PYTHON"), script, program, path).out), &table))
	var text strings.Builder
	for _, c := range table.Columns {
		fmt.Fprintf(&text, "%s %s\n", c.Type, c.Cells)
	}
	return text.String()
}

func TestAQueryWritesOneSchemaThoughItsTypesWidenInTheLastRow(t *testing.T) {
	need(t, "duckdb")
	u := newUser(t, files{"in.csv": widening(3000)})
	u.lacks(u.ok("mr", "sql", "-split=40K", "-format=parquet", "-o=out", "select *", "in.csv").err, "afresh")
	u.equal(u.duckDB(`select count(distinct file_name), count(distinct (name, duckdb_type))
			from parquet_schema('out/mr-out-*') where name <> 'schema';
		select string_agg(column_type, ' ') from (describe from read_parquet('out/mr-out-*'));
		select count(*), sum(price) from read_parquet('out/mr-out-*'); from read_parquet('out/mr-out-*') where id < 1`),
		"4|9\nBIGINT DECIMAL(18,3) DECIMAL(38,0) DOUBLE VARCHAR TIMESTAMP WITH TIME ZONE DATE BOOLEAN VARCHAR\n"+
			"3001|4498501.125\n0|0.000|0|0.0|0|2026-01-05 00:00:00+00|2026-01-05|NULL|01234\n"+
			"-1|1.125|99999999999999999999|1e+300|x|2026-01-05 09:00:00.25+00|2026-01-06|true|00100\n")

	u.ok("mr", "sql", "-split=40K", "-o=one.parquet", "select * where id < 1", "in.csv")
	if os.Getenv("ARROW_PYTHON") == "" || !*slow {
		return
	}
	for _, program := range []string{"pyarrow", "polars"} {
		u.equal(u.readWithArrow(program, "one.parquet"), `integer [0 -1]
decimal(18,3) [0.000 1.125]
decimal(38,0) [0 99999999999999999999]
float [0 1e+300]
text [0 x]
timestamp in UTC [2026-01-05T00:00:00Z 2026-01-05T09:00:00.25Z]
date [2026-01-05 2026-01-06]
boolean [ true]
text [01234 00100]
`)
	}
}

func TestAQueryCopiesParquetWithItsValuesAndTypes(t *testing.T) {
	need(t, "duckdb")
	u := newUser(t, nil)
	u.duckDB(`copy (from (values
		(1::bigint, true, 1.50::decimal(9,2), -1e30::decimal(38,3), 'nan'::double, 'é', '\xFF'::blob, date '1969-12-31',
			timestamp '2026-03-29 12:30:00', timestamptz '2026-01-05 10:00:00.25+01', time '23:59:59.5',
			timestamp_ns '2026-01-05 10:00:00.000000001', uuid '00112233-4455-6677-8899-aabbccddeeff'),
		(null, null, null, null, null, null, null, null, null, null, null, null, null)
	)) to 'in.parquet'`)
	u.ok("mr", "sql", "-tz=Europe/Berlin", "-o=copy.parquet", "select * order by 1", "in.parquet")
	const show = "select column_name, column_type from (describe from '%s'); from '%[1]s' order by 1"
	u.equal(u.duckDB(show, "copy.parquet"), u.duckDB(show, "in.parquet"))
}

func TestWhatAQueryCannotWriteAsParquet(t *testing.T) {
	u := newUser(t, files{"in.csv": "n\n" + strings.Repeat("9", 30) + "\n0." + strings.Repeat("1", 20) + "\n"})
	u.start("mr", "sql", "-o=out.parquet", "select n", "in.csv").exits(1, "the column n has numbers with 30 digits")
	u.absent("out.parquet")
	u.start("mr", "sql", "-format=parquet", "select 1").exits(2, "Parquet is never printed")
}

func TestAnUpdateOfAQueryMapsOnlyTheNewParquetAndKeepsOneSchema(t *testing.T) {
	u := newUser(t, files{"logs/k=d/t.csv": "n\n5\n", "logs/k=e/t.jsonl": `{"n":6}` + "\n"})
	u.write(files{"logs/p": u.parquetOf(3000, 2)})
	update := func(want string) (mapped string) {
		u.ok("mr", "sql", "-update", "-format=parquet", "-o=kept", "select k, sum(n) n from 'logs' group by k")
		u.equal(u.ok("mr", "sql", "select * order by k", "kept").out, "k,n\n"+strings.ReplaceAll(want, " ", "\n"))
		s := u.status("kept")
		return fmt.Sprint(s.InputBytes - s.Reused.Bytes)
	}
	update("a,2000 b,2000 c,2000 d,5 e,6 ")
	u.write(files{"logs/k=f/t.csv": "n\n0.25\n"})
	update("a,2000 b,2000 c,2000 d,5 e,6 f,0.25 ")
	more := u.parquetOf(30, 1)
	u.write(files{"logs/q": more})
	u.equal(update("a,2010 b,2010 c,2010 d,5 e,6 f,0.25 "), fmt.Sprint(len(more)))
}

func TestAQueryFromParquetToParquetResumes(t *testing.T) {
	u := newUser(t, nil)
	u.write(files{"p": u.parquetOf(20_000, 2)})
	command := []string{"mr", "sql", "-o=out", "-format=parquet", "-workers=1", "-split=1K", "select k, n * 0.5 from 'p'"}
	u.ok(command...)
	want := strings.Join(u.parts("out"), "|")
	for range 5 {
		u.ok("rm", "-r", "out")
		p := u.start(command...)
		u.await("a finished task", func() bool {
			return strings.Count(u.readIfThere("out/.mr-job/journal"), "\n") > 2 || p.hasEnded()
		})
		_ = p.cmd.Process.Kill() // It may have ended.
		<-p.done
		if len(u.glob("out/_SUCCESS")) == 0 {
			u.contains(u.ok(command...).err, "resuming the unfinished job")
			u.equal(strings.Join(u.parts("out"), "|"), want)
			return
		}
	}
	t.Fatal("the query was never cut off")
}

func TestSparkRunsAQueryFromParquetToParquet(t *testing.T) {
	u := newSlowSparkUser(t)
	u.write(files{"t/p": u.parquetOf(3000, 2), "t/k=d/t.csv": "n\n" + strings.Repeat("1\n", 3000) + "0.25\n"})
	u.ok("mr", "sql", "-o", "file://"+u.path("remote"), "-spark", "local[2]", "-spark-conf", "spark.ui.enabled=false",
		"-split=2K", "-format=parquet", "select k, sum(n) n where k <> 'b' group by k order by k", "t")
	u.equal(u.ok("mr", "sql", "select *", "remote").out, "k,n\na,2000\nc,2000\nd,3000.25\n")
}

func TestAQueryThatCopiesParquetStaysWithinTheDefaultMemory(t *testing.T) {
	if !*slow || runtime.GOOS != "linux" {
		t.Skip("it needs -slow, and Linux")
	}
	need(t, "duckdb")
	u := newUser(t, nil)
	u.env = append(u.env, "GODEBUG=gcstoptheworld=1") // On a busy machine, a concurrent collector falls behind.
	var wide []string
	for i := range 1000 {
		wide = append(wide, fmt.Sprintf("(hash(range + %d) >> 1)::bigint c%[1]d", i))
	}
	for name, query := range map[string]string{
		"1,000 columns":    "select " + strings.Join(wide, ", ") + " from range(40000)",
		"a GiB in a group": "select range c0, repeat(md5(range::text), 32) c1 from range(1100000)",
	} {
		u.duckDB("copy (%s) to 'in.parquet' (row_group_size 2000000)", query)
		p := u.start("mr", "sql", "-workers=1", "-overwrite", "-o=out.parquet", "select *", "in.parquet")
		peak := p.peakMiB()
		p.exits(0)
		t.Logf("%s: %d MiB", name, peak)
		if peak > 256 {
			t.Errorf("%s took %d MiB", name, peak)
		}
		const digest = "select count(*), bit_xor(hash(c0, c1)) from '%s.parquet'"
		u.equal(u.duckDB(digest, "out"), u.duckDB(digest, "in"))
	}
}
