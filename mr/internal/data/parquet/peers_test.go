package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Int("seed", 1, "the seed of the first random table that other programs write or read")
	tables    = flag.Int("tables", 1, "the number of those tables; 30 cover every codec, page version and encoding")
	folder    = flag.String("folder", "", "a folder of Parquet files to compare with what pyarrow and DuckDB read")
	withSpark = flag.Bool("spark", false, "have the Spark in SPARK_HOME read files too")
)

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
	}
	return output
}

func python(t *testing.T, args ...string) []byte {
	t.Helper()
	if os.Getenv("ARROW_PYTHON") == "" {
		t.Skip("ARROW_PYTHON names no Python with pyarrow and Polars")
	}
	return run(t, os.Getenv("ARROW_PYTHON"), append([]string{"testdata/peers.py"}, args...)...)
}

func duckDB(t *testing.T, format string, args ...any) string {
	t.Helper()
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not on PATH")
	}
	return strings.TrimSpace(string(run(t, "duckdb", "-csv", "-noheader", "-c", fmt.Sprintf(format, args...))))
}

// A reading is what another program makes of a file.
type reading struct {
	Columns []columnText
	Error   string
}

func readWith(t *testing.T, program string, paths ...string) []reading {
	t.Helper()
	d := json.NewDecoder(bytes.NewReader(python(t, append([]string{program}, paths...)...)))
	readings := make([]reading, len(paths))
	for i := range readings {
		check(t, d.Decode(&readings[i]))
	}
	return readings
}

func parquetFiles(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.parquet"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no Parquet files in %s (%v)", dir, err)
	}
	return paths
}

func TestReadsWhatOthersWrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	python(t, "write", dir, strconv.Itoa(*firstSeed), strconv.Itoa(*tables))
	for seed := *firstSeed; seed < *firstSeed+*tables; seed++ {
		duckDB(t, `create view t as from read_parquet('%s/for-duckdb-%d');
			copy t to '%[1]s/duckdb-v1-%[2]d.parquet' (parquet_version v1);
			copy t to '%[1]s/duckdb-v2-%[2]d.parquet' (parquet_version v2, compression %s)`,
			dir, seed, []string{"zstd", "lz4", "gzip"}[seed%3])
	}
	paths := parquetFiles(t, dir)
	// pyarrow fails on some files of DuckDB's second version, so it is given the same table in the first.
	var twins []string
	for _, path := range paths {
		twins = append(twins, strings.Replace(path, "duckdb-v2", "duckdb-v1", 1))
	}
	for i, want := range readWith(t, "pyarrow", twins...) {
		got, err := readAll(readFile(t, paths[i]))
		if err == nil {
			err = difference(got, want.Columns)
		}
		if err != nil {
			t.Errorf("%s: %v %s", filepath.Base(paths[i]), err, want.Error)
		}
	}
}

// withJSONAs returns a table as it is seen by a program that has no type for JSON.
func withJSONAs(name string, table []columnText) []columnText {
	table = slices.Clone(table)
	for i := range table {
		table[i].Type = strings.Replace(table[i].Type, "json", name, 1)
	}
	return table
}

// twice returns a file of sampleFields that is joined to itself, and what it should read as.
func twice(t *testing.T, data []byte, table []columnText) ([]byte, []columnText) {
	f, err := openBytes(data, 0)
	check(t, err)
	var joined bytes.Buffer
	w, err := NewWriter(&joined, sampleFields, 1<<20)
	check(t, err)
	check(t, errors.Join(w.Append(f), w.Append(f), w.Close()))
	for i, c := range table {
		table[i].Cells = slices.Concat(c.Cells, c.Cells)
	}
	return joined.Bytes(), table
}

func TestOthersReadWhatWeWrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var paths, copies []string
	var wants [][]columnText
	for i := range *tables + 1 { // The first has no rows.
		data, want := writeRandom(t, uint64(*firstSeed+i), min(4*i, 6), 600, []int{64 << 20, 400 << 10}[i%2])
		if i%3 == 1 {
			data, want = twice(t, data, want)
		}
		path := filepath.Join(dir, strconv.Itoa(i))
		check(t, os.WriteFile(path, data, 0o600))
		duckDB(t, "copy (from read_parquet('%s')) to '%[1]s.parquet'", path)
		paths = append(paths, path)
		copies = append(copies, path+".parquet")
		wants = append(wants, want)
	}
	byArrow := readWith(t, "pyarrow", slices.Concat(paths, copies)...)
	byPolars := readWith(t, "polars", paths...)
	for i, want := range wants {
		for program, err := range map[string]error{
			"pyarrow": difference(byArrow[i].Columns, want),
			"DuckDB":  difference(byArrow[len(paths)+i].Columns, want),
			"Polars":  difference(byPolars[i].Columns, withJSONAs("binary", want)),
		} {
			if err != nil {
				t.Errorf("table %d in %s: %v %s", i, program, err, byArrow[i].Error)
			}
		}
	}
}

func TestOurStatisticsDoNotMisleadDuckDB(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "t.parquet")
	data, _ := writeRandom(t, 5, 30, 1000, 200<<10)
	check(t, os.WriteFile(path, data, 0o600))
	var queries strings.Builder
	for _, condition := range []string{
		"ratio > 1e301", "ratio = 'nan'", "ratio = 0", "note >= repeat('€', 70)", "note = repeat('a', 70)",
		"note > repeat(chr(1114111), 30)", "huge < 0", "total > 1000", "small < -0.99", "day is null", "flag",
	} {
		// The first count may skip row groups, and the second cannot.
		fmt.Fprintf(&queries, "select (select count(*) from '%s' where %s), (select count_if(%[2]s) from '%[1]s');",
			path, condition)
	}
	for i, line := range strings.Fields(duckDB(t, "%s", &queries)) {
		if filtered, counted, _ := strings.Cut(line, ","); filtered != counted || counted == "0" {
			t.Errorf("condition %d: the counts are %s, want two equal ones above zero", i, line)
		}
	}
}

// copyWithSpark returns the path of a file that holds what Spark reads from another.
func copyWithSpark(t *testing.T, path string) string {
	t.Helper()
	if !*withSpark {
		t.Skip("-spark is not set")
	}
	dir := filepath.Join(t.TempDir(), "copy")
	submit := filepath.Join(os.Getenv("SPARK_HOME"), "bin", "spark-submit")
	run(t, submit, "--master", "local[1]", "--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host=127.0.0.1",
		"testdata/peers.py", "spark", path, dir)
	return parquetFiles(t, dir)[0]
}

func TestSparkReadsWhatWeWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ours.parquet")
	data, want := writeRandom(t, 1, 8, 600, 400<<10)
	check(t, os.WriteFile(path, data, 0o600))
	got, err := readAll(readFile(t, copyWithSpark(t, path)))
	check(t, err)
	check(t, difference(got, withJSONAs("text", want)))
}

// withoutZones returns a table with its timestamps' mark of UTC removed. INT96 does not say whether it is in UTC.
func withoutZones(table []columnText) []columnText {
	var local []columnText
	for _, c := range table {
		if c.Type == "timestamp in UTC" {
			c.Type = "timestamp"
			c.Cells = slices.Clone(c.Cells)
			for i, cell := range c.Cells {
				c.Cells[i] = bytes.TrimSuffix(cell, []byte("Z"))
			}
		}
		local = append(local, c)
	}
	return local
}

func TestFolder(t *testing.T) {
	if *folder == "" {
		t.Skip("-folder is not set")
	}
	paths := parquetFiles(t, *folder)
	for i, want := range readWith(t, "pyarrow", paths...) {
		t.Run(filepath.Base(paths[i]), func(t *testing.T) {
			got, err := readAll(readFile(t, paths[i]))
			if errors.Is(err, errors.ErrUnsupported) || err != nil && want.Error != "" {
				t.Log("refused:", err)
				return
			}
			check(t, err)
			if strings.Contains(want.Error, "checksum") {
				t.Fatal("it was read, but pyarrow says:", want.Error)
			}
			compare := func(r reading) error { return difference(withoutZones(got), withoutZones(r.Columns)) }
			if compare(want) == nil {
				return
			}
			copied := filepath.Join(t.TempDir(), "copy.parquet")
			duckDB(t, "copy (from '%s') to '%s'", paths[i], copied)
			byDuckDB := readWith(t, "pyarrow", copied)[0]
			t.Logf("against pyarrow: %v; against DuckDB: %v", compare(want), compare(byDuckDB))
			if compare(byDuckDB) == nil {
				return
			}
			if difference(byDuckDB.Columns, want.Columns) == nil {
				t.Fatal("those two agree")
			}
			// The two overflow in different ways on the farthest times that Spark writes, so Spark is asked.
			check(t, compare(readWith(t, "pyarrow", copyWithSpark(t, paths[i]))[0]))
		})
	}
}
