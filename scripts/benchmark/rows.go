package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// compareRows fails unless two results have the same rows in the same order. Each is CSV files with headers.
func compareRows(got, expected []string) error {
	next, stop := iter.Pull2(rowsOf(expected))
	defer stop()
	count := 0
	for row, err := range rowsOf(got) {
		count++
		want, failed, _ := next()
		if err := errors.Join(err, failed); err != nil {
			return err
		}
		if !slices.EqualFunc(row, want, isSameValue) {
			return fmt.Errorf("row %d is %q, and not %q", count, row, want)
		}
	}
	if want, _, ok := next(); ok || count == 0 {
		return fmt.Errorf("it ends after %d rows, before %q", count, want)
	}
	return nil
}

func rowsOf(paths []string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		for _, path := range paths {
			if !yieldRows(path, yield) {
				return
			}
		}
	}
}

func yieldRows(path string, yield func([]string, error) bool) bool {
	file, err := os.Open(path)
	if err != nil {
		return yield(nil, err)
	}
	defer file.Close() // only read
	reader := csv.NewReader(file)
	reader.ReuseRecord = true
	for isHeader := true; ; isHeader = false {
		row, err := reader.Read()
		if err == io.EOF {
			return true
		}
		if (!isHeader || err != nil) && !yield(row, err) {
			return false
		}
	}
}

// asDuckDBsTime turns RFC 3339 into DuckDB's spelling.
var asDuckDBsTime = strings.NewReplacer("T", " ", "Z", "")

// isSameValue allows for DuckDB's sums of floats, which are rounded at each step.
func isSameValue(x, y string) bool {
	if x == y {
		return true
	}
	a, err := strconv.ParseFloat(x, 64)
	b, other := strconv.ParseFloat(y, 64)
	if err != nil || other != nil {
		return asDuckDBsTime.Replace(x) == asDuckDBsTime.Replace(y)
	}
	return math.Abs(a-b) <= 1e-11*max(math.Abs(a), 0.01)
}
