package sql

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
)

var firstSeed = flag.Int("seed", 0, "the first seed of the queries that are compared with DuckDB")

// A trial is some tables, and queries of them.
type trial struct {
	zone    string
	tables  []fixture
	queries []string
}

// A way is a set of flags that leads a query down other paths. size is that of the largest table.
type way struct {
	name string
	set  func(c *Config, size int64)
}

var ways = []way{
	{"joins in the maps", func(*Config, int64) {}},
	{"joins in the reduces", func(c *Config, _ int64) { c.Memory = 2 << 20 }},
	{"small splits", func(c *Config, size int64) { c.Job.Split = size/4 + 1 }},
	{"least memory", func(c *Config, size int64) {
		c.Memory, c.Job.Reduces, c.Job.Split = shuffle.MinMemory, 3, size/3+1
	}},
}

// compareWithDuckDB has both engines answer the queries of some trials. The queries take the ways in turn.
func compareWithDuckDB(t *testing.T, queries int, newTrial func(g generator, queries int) trial) {
	const perTrial = 50
	needDuckDB(t)
	var refused atomic.Int64
	t.Cleanup(func() {
		t.Logf("DuckDB refused %d of %d queries", refused.Load(), queries)
		if refused.Load() > int64(queries)/20 {
			t.Error("too few queries were compared")
		}
	})
	for seed := *firstSeed; seed < *firstSeed+queries/perTrial; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			c := newComparison(t, newTrial(newGenerator(seed, 0), perTrial))
			for i, want := range c.askDuckDB("", c.queries) {
				if want == nil {
					refused.Add(1)
				} else {
					c.check(c.queries[i], ways[(seed+i)%len(ways)], want)
				}
			}
		})
	}
}

func needDuckDB(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not installed")
	}
}

// A comparison is a trial whose tables have been saved.
type comparison struct {
	trial
	t        *testing.T
	location *time.Location
	paths    map[string][]string
	largest  int64
	preamble string // has DuckDB load the tables
}

func newComparison(t *testing.T, tr trial) *comparison {
	location, err := time.LoadLocation(tr.zone)
	if err != nil {
		t.Fatal(err)
	}
	c := &comparison{trial: tr, t: t, location: location, paths: map[string][]string{}}
	c.preamble = "set threads = 1; set TimeZone = '" + location.String() + "';\n"
	dir := t.TempDir()
	for _, table := range tr.tables {
		path, load := table.save(t, dir)
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		c.paths[table.name], c.preamble, c.largest = []string{path}, c.preamble+load+"\n", max(c.largest, info.Size())
	}
	return c
}

// addFile adds a table whose types DuckDB has to find too.
func (c *comparison) addFile(name, path string) {
	if c.paths[name] == nil {
		c.paths[name] = []string{path}
		c.preamble += fmt.Sprintf("create table %s as from '%s';\n", name, path)
	}
}

// askDuckDB returns each query's result, or nil where DuckDB fails.
func (c *comparison) askDuckDB(settings string, queries []string) (results []*reference) {
	dir, script := c.t.TempDir(), c.preamble+settings
	for i, query := range queries {
		script += fmt.Sprintf("create or replace table r as %s; copy r to '%s/%d.json'; "+
			"copy (select column_type from (describe r)) to '%[2]s/%[3]d.types' (header false);\n",
			query, dir, i)
	}
	duck := exec.Command("duckdb")
	duck.Stdin = strings.NewReader(script)
	said, err := duck.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		c.t.Fatal(err)
	}
	if err != nil {
		c.t.Logf("duckdb: %s", said)
	}
	for i := range queries {
		rows, rowsErr := os.ReadFile(filepath.Join(dir, fmt.Sprint(i, ".json")))
		types, typesErr := os.ReadFile(filepath.Join(dir, fmt.Sprint(i, ".types")))
		if rowsErr != nil || typesErr != nil {
			results = append(results, nil)
		} else {
			results = append(results, newReference(string(rows), string(types), c.location))
		}
	}
	return results
}

// check compares the rows of a query. If it ends with ORDER BY, that must leave only equal rows to tie.
func (c *comparison) check(query string, w way, want *reference) {
	defer func() {
		if cause := recover(); cause != nil {
			c.t.Errorf("%s\nwith %s: panic: %v", query, w.name, cause)
		}
	}()
	got, err := answer(query, nil, false, func(config *Config) {
		config.Tables, config.Job.Format, config.Job.Reading.Zone = c.paths, output.JSONL, c.zone
		w.set(config, c.largest)
	})
	if err != nil {
		c.t.Errorf("%s\nwith %s, in %s: %v", query, w.name, c.zone, err)
		return
	}
	isOrdered := strings.Contains(query[strings.LastIndex(query, ")")+1:], "order by")
	err = want.compare(got, isOrdered)
	if err == nil {
		return
	}
	// DuckDB's optimizer has faults of its own.
	plain := c.askDuckDB("pragma disable_optimizer;\n", []string{query})[0]
	if plain != nil && plain.compare(got, isOrdered) == nil {
		c.t.Logf("only DuckDB's optimizer differs on %s", query)
		return
	}
	c.t.Errorf("%s\nwith %s, in %s: %v%s", query, w.name, c.zone, err, c.rowAtFault(err))
}

// rowAtFault returns the row of the first table that a difference names by its id, if any.
func (c *comparison) rowAtFault(err error) string {
	var id int
	_, row, _ := strings.Cut(err.Error(), `{"id":`)
	if _, err := fmt.Sscanf(row, "%d", &id); err != nil || id >= len(c.tables[0].rows) {
		return ""
	}
	one := c.tables[0]
	one.rows = one.rows[id : id+1]
	return "\nfrom " + one.jsonLines()
}
