package sql

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/output"
)

var queries = flag.Int("queries", 400, "how many generated queries to compare with DuckDB")

func TestAnswersEqualDuckDBs(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not installed")
	}
	const perTable = 20
	for seed := range *queries / perTable {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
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
				script += fmt.Sprintf("copy (select column_name, column_type from (describe %s)) to '%s/%d.types' (delimiter ' ', header false);\n", texts[i], dir, i)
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
					err = compareRows(got, string(want), readTypes(t, fmt.Sprintf("%s/%d.types", dir, i)))
				}
				if err != nil {
					t.Errorf("%s\n%v", text, err)
				}
			}
		})
	}
}

// compareRows holds text and exact numbers to equality, whatever their trailing zeros. Only a column
// that DuckDB computes in floats may differ, in its last bits. types has DuckDB's for each column.
func compareRows(got, want string, types map[string]string) error {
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
			if !isSameValue(string(a[name]), string(b[name]), types[name]) {
				return fmt.Errorf("in %s, a %s, row %d is %s, and DuckDB's is %s", name, types[name], i+1, ours[i], theirs[i])
			}
		}
	}
	return nil
}

func isSameValue(ours, theirs, duckType string) bool {
	x, isOurNumber := new(big.Rat).SetString(strings.Trim(ours, `"`))
	y, isTheirNumber := new(big.Rat).SetString(strings.Trim(theirs, `"`))
	switch {
	case !isOurNumber || !isTheirNumber || duckType == "VARCHAR":
		return ours == theirs
	case duckType == "DOUBLE":
		a, _ := x.Float64()
		b, _ := y.Float64()
		return math.Abs(a-b) <= 1e-11*max(math.Abs(b), 1)
	}
	return x.Cmp(y) == 0
}

func TestOnlyFloatsAreComparedLoosely(t *testing.T) {
	for _, c := range []struct {
		ours, theirs, duckType string
		want                   bool
	}{
		{"1.50", "1.5", "DECIMAL(9,2)", true}, {"9007199254740993", "9007199254740992", "HUGEINT", false},
		{`"07"`, `"7"`, "VARCHAR", false}, {"0.30000000000000004", "0.3", "DOUBLE", true}, {"0.30000000000000004", "0.3", "DECIMAL(9,2)", false},
	} {
		if isSameValue(c.ours, c.theirs, c.duckType) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

// readTypes reads what DuckDB's DESCRIBE has written.
func readTypes(t *testing.T, path string) map[string]string {
	text, err := os.ReadFile(path)
	types := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, duckType, _ := strings.Cut(strings.TrimSpace(line), " ")
		types[name] = duckType
	}
	if len(types) == 0 {
		t.Fatalf("%s has no types (%v)", path, err)
	}
	return types
}
