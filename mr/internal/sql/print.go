package sql

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/run/runner"
)

// print copies the result from the output folder to Stdout. Control characters are escaped if Stdout is a terminal.
func (r *run) print(ctx context.Context) error {
	var paths []string
	for n := 0; ; n++ {
		path := filepath.Join(r.Job.OutputDir, output.PartName(n, false))
		if _, err := os.Stat(path); os.IsNotExist(err) {
			break
		}
		paths = append(paths, path)
	}
	layout := r.result
	copyTo := func(w io.Writer) error {
		if _, err := w.Write(layout.Header()); err != nil {
			return err
		}
		return output.PrintFiles(w, paths, layout)
	}
	_, err := runner.Abandonable(ctx, func() (struct{}, error) {
		if !display.IsTerminal(r.Stdout) {
			return struct{}{}, copyTo(r.Stdout)
		}
		from, to := io.Pipe()
		defer from.Close()
		go func() { to.CloseWithError(copyTo(to)) }()
		return struct{}{}, show(r.Stdout, bufio.NewReader(from), layout.Format == output.Aligned)
	})
	return err
}

// show prints lines escaped for a terminal. If aligns is set, the lines are TSV,
// and their cells are aligned in columns.
func show(w io.Writer, lines *bufio.Reader, aligns bool) error {
	const pageRows = 1000 // Column widths are computed from this many rows at a time.
	out := bufio.NewWriter(w)
	var t grid
	for {
		line, err := lines.ReadString('\n')
		if line = display.Text(strings.Replace(line, "\r\n", "\n", 1)); !aligns {
			_, _ = out.WriteString(line) // Flush returns any error.
		} else if line != "" {
			t.add(strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
		}
		if len(t.rows) == pageRows || err != nil {
			t.print(out)
		}
		if err == io.EOF {
			return out.Flush()
		} else if err != nil {
			return cmp.Or(err, out.Flush())
		}
	}
}

// A grid prints rows in aligned columns. The first row is the header, and a column of numbers is right-aligned.
type grid struct {
	rows    [][]string // not yet printed
	widths  []int
	hasText []bool
	ruled   bool
}

var numeric = regexp.MustCompile(`^(-?[\d.,]+(e[-+]?\d+)?|NULL)$`)

func (t *grid) add(cells []string) {
	header := t.widths == nil
	if header {
		t.widths, t.hasText = make([]int, len(cells)), make([]bool, len(cells))
	}
	for i, cell := range cells {
		const widest = 60 // A longer cell is shown whole, and pushes the rest of its row along.
		t.widths[i] = max(t.widths[i], min(width(cell), widest))
		t.hasText[i] = t.hasText[i] || !header && !numeric.MatchString(cell)
	}
	t.rows = append(t.rows, cells)
}

func (t *grid) print(out *bufio.Writer) {
	for _, cells := range t.rows {
		for i, cell := range cells {
			padding := strings.Repeat(" ", max(t.widths[i]-width(cell), 0))
			if !t.hasText[i] {
				cells[i] = padding + cell
			} else if i < len(cells)-1 {
				cells[i] = cell + padding
			}
		}
		line := strings.Join(cells, "  ") + "\n"
		if !t.ruled {
			var rule []string
			for _, width := range t.widths {
				rule = append(rule, strings.Repeat("-", width))
			}
			line, t.ruled = line+strings.Join(rule, "  ")+"\n", true
		}
		_, _ = out.WriteString(line) // Flush returns any error.
	}
	t.rows = t.rows[:0]
}

// width returns about how many of a terminal's columns a text takes.
func width(text string) (n int) {
	for _, r := range text {
		if unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana) {
			n += 2
		} else if !unicode.Is(unicode.Mn, r) {
			n++
		}
	}
	return n
}
