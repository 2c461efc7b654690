package display

import (
	"math"
	"strings"
	"testing"
	"time"
)

func check[T comparable](t *testing.T, format func(T) string, cases map[T]string) {
	t.Helper()
	for value, want := range cases {
		if got := format(value); got != want {
			t.Errorf("%#v gives %q, want %q", value, got, want)
		}
	}
}

func TestTextCannotActOnATerminal(t *testing.T) {
	check(t, Text, map[string]string{
		"é \"a\"\t\\\n": "é \"a\"\t\\\n",
		"\x1b[2J\r\x7f": `\x1b[2J\r\x7f`,
		"\u009b\u202e":  `\u009b\u202e`,
		"\xff\ufffd":    `\xff` + "\ufffd",
	})
	check(t, Line, map[string]string{"a\tb\n\x00": `a\tb\n\x00`})
}

func TestQuoting(t *testing.T) {
	long := strings.Repeat("x", 120)
	check(t, Excerpt, map[string]string{"a\n": `"a\n"`, long: `"` + long + `"`, long + "y": `"` + long + `"…`})
	check(t, ShellWord, map[string]string{
		"": "''", "logs/a-1.gz": "logs/a-1.gz", "a b": "'a b'", "a$b": "'a$b'", "~": "'~'", "it's": `'it'\''s'`,
	})
}

func TestQuantities(t *testing.T) {
	check(t, Bytes, map[int64]string{
		0: "0 B", 1023: "1023 B", 1024: "1 KiB", 1536: "1.5 KiB", 1<<20 - 1: "1 MiB", math.MaxInt64: "8 EiB",
	})
	check(t, Number, map[int64]string{0: "0", 999: "999", -999: "-999", 1000: "1,000", -123456789: "-123,456,789"})
	check(t, Duration, map[time.Duration]string{
		1400 * time.Microsecond: "1ms", 1260 * time.Millisecond: "1.3s", 61400 * time.Millisecond: "1m1s",
	})
	rows := func(n int) string { return Count(n, "row") }
	check(t, rows, map[int]string{0: "0 rows", 1: "1 row", 1000: "1,000 rows"})
}

func TestOnlyANearChoiceIsSuggested(t *testing.T) {
	suggest := func(word string) string { return Suggestion(word, []string{"-o", "status", "states"}) }
	check(t, suggest, map[string]string{
		"STATUS": "; did you mean status?",
		"sattes": "; did you mean states?",
		"sta":    "", // three edits away
		"-x":     "", // nothing of the word would be left
	})
	if got := Suggestion("word", nil); got != "" {
		t.Errorf("with no choices, got %q", got)
	}
}
