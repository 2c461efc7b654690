// Join pairs the rows of two CSV files that agree in their first column. Each
// output row is a left row, then the rest of a right row:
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
	leftFile os.FileInfo
	isLeft   map[string]bool // by file name
	count    func(name string, delta int64)
)

func Setup(params map[string]string, counter func(string, int64)) (err error) {
	left := params["left"]
	if left == "" {
		return errors.New("join needs -param left=FILE, one of its two inputs")
	}
	count, isLeft = counter, map[string]bool{left: true}
	if !strings.Contains(left, ":/") { // On Spark, an input may be a URI.
		leftFile, err = os.Stat(left)
	}
	return err
}

func Map(filename, line string, emit func(string, string)) {
	if strings.Trim(line, ", \t") == "" {
		return
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.TrimLeadingSpace = true
	row, err := reader.Read()
	if err != nil {
		panic(err)
	}
	if len(row) < 2 {
		panic("the row has only one column; join reads fields that commas separate")
	}
	if _, known := isLeft[filename]; !known {
		info, err := os.Stat(filename)
		isLeft[filename] = err == nil && os.SameFile(info, leftFile)
	}
	if isLeft[filename] {
		emit(row[0]+"\nL", "L"+encode(row))
	} else {
		emit(row[0]+"\nR", "R"+encode(row[1:]))
	}
}

func Group(key string) string { return key[:len(key)-len("\nL")] }

func Reduce(_ string, rows iter.Seq[string], emit func(string)) {
	var lefts []string
	for row := range rows {
		switch side, text := row[0], row[1:]; {
		case side == 'L':
			lefts = append(lefts, text)
		case len(lefts) == 0:
			count("unmatched", 1)
		default:
			for _, left := range lefts {
				emit(left + "," + text)
			}
		}
	}
}

func encode(row []string) string {
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll([][]string{row}); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func main() {}
