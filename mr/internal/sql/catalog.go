package sql

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/sql/physical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/value"
)

// A catalog opens a query's tables, each once. It implements bind.Catalog.
type catalog struct {
	ctx context.Context
	run *run
	// asked has every name in the query that may be a column's.
	asked []string
	// first is the first table in the query that is files or may be. If there is none, the INPUTs are one table.
	first      *syntax.Table
	usesInputs bool

	keys   []string // of the open tables, in order
	tables map[string]*table.Table
	// recalled has the lessons of the last run of this query into the same folder, by the place of each table in keys.
	recalled map[int]table.Lesson
}

// A memo is what a run leaves for the next.
type memo struct {
	Query   uint32 // a checksum of its text
	Lessons map[int]table.Lesson
	Widths  []value.Width `json:",omitempty"` // of a result that is written as Parquet
}

func newCatalog(ctx context.Context, r *run) *catalog {
	c := &catalog{ctx: ctx, run: r, tables: map[string]*table.Table{}}
	isAsked := map[string]bool{}
	r.statement.Walk(func(e *syntax.Expr) {
		for start := range min(len(e.Path), 2) { // The first part may be a table's name.
			for end := len(e.Path); end > start && e.Kind == syntax.Column; end-- {
				if name := strings.Join(e.Path[start:end], "."); !isAsked[name] {
					isAsked[name] = true
					c.asked = append(c.asked, name)
				}
			}
		}
	})
	common := record.NewNameIndex(r.statement.CommonNames()...)
	r.statement.Tables(func(t *syntax.Table) {
		if c.first == nil && (t.Path != nil || t.Name != "" && common.Alike(t.Name) == nil) {
			c.first = t
		}
	})
	var last memo
	_ = json.Unmarshal([]byte(flow.StoredMemo(r.Job)), &last) // With no lessons, the samples must do.
	if last.Query == crc32.ChecksumIEEE([]byte(r.Text)) {
		c.recalled, r.measured.widths = last.Lessons, last.Widths
	}
	return c
}

// Default implements bind.Catalog.
func (c *catalog) Default() (*table.Table, error) {
	if c.first != nil || len(c.run.Job.Inputs) == 0 {
		return nil, nil
	}
	c.usesInputs = true
	return c.open(c.run.Job.Inputs, c.run.Job.Reading)
}

// Table implements bind.Catalog.
func (c *catalog) Table(t *syntax.Table) (*table.Table, error) {
	options := c.run.Job.Reading
	options.Nulls = slices.Clip(options.Nulls)
	for _, option := range t.Options {
		setOption(&options, option)
	}
	if t.Path != nil {
		return c.open(t.Path, options)
	}
	return c.open(c.pathsOf(t), options)
}

// alwaysOn has DuckDB's options for what every table does here.
var alwaysOn = []string{"auto_detect", "hive_partitioning", "union_by_name"}

func setOption(options *input.Options, option syntax.Option) {
	values := option.Values
	if slices.Contains(alwaysOn, option.Name.Text) && slices.Equal(values, []string{"true"}) {
		return
	}
	if option.Name.Text == "columns" {
		values = []string{strings.Join(values, ",")}
	}
	for _, value := range values {
		if err := options.Set(option.Name.Text, value); err != nil {
			syntax.Fail(option.Name.Start, "%s: %s", display.Line(option.Name.Text), display.Line(err.Error()))
		}
	}
}

// pathsOf returns what a table's name stands for: that of -table, or else the INPUTs of that name, or else a path.
func (c *catalog) pathsOf(t *syntax.Table) (paths []string) {
	known := slices.Sorted(maps.Keys(c.run.Tables))
	if found := record.NewNameIndex(known...).Find(t.Name); found != nil {
		return c.run.Tables[known[found[0]]]
	}
	for _, path := range c.run.Job.Inputs {
		known = append(known, table.NameOf(path))
		if record.SameName(table.NameOf(path), t.Name) {
			paths, c.usesInputs = append(paths, path), true
		}
	}
	if paths != nil {
		return paths
	}
	if strings.ContainsAny(t.Name, "./") || input.CheckExist([]string{t.Name}) == nil {
		return []string{t.Name}
	}
	syntax.Fail(t.Start, "there is no table %s%s\nQuote a file, a folder or a pattern, or name one with -table %[1]s=PATH.",
		display.Line(t.Name), display.Suggestion(t.Name, known))
	return nil
}

// checkInputsAreUsed refuses INPUTs that the query does not read.
func (c *catalog) checkInputsAreUsed() {
	if len(c.run.Job.Inputs) > 0 && !c.usesInputs && c.first != nil {
		syntax.Fail(c.first.Start, "name the input here or after the query, not in both places")
	}
}

func (c *catalog) open(paths []string, options input.Options) (*table.Table, error) {
	key := fmt.Sprintf("%q %+v", paths, options)
	if t := c.tables[key]; t != nil {
		return t, nil
	}
	listing, err := c.list(paths, options)
	if err != nil {
		return nil, err
	}
	files := table.Table{Name: paths[0], Listing: listing, Options: options, Store: c.run.Job.Site.Store()}
	if options.Zone != c.run.Job.Reading.Zone {
		files.Zone = cmp.Or(options.Zone, "UTC")
	}
	if len(paths) > 1 {
		files.Name += " and " + display.Count(len(paths)-1, "other")
	}
	// A sample is no larger than a map's share.
	t, err := table.Open(files, c.asked, min(cmp.Or(c.run.Job.Split, table.SampleSize), table.SampleSize))
	if err != nil {
		return nil, err
	}
	t.Recall(c.recalled[len(c.keys)])
	c.keys, c.tables[key] = append(c.keys, key), t
	return t, nil
}

func (c *catalog) list(paths []string, options input.Options) (_ input.Listing, err error) {
	if c.run.refresh != nil {
		if err := c.run.refresh.Watch(paths); err != nil {
			return input.Listing{}, err
		}
	}
	job := c.run.Job
	lister := &input.Lister{Encoding: options.Encoding, ForUpdate: job.Update}
	if c.run.spoolDir != "" {
		lister.SpoolDir = filepath.Join(c.run.spoolDir, strconv.Itoa(len(c.keys)))
	}
	if c.run.pipes != nil {
		lister.Heads = &c.run.pipes.Heads
	}
	outputDir := cmp.Or(job.Site.OutputPath, job.OutputDir)
	if _, err := os.Stat(outputDir); err == nil && job.Site.Volume == nil {
		lister.Outputs, err = output.Existing(output.Local{}, outputDir)
		if err != nil {
			return input.Listing{}, err
		}
	}
	lister.Outputs = append(lister.Outputs, job.File.Existing()...)
	return job.Site.List(c.ctx, lister, paths)
}

func (c *catalog) unproven() (tables []*table.Table) {
	for _, key := range c.keys {
		if !c.tables[key].IsProven {
			tables = append(tables, c.tables[key])
		}
	}
	return tables
}

// lessons returns a memo of how some steps take their tables to be, for a later run to recall.
func (c *catalog) lessons(steps []physical.Step) string {
	lessons := map[int]table.Lesson{}
	for i, key := range c.keys {
		var scans []*table.Scan
		for _, s := range steps {
			if s.Table == c.tables[key] {
				scans = append(scans, s.Scan)
			}
		}
		lessons[i] = c.tables[key].Lesson(scans)
	}
	text, err := json.Marshal(memo{crc32.ChecksumIEEE([]byte(c.run.Text)), lessons, c.run.measured.widths})
	if err != nil {
		panic(err) // A lesson is plain data.
	}
	return string(text)
}

// widest is a catalog whose columns are all text, unless they are proven.
type widest struct{ *catalog }

func (w widest) Default() (*table.Table, error)              { return widened(w.catalog.Default()) }
func (w widest) Table(t *syntax.Table) (*table.Table, error) { return widened(w.catalog.Table(t)) }

func widened(t *table.Table, err error) (*table.Table, error) {
	if t == nil {
		return nil, err
	}
	return t.Widest(), err
}
