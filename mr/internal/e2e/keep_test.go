package e2e

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"mapreduce/mr/internal/adapt"
)

// Each job emits its first line once more when it meets the last, many blocks later.
func TestLinesAreReusedOnlyIfTheJobCannotKeepThem(t *testing.T) {
	const template = `package main
import "strings"
%s
var kept, empty string
func keep(s string, _ int64) { if s == "first" { kept = s } }
func Map(_, line string, emit func(string, int64)) {
	line = strings.TrimSpace(line)
	if line == "last" { emit(kept, 1); return }
	%s
}
%s`
	u := newUser(t, files{"in": "first\n" + strings.Repeat("other\n", 100_000) + "last\n"})
	for name, job := range map[string]struct {
		imports, body, more string
		proven              bool
	}{
		"clone":         {body: `keep(strings.Clone(line), 1)`, proven: true},
		"variable":      {body: `keep(line, 1)`},
		"goroutine":     {body: `done := make(chan bool); go func() { keep(line, 1); close(done) }(); <-done`},
		"reassigns":     {body: `emit, n := keep, int64(1); emit(line, n)`},
		"recursion":     {body: `if depth++; depth == 1 { Map("", line, keep) } else { emit(line, 1) }; depth--`, more: "var depth int"},
		"concatenation": {body: `keep(empty+line, 1)`},
		"helper":        {body: `keep(join("", line), 1)`, more: "//go:noinline\nfunc join(a, b string) string { return a + b }"},
		"unaudited":     {imports: `import "net/textproto"`, body: `keep(strings.Clone(line), 1); _ = textproto.TrimString(line)`},
		"namesake":      {body: `keep(line, 1)`, more: "func size(" + adapt.Prefix + "Line string) int { return 0 }"},
		"group":         {body: `if line == "first" { emit(line, 0) }`, more: `func Group(key string) string { keep(key, 1); return "" }`, proven: true},
	} {
		u.write(files{name + ".go": fmt.Sprintf(template, job.imports, job.body, job.more)})
		u.ok("mr", "build", "-o", name+".so", name+".go")
		if proven := strings.Contains(u.read(name+".so"), adapt.DropsLines); proven != (job.proven && strings.HasPrefix(runtime.Version(), "go1.26")) {
			t.Errorf("%s: the proof that it drops its lines is %v, want %v", name, proven, job.proven)
		}
		if got := u.printed("-workers", "1", name+".so", "in"); !strings.HasSuffix(got, "first 1\n") || strings.Contains(got, "other") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
