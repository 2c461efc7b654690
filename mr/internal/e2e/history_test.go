package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var histories = flag.Int("histories", 1, "how many random histories each kind of job is updated through")

// A history changes a folder of CSV files at random, as the days change one of logs.
type history struct {
	*user
	*rand.Rand
	made int // rows
	// owed has, for each file that stops within a row, the rest of that row.
	owed map[string]string
	// hasCodes says that a file comes and goes whose last row makes text of the numbers in v.
	hasCodes bool
}

func (h *history) text(rows int) (text string) {
	for range rows {
		h.made++
		text += fmt.Sprintf([]string{"k%d,%d\n", "k%d,%d\n", "k%d,%d\r\n", "\"k%d\nx\",%d\n", "k%d,\"%d\"\n"}[h.IntN(5)], h.IntN(9), h.made)
	}
	return text
}

func (h *history) newName() string { return fmt.Sprint("logs/", h.IntN(1_000_000)) }

func (h *history) add(count, rows int) string {
	for range count {
		h.write(files{h.newName(): "k,v\n" + h.text(rows)})
	}
	return fmt.Sprint("added ", count)
}

func (h *history) changeType() string {
	const name = "logs/codes"
	if h.readIfThere(name) != "" {
		h.check(os.Remove(h.path(name)))
		return "removed " + name
	}
	h.write(files{name: "k,v\n" + h.text(300) + "k1,0099\n"})
	return "added " + name
}

// change returns what it did, for the message of a failure.
func (h *history) change() string {
	if h.hasCodes && h.IntN(5) == 0 {
		return h.changeType()
	}
	names := h.glob("logs/[0-9]*")
	if len(names) < 2 || h.IntN(5) == 0 {
		return h.add(1, h.IntN(200))
	}
	name := names[h.IntN(len(names))]
	if h.IntN(2) == 0 {
		name = slices.MaxFunc(names, func(a, b string) int { return len(h.read(a)) - len(h.read(b)) })
	}
	old, owed, kind := h.read(name), h.owed[name], h.IntN(10)
	delete(h.owed, name)
	switch plain := !strings.HasSuffix(name, ".gz"); {
	case plain && kind < 3:
		more := h.text(1 + h.IntN(40))
		cut := []int{len(more), h.IntN(len(more))}[h.IntN(2)]
		h.appendTo(name, owed+more[:cut])
		h.owed[name] = more[cut:]
		return "grew " + name
	case plain && kind < 5 && strings.Contains(old[len(old)/2:], "k1"):
		info, err := os.Stat(h.path(name))
		h.check(err)
		at := len(old)/2 + strings.Index(old[len(old)/2:], "k1") // out of sight of a look at both ends
		h.write(files{name: old[:at] + "k2" + old[at+2:]})
		h.check(os.Chtimes(h.path(name), time.Time{}, info.ModTime()))
		h.owed[name] = owed
		return "rewrote " + name
	case plain && kind == 5:
		cut := max(h.IntN(len(old)), len("k,v\n"))
		h.check(os.Truncate(h.path(name), int64(cut)))
		h.owed[name] = old[cut:] + owed
		return "shortened " + name
	case plain && kind == 6:
		h.appendTo(name, owed)
		h.ok("gzip", name)
		return "compressed " + name
	case kind == 9:
		h.check(os.Remove(h.path(name)))
		return "removed " + name
	}
	renamed := h.newName() + filepath.Ext(name)
	h.check(os.Rename(h.path(name), h.path(renamed)))
	h.owed[renamed] = owed
	return "renamed " + name + " to " + renamed
}

func TestAnUpdateEqualsAFreshRunAfterAnyHistory(t *testing.T) {
	for name, job := range map[string][]string{
		"lines in order":   {"run", "JOB", "lines.go"},
		"records in order": {"run", "-skip-bad", "9999", "JOB", "records.go"},
		"map only":         {"run", "-reduces", "0", "JOB", "sort"},
		"command":          {"run", "-mapper", `awk '{ print NR % 3 "\t" $0 }'`, "-reducer", "cat", "JOB"},
		"query":            {"sql", "-skip-bad", "9999", "JOB", "select k, count(*) n, sum(v), median(v) group by k order by n"},
		"query with ties":  {"sql", "-skip-bad", "9999", "JOB", "select v, k order by k"},
		"join and window": {"sql", "-skip-bad", "9999", "JOB", `select kind, k, sum(v) s,
			rank() over (partition by kind order by sum(v)) from logs left join 'kinds.csv' using (k) group by kind, k order by all`},
		"join in a reduce": {"sql", "-skip-bad", "9999", "-memory", "1M", "JOB", `select k, v, lag(v) over (partition by kind order by v, k)
			from logs a join 'kinds.csv' using (k) where v >= (select avg(v) from logs b where b.k = a.k) order by all`},
		"changing types": {"sql", "-skip-bad", "9999", "JOB", "select k, v, count(*) where v > '50' group by all order by all"},
	} {
		for seed := range uint64(*histories) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				const reduce = "func Reduce(_ string, values []string) string { return fmt.Sprintf(\"%q\", values) }\n"
				u := newUser(t, files{
					"kinds.csv": "k,kind\nk1,odd\nk2,even\nk3,odd\nk4,even\nk4,square\nk9,odd\n",
					"lines.go": "package main\nimport \"fmt\"\n" + reduce + "var count func(string, int64)\n" +
						"func Setup(_ map[string]string, c func(string, int64)) error { count = c; return nil }\n" +
						"func Map(_, line string, emit func(string, string)) { count(\"bytes\", int64(len(line))); emit(fmt.Sprint(len(line)), line) }\n",
					"records.go": "package main\nimport \"fmt\"\n" + reduce + "type Row struct{ K string; V int }\n" +
						"func Map(_ string, r Row, emit func(string, string)) { emit(fmt.Sprintf(\"%q\", r.K), fmt.Sprint(r.V)) }\n",
				})
				h := &history{user: u, Rand: rand.New(rand.NewPCG(seed, uint64(len(name)))), owed: map[string]string{}}
				h.hasCodes = name == "changing types"
				h.follow(job)
			})
		}
	}
}

func (h *history) follow(job []string) {
	splits := []string{"700", "2000", "20K", "100K"}
	split, place := splits[h.IntN(len(splits))], slices.Index(job, "JOB")
	start := func(flags ...string) *process {
		return h.start(slices.Concat([]string{"mr"}, job[:place], flags, []string{"-workers", "2", "-split", split}, job[place+1:], []string{"logs"})...)
	}
	outcome := func(dir string) string {
		s := h.status(dir)
		maps.DeleteFunc(s.Counters, func(name string, _ int64) bool { return strings.HasPrefix(name, "mr.") && name != "mr.map.records.in" })
		return fmt.Sprint(h.rows(dir, job[0] == "sql"), s.Counters, s.Skipped)
	}
	h.add(1, 1500)
	h.add(17, 3) // So many at once share maps.
	reused := 0
	for range shortOrLong(7, 16) {
		for range 1 + h.IntN(3) {
			h.Log(h.change())
		}
		if h.IntN(12) == 0 {
			split = splits[h.IntN(len(splits))]
		}
		if h.IntN(3) == 0 {
			p := start("-update", "-o", "kept")
			time.Sleep(time.Duration(h.IntN(150)) * time.Millisecond)
			_ = p.cmd.Process.Signal(syscall.SIGKILL) // It may have ended.
			<-p.done
			if h.IntN(2) == 0 {
				continue
			}
		}
		fresh, update := start("-overwrite", "-o", "fresh"), start("-update", "-o", "kept")
		if <-fresh.done; !fresh.cmd.ProcessState.Success() {
			fresh.exits(1, "quote")
			update.exits(1, "quote")
			for name, rest := range h.owed {
				h.appendTo(name, rest)
			}
			clear(h.owed)
			continue
		}
		h.Log(update.exits(0).err)
		h.equal(outcome("kept"), outcome("fresh"))
		reader := h.status("kept")
		if reader.Steps != nil { // A step that reads only kinds.csv does not count.
			reader = reader.Steps[max(slices.IndexFunc(reader.Steps, func(s summary) bool { return s.InputBytes > 100 }), 0)]
		}
		reused += reader.Reused.Tasks
	}
	if reused == 0 {
		h.Error("no update reused anything")
	}
}
