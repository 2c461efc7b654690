package kernel

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestRegexpFunctions(t *testing.T) {
	checkTextCases(t, [][]string{
		{"regexp_matches", "a\nb", "a.b", "#0"}, {"regexp_matches", "a\nb", "A.b", "si", "#1"},
		{"regexp_matches", "ab", "a.", "l", "#0"}, {"regexp_matches", "\xff", "\ufffd", "#1"},
		{"regexp_matches", "a", "(", "refused: the pattern is not a regular expression: missing closing )"},
		{"regexp_matches", "a", "a", "g", "refused: 'g' is no option"},
		{"regexp_full_match", "ab", "a|ab", "#1"}, {"regexp_full_match", "abc", "a|ab", "#0"},
		{"regexp_extract", "id=42;", `id=(\d+)`, "#1", "42"}, {"regexp_extract", "é=4", `.=\d`, "é=4"},
		{"regexp_extract", "ab", "(x)?a", "#1", ""}, {"regexp_extract", "Ab", "a", "#0", "i", "A"},
		{"regexp_extract", "a", "(a)", "#2", "refused: the group must be a number from 0 to 1"},
		{"regexp_extract_all", "ab", "(a)|b", "#1", `["a",null]`}, {"regexp_extract_all", "a", "b", "[]"},
		{"regexp_replace", "aaa", "a", "b", "baa"}, {"regexp_replace", "abc", "b*", "-", "g", "-a-c-"},
		{"regexp_replace", "abc", "(b)", `[\1\0\\$1]`, `a[bb\$1]c`}, {"regexp_replace", "abc", "(b)", `\2`, "abc"},
		{"regexp_replace", "abc", "b", `\q`, "refused: the replacement has a backslash"},
	})
}

func TestMatcherAgreesWithPackageRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var pattern func(depth int) string
	pattern = func(depth int) string {
		parts := []string{
			"a", "b", "ab", "k", "é", " ", ".", ".*", ".+?", "a*", "b+", "a?", "b??",
			"[ab]{1,2}", "a{2,}?", `\w+`, `[^a]*`,
			"^", "$", `\b`, `\B`, "|", "(?i:kA)", "(?s:.)", "(?m:$)", `\n`,
		}
		for i := 0; depth > 0 && i < 10; i++ {
			parts = append(parts, "("+pattern(depth-1)+")"+randomJoin(r, 1, "?", "??", "*"))
		}
		return randomJoin(r, 4, parts...)
	}
	quick := 0
	for range 1000 {
		source := pattern(2)
		oracle := regexp.MustCompile(source)
		m, err := newMatcher(source, regexpOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			text := randomJoin(r, 8, "a", "a", "b", "b", "ab", "A", "K", "k", " ", "\n")
			text += randomJoin(r, 1, "", "é", "\xff")
			all := slices.Concat(oracle.FindAllStringSubmatchIndex(text, -1)...)
			if got := m.find(text, true); !slices.Equal(got, all) {
				t.Fatalf("all of %q in %q: %v, want %v", source, text, got, all)
			}
			if got, want := m.find(text, false), oracle.FindStringSubmatchIndex(text); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: %v, want %v", source, text, got, want)
			}
			if m.findQuickly(text, false) && len(m.found) > 0 {
				quick++
			}
		}
	}
	if quick < 2000 {
		t.Errorf("only %d matches were found by backtracking", quick)
	}
}

func TestMatcherGivesUpBacktracking(t *testing.T) {
	m, err := newMatcher(strings.Repeat("a*", 20)+"[bc]", regexpOptions{})
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Repeat("a", 200) + " b"
	if m.findQuickly(text, false) {
		t.Error("an exponential search stayed within its budget")
	}
	if got := m.find(text, false); !slices.Equal(got, []int{201, 202}) {
		t.Errorf("found %v", got)
	}
}

func BenchmarkMatcher(b *testing.B) {
	const line = `192.0.2.7 - - [14/Mar/2026:02:08:19 +0000] "GET /articles/11138/index.html HTTP/1.1" 200 35276`
	patterns := []string{`/articles/(\d+)/`, `"(GET|POST) (\S+)`, `^(\S+) .* (\d{3}) (\d+)$`, `(\w+)\.html`}
	for _, pattern := range patterns {
		m, err := newMatcher(pattern, regexpOptions{})
		if err != nil {
			b.Fatal(err)
		}
		b.Run("matcher", func(b *testing.B) {
			for b.Loop() {
				m.find(line, false)
			}
		})
		b.Run("regexp", func(b *testing.B) {
			for b.Loop() {
				m.general.FindStringSubmatchIndex(line)
			}
		})
	}
}
