// Classicwc counts words in the lab's form: Map gets a whole file and returns a
// record for every word, and Reduce counts a word's records.
package main

import (
	"strconv"
	"strings"
	"unicode"
)

type KeyValue = struct{ Key, Value string }

func Map(_, contents string) []KeyValue {
	records := make([]KeyValue, 0, len(contents)/5)
	for word := range strings.FieldsFuncSeq(contents, func(r rune) bool { return !unicode.IsLetter(r) }) {
		records = append(records, KeyValue{word, "1"})
	}
	return records
}

func Reduce(_ string, values []string) string { return strconv.Itoa(len(values)) }

func main() {}
