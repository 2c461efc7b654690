// Package sqltest makes tables and bound queries for the tests of the query engine's packages.
package sqltest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/sql/bind"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/table"
)

// Table saves a file, and opens it with a sample of so many bytes.
func Table(t testing.TB, name, text string, sampleSize int64) *table.Table {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	listing, err := new(input.Lister).List(t.Context(), []string{path})
	if err != nil {
		t.Fatal(err)
	}
	opened, err := table.Open(table.Table{Name: name, Listing: listing, Store: input.Disk{}}, nil, sampleSize)
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

// A Catalog has tables by their names. It implements [bind.Catalog].
type Catalog map[string]*table.Table

// NewCatalog opens a table for each file's name and text.
func NewCatalog(t testing.TB, files map[string]string) Catalog {
	t.Helper()
	c := Catalog{}
	for name, text := range files {
		c[table.NameOf(name)] = Table(t, name, text, table.SampleSize)
	}
	return c
}

// Table implements [bind.Catalog].
func (c Catalog) Table(written *syntax.Table) (*table.Table, error) {
	if c[written.Name] == nil {
		syntax.Fail(written.Start, "there is no such table")
	}
	return c[written.Name], nil
}

// Default implements [bind.Catalog].
func (c Catalog) Default() (*table.Table, error) { return nil, nil }

// Now is when every query starts.
var Now = time.Date(2026, time.March, 1, 9, 30, 0, 0, time.UTC)

// Bind parses and binds a query.
func (c Catalog) Bind(text string) (*bind.Query, error) {
	statement, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	return bind.Bind(text, statement, bind.World{Catalog: c, Env: kernel.Env{Zone: time.UTC}, Now: Now})
}

// MustBind is Bind for a query that has no mistake.
func (c Catalog) MustBind(t testing.TB, text string) *bind.Query {
	t.Helper()
	q, err := c.Bind(text)
	if err != nil {
		t.Fatal(err)
	}
	return q
}
