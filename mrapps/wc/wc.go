// Wc counts words. A word is a run of Unicode letters.
package main

import (
	"strings"
	"unicode"
)

func Map(_, line string, emit func(string, int64)) {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) }) {
		emit(word, 1)
	}
}

func Combine(a, b int64) int64 { return a + b }

func main() {}
