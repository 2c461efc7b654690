package sql

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/sql/grid"
	"mapreduce/mr/internal/sql/vector"
)

// screenOf returns the room that a printed table has, or nil if w is no terminal. Rows may scroll, so only the width
// is a limit.
func screenOf(w io.Writer) *grid.Screen {
	if !display.IsTerminal(w) {
		return nil
	}
	return &grid.Screen{Width: display.TerminalWidth(w)}
}

// render writes the result in a format. If it is for a screen, a table is fitted to that, and control characters are
// escaped.
func (r result) render(w io.Writer, format output.Format, screen *grid.Screen) error {
	switch {
	case format == output.Markdown:
		return r.table().WriteMarkdown(w)
	case format == output.Aligned && screen != nil:
		return r.table().Show(w, *screen)
	case format == output.Aligned:
		return r.table().Write(w)
	case screen != nil:
		w = &escaper{out: w}
	}
	paths, err := r.paths()
	if err != nil {
		return err
	}
	copyRows := func(w io.Writer) error { return output.PrintFiles(w, paths, r.layout) }
	if format == output.JSON {
		return output.WriteArray(w, copyRows)
	}
	if _, err := w.Write(r.layout.Header()); err != nil {
		return err
	}
	return copyRows(w)
}

// table returns a result whose format is [output.Aligned].
func (r result) table() grid.Table {
	var t grid.Table
	for _, column := range r.columns {
		t.Columns = append(t.Columns, grid.Column{
			Name: display.Line(column.Name), IsNumber: column.Kind == vector.Number, IsTime: column.Kind.IsTime(),
		})
	}
	t.Rows = func(visit func([]string) error) (err error) {
		lines := r.lines()
		defer func() { err = cmp.Or(err, lines.close()) }()
		for {
			line, err := lines.next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if err := visit(strings.Split(line, "\t")); err != nil {
				return err
			}
		}
	}
	return t
}

// An escaper keeps text from acting on a terminal. It holds a line back until it has ended, as every row does.
type escaper struct {
	out  io.Writer
	held []byte
}

func (e *escaper) Write(text []byte) (int, error) {
	end := bytes.LastIndexByte(text, '\n') + 1
	if end > 0 {
		lines := strings.ReplaceAll(string(append(e.held, text[:end]...)), "\r\n", "\n")
		if _, err := io.WriteString(e.out, display.Text(lines)); err != nil {
			return 0, err
		}
		e.held = e.held[:0]
	}
	e.held = append(e.held, text[end:]...)
	return len(text), nil
}
