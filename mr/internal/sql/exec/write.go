package exec

import (
	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A Result is the form of a query's output. Its columns arrive as text. For JSON, they are marked as the values of
// [vector.Dynamic] are.
type Result struct {
	Names  []string
	Format output.Format
	// Fields is set for Parquet, whose columns arrive as computed values.
	Fields []parquet.Field `json:",omitempty"`
}

func (t *task) newWriter(out *output.Writer) consumer {
	if t.Result == nil {
		return &storer{out: out}
	}
	if t.Result.Fields != nil {
		return t.newParquetWriter(out)
	}
	width := len(t.Result.Names)
	return &printer{out: out, layout: t.OutputLayout(), cells: make([]output.Cell, width), texts: make([][]string, width)}
}

// A storer writes rows for a later step, a block to a line.
type storer struct {
	out   *output.Writer
	cells rows.Encoder
	line  []byte
	rows  int
}

func (s *storer) push(b *vector.Batch) error {
	const lineSize = 4 << 10
	if s.rows == 0 {
		s.line = append(s.line[:0], storedPrefix...)
	}
	s.cells.Encode(b.Columns, b.Rows)
	if len(s.cells.Text()) < mostBlockBytes {
		s.line, s.rows = append(s.line, s.cells.Text()...), s.rows+b.Rows
	} else {
		s.addLongRows(b.Rows)
	}
	if len(s.line) < lineSize {
		return nil
	}
	return s.end()
}

// addLongRows keeps a batch of long rows from making a line that is too long to be read back.
func (s *storer) addLongRows(count int) {
	for row := range count {
		if len(s.line) > mostBlockBytes {
			_ = s.end() // It cannot fail.
			s.line = append(s.line[:0], storedPrefix...)
		}
		s.line, s.rows = append(s.line, s.cells.Row(row)...), s.rows+1
	}
}

func (s *storer) end() error {
	if s.rows > 0 {
		s.line = append(s.line, '\n')
		s.out.WriteLines(sys.String(s.line), s.rows)
	}
	s.rows = 0
	return nil
}

// A printer writes the query's result.
type printer struct {
	out    *output.Writer
	layout output.Layout
	cells  []output.Cell
	texts  [][]string
	lines  []byte
}

func (p *printer) end() error { return nil }

func (p *printer) push(b *vector.Batch) (err error) {
	for i, v := range b.Columns {
		p.texts[i] = v.Texts
	}
	lines, isDone := p.layout.AppendPlainRows(p.lines[:0], p.texts)
	for row := 0; !isDone && row < b.Rows; row++ {
		for i, v := range b.Columns {
			p.cells[i] = p.cellOf(v.Texts[row], v.Mark(row))
		}
		lines, err = p.layout.AppendCells(lines, p.cells)
		if err != nil {
			return err
		}
	}
	p.lines = lines
	p.out.WriteLines(sys.String(lines), b.Rows)
	return nil
}

// cellOf prints a NULL that was typed as NA in that way, except in JSON.
func (p *printer) cellOf(text string, mark vector.Mark) output.Cell {
	isNull := mark == vector.IsNull && (text == "" || p.layout.Format == output.JSONL)
	switch {
	case p.layout.Format != output.Aligned:
		return output.Cell{Text: text, Null: isNull, Literal: mark == vector.Literal}
	case isNull:
		return output.Cell{Text: "NULL"}
	}
	return output.Cell{Text: display.Line(text)}
}
