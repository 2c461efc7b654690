package sql

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/sql/physical"
	"mapreduce/mr/internal/sql/vector"
)

// A Column is a column of a query's result.
type Column struct {
	Name string
	Kind vector.Kind
}

// A result is the rows that a query has left in an output folder, as lines that are not compressed.
type result struct {
	dir     string
	layout  output.Layout
	columns []Column
}

func (q *query) resultIn(dir string) result {
	r := result{dir: dir, layout: q.steps[len(q.steps)-1].Fragment.OutputLayout()}
	for i, column := range q.Columns {
		r.columns = append(r.columns, Column{q.Names[i], physical.KindIn(q.Format, column.Type)})
	}
	return r
}

// paths returns the result's parts, in order.
func (r result) paths() (paths []string, err error) {
	for {
		path := filepath.Join(r.dir, output.PartName(len(paths), false))
		_, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return paths, nil
		} else if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
}

// A lineReader reads the lines of a result's rows, from one part after another.
type lineReader struct {
	result
	opened int      // how many parts
	file   *os.File // nil between parts
	text   *bufio.Reader
}

func (r result) lines() *lineReader {
	return &lineReader{result: r, text: bufio.NewReaderSize(nil, 64<<10)}
}

// next returns a line without its end, or io.EOF.
func (l *lineReader) next() (string, error) {
	for {
		if l.file == nil {
			if err := l.openPart(); err != nil {
				return "", err
			}
		}
		line, err := l.text.ReadString('\n')
		if err != io.EOF {
			return strings.TrimSuffix(line, "\n"), err
		}
		if err := l.close(); err != nil {
			return "", err
		}
	}
}

func (l *lineReader) openPart() error {
	file, err := os.Open(filepath.Join(l.dir, output.PartName(l.opened, false)))
	if errors.Is(err, fs.ErrNotExist) {
		return io.EOF
	} else if err != nil {
		return err
	}
	l.file, l.opened = file, l.opened+1
	l.text.Reset(file)
	_, err = l.text.Discard(len(l.layout.Header()))
	return err
}

func (l *lineReader) close() error {
	file := l.file
	if file == nil {
		return nil
	}
	l.file = nil
	return file.Close()
}
