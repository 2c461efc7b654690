package grid

import (
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/display"
)

func tableOf(columns []Column, rows ...[]string) Table {
	return Table{columns, func(visit func([]string) error) error {
		for _, row := range rows {
			if err := visit(slices.Clone(row)); err != nil {
				return err
			}
		}
		return nil
	}}
}

func printed(t *testing.T, print func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := print(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func (t Table) on(screen Screen) func(io.Writer) error {
	return func(w io.Writer) error { return t.Show(w, screen) }
}

func TestEachForm(t *testing.T) {
	table := tableOf([]Column{{Name: "city"}, {Name: "note"}, {Name: "n", IsNumber: true}},
		[]string{"東京🍣", "a|b <i> and a good deal more", "12345"},
		[]string{"Ze\u0301", "ｆｕｌｌｗｉｄｔｈ", "7"})
	for i, c := range []struct {
		print func(io.Writer) error
		want  string
	}{
		{table.Write, `
city    note                              n
------  ----------------------------  -----
東京🍣  a|b <i> and a good deal more  12345
Zé      ｆｕｌｌｗｉｄｔｈ                7
`},
		{table.on(Screen{Width: 31}), `
city    note                  n
------  ----------------  -----
東京🍣  a|b <i> and a g…  12345
Zé      ｆｕｌｌｗｉｄ…       7
(2 rows)
`},
		{table.on(Screen{Width: 24, Height: 4}), `
city    note
------  ----------------
東京🍣  a|b <i> and a g…
(1 of 2 rows, 2 of 3 columns; -format jsonl shows all)
`},
		{tableOf([]Column{{Name: "at", IsTime: true}, {Name: "path"}, {Name: "agent"}, {Name: "referer"}},
			[]string{"2026-01-05T10:00:00Z", "/a/rather/long/path", "curl", "-"}).on(Screen{Width: 37}), `
at                    path
--------------------  ---------------
2026-01-05T10:00:00Z  /a/rather/long…
(1 row, 2 of 4 columns; -format jsonl shows all)
not shown: agent, referer
`},
		{table.WriteMarkdown, `
| city   | note                           |     n |
| ------ | ------------------------------ | ----: |
| 東京🍣 | a\|b \<i> and a good deal more | 12345 |
| Zé     | ｆｕｌｌｗｉｄｔｈ             |     7 |
`},
		{tableOf(table.Columns).on(Screen{}), "\ncity  note  n\n----  ----  -\n(0 rows)\n"},
	} {
		if got := strings.ReplaceAll("\n"+printed(t, c.print), "e\u0301", "\u00e9"); got != c.want {
			t.Errorf("form %d is%swant%s", i, got, c.want)
		}
	}
}

func TestRowsFitAnyScreenAndKeepTheirNumbers(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("ab 東🍣e\u0301")
	text := func() string {
		runes := make([]rune, random.IntN(1<<random.IntN(8)))
		for i := range runes {
			runes[i] = letters[random.IntN(len(letters))]
		}
		return string(runes)
	}
	for range 300 {
		columns, rows := []Column{{Name: text(), IsNumber: true}}, make([][]string, 1+random.IntN(2*longTable))
		for range random.IntN(12) {
			columns = append(columns, Column{Name: text()})
		}
		for i := range rows {
			rows[i] = []string{strconv.Itoa(random.Int())}
			for range columns[1:] {
				rows[i] = append(rows[i], text())
			}
		}
		room := 20 + random.IntN(150)
		shown, hidden, _ := strings.Cut(printed(t, tableOf(columns, rows...).on(Screen{Width: room})), "not shown")
		if display.Width("not shown"+strings.TrimSuffix(hidden, "\n")) > room {
			t.Fatalf("in %d columns, the names left out are %q", room, hidden)
		}
		lines := strings.Split(shown, "\n")
		for i, line := range lines[:len(lines)-2] {
			if display.Width(line) > room || i >= 2 && i-2 < len(rows) && !strings.Contains(line, rows[i-2][0]) {
				t.Fatalf("in %d columns, line %d is %q", room, i, line)
			}
		}
		if repeats := lines[len(lines)-3] == lines[0]; repeats != (len(rows) > longTable) {
			t.Fatalf("%d rows end with %q", len(rows), lines[len(lines)-3])
		}
	}
}
