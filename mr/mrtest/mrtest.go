// Package mrtest runs a job on a few lines, for a test.
package mrtest

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/internal/data/number"
)

// Run returns the job's output for one input file of the given lines: its rows
// in key order, in the format text. The job's functions are not called concurrently.
//
// It runs the job with the whole file as one map task, and then again with the
// file cut in two after each line, or at 100 places if it has more. If the outputs differ by more than the
// rounding of floats, it fails the test. That catches a Combine that is not
// associative, given a key with three values on different lines.
func Run[K, V any](t testing.TB, job *mr.Job[K, V], lines ...string) []string {
	t.Helper()
	dir := t.TempDir()
	var text strings.Builder
	ends := make([]int64, len(lines))
	for i, line := range lines {
		text.WriteString(line + "\n")
		ends[i] = int64(text.Len())
	}
	path := filepath.Join(dir, "input")
	if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	run := func(cuts ...int64) (rows []string) {
		t.Helper()
		var out strings.Builder
		options := mr.Options{Inputs: []string{path}, Output: filepath.Join(dir, "out"), Overwrite: true, Reduces: 1, Workers: 1, Split: math.MaxInt64, Cuts: cuts, Stdout: &out}
		if _, err := mr.Run(t.Context(), job, options); err != nil {
			t.Fatal(err)
		}
		for row := range strings.Lines(out.String()) {
			rows = append(rows, strings.TrimSuffix(row, "\n"))
		}
		return rows
	}

	const mostCuts = 100
	whole := run()
	for before := 1; before < len(lines); before += (len(lines) + mostCuts - 1) / mostCuts {
		if cut := run(ends[before-1]); !slices.EqualFunc(whole, cut, alike) {
			t.Fatalf("the result depends on how the input is split; is Combine associative, and does Map treat each line alone?\n"+
				"in one task:\n\t%s\ncut after line %d:\n\t%s", strings.Join(whole, "\n\t"), before, strings.Join(cut, "\n\t"))
		}
	}
	return whole
}

var numeral = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]\d+)?`)

// alike reports whether two rows differ in the rounding of floats at most.
func alike(a, b string) bool {
	return numeral.ReplaceAllString(a, "0") == numeral.ReplaceAllString(b, "0") &&
		slices.EqualFunc(numeral.FindAllString(a, -1), numeral.FindAllString(b, -1), func(a, b string) bool {
			x, _ := strconv.ParseFloat(a, 64)
			y, _ := strconv.ParseFloat(b, 64)
			size := max(math.Abs(x), math.Abs(y))
			switch {
			case strings.ContainsAny(a+b, ".e") && isFloat32(a, x) && isFloat32(b, y):
				return math.Abs(x-y) <= 1e-5*size
			case strings.ContainsAny(a+b, ".e"):
				return math.Abs(x-y) <= 1e-12*size+1e-9 // The second term is for a sum that cancels.
			case size > 1<<53: // A float this large is spelt as an integer.
				return math.Abs(x-y) <= 1e-13*size
			}
			return a == b
		})
}

// isFloat32 reports whether a number is spelt as one of that type would be.
func isFloat32(text string, x float64) bool {
	return text == string(number.AppendFloat(nil, float64(float32(x)), 32))
}
