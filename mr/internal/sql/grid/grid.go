// Package grid prints rows in aligned columns, for a terminal or for Markdown.
package grid

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
)

// A Table is rows of printable text. They are read twice, to measure them and to print them, and never held.
type Table struct {
	Columns []Column
	// Rows calls visit for each row, and stops at its first error. visit may change the cells.
	Rows func(visit func(cells []string) error) error
}

// A Column has its cells to the right if they are numbers. Numbers and times are never cut.
type Column struct {
	Name             string
	IsNumber, IsTime bool
}

// A Screen is the room that a table has on a terminal. A zero sets no limit.
type Screen struct{ Width, Height int }

const (
	gap = "  "
	// widest is the most that a column is padded to where no cell may be cut. A longer cell pushes the rest of its
	// row along, so that one such cell does not lengthen every row.
	widest = 60
	// narrowest is the least that text is cut to before columns are left out. An IPv4 address fits in it.
	narrowest = 15
	// A table of more rows than longTable has its header below it too, since the one above has scrolled away.
	longTable = 40
)

// measures are what a first reading of the rows finds.
type measures struct {
	rows   int
	widths []int // of each column's widest cell, or else its name
	cells  []int // the same, but for the name
}

func (t Table) measure() (measures, error) {
	m := measures{cells: make([]int, len(t.Columns))}
	err := t.Rows(func(cells []string) error {
		m.rows++
		for i, cell := range cells {
			if len(cell) > m.cells[i] { // No character is wider than it is long.
				m.cells[i] = max(m.cells[i], display.Width(cell))
			}
		}
		return nil
	})
	for i, column := range t.Columns {
		m.widths = append(m.widths, max(m.cells[i], display.Width(column.Name), 1))
	}
	return m, err
}

func (t Table) names() (names []string) {
	for _, column := range t.Columns {
		names = append(names, column.Name)
	}
	return names
}

// Write prints every cell in full.
func (t Table) Write(w io.Writer) error {
	m, err := t.measure()
	if err != nil {
		return err
	}
	p := t.newPrinter(w, capped(m.widths, widest))
	p.row(t.names())
	p.rule()
	if err := t.Rows(p.row); err != nil {
		return err
	}
	return p.out.Flush()
}

// Show prints the table within a screen, and below it counts the rows and tells what was left out.
func (t Table) Show(w io.Writer, screen Screen) error {
	m, err := t.measure()
	if err != nil {
		return err
	}
	p := t.newPrinter(w, capped(m.widths, widest))
	if screen.Width > 0 {
		p.widths, p.cuts = t.fit(m, screen.Width), true
	}
	shown := m.rows
	if screen.Height > 0 {
		const otherLines = 3
		shown = min(shown, max(screen.Height-otherLines, 0))
	}
	p.row(t.names())
	p.rule()
	left := shown
	err = t.Rows(func(cells []string) error {
		if left == 0 {
			return io.EOF
		}
		left--
		return p.row(cells)
	})
	if err != nil && err != io.EOF {
		return err
	}
	if screen.Height == 0 && shown > longTable {
		p.rule()
		p.row(t.names())
	}
	fmt.Fprintln(p.out, t.footer(m.rows, shown, len(p.widths)))
	if hidden := t.names()[len(p.widths):]; len(hidden) > 0 && screen.Height == 0 {
		fmt.Fprintln(p.out, display.Cut("not shown: "+strings.Join(hidden, ", "), screen.Width))
	}
	return p.out.Flush()
}

func (t Table) footer(rows, shownRows, shownColumns int) string {
	text := display.Count(rows, "row")
	if shownRows < rows {
		text = display.Number(int64(shownRows)) + " of " + text
	}
	if shownColumns < len(t.Columns) {
		text += fmt.Sprintf(", %d of %d columns; -format jsonl shows all", shownColumns, len(t.Columns))
	}
	return "(" + text + ")"
}

// fit returns the widths of as many of the first columns as there is room for. The widest text is cut first.
func (t Table) fit(m measures, room int) []int {
	atMost := func(limit int) []int {
		widths := capped(m.widths, limit)
		for i, column := range t.Columns {
			if column.IsNumber || column.IsTime {
				widths[i] = max(widths[i], m.cells[i])
			}
		}
		return widths
	}
	least := atMost(min(narrowest, room))
	count := 1
	for count < len(least) && span(least[:count+1]) <= room {
		count++
	}
	limit := room
	for limit > narrowest && span(atMost(limit)[:count]) > room {
		limit--
	}
	return atMost(limit)[:count]
}

// span returns how wide a row of some columns is.
func span(widths []int) int {
	total := len(gap) * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	return total
}

func capped(widths []int, limit int) []int {
	widths = slices.Clone(widths)
	for i := range widths {
		widths[i] = min(widths[i], limit)
	}
	return widths
}

// A printer prints the first columns of a table, one for each of its widths. Its writer keeps the first error.
type printer struct {
	out     *bufio.Writer
	columns []Column
	widths  []int
	cuts    bool
	// These go before, between and after the cells of a row.
	left, between, right string
}

func (t Table) newPrinter(w io.Writer, widths []int) *printer {
	return &printer{out: bufio.NewWriterSize(w, 64<<10), columns: t.Columns, widths: widths, between: gap}
}

func (p *printer) row(cells []string) error {
	line := append(p.out.AvailableBuffer(), p.left...)
	for i, room := range p.widths {
		cell := cells[i]
		if p.cuts {
			cell = display.Cut(cell, room)
		}
		if i > 0 {
			line = append(line, p.between...)
		}
		padding := strings.Repeat(" ", max(room-display.Width(cell), 0))
		switch {
		case p.columns[i].IsNumber:
			line = append(append(line, padding...), cell...)
		case i == len(p.widths)-1 && p.right == "":
			line = append(line, cell...)
		default:
			line = append(append(line, cell...), padding...)
		}
	}
	_, err := p.out.Write(append(append(line, p.right...), '\n'))
	return err
}

func (p *printer) dashes() (cells []string) {
	for _, width := range p.widths {
		cells = append(cells, strings.Repeat("-", width))
	}
	return cells
}

func (p *printer) rule() { p.row(p.dashes()) }
