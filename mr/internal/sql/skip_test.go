package sql

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/parquet"
)

var skippedTables = flag.Int("skipped", 1, "how many random tables are filtered by their statistics; "+
	"from the second on, pyarrow and Polars write them too")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ask(t *testing.T, query, input string, change func(*Config)) string {
	t.Helper()
	text, err := answer(query, []string{input}, false, change)
	if err != nil {
		t.Fatalf("%s\n%v", query, err)
	}
	_, rows, _ := strings.Cut(strings.TrimSuffix(text, "\n"), "\n")
	return rows
}

func asItIs(*Config) {}

// longText is longer than any writer lets a bound be.
var longText = strings.Repeat("é", 150)

// An edgyColumn has values at the edges of its type, in ascending order, as DuckDB casts them from text.
type edgyColumn struct {
	name, duckType string
	values         []string
	// literal is the format of a value in a query, and others are constants that lie between or beyond the values.
	literal string
	others  []string
}

var edgyColumns = []edgyColumn{
	{"i", "bigint", strings.Fields("-9223372036854775807 -2 -1 0 1 2 9007199254740993 9223372036854775807"), "%s",
		strings.Fields("0.5 -1.5 1e0 9007199254740992e0 1e300 -1e300 99999999999999999999 'nan'::double")},
	{"u", "ubigint", strings.Fields("0 1 9223372036854775807 9223372036854775808 18446744073709551615"), "%s",
		strings.Fields("-1 1e19 18446744073709551614")},
	{"w", "uinteger", strings.Fields("0 2147483647 2147483648 4294967295"), "%s", []string{"-1"}},
	{"d", "decimal(9,2)", strings.Fields("-1.01 -1.00 0.00 0.07 0.10 0.29 1234567.89"), "%s",
		strings.Fields("0.065 -1.005 7e-2 29e-2 -1")},
	{"h", "decimal(38,3)", strings.Fields("-99999999999999999999.5 -0.001 0.128 0.255 99999999999999999999.5"), "%s",
		strings.Fields("0 1e20 0.1275")},
	{"f", "double", strings.Fields("-inf -1.5 -0.0 0.0 0.1 1e300 inf nan"), "'%s'::double", strings.Fields("0 0.1 -1.5")},
	{"g", "float", strings.Fields("-0.3 0.1 0.3 16777216 nan"), "'%s'::double", strings.Fields("0.1 0.3 16777217")},
	{"s", "varchar", []string{"", "a", "a_", "ab", "b", longText + "a", longText + "b", "\U0010FFFF"}, "'%s'",
		[]string{"'" + longText + "'", "'é'", "'aa'"}},
	{"b", "boolean", []string{"false", "true"}, "%s", []string{"true"}},
	{"day", "date", strings.Fields("1969-12-31 1970-01-01 2026-03-28 2026-03-29 2026-03-30"), "date '%s'",
		[]string{"'2026-03-29 00:00:01'", "'2026-03-28T23:00:00Z'"}},
	{"clock", "timestamp", strings.Fields("1969-12-31T23:59:59 2026-01-05T10:00:00 2026-01-05T10:00:00.000001"), "'%s'",
		[]string{"date '2026-01-05'", "'2026-01-05T10:00:00Z'"}},
	{"fine", "timestamp_ns", strings.Fields("1969-12-31T23:59:59.9999995 1970-01-01T00:00:00 1970-01-01T00:00:00.0000005"),
		"'%.26s'", []string{"'1970-01-01 00:00:00.000001'"}},
	{"instant", "timestamptz", strings.Fields("2026-01-05T10:00:00Z 2026-01-05T10:00:00.5Z 2026-01-06T00:00:00Z"), "'%s'",
		[]string{"date '2026-01-06'"}},
}

// edgyTable returns a query for DuckDB. In each run of 2,048 rows, a column takes only a few neighbouring values. The
// first run also has the highest, which for a float is NaN.
func (g generator) edgyTable() string {
	const runs = 4
	items := []string{"range * range as id"}
	for _, c := range edgyColumns {
		var choices []string
		for run := range runs {
			start := g.IntN(len(c.values))
			near := c.values[start:min(start+1+g.IntN(2), len(c.values))]
			list := "'" + strings.Join(near, "', '") + "'" + g.pick("", "", "", ", null", ", '"+g.pick(c.values...)+"'")
			if run == 0 {
				list += ", '" + c.values[len(c.values)-1] + "'"
			} else if g.oneIn(10) {
				list = "null"
			}
			choices = append(choices, "["+list+"]")
		}
		list := fmt.Sprintf("[%s][range // 2048 + 1]", strings.Join(choices, ", "))
		items = append(items, fmt.Sprintf("%s[range // %s %% len(%[1]s) + 1]::%[3]s as %s", list, g.pick("1", "300"),
			c.duckType, c.name))
	}
	return fmt.Sprintf("select %s from range(%d)", strings.Join(items, ", "), runs*2048)
}

func (g generator) edgyCondition(depth int) string {
	c := edgyColumns[g.IntN(len(edgyColumns))]
	constant := func() string {
		if g.oneIn(3) {
			return g.pick(c.others...)
		}
		return fmt.Sprintf(c.literal, g.pick(c.values...))
	}
	operator := g.pick("=", "<>", "<", "<=", ">", ">=")
	switch shape := g.IntN(16); {
	case shape < 3 && depth > 0:
		return fmt.Sprintf("%s(%s %s %s)", g.pick("", "", "not "), g.edgyCondition(depth-1), g.pick("and", "or"),
			g.edgyCondition(depth-1))
	case shape == 3:
		return g.pick(c.name+" is null", c.name+" is not null", "b", "not b")
	case shape == 4:
		return fmt.Sprintf("%s %s (%s, %s)", c.name, g.pick("in", "in", "not in"), constant(), constant())
	case shape == 5:
		return fmt.Sprintf("s like '%s'", g.pick("a%", "a_", "%a", "b", "é%", longText+"%", "\U0010FFFF%"))
	case shape < 9:
		return constant() + " " + operator + " " + c.name
	}
	return c.name + " " + operator + " " + constant()
}

// edgyConditions returns some random conditions. If isThorough, it adds some that single out the highest values of
// each column.
func (g generator) edgyConditions(isThorough bool) (conditions []string) {
	for range 15 {
		conditions = append(conditions, g.edgyCondition(2))
	}
	if !isThorough {
		return conditions
	}
	for _, c := range edgyColumns {
		top := c.values[len(c.values)-2:]
		conditions = append(conditions, g.edgyCondition(0), fmt.Sprintf("%s = "+c.literal, c.name, top[1]),
			fmt.Sprintf("%s > "+c.literal, c.name, strings.Replace(top[0], "inf", "1e301", 1)))
	}
	return conditions
}

// writeEdgyTable returns the paths of a table as several programs write it.
func (g generator) writeEdgyTable(t *testing.T, withArrow bool) []string {
	path := filepath.Join(t.TempDir(), "table")
	run := func(program string, args ...string) {
		if said, err := exec.Command(program, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, said)
		}
	}
	run("duckdb", "-c", fmt.Sprintf("copy (%s) to '%s' (format parquet, row_group_size 2048)", g.edgyTable(), path))
	ask(t, "select *", path, func(c *Config) { c.Job.Format, c.Job.OutputDir, c.Job.Split = "parquet", path+".ours", 4<<10 })
	if python := os.Getenv("ARROW_PYTHON"); python != "" && withArrow {
		run(python, "testdata/rewrite.py", path)
		return []string{path, path + ".ours", path + ".pyarrow", path + ".polars"}
	}
	return []string{path, path + ".ours"}
}

// A condition in WHERE meets statistics, dictionaries and lazy columns. Within a CASE it meets every row's own value.
func TestAFilterOfParquetKeepsExactlyTheRowsThatMeetIt(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not installed")
	}
	t.Parallel()
	for seed := range *skippedTables {
		g := generator{rand.New(rand.NewPCG(uint64(seed), 27))}
		zone := g.pick("UTC", "UTC", "Europe/Berlin", "Pacific/Honolulu")
		inZone := func(c *Config) { c.Job.Reading.Zone = zone }
		for _, path := range g.writeEdgyTable(t, seed > 0) {
			conditions, sums := g.edgyConditions(seed > 0), []string{}
			for _, condition := range conditions {
				sums = append(sums, fmt.Sprintf("sum(case when %s then id + coalesce(w, 7) else 0 end)", condition))
			}
			for i, want := range strings.Split(ask(t, "select "+strings.Join(sums, ", "), path, inZone), ",") {
				got := ask(t, "select coalesce(sum(id + coalesce(w, 7)), 0) where "+conditions[i], path, inZone)
				if got != want {
					t.Errorf("seed %d, %s in %s: where %s gives %s, want %s", seed, filepath.Base(path), zone,
						conditions[i], got, want)
				}
			}
		}
	}
}

// groupsOfThree returns a file with one row group for each n from 0 to 2, and the place of each. Its rows have the
// texts "x<n>" and "<n>" in turn.
func groupsOfThree(t *testing.T) ([]byte, []parquet.RowGroup) {
	fields := []parquet.Field{
		{Name: "n", Type: parquet.Type{Kind: parquet.Integer}}, {Name: "s", Type: parquet.Type{Kind: parquet.Text}},
		{Name: "last", Type: parquet.Type{Kind: parquet.Integer}},
	}
	open := func(data []byte) *parquet.File {
		file, err := parquet.Open(bytes.NewReader(data), int64(len(data)), 0)
		must(t, err)
		return file
	}
	var whole bytes.Buffer
	joined, err := parquet.NewWriter(&whole, fields, 1<<20)
	must(t, err)
	for n := range int64(3) {
		numbers, texts := parquet.Vector{}, parquet.Vector{Form: parquet.Texts}
		for range 500 {
			numbers.Ints = append(numbers.Ints, n, n)
			texts.Texts = append(texts.Texts, fmt.Sprint("x", n), fmt.Sprint(n))
		}
		var part bytes.Buffer
		w, err := parquet.NewWriter(&part, fields, 1<<20)
		must(t, err)
		must(t, errors.Join(w.Write([]parquet.Vector{numbers, texts, numbers}), w.Close()))
		must(t, joined.Append(open(part.Bytes())))
	}
	must(t, joined.Close())
	return whole.Bytes(), open(whole.Bytes()).RowGroups
}

// Damage shows what is read, since a page that is read must match its checksum.
func TestWhatAQueryDoesNotNeedOfParquetIsNotRead(t *testing.T) {
	t.Parallel()
	data, groups := groupsOfThree(t)
	clear(data[groups[1].Offset:groups[1].End])
	data[groups[2].End-1]++ // in the column last
	path := save(t, t.TempDir()+"/table", string(data))
	for query, want := range map[string]string{
		"select count(*)":                                      "3000",
		"select sum(n) where n <> 1":                           "2000",
		"select count(last) where n in (0, 7) or n is null":    "1000",
		"select count(*) where 1 < n and s like 'x%'":          "500",
		"select count(last) where n > 1 and upper(s) = 'NONE'": "0",
		"select count(*) where s >= 'x2'":                      "500",
	} {
		if got := ask(t, query, path, asItIs); got != want {
			t.Errorf("%s gave %s, want %s", query, got, want)
		}
	}
	for _, query := range []string{"select sum(n) where n >= 1", "select sum(last) where n = 2"} {
		if _, err := answer(query, []string{path}, false, asItIs); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s gave the error %v", query, err)
		}
	}
}

func TestADictionarysEntryIsBadOnlyForTheRowsThatReachIt(t *testing.T) {
	t.Parallel()
	data, _ := groupsOfThree(t)
	path := save(t, t.TempDir()+"/table", string(data))
	if got := ask(t, "select count(*) where s not like 'x%' and s::int > 0", path, asItIs); got != "1000" {
		t.Errorf("with a guard, the count is %s", got)
	}
	const unguarded = "select count(*) where s::int > 0"
	if got := ask(t, unguarded, path, func(c *Config) { c.Job.SkipBad = 1500 }); got != "1000" {
		t.Errorf("without the bad rows, the count is %s", got)
	}
	if _, err := answer(unguarded, []string{path}, false, func(c *Config) { c.Job.SkipBad = 1499 }); err == nil {
		t.Error("fewer than 1,500 rows were bad")
	}
}

func TestAFilterOnAFolderSparesTheOthers(t *testing.T) {
	t.Parallel()
	const nullFolder = "day=__HIVE_DEFAULT_PARTITION__"
	for _, c := range []struct{ name, first, second, damage string }{
		{"t.csv", "n\n1\n", "n\n2\n", "3,4,5\n"},
		{"t.jsonl", `{"n":1}` + "\n", `{"n":2}` + "\n", "{\n"},
	} {
		dir := t.TempDir()
		for folder, text := range map[string]string{
			"day=2026-01-05/h=7": c.first, "day=2026-01-06/h=10": c.second + c.damage, nullFolder + "/h=NA": c.first,
		} {
			must(t, os.MkdirAll(filepath.Join(dir, folder), 0o700))
			save(t, filepath.Join(dir, folder, c.name), text)
		}
		for condition, want := range map[string]string{
			"day = '2026-01-05'": "1", "h < 9 and n > 0": "1", "day is null or h = 7": "2", "year(day) < 2000": "0",
			"h is null": "1",
		} {
			if got := ask(t, "select count(n) where "+condition, dir, asItIs); got != want {
				t.Errorf("%s: where %s gave %s, want %s", c.name, condition, got, want)
			}
		}
		if _, err := answer("select count(n) where h > 9", []string{dir}, false, asItIs); err == nil {
			t.Errorf("%s: the damaged file was not read", c.name)
		}
	}
}

func TestARecordThatIsFiledUnderAnotherDayIsFound(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const onTime, late = `{"day":"2026-01-06"}` + "\n", `{"day":"2026-01-05"}` + "\n"
	for folder, text := range map[string]string{
		"day=2026-01-05": late, "day=2026-01-06": strings.Repeat(onTime, 200_000) + late,
	} {
		must(t, os.Mkdir(filepath.Join(dir, folder), 0o700))
		save(t, filepath.Join(dir, folder, "t.jsonl"), text)
	}
	if got := ask(t, "select count(*) where day = '2026-01-05'", dir, asItIs); got != "2" {
		t.Errorf("the count is %s, want 2", got)
	}
}

func TestAFolderIsNotSparedIfItsFileHasThatColumnItself(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"t.csv": "k,n\nown,1\n", "t.jsonl": `{"k":"own","n":1}` + "\n"} {
		dir := t.TempDir()
		for _, folder := range []string{"k=a", "k=b"} {
			must(t, os.Mkdir(filepath.Join(dir, folder), 0o700))
			save(t, filepath.Join(dir, folder, name), text)
		}
		if got := ask(t, "select count(*) where k = 'own'", dir, asItIs); got != "2" {
			t.Errorf("%s: the count is %s", name, got)
		}
	}
}

func TestALocalTimeInParquetIsInItsTablesZone(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "t.parquet")
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not installed")
	}
	must(t, exec.Command("duckdb", "-c", "copy (select timestamp '2026-01-05 10:00' t) to '"+path+"'").Run())
	query := "select t from read('" + path + "', tz='Asia/Tokyo') where t = '2026-01-05 01:00'"
	if got, err := answer(query, nil, false, asItIs); got != "t\n2026-01-05T01:00:00Z\n" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}
