package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/internal/data/parquet"
)

// parquetOf returns a file with the columns k and n, in many row groups. Its k takes three values in turn.
func (u *user) parquetOf(rows int, n int64) string {
	keys, numbers := parquet.Vector{Form: parquet.Texts}, parquet.Vector{}
	for row := range rows {
		keys.Texts = append(keys.Texts, "abc"[row%3:][:1])
		numbers.Ints = append(numbers.Ints, n)
	}
	var file strings.Builder
	w, err := parquet.NewWriter(&file, []parquet.Field{
		{Name: "k", Type: parquet.Type{Kind: parquet.Text}}, {Name: "n", Type: parquet.Type{Kind: parquet.Integer}},
	}, 1<<10)
	u.check(err)
	u.check(w.Write([]parquet.Vector{keys, numbers}))
	u.check(w.Close())
	return file.String()
}

func (u *user) duckDB(format string, args ...any) string {
	return u.ok("duckdb", "-list", "-noheader", "-c", "set timezone='UTC';"+fmt.Sprintf(format, args...)).out
}

func TestParquetMixesWithOtherFormatsAndFolders(t *testing.T) {
	u := newUser(t, files{"in/t.csv": "k,n\na,0.5\n", "in/k=b%2F/n.jsonl": `{"n":7}`})
	u.write(files{"in/k=hidden/p": u.parquetOf(3000, 2)})
	const want = "a 2000.5\nb 2000\nb/ 7\nc 2000\n"
	u.equal(u.printed("-split", "2K", "-sorted", "-reduces", "2", testJob("total"), "in"), want)

	u.run("-format", "parquet", "-o", "sums", testJob("total"), "in").exits(0)
	u.equal(u.ok("mr", "sql", "select * order by key", "sums").out, "key,value\n"+strings.ReplaceAll(want, " ", ","))

	refusal := u.run("-overwrite", "wc", "in/k=hidden/p").exits(1, "input in/k=hidden/p: it is a Parquet file").err
	_, advice, _ := strings.Cut(refusal, "convert it with: ")
	u.shell(advice).exits(0)
	u.equal(u.printed(testJob("total"), "plain.jsonl"), "a 2000\nb 2000\nc 2000\n")
}

func TestAnUpdateNoticesAnyChangeOfParquetAndAnyMoveBetweenFolders(t *testing.T) {
	const moved = "n\n5\n"
	u := newUser(t, files{"logs/k=a/t.csv": moved})
	first := u.parquetOf(3000, 2)
	u.write(files{"logs/p": first})
	args := []string{"-split", "2K", testJob("total")}
	u.mapped(len(first)+len(moved), "run", args...)
	u.write(files{"logs/p": first})
	u.check(os.Rename(u.path("logs/k=a"), u.path("logs/k=b")))
	u.contains(u.mapped(len(moved), "run", args...), "was logs/k=a/t.csv, whose folders gave it other columns")
	longer := u.parquetOf(3300, 2)
	u.write(files{"logs/p": longer})
	u.contains(u.mapped(len(longer), "run", args...), "logs/p has changed")
}

func TestWhereParquetCannotBeWritten(t *testing.T) {
	u := newUser(t, files{"in": "a \xff\n"})
	u.run("-format", "parquet", "-mapper", "cat", "in").exits(2, "this command job has none")
	u.run("-format", "parquet", "-compress", "wc", "in").exits(2, "-compress is for text")
	u.run("-format", "parquet", "-stdout", "wc", "in").exits(2, "leave out -stdout")
	u.run("-format", "parquet", "sort", "in").exits(1, `cannot hold the result: column "value"`, "not valid UTF-8")
}

func TestAGoJobBetweenTwoOfDuckDBsFiles(t *testing.T) {
	need(t, "duckdb")
	u := newUser(t, nil)
	u.duckDB(`copy (from (values
		(1, true, 18446744073709551615::ubigint, 0.1::float, timestamptz '2026-01-05 10:00:00.25+01', '\xFF'::blob,
			['a', 'b"'], map {'s': 1}, {city: 'Oslo', zip: null::int}),
		(2, null, null, 'nan', null, null, null, null, null)
	) t(id, ok, big, ratio, "at", raw, tags, sizes, home)) to 'in.parquet'`)
	for _, reduces := range []string{"0", "3"} {
		u.run("-overwrite", "-format", "parquet", "-reduces", reduces, testJob("columns"), "in.parquet").exits(0)
		u.equal(u.duckDB(`select string_agg(column_type, ' ') from (describe from read_parquet('mr-output/mr-out-*'));
			from read_parquet('mr-output/mr-out-*') order by key`),
			"BIGINT BIGINT BOOLEAN DECIMAL(20,0) DOUBLE TIMESTAMP WITH TIME ZONE BLOB JSON JSON JSON\n"+
				`1|1|true|18446744073709551615|0.1|2026-01-05 09:00:00.25+00|\xFF|["a","b\""]|{"s":1}|`+
				`{"City":"Oslo","Zip":null}`+"\n2|2|NULL|NULL|nan|NULL|NULL|NULL|NULL|NULL\n")
	}
}

func TestSparkReadsAndWritesParquet(t *testing.T) {
	u := newSlowSparkUser(t)
	u.write(files{"records/p": u.parquetOf(3000, 2), "records/k=d/t.csv": "n\n5\n"})
	args := []string{"-split", "2K", "-reduces", "6", "-sorted", "-format", "parquet", testJob("total"), "records"}
	u.onSpark("local[2]", args...).exits(0)
	u.sparkEqualsLocal(args...)
	u.equal(u.ok("mr", "sql", "select *", "remote").out, "key,value\na,2000\nb,2000\nc,2000\nd,5\n")
}

func TestReadYieldsTheRecordsOfParquetButNoLines(t *testing.T) {
	u := newUser(t, nil)
	u.write(files{"day=2026-01-05/p": u.parquetOf(2, 7)})
	var got []string
	for row, err := range mr.Read[map[string]string](u.dir) {
		u.check(err)
		got = append(got, fmt.Sprint(row))
	}
	for _, err := range mr.Read[string](u.dir) {
		got = append(got, fmt.Sprint(err))
	}
	u.equal(strings.Join(got[:2], " "), "map[day:2026-01-05 k:a n:7] map[day:2026-01-05 k:b n:7]")
	u.contains(got[2], "it is a Parquet file, which cannot be read as lines")
}
