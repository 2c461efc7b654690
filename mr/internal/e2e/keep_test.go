package e2e

import (
	"strings"
	"testing"
)

// The job keeps its first line in a way that Go's escape analysis does not see, and emits it many blocks later.
func TestAJobMayKeepAnyLine(t *testing.T) {
	u := newUser(t, files{"in": "first\n" + strings.Repeat("other\n", 100_000) + "last\n", "keep.go": `package main
type box struct{ a, b string }
var saved box
func Map(_, line string, emit func(string, int64)) {
	if line == "first" {
		saved.b = "first"
		p := &box{b: line}
		next := func() int { p = &saved; return 0 }
		p.a, _ = p.b[0:], next()
	} else if line == "last" {
		emit(saved.a, 1)
	}
}`})
	u.equal(u.printed("-workers", "1", "keep.go", "in"), "first 1\n")
}
