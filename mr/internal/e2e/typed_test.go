package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func need(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

func TestATypedJobAsAPlugin(t *testing.T) {
	u := newUser(t, files{"in": "a\nbb\nab\nb\nac\n", "old/go.mod": "module old\ngo 1.16\n",
		"old/job.go": "package main\nvar iter, Call, cap, clear = 1, 2, 3, 4\nfunc Map(_, line string, emit func(int, bool)) { emit(len(line), true) }\n"})
	const want = "length,Stats,Mean\n" + `2,"[{""Lines"":1,""LastBytes"":98},{""Lines"":2,""LastBytes"":197}]",98.33333333333333` + "\n" +
		`1,"[{""Lines"":1,""LastBytes"":98},{""Lines"":1,""LastBytes"":97}]",97.5` + "\n"
	u.equal(u.printed("-format", "csv", "-split", "3", "-keep", testJob("typed"), "in"), want)
	u.contains(u.shell("cat mr-output/.mr-job/scratch/mr-0-*").exits(0).out, `"Values":[{"Lines":1,"LastBytes":97}]}`)
	for _, part := range u.parts("mr-output") {
		u.equal(part[:len("length,Stats,Mean\n")], "length,Stats,Mean\n")
	}
	u.equal(u.printed("-format", "csv", "-sorted", "-reduces", "3", testJob("typed"), "in"), want)
	u.equal(u.printed("-limit", "1", "old", "in"), "1 true\n")
}

func TestWrongTypesAreExplainedWithoutTheCompiler(t *testing.T) {
	const typed = "package main\ntype S struct{ N int }\nfunc Map(_, _ string, emit func(int, S)) {}\n"
	for name, c := range map[string]struct{ source, want string }{
		"unexported": {"package main\ntype S struct{ n int }\nfunc Map(_, _ string, emit func(int, S)) {}\n", "the field main.S.n is unexported"},
		"combine":    {typed + "func Combine(a, b *S) S { return S{} }\n", "its Combine is func(*main.S, *main.S) main.S; accepted:\n  func Combine(a, b main.S) main.S"},
		"reduce":     {typed + "func Reduce(string, []S) int { return 0 }\n", "func Reduce(key int, values []main.S) O"},
		"map":        {"package main\nfunc Map(line string, emit func(int, int)) {}\n", "func Map(filename, line string, emit func(key K, value V))"},
		"hidden":     {typed + "var make = 1\n", "it declares make"},
		"desc":       {"package main\ntype K struct{ N int `mr:\"desc\"` }\nfunc Map(_, _ string, emit func(K, int)) {}\n", `write mr:",desc"`},
		"mistake":    {typed + "func Group(k int) int { return missing }\n", "job.go:4:32: undefined: missing"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{"in": "a\n", "job.go": c.source})
			u.lacks(u.run("job.go", "in").exits(1, c.want).err, "MRAdapt", "mr_adapters")
			u.absent("mr-output")
		})
	}
	t.Run("go build", func(t *testing.T) {
		u := newUser(t, files{"in": "a\n", "job.go": typed})
		u.ok("go", "build", "-buildmode=plugin", "-race="+strconv.FormatBool(*raceBinaries), "job.go")
		u.run("job.so", "in").exits(1, "mr build -o job.so SOURCE")
	})
}

func TestOtherProgramsReadTheCSVBack(t *testing.T) {
	need(t, "python3", "duckdb")
	cells := []string{" lead", "\"quoted\"", "-1", "007", "=1+1", "a\nb", "a\r\nb", "a\rb", "a,b", "a\\\"b", "tab\t", "trail ", "é", "\ufeffmark"}
	var lines string
	var want [][]string
	for _, cell := range slices.Sorted(slices.Values(cells)) {
		lines, want = lines+strconv.Quote(cell)+"\n", append(want, []string{cell, "1"})
	}
	u := newUser(t, files{"in": lines})
	rows := func(p *process) string {
		var got [][]string
		u.check(json.Unmarshal([]byte(p.exits(0).out), &got))
		return fmt.Sprintf("%q", got)
	}
	python := func() string {
		return rows(u.start("python3", "-c", `import csv, json; print(json.dumps([[r["key"], r["value"]] for r in csv.DictReader(open("out.csv", newline="", encoding="utf-8-sig"))]))`))
	}
	u.write(files{"out.csv": u.printed("-format", "csv", probe, "in")})
	u.equal(python(), fmt.Sprintf("%q", want))
	u.equal(rows(u.start("duckdb", "-noheader", "-list", "-c",
		`SELECT to_json(list([key, value] ORDER BY key)) FROM read_csv('mr-output/mr-out-*', header = true, all_varchar = true)`)), fmt.Sprintf("%q", want))
	u.write(files{"out.csv": u.printed("-format", "excel", probe, "in")})
	u.equal(python(), strings.Replace(fmt.Sprintf("%q", want), `"=1+1"`, `"'=1+1"`, 1))
}

func TestALimitCutsWhatAReducerPrints(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(50_000)})
	u.equal(u.printed("-limit", "2", "-mapper", "cat", "-reducer", "cut -f1 | tac", "in"), "line 0049999\nline 0049998\n")
	u.run("-limit", "2", "-reduces", "0", "-o", "other", "-mapper", "cat", "in").exits(2, "-limit")
}

// The reduce stops long before it would come to the end of the damaged file, and so to its checksum.
func TestALimitStillChecksWhatItRead(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(20_000), "pause": "map wait gate\n"})
	job := u.run("-stdout", "-workers", "1", "-limit", "1", "-split", "240000", probe, "in", "pause", "in")
	u.noted("gate", 1)
	u.shell(`sed -i '1s/\[1\]/[7]/' mr-output/.mr-job/scratch/mr-0-*; touch gate.go`).exits(0)
	u.equal(job.exits(0, "its output is missing or damaged").out, "line 0000000 2\n")
}

// The program, its test and the commands come from the page that documents them.
func TestAProgramThatEmbedsTheEngine(t *testing.T) {
	u := newUser(t, nil)
	u.env = append(u.env, "CLONE="+repository)
	u.follow("library.md", 7)

	var long strings.Builder
	for range 400_000 {
		long.WriteString("/a 1\n/b 2\n/c 3\n/d 4\n")
	}
	u.write(files{"long/1": long.String(), "long/2": long.String()})
	u.env = append(u.env, "PATH=", "GOMAXPROCS=1")
	for resumed := false; !resumed; { // A run that is quicker than the kill proves nothing, and is made again.
		u.check(os.RemoveAll(u.path("stats")))
		program := u.start(u.path("pagestats"), "long")
		u.await("a finished map", func() bool {
			journal, _ := os.ReadFile(u.path("stats/.mr-job/journal"))
			return strings.Contains(string(journal), "Finished") || len(u.glob("stats/_SUCCESS")) > 0
		})
		_ = program.cmd.Process.Signal(syscall.SIGKILL) // It may have ended.
		<-program.done
		again := u.ok(u.path("pagestats"), "long")
		u.contains(again.out, "/d,800000,3200000\n")
		resumed = regexp.MustCompile(`resuming the unfinished job: [1-9]`).MatchString(again.err)
	}
}
