// Sort orders lines by what precedes their first space. Lines with equal keys
// keep their order. With -sorted, the output files make one sorted whole.
package main

import "strings"

func Map(_, line string, emit func(string, string)) {
	key, rest, _ := strings.Cut(line, " ")
	emit(key, rest)
}

func main() {}
