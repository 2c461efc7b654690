// Sum has float values, and a Partition that takes a key for its own number.
package main

import (
	"strconv"
	"strings"
)

func Map(_, line string, emit func(string, float64)) {
	key, text, _ := strings.Cut(line, " ")
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		emit(key, x)
	}
}

func Combine(a, b float64) float64 { return a + b }

func Partition(key string, _ int) int {
	n, _ := strconv.Atoi(key)
	return n
}
