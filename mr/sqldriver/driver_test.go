package sqldriver_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mapreduce/mr/sqldriver"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open moves to a folder with some files, and opens a database whose queries work in its subfolder scratch.
func open(t *testing.T, flags string, files map[string]string) *sql.DB {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		check(t, os.WriteFile(name, []byte(text), 0o666))
	}
	db, err := sql.Open("mr", "scratch=scratch&workers=2&memory=32M&"+flags)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

// ask returns the types of a query's columns, and its rows.
func ask(db *sql.DB, query string, args ...any) (types string, all [][]any, err error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return "", nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return "", nil, err
	}
	var described []string
	for _, column := range columns {
		described = append(described, column.Name()+" "+column.DatabaseTypeName())
	}
	for rows.Next() {
		row := make([]any, len(columns))
		var loose, typed []any
		for i, column := range columns {
			loose, typed = append(loose, &row[i]), append(typed, reflect.New(column.ScanType()).Interface())
		}
		if err := errors.Join(rows.Scan(loose...), rows.Scan(typed...)); err != nil {
			return "", nil, err
		}
		all = append(all, row)
	}
	return strings.Join(described, ", "), all, rows.Err()
}

func expect(t *testing.T, db *sql.DB, want [][]any, query string, args ...any) (types string) {
	t.Helper()
	types, got, err := ask(db, query, args...)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s\ngot  %#v, %v\nwant %#v", query, got, err, want)
	}
	return types
}

func counting(rows int) string {
	var table strings.Builder
	table.WriteString("n,name\n")
	for i := range rows {
		fmt.Fprintf(&table, "%d,row %d\n", i, i)
	}
	return table.String()
}

func TestColumnsHaveTypes(t *testing.T) {
	db := open(t, "table=t=t.csv&tz=Asia/Tokyo", map[string]string{
		"t.csv": "n,price,ok,day,at,tags,code,none\n" +
			"7,2,true,2026-01-05,2026-01-05 10:00:00.25,\"[1,2]\",007,\n" +
			"NA,0.10,,,,,\"a|b\\\n\xc3\xa9\",\n",
		"t.jsonl": `{"id":"12","n":12,"text":""}` + "\n",
	})
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	check(t, err)
	day := time.Date(2026, 1, 5, 0, 0, 0, 0, tokyo)
	at := day.Add(10*time.Hour + 250*time.Millisecond)
	types := expect(t, db, [][]any{
		{int64(7), "2", true, day, at, []byte("[1,2]"), "007", nil, 3.5, "1 day"},
		{nil, "0.1", nil, nil, nil, nil, "a|b\\\né", nil, nil, "1 day"},
	}, "select *, n::double / 2 half, interval 1 day wait from t")
	const want = "n BIGINT, price DECIMAL, ok BOOLEAN, day DATE, at TIMESTAMP, tags JSON, code TEXT, none NULL, " +
		"half DOUBLE, wait INTERVAL"
	if types != want {
		t.Errorf("the types are %s", types)
	}
	expect(t, db, [][]any{{"12", int64(12), ""}}, "select * from 't.jsonl'")
	expect(t, db, [][]any{{"9223372036854775808"}}, "select 9223372036854775807 + 1")
	expect(t, db, nil, "select n from t where n > 7")

	var price float64
	var tags json.RawMessage
	check(t, db.QueryRow("select sum(price), any_value(tags) from t").Scan(&price, &tags))
	if price != 2.1 || string(tags) != "[1,2]" {
		t.Errorf("scanned %v and %s", price, tags)
	}
}

func TestTheLastRowCanWidenAType(t *testing.T) {
	db := open(t, "split=8K", map[string]string{"a.csv": counting(2000) + "0.5,x\n", "b.csv": counting(2000) + "x,x\n"})
	for file, want := range map[string]string{"a.csv": "n DECIMAL", "b.csv": "n TEXT"} {
		types, rows, err := ask(db, "select n from t", sql.Named("t", sqldriver.Table{file}))
		if err != nil || types != want || len(rows) != 2001 || rows[1999][0] != "1999" {
			t.Errorf("%s has %s in %d rows (%v)", file, types, len(rows), err)
		}
	}
}

func TestArguments(t *testing.T) {
	db := open(t, "table=t=t.csv&param=least=1", map[string]string{
		"t.csv": "k,price\nx,0.1\ny,2\nz,3\n", "it's.csv": "k\nother\n",
	})
	at := time.Date(2026, 1, 5, 10, 0, 0, 1000, time.UTC)
	elsewhere := at.In(time.FixedZone("", 3601))
	earlier := at.Add(-90 * time.Second)
	expect(t, db, [][]any{{int64(-7), "18446744073709551615", true, "' or ''='", "b", nil, at, earlier}},
		"select ?, ?, ?, ?, ?, ?, ?, ? + ?",
		-7, uint64(math.MaxUint64), true, "' or ''='", []byte("b"), nil, elsewhere, at, -90*time.Second)
	expect(t, db, [][]any{{1e300, math.Inf(-1)}}, "select ?, ?", 1e300, math.Inf(-1))
	expect(t, db, [][]any{{"x"}}, "select k from t where price = ?", 0.1)
	expect(t, db, [][]any{{"y"}}, "select k from t where price > $least limit ?", 1)
	expect(t, db, [][]any{{"z", "a"}}, "select k, ? from t where price > $least", sql.Named("least", 2), "a")
	expect(t, db, [][]any{{"other"}}, "select k from t", sql.Named("T", sqldriver.Table{"it's.csv"}))

	statement, err := db.Prepare("select count(*) from t where price >= $1 and price <= $1 + $least")
	check(t, err)
	defer statement.Close()
	for least, want := range []int{1, 1, 2} {
		var got int
		if err := statement.QueryRow(least).Scan(&got); err != nil || got != want {
			t.Errorf("from %d there are %d (%v), want %d", least, got, err, want)
		}
	}
}

func TestExplainGivesARowForEachLine(t *testing.T) {
	types, rows, err := ask(open(t, "", map[string]string{"t.csv": counting(3)}), "explain select sum(n) from 't.csv'")
	if err != nil || types != "plan TEXT" || len(rows) < 2 || !strings.Contains(fmt.Sprint(rows), "sum(n)") {
		t.Errorf("got %s: %q (%v)", types, rows, err)
	}
}

func TestWrongFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"worker=2":         "did you mean workers?",
		"o=out":            "has no flag",
		"workers=0":        "the flag workers: want a whole number",
		"table=logs/":      "want NAME=PATH",
		"delim=;":          "%3B",
		"in=jsonl&delim=|": "-delim is for CSV",
	} {
		if _, err := sql.Open("mr", flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", flags, err, want)
		}
	}
}

func TestWhatIsAssumedGoesToTheLog(t *testing.T) {
	open(t, "", map[string]string{"t.txt": "1;2\n3;x\n"})
	var log strings.Builder
	connector, err := sqldriver.NewConnector("delim=%3B&columns=a,b&skip-bad=1&header=false", &log)
	check(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()
	expect(t, db, [][]any{{int64(2)}}, "select sum(b) from 't.txt'")
	if !strings.Contains(log.String(), "t.txt:2") {
		t.Errorf("the log has %q", log.String())
	}
}

func TestSeveralQueriesAtOnce(t *testing.T) {
	db := open(t, "table=t=t.csv&split=4K", map[string]string{"t.csv": counting(1000)})
	statement, err := db.Prepare("select count(*) from t a join t b using (name) where a.n < ?")
	check(t, err)
	defer statement.Close()
	var queries sync.WaitGroup
	for want := range 4 {
		queries.Go(func() {
			var got int
			if err := statement.QueryRow(want).Scan(&got); err != nil || got != want {
				t.Errorf("counted %d (%v), want %d", got, err, want)
			}
		})
	}
	queries.Wait()
}

func TestRowsKeepTheirOrderAcrossParts(t *testing.T) {
	db := open(t, "split=8K&reduces=3", map[string]string{"t.csv": counting(3000)})
	var want [][]any
	for n := range int64(3000) {
		want = append(want, []any{n, fmt.Sprint("row ", n)})
	}
	expect(t, db, want, "select * from 't.csv'")
	slices.Reverse(want)
	expect(t, db, want, "select * from 't.csv' order by n desc")
}

// await waits for a condition. Its limit tells of a hang, and measures no speed.
func await(holds func() bool) bool {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// openFiles returns the files below the current folder that this process has open. It needs Linux.
func openFiles() (paths []string) {
	here, _ := os.Readlink("/proc/self/cwd")
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if path, _ := os.Readlink("/proc/self/fd/" + entry.Name()); strings.HasPrefix(path, here) {
			paths = append(paths, path)
		}
	}
	return paths
}

// leavesNothing runs some work, and then waits until its goroutines, open files and folders are gone.
func leavesNothing(t *testing.T, work func()) {
	t.Helper()
	goroutines := runtime.NumGoroutine()
	work()
	isClean := await(func() bool {
		folders, _ := os.ReadDir("scratch")
		return runtime.NumGoroutine() <= goroutines && len(folders) == 0 && openFiles() == nil
	})
	if !isClean {
		folders, _ := os.ReadDir("scratch")
		var stacks strings.Builder
		check(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
		t.Fatalf("left the folders %v and the files %q; there were %d goroutines, and now:\n%s",
			folders, openFiles(), goroutines, &stacks)
	}
}

func TestRowsThatAreLeftEarlyLeakNothing(t *testing.T) {
	db := open(t, "", map[string]string{"t.csv": counting(3000)})
	for _, closes := range []bool{true, false} {
		leavesNothing(t, func() {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			rows, err := db.QueryContext(ctx, "select * from 't.csv'")
			check(t, err)
			if !rows.Next() {
				t.Fatal("there is no row:", rows.Err())
			}
			if closes {
				check(t, rows.Close())
				return
			}
			cancel()
			if !await(func() bool { return errors.Is(rows.Err(), context.Canceled) }) {
				t.Error("the rows ended with", rows.Err())
			}
		})
	}
}

func TestCancellingARunningQueryLeaksNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lists a process's open files in /proc")
	}
	db := open(t, "table=t=t.csv", map[string]string{"t.csv": counting(3000)})
	for _, endless := range []string{
		"select count(*) from t a, t b, t c, t d where a.n + b.n + c.n + d.n < 0",
		"select a.n from t a, t b, t c, t d order by a.n + b.n + c.n + d.n",
	} {
		// Each round cancels a little later, counted in the times that the query is seen to have a file open.
		for _, sightings := range []int{1, 10, 100} {
			leavesNothing(t, func() {
				ctx, cancel := context.WithCancel(t.Context())
				go func() {
					defer cancel()
					await(func() bool {
						sightings -= min(len(openFiles()), 1)
						return sightings == 0
					})
				}()
				if _, err := db.QueryContext(ctx, endless); !errors.Is(err, context.Canceled) {
					t.Errorf("%s ended with %v", endless, err)
				}
			})
		}
	}
}

func TestFailuresAreClearAndLeakNothing(t *testing.T) {
	db := open(t, "", map[string]string{"t.csv": counting(3)})
	check(t, syscall.Mkfifo("pipe", 0o666))
	for _, c := range []struct {
		query, want string
		args        []any
	}{
		{"select from", "^", nil},
		{"select nme from 't.csv'", "did you mean name?", nil},
		{"select sum(name) from 't.csv'", "bad record at t.csv:2", nil},
		{"select * from 'none.csv'", "none.csv", nil},
		{"select * from 'pipe'", "pipe is a pipe or a device", nil},
		{"select ?, ?", "needs argument 2", []any{1}},
		{"select $day", "needs the named argument day", nil},
		{"select ?", "no use for argument 2", []any{1, 2}},
		{"select ?", "a Table needs", []any{sqldriver.Table{"t.csv"}}},
		{"select ?", "unsupported type", []any{io.Discard}},
	} {
		leavesNothing(t, func() {
			if _, _, err := ask(db, c.query, c.args...); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s gives %v, want %s", c.query, err, c.want)
			}
		})
	}
	_, execErr := db.Exec("select 1")
	_, beginErr := db.Begin()
	if execErr == nil || beginErr == nil {
		t.Errorf("Exec gives %v, and Begin %v", execErr, beginErr)
	}
}

func TestItLinksNoPlugin(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	check(t, err)
	packages := strings.Fields(string(out))
	if !slices.Contains(packages, "database/sql") || slices.Contains(packages, "plugin") {
		t.Errorf("the driver links %s", packages)
	}
}
