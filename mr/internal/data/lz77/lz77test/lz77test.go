// Package lz77test makes the inputs with which the compression formats are tested, and runs the outside programs that
// they are compared with.
package lz77test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"
)

// Text returns size bytes that bring out every part of a format: noise, skewed bytes, runs, rows of a table, and near
// and far repeats. Each call draws its own mix of those, so some texts are of one kind only.
func Text(r *rand.Rand, size int) []byte {
	kinds := make([]int, 1+r.IntN(6))
	for i := range kinds {
		kinds[i] = r.IntN(8)
	}
	longestLog := 3 + r.IntN(15)
	text := make([]byte, 0, size)
	for len(text) < size {
		end := min(size, len(text)+1+r.IntN(1<<r.IntN(longestLog)))
		kind := kinds[r.IntN(len(kinds))]
		distance := 1 + r.IntN(1<<r.IntN(22))
		for len(text) < end {
			switch {
			case kind == 0:
				text = append(text, byte(r.Uint32()))
			case kind == 1:
				text = append(text, byte(r.ExpFloat64()*3))
			case kind == 2:
				text = append(text, 'x')
			case kind == 3:
				text = fmt.Appendf(text, "%d,item-%03d,%t\n", len(text), r.IntN(200), r.IntN(2) == 0)
			case distance > len(text):
				text = append(text, byte(r.IntN(12)))
			default:
				text = append(text, text[len(text)-distance])
			}
		}
	}
	return text[:size]
}

// Damage returns a copy of data, which must not be empty, with a few bytes changed.
func Damage(r *rand.Rand, data []byte) []byte {
	damaged := bytes.Clone(data)
	for range 1 + r.IntN(3) {
		damaged[r.IntN(len(damaged))] ^= byte(1 + r.IntN(255))
	}
	return damaged
}

// Pipe returns what a program prints when it is given the input. It skips the test if the program is not installed.
func Pipe(t testing.TB, input []byte, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(program, args...)
	if cmd.Err != nil {
		t.Skipf("the program %s is not installed", program)
	}
	var complaint bytes.Buffer
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v: %s", cmd, err, &complaint)
	}
	return output
}
