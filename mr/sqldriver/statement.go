package sqldriver

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	engine "mapreduce/mr/internal/sql"
	"mapreduce/mr/internal/sql/bind"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// A Table is a named argument that makes its name a table of some files, folders or patterns, for one query:
//
//	db.Query("select count(*) from upload", sql.Named("upload", sqldriver.Table{path}))
type Table []string

// A statement is a query whose syntax is sound.
type statement struct {
	config engine.Config
	// parameters has the names of the query's parameters. The nth ? has the name n, as $n does.
	parameters []string
}

func parametersOf(s *syntax.Statement) (names []string) {
	s.Walk(func(e *syntax.Expr) {
		if e.Kind == syntax.Parameter {
			names = append(names, e.Name)
		}
	})
	return names
}

// NumInput implements driver.Stmt. It leaves the count open, since flags can fill parameters too.
func (*statement) NumInput() int { return -1 }

// Close implements driver.Stmt.
func (*statement) Close() error { return nil }

// Exec implements driver.Stmt.
func (*statement) Exec([]driver.Value) (driver.Result, error) { return nil, errOnlyReads }

// ExecContext implements driver.StmtExecContext.
func (*statement) ExecContext(context.Context, []driver.NamedValue) (driver.Result, error) {
	return nil, errOnlyReads
}

// Query implements driver.Stmt. Package sql calls QueryContext instead.
func (s *statement) Query(values []driver.Value) (driver.Rows, error) {
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return s.QueryContext(context.Background(), args)
}

// QueryContext implements driver.StmtQueryContext.
func (s *statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	config, err := s.withArguments(args)
	if err != nil {
		return nil, err
	}
	answer, err := engine.Open(ctx, config)
	if cause := ctx.Err(); err != nil && cause != nil && !errors.Is(err, cause) {
		return nil, errors.Join(cause, err)
	}
	if stream, isInput := errors.AsType[*input.Error](err); isInput && errors.Is(err, input.ErrIsStream) {
		return nil, fmt.Errorf("%s is a pipe or a device, and the driver reads only files; save it to one first",
			display.Line(stream.Name))
	}
	if err != nil {
		return nil, err
	}
	return newRows(ctx, answer)
}

// CheckNamedValue implements driver.NamedValueChecker, to keep the types that package sql would refuse or flatten.
func (*statement) CheckNamedValue(arg *driver.NamedValue) error {
	switch arg.Value.(type) {
	case Table, time.Duration, uint64:
		return nil
	}
	return driver.ErrSkip
}

// withArguments returns the configuration of one run. An argument takes the place of a flag with its name.
func (s *statement) withArguments(args []driver.NamedValue) (config engine.Config, err error) {
	config = s.config
	config.Params, config.Tables = maps.Clone(config.Params), maps.Clone(config.Tables)
	positions := 0
	for _, arg := range args {
		name := arg.Name
		if paths, isTable := arg.Value.(Table); isTable {
			if name == "" || len(paths) == 0 {
				return config, errors.New("a Table needs a path, and a name from sql.Named")
			}
			maps.DeleteFunc(config.Tables, func(other string, _ []string) bool { return record.SameName(other, name) })
			config.Tables[name] = paths
			continue
		}
		if name == "" {
			positions++
			name = strconv.Itoa(positions)
		}
		if !slices.Contains(s.parameters, name) {
			return config, fmt.Errorf("the query has no use for %s", describeArgument(name))
		}
		config.Params[name], err = paramOf(arg.Value)
		if err != nil {
			return config, fmt.Errorf("%s: %w", describeArgument(name), err)
		}
	}
	for _, name := range s.parameters {
		if _, isFilled := config.Params[name]; !isFilled {
			return config, fmt.Errorf("the query needs %s", describeArgument(name))
		}
	}
	return config, nil
}

func describeArgument(name string) string {
	if _, err := strconv.Atoi(name); err == nil {
		return "argument " + name
	}
	return "the named argument " + display.Line(name)
}

func paramOf(v driver.Value) (bind.Param, error) {
	switch v := v.(type) {
	case nil:
		return bind.Param{Kind: vector.Null}, nil
	case bool:
		return bind.Param{Kind: vector.Boolean, Text: strconv.FormatBool(v)}, nil
	case int64, uint64, float64: // A float has its shortest digits, so that 0.1 equals the 0.1 in a file.
		return bind.Param{Kind: vector.Number, Text: fmt.Sprint(v)}, nil
	case string:
		return bind.Param{Kind: vector.Text, Text: v}, nil
	case []byte:
		if v == nil {
			return bind.Param{Kind: vector.Null}, nil
		}
		return bind.Param{Kind: vector.Text, Text: string(v)}, nil
	case time.Time:
		return bind.Param{Kind: vector.Timestamp, Text: v.UTC().Format("2006-01-02T15:04:05.999999Z")}, nil
	case time.Duration:
		return bind.Param{Kind: vector.Interval, Text: fmt.Sprint(v.Microseconds(), " microseconds")}, nil
	}
	return bind.Param{}, fmt.Errorf("its type %T has no meaning in a query", v)
}
