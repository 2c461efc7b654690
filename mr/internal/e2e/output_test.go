package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestSuccessLeavesOnlyTheResultAndTheHistory(t *testing.T) {
	u := newUser(t, files{"in": "map note pids\na\na\n", "mr-output/notes": "mine"})
	u.run("-reduces", "2", probe, "in").exits(0, "succeeded", "lines = 3", "in mr-output")
	u.equal(u.shell("find mr-output -type f | LC_ALL=C sort; ls $TMPDIR").exits(0).out,
		"mr-output/.mr-job/history.jsonl\nmr-output/_SUCCESS\nmr-output/mr-out-0\nmr-output/mr-out-1\nmr-output/notes\n")
	u.awaitGone(u.noted("pids", 1)...)
	var s summary
	u.check(json.Unmarshal([]byte(u.read("mr-output/_SUCCESS")), &s))
	u.equal(fmt.Sprint(s.State, s.Maps, s.Reduces, s.Counters["lines"], s.Counters["mr.output.records"]), "succeeded{1 1} {2 2} 3 2")
	u.equal(u.run("-overwrite", "-quiet", probe, "in").exits(0).err, "")
}

func TestOverwriting(t *testing.T) {
	u := newUser(t, files{"old": "a\n", "new": "b\n"})
	u.run(probe, "old").exits(0)
	u.run(probe, "new").exits(2, "-overwrite")
	u.equal(fmt.Sprint(len(u.parts("mr-output")), u.result("mr-output")), "10a 1\n")
	u.run("-overwrite", "-reduces", "3", probe, "new").exits(0)
	u.equal(fmt.Sprint(len(u.parts("mr-output")), u.result("mr-output")), "3b 1\n")
}

func TestALongAndAwkwardOutputPath(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	dir := strings.Repeat("résumé de l'été ", 9)
	u.equal(u.printed("-o", dir, probe, "in")+u.result(dir)+u.status(dir).State, "a 1\na 1\nsucceeded")
}

func TestScratchElsewhere(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(3000) + "map wait gate\n"})
	scratch, err := os.MkdirTemp("/dev/shm", "mr-") // another file system, where there is one
	if err != nil {
		scratch = t.TempDir()
	}
	defer os.RemoveAll(scratch)
	u.check(os.WriteFile(scratch+"/mine", nil, 0o666))
	job := u.run("-scratch", scratch, "-memory", "16KiB", probe, "in")
	u.noted("gate", 1)
	u.contains(u.ok("find", scratch).out, "/spill-")
	u.lacks(u.ok("find", ".", u.temp).out, "spill")
	u.write(files{"gate.go": ""})
	job.exits(0)
	u.equal(u.ok("ls", "-A", scratch).out, "mine\n")
	u.counter("mr.output.records", 3001)
}

func TestKeptIntermediatesAreSortedJSON(t *testing.T) {
	u := newUser(t, files{"in": "b\na\nc\nb\n"})
	u.run("-keep", "-reduces", "1", probe, "in").exits(0)
	kept := u.glob("mr-output/.mr-job/scratch/*")
	u.equal(fmt.Sprint(len(kept), u.read(kept[0])), `1{"Key":"a","Values":[1]}`+"\n"+`{"Key":"b","Values":[1,1]}`+"\n"+`{"Key":"c","Values":[1]}`+"\n")
}

func TestFormats(t *testing.T) {
	u := newUser(t, files{"in": "a b\n", "newline": `"a\nb"`, "return": `"a\rb"`, "tab": "a\tb"})
	for format, want := range map[string]string{"text": "a b 1\n", "tsv": "a b\t1\n", "jsonl": `{"Key":"a b","Value":"1"}` + "\n", "value": "1\n"} {
		u.equal(u.printed("-format", format, probe, "in"), want)
	}
	u.equal(u.printed("-format", "jsonl", probe, "newline"), `{"Key":"a\nb","Value":"1"}`+"\n")
	for _, name := range []string{"newline", "return"} {
		u.run("-overwrite", probe, name).exits(1, "has a newline", "-format jsonl")
	}
	u.run("-overwrite", "-format", "tsv", probe, "tab").exits(1, "tab", "-format jsonl")
}

func TestStdoutIsTheResultAlone(t *testing.T) {
	u := newUser(t, files{"noisy": "map print noise\n", "many": numberedLines(50_000)})
	u.equal(u.run("-stdout", probe, "noisy").exits(0, "noise\n").out, "map print noise 1\n")
	u.equal(u.shell("mr run -o other -stdout "+probe+" many | head -2").exits(0).out, "line 0000000 1\nline 0000001 1\n")
}

func TestSortedIsBalancedAndTheSameEachTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	lines := make([]string, 60_000)
	for i := range lines {
		lines[i] = fmt.Sprintf("shared-prefix-%09.0f-%d v\n", 1e6*r.ExpFloat64(), i)
	}
	u := newUser(t, files{"a": strings.Join(lines[:50_000], ""), "b.gz": gzipped(strings.Join(lines[50_000:], ""))})
	u.run("-sorted", "-reduces", "12", "sort", "a", "b.gz").exits(0)
	u.counter("mr.map.records.in", 60_000)
	parts := u.parts("mr-output")
	slices.Sort(lines)
	u.equal(strings.Join(parts, ""), strings.Join(lines, ""))
	for n, part := range parts {
		if count := strings.Count(part, "\n"); count < 4000 || count > 6000 {
			t.Errorf("output %d has %d lines, where 5000 is even", n, count)
		}
	}
	u.run("-sorted", "-reduces", "12", "-o", "again", "-workers", "3", "-split", "70K", "-memory", "1M", "sort", "a", "b.gz").exits(0)
	u.equal(strings.Join(u.parts("again"), "|"), strings.Join(parts, "|"))
}

func TestMapOnlyKeepsInputOrder(t *testing.T) {
	u := newUser(t, files{"in/2": "z 1\nb 2\n", "in/10": "m 3\na 4\n"})
	u.equal(u.printed("-reduces", "0", "-split", "4", "sort", "in"), "z 1\nb 2\nm 3\na 4\n")
	u.equal(strings.Join(u.parts("mr-output"), "|"), "z 1\n|b 2\n|m 3\n|a 4\n")
	u.run("-reduces", "0", "-o", "other", "wc", "in").exits(2, "Combine")
}

func TestFloatsAndPartition(t *testing.T) {
	u := newUser(t, files{"in": "1 0.5\n0 1e300\n1 0.25\n2 NaN\n", "stray": "7 1\n"})
	u.run("-reduces", "3", "-split", "6", testJob("sum"), "in").exits(0)
	u.equal(strings.Join(u.parts("mr-output"), "|"), "0 1e+300\n|1 0.75\n|2 NaN\n")
	u.run("-overwrite", "-reduces", "3", testJob("sum"), "stray").exits(1, `Partition("7", 3) returned 7`)
	u.run("-overwrite", "-sorted", testJob("sum"), "in").exits(2, "-sorted", "Partition")
}

func TestAHotKeyIsSpilledAndStreamed(t *testing.T) {
	u := newUser(t, files{"in": strings.Repeat("hot\n", 2_000_000)})
	u.equal(u.printed("-memory", "256KiB", "-split", "1G", probe, "in"), "hot 2000000\n")
	if spills := u.status("mr-output").Counters["mr.spills"]; spills < 10 {
		t.Errorf("only %d spills", spills)
	}
}
