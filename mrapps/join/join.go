// Join pairs the rows of two CSV or TSV files that agree in their first column.
// Each output row is a left row, then the rest of a right row, as CSV:
//
//	mr run -header -format value -param left=users.csv join users.csv orders.csv
//
// Group brings a key's left rows to Reduce first, so only they are held in memory.
package main

import (
	"encoding/csv"
	"errors"
	"iter"
	"os"
	"strings"
)

var (
	left   string
	isLeft = map[string]bool{} // by file name
	count  func(name string, delta int64)
)

func Setup(params map[string]string, counter func(string, int64)) (err error) {
	if left, count = params["left"], counter; left == "" {
		return errors.New("join needs -param left=FILE, one of its two inputs")
	} else if !strings.Contains(left, ":/") { // On Spark, an input may be a URI.
		_, err = os.Stat(left)
	}
	return err
}

type Key struct{ Column, Side string }

func Map(filename string, row []string, emit func(Key, string)) {
	if _, known := isLeft[filename]; !known {
		this, _ := os.Stat(filename)
		that, _ := os.Stat(left)
		isLeft[filename] = filename == left || os.SameFile(this, that)
	}
	for i := 0; i < len(row); i++ {
		if strings.HasPrefix(row[i], ` "`) { // a quoted field after a comma and a space
			reader := csv.NewReader(strings.NewReader(strings.Join(row[i:], ",")))
			reader.TrimLeadingSpace = true
			if rest, err := reader.Read(); err == nil {
				row = append(row[:i], rest...)
			}
		}
		row[i] = strings.TrimLeft(row[i], " \t")
	}
	if len(row) < 2 {
		panic("the row has only one column; name its separator with -delim")
	} else if isLeft[filename] {
		emit(Key{row[0], "L"}, "L"+encode(row))
	} else {
		emit(Key{row[0], "R"}, "R"+encode(row[1:]))
	}
}

func Group(key Key) string { return key.Column }

func Reduce(_ string, rows iter.Seq[string], emit func(string)) {
	var lefts []string
	for row := range rows {
		if row[0] == 'L' {
			lefts = append(lefts, row[1:])
		} else if lefts == nil {
			count("unmatched", 1)
		} else {
			for _, left := range lefts {
				emit(left + "," + row[1:])
			}
		}
	}
}

func encode(row []string) string {
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll([][]string{row}) // A builder cannot fail.
	return strings.TrimSuffix(text.String(), "\n")
}

func main() {}
