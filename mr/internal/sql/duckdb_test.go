package sql

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mapreduce/mr/internal/output"
)

var queries = flag.Int("queries", 400, "how many generated queries to compare with DuckDB")

func TestAnswersEqualDuckDBs(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not installed")
	}
	const perTable = 20
	for seed := range *queries / perTable {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			g, dir := generator{rand.New(rand.NewPCG(uint64(seed), 0))}, t.TempDir()
			table, rows := filepath.Join(dir, "table.csv"), g.table()
			if err := os.WriteFile(table, []byte(rows), 0o600); err != nil {
				t.Fatal(err)
			}
			var texts []string
			script := fmt.Sprintf("create table t0 as from read_csv('%s', header = true, auto_detect = false, quote = '\"', escape = '\"', columns = %s);\n", table, duckColumns)
			for i := range perTable {
				texts = append(texts, g.query("t0"))
				script += fmt.Sprintf("copy (%s) to '%s/%d.json';\n", texts[i], dir, i)
			}
			duck := exec.Command("duckdb", "-bail")
			duck.Stdin = strings.NewReader(script)
			if said, err := duck.CombinedOutput(); err != nil {
				t.Fatalf("duckdb: %v\n%s", err, said)
			}
			for i, text := range texts {
				want, err := os.ReadFile(fmt.Sprintf("%s/%d.json", dir, i))
				if err != nil {
					t.Fatal(err)
				}
				got, err := answer(strings.Replace(text, "from t0", "from '"+table+"'", 1), nil, i%2 == 0, func(c *Config) {
					c.Job.Format, c.Job.Split = output.JSONL, c.Job.Split*int64(len(rows)/20+1)
				})
				if err == nil {
					err = compareRows(got, string(want))
				}
				if err != nil {
					t.Errorf("%s\n%v", text, err)
				}
			}
		})
	}
}

// compareRows allows for how numbers are spelt, and for the last bits of a float.
func compareRows(got, want string) error {
	ours, theirs := strings.Split(got, "\n"), strings.Split(want, "\n")
	if len(ours) != len(theirs) {
		return fmt.Errorf("%d rows, and DuckDB has %d", len(ours)-1, len(theirs)-1)
	}
	for i := range len(ours) - 1 {
		var a, b map[string]json.RawMessage
		if json.Unmarshal([]byte(ours[i]), &a) != nil || json.Unmarshal([]byte(theirs[i]), &b) != nil || len(a) != len(b) {
			return fmt.Errorf("row %d is %s, and DuckDB's is %s", i+1, ours[i], theirs[i])
		}
		for name := range a {
			x, xErr := strconv.ParseFloat(strings.Trim(string(a[name]), `"`), 64)
			y, yErr := strconv.ParseFloat(strings.Trim(string(b[name]), `"`), 64)
			if string(a[name]) != string(b[name]) && (xErr != nil || yErr != nil || !(math.Abs(x-y) <= 1e-11*max(math.Abs(y), 1))) {
				return fmt.Errorf("in %s, row %d is %s, and DuckDB's is %s", name, i+1, ours[i], theirs[i])
			}
		}
	}
	return nil
}
