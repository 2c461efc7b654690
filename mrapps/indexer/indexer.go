// Indexer lists the files that each word is in, as "word COUNT file1,file2".
package main

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

type KeyValue = struct{ Key, Value string }

func Map(filename, contents string) (records []KeyValue) {
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(contents, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !seen[word] {
			seen[word] = true
			records = append(records, KeyValue{word, filename})
		}
	}
	return records
}

func Reduce(_ string, filenames []string) string {
	slices.Sort(filenames)
	return strconv.Itoa(len(filenames)) + " " + strings.Join(filenames, ",")
}

func main() {}
