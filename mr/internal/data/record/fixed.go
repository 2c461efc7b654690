package record

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/logline"
)

// parser returns the parser of a log whose columns are fixed, or nil for any other format.
func (l *Layout) parser(options input.RecordOptions) (logline.Parser, error) {
	switch l.Format {
	case Access:
		return logline.Access{}, nil
	case Syslog:
		return &logline.Syslog{Since: l.Since}, nil
	case ALB:
		return logline.ALB, nil
	case S3:
		return logline.S3, nil
	case byTemplate:
		return logline.NewTemplate(options.Template)
	case byPattern:
		return logline.NewPattern(options.Pattern)
	}
	return nil, nil
}

// A fixedScanner reads a log whose columns are known beforehand.
type fixedScanner struct {
	*batcher
	parser     logline.Parser
	block      string       // for fillUsual
	row, trial *logline.Row // nothing is wanted of trial
	cellOf     []int        // for each wanted column, its cell in the row, or -1
	listed     []int        // the cells that are a row's fields
	kinds      []Kind       // of each cell, when it has text
	emptyKind  Kind
	last       int // the cell to which -multiline adds
}

func newFixedScanner(out *batcher) (logScanner, error) {
	l := out.Layout
	parser, err := l.parser(out.at.Reader.RecordOptions)
	if err != nil {
		return nil, err
	}
	names := parser.Names()
	s := &fixedScanner{
		batcher: out, parser: parser, row: logline.NewRow(parser), trial: logline.NewRow(parser),
		kinds: slices.Repeat([]Kind{String}, len(names)), emptyKind: String,
		last: len(names) - l.Format.driver().unstarred - 1,
	}
	if l.Format.isUsers() { // Nothing says whether the user means an empty field as text or as a missing number.
		s.emptyKind = Cell
	} else if extra := slices.Index(names, logline.ExtraColumn); extra >= 0 {
		s.kinds[extra] = Literal
	}
	for _, place := range out.places {
		cell := -1
		if place >= 0 {
			cell = slices.Index(names, l.Names[place])
		}
		if cell >= 0 {
			s.row.Wanted[cell] = true
		}
		s.cellOf = append(s.cellOf, cell)
	}
	for cell, name := range names {
		if out.listsPlace(slices.Index(l.Names, name)) {
			s.listed = append(s.listed, cell)
			s.row.Wanted[cell] = true
		}
	}
	return s, nil
}

func (s *fixedScanner) fill(first, more string) error {
	if err := s.parser.Parse(first, s.row); err != nil {
		return s.explain(first, err)
	}
	if more != "" && s.row.Wanted[s.last] {
		s.row.Cells[s.last] = logline.Cell{Text: s.concat(s.row.Cells[s.last].Text, more)}
	}
	s.putCells()
	for _, cell := range s.listed {
		if text, kind := s.cell(cell); kind != Null || s.request.Shape == Surveyed {
			s.fields = append(s.fields, Field{Name: s.parser.Names()[cell], Text: text, Kind: kind})
		}
	}
	return nil
}

func (s *fixedScanner) load(block string) { s.block = block }

// fillUsual takes a sound line with nothing to trim, which spares the reader's steps around fill.
func (s *fixedScanner) fillUsual(start, end int) bool {
	line := s.block[start:end]
	if line == "" || line[0] <= ' ' || line[0] >= utf8.RuneSelf || line[len(line)-1] == '\r' ||
		s.parser.Parse(line, s.row) != nil {
		return false
	}
	s.putCells()
	return true
}

// putCells gives the row's cells to the columns that want them.
func (s *fixedScanner) putCells() {
	for column, cell := range s.cellOf {
		text, kind := "", Missing
		if cell >= 0 {
			text, kind = s.cell(cell)
		}
		cells := &s.Columns[column]
		cells.Text[s.Rows], cells.Kinds[s.Rows] = text, kind
	}
}

func (s *fixedScanner) cell(index int) (string, Kind) {
	switch cell := &s.row.Cells[index]; {
	case cell.IsNull:
		return "", Null
	case cell.Text == "":
		return "", s.emptyKind
	default:
		return cell.Text, s.kinds[index]
	}
}

// explain adds to a line's fault where it stops matching, and what else could read it.
func (s *fixedScanner) explain(line string, fault error) error {
	if explainer, ok := s.parser.(logline.Explainer); ok {
		fault = fmt.Errorf("%w %v", fault, explainer.Explain(line))
	}
	return s.withLogAdvice(fault)
}

// withLogAdvice adds the flags that read a line which is not of its log's format.
func (b *batcher) withLogAdvice(fault error) error {
	switch {
	case b.at.Reader.Multiline || b.endsInLine:
		return fault
	case b.Layout.Format.isUsers():
		return fmt.Errorf("%w; -multiline adds such a line to the record before it", fault)
	}
	return fmt.Errorf("%w; see -multiline, -layout and -in lines", fault)
}

func (s *fixedScanner) starts(line string) bool {
	return (!s.Layout.StartsWithTime || logline.StartsWithTime(line)) && s.parser.Parse(line, s.trial) == nil
}

func (s *fixedScanner) isWhole(line string) bool { return s.parser.IsWhole(line) }
