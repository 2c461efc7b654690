// Package sqldriver is a database/sql driver, named "mr", for the queries of the command mr sql. They run in this
// process, and need neither that command nor cgo.
//
//	import _ "mapreduce/mr/sqldriver"
//
//	db, err := sql.Open("mr", "workers=2&table=hits=logs/")
//	rows, err := db.QueryContext(ctx, "select path, count(*) from hits where status >= ? group by all", 500)
//
// The data source name is the flags of mr sql as a URL query: table, param, those that say how input is read, and
// skip-bad, workers, memory, split, reduces, scratch, timeout and give-up.
//
// An argument fills a ? or a $1 by its position, or a $name if it is given with [sql.Named]. It may be a number,
// a bool, a string, a []byte, a [time.Time], a [time.Duration], nil, or a [Table].
//
// A column's type is that of all its values:
//
//	BIGINT           int64       whole numbers that fit
//	DECIMAL          string      any other exact numbers; Scan converts them to float64 if asked
//	DOUBLE           float64     numbers of which any is inexact
//	BOOLEAN          bool
//	DATE, TIMESTAMP  time.Time   in the zone of the flag tz
//	JSON             []byte
//	TEXT, INTERVAL   string
//	NULL             nil         a column that has no value at all
//
// So a query runs to its end before it gives a row. Its rows then wait in a temporary folder, are read from there a
// few at a time, and are removed when they are closed or the context ends. Any number of queries may run at once,
// each with workers and memory of its own.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"os"

	engine "mapreduce/mr/internal/sql"
	"mapreduce/mr/internal/sql/syntax"
)

func init() { sql.Register("mr", mrDriver{}) }

type mrDriver struct{}

// Open implements driver.Driver.
func (d mrDriver) Open(flags string) (driver.Conn, error) {
	c, err := d.OpenConnector(flags)
	if err != nil {
		return nil, err
	}
	return c.Connect(context.Background())
}

// OpenConnector implements driver.DriverContext, so that sql.Open itself refuses a wrong flag.
func (mrDriver) OpenConnector(flags string) (driver.Connector, error) {
	return NewConnector(flags, os.Stderr)
}

// NewConnector returns a connector for [sql.OpenDB]. log gets a line for whatever a query has passed over or assumed
// in its input; with [sql.Open], those lines go to standard error. Writes to log never overlap, and a nil log drops
// them.
func NewConnector(flags string, log io.Writer) (driver.Connector, error) {
	if log == nil {
		log = io.Discard
	}
	config, err := parseFlags(flags, log)
	if err != nil {
		return nil, fmt.Errorf("mr: %w", err)
	}
	return connector{&config}, nil
}

// A connector has the flags, which are all that queries share. Nothing changes them.
type connector struct{ config *engine.Config }

// Connect implements driver.Connector.
func (c connector) Connect(context.Context) (driver.Conn, error) { return conn(c), nil }

// Driver implements driver.Connector.
func (connector) Driver() driver.Driver { return mrDriver{} }

// A conn holds no resource. Those of a query belong to its rows.
type conn struct{ config *engine.Config }

var errOnlyReads = errors.New("mr only reads files, so it has no Exec and no transactions; use Query")

// Prepare implements driver.Conn. It only checks the syntax: each run sees the files as they are by then.
func (c conn) Prepare(query string) (driver.Stmt, error) {
	parsed, err := syntax.Parse(query)
	if err != nil {
		return nil, err
	}
	s := &statement{config: *c.config, parameters: parametersOf(parsed)}
	s.config.Text = query
	return s, nil
}

// Begin implements driver.Conn.
func (conn) Begin() (driver.Tx, error) { return nil, errOnlyReads }

// Close implements driver.Conn.
func (conn) Close() error { return nil }
