// Alike counts the records that have the same values in the columns of -param show=a,b, or in all their columns.
package main

import (
	"fmt"
	"strings"
)

var shown []string

func Setup(params map[string]string, _ func(string, int64)) error {
	shown = strings.FieldsFunc(params["show"], func(r rune) bool { return r == ',' })
	return nil
}

func Map(_ string, record map[string]string, emit func(string, int)) {
	var values []string
	for _, name := range shown {
		values = append(values, record[name])
	}
	if values == nil {
		values = []string{fmt.Sprint(record)}
	}
	emit(strings.ReplaceAll(strings.Join(values, ";"), "\n", `\n`), 1)
}

func Combine(a, b int) int { return a + b }
