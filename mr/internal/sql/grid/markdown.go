package grid

import (
	"io"
	"slices"
	"strings"
)

// markup escapes what would end a cell or start HTML.
var markup = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`)

// WriteMarkdown prints every cell in full, as a table of GitHub's Markdown.
func (t Table) WriteMarkdown(w io.Writer) error {
	t = t.escaped()
	m, err := t.measure()
	if err != nil {
		return err
	}
	p := t.newPrinter(w, capped(m.widths, widest))
	p.left, p.between, p.right = "| ", " | ", " |"
	for i := range p.widths {
		p.widths[i] = max(p.widths[i], len("---"))
	}
	rule := p.dashes()
	for i, column := range t.Columns {
		if column.IsNumber {
			rule[i] = rule[i][1:] + ":"
		}
	}
	p.row(t.names())
	p.row(rule)
	if err := t.Rows(p.row); err != nil {
		return err
	}
	return p.out.Flush()
}

func (t Table) escaped() Table {
	columns := slices.Clone(t.Columns)
	for i := range columns {
		columns[i].Name = markup.Replace(columns[i].Name)
	}
	return Table{columns, func(visit func([]string) error) error {
		return t.Rows(func(cells []string) error {
			for i, cell := range cells {
				cells[i] = markup.Replace(cell)
			}
			return visit(cells)
		})
	}}
}
