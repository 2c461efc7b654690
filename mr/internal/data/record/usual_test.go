package record_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Reading some fields by name takes the quick way through usual rows, and reading every field never does.
func TestTheQuickWayReadsWhatTheSlowWayDoes(t *testing.T) {
	odd := []string{"", " ", `"a,b"`, `""`, `"a""b"`, "\"a\nb\"", "\"a\tb\"", `a"b`, `"a"b`, "a\rb", `"a\"b"`, "#", "é", ",", "\t"}
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 1))
		delimiter, lineEnd := []string{",", "\t"}[seed%2], []string{"\n", "\n", "\r\n"}[seed%3]
		header := strings.Join([]string{"a", "b", "c"}, delimiter) + lineEnd
		var text strings.Builder
		text.WriteString(header)
		for row, rarity := 0, 2<<r.IntN(8); text.Len() < 40<<10; row++ {
			cells := make([]string, 3)
			for i := range cells {
				cells[i] = fmt.Sprint(r.Uint64() >> r.IntN(64))
				if row > 60 && r.IntN(rarity) == 0 {
					cells[i] = odd[r.IntN(len(odd))]
				}
			}
			text.WriteString(strings.Join(cells, delimiter) + lineEnd)
			if r.IntN(500) == 0 {
				text.WriteString([]string{header, lineEnd, "1" + lineEnd}[r.IntN(3)])
			}
		}
		options := with(flags{})
		if seed%5 == 0 {
			options.Comment, options.Escape = '#', '\\'
		}
		quick := read[struct{ A, C string }](text.String(), options, text.Len())
		slow := read[map[string]string](text.String(), options, text.Len())
		if len(quick) != len(slow) || len(slow) < 500 {
			t.Fatalf("seed %d: %d rows in the quick way, and %d in the slow", seed, len(quick), len(slow))
		}
		for i, row := range slow {
			var a, b, c string
			if _, err := fmt.Sscanf(row, `map["a":%q "b":%q "c":%q]`, &a, &b, &c); err == nil {
				row = a + " " + c
			}
			if quick[i] != row {
				t.Fatalf("seed %d, row %d: %q in the quick way, and %q in the slow", seed, i, quick[i], row)
			}
		}
	}
}
