package e2e

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

var memoryRows = flag.Int("memory-rows", 0, "rows of 120 bytes, an even number, for the test of a query's memory")

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMiB waits for a process to end, and returns the most memory that it was seen to have held. The figure that comes
// with an exit status would not do, since a child inherits that from the test.
func (p *process) peakMiB() (peak int) {
	for !p.hasEnded() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)) // It may have just ended.
		if found := highWaterMark.FindSubmatch(status); found != nil {
			kiB, _ := strconv.Atoi(string(found[1]))
			peak = max(peak, kiB>>10)
		}
		time.Sleep(5 * time.Millisecond)
	}
	return peak
}

// writeWideTable writes a table in which one is always 1, n takes each value below rows once, and text is n in 100
// letters and digits.
func (u *user) writeWideTable(name string, rows int) {
	file, err := os.Create(u.path(name))
	u.check(err)
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "one,n,text")
	const prime = 1_000_003
	for i := range rows {
		fmt.Fprintf(out, "1,%d,t%099[1]d\n", i*prime%rows)
	}
	u.check(cmp.Or(out.Flush(), file.Close()))
}

func TestAQueryStaysWithinItsMemory(t *testing.T) {
	if *memoryRows == 0 || runtime.GOOS != "linux" {
		t.Skip("it needs -memory-rows, and Linux")
	}
	// The allowance is for the program itself and its blocks of input. The manual gives the same figure.
	const budget, allowance = 8, 64
	u, rows := newUser(t, nil), *memoryRows
	u.writeWideTable("t.csv", rows)
	// On a busy machine, a concurrent collector falls behind by a random amount.
	u.env = append(u.env, "GODEBUG=gcstoptheworld=1")
	numbers := strings.NewReplacer("ROWS", fmt.Sprint(rows), "LAST", fmt.Sprint(rows-1), "HALF", fmt.Sprint(rows/2))
	for name, c := range map[string]struct{ query, want string }{
		"many groups": {`select count(*), max(c), max(length(text)) from (select text, count(*) c from t group by text)`,
			"ROWS,1,100"},
		"one group": {`select count(distinct text), sum(distinct n) = sum(n), median(n) + 0.5, quantile_cont(n, 1),
			substr(quantile_disc(text, 1), 2)::int, substr(mode(text), 2)::int, first(n order by text desc),
			arg_min(n, text), count_if(n > 0), round(corr(n, n)), stddev(one), bool_and(n >= 0) from t group by one`,
			"ROWS,true,HALF,LAST,LAST,0,LAST,0,LAST,1,0,true"},
		"long results": {`select sum(length(s)) // 100 from (select string_agg(text, '') s from t group by n // 2000)`,
			"ROWS"},
		"neither side fits": {`select count(*), count_if(a.n = b.n) from t a full join t b on a.text = b.text`,
			"ROWS,ROWS"},
		"one key on both sides": {`select count(*), max(length(a.text)) from t a
			semi join t b on a.one = b.one and a.text >= b.text`, "ROWS,100"},
		"pairs of one key": {`select count(b.text) // 3, max(length(a.text)) from t a
			left join t b on greatest(a.n - 1, 1) = b.one`, "ROWS,100"},
		"one partition": {`select max(r), count_if(later > text), min(c), count_if(top = text), max(d) from (select text,
			row_number() over w r, lead(text, HALF) over w later, count(*) over (partition by one) c,
			min(text) over (w rows between current row and unbounded following) top, count(distinct text) over w d
			from t window w as (partition by one order by n))`, "ROWS,HALF,ROWS,ROWS,ROWS"},
	} {
		p := u.start("mr", "sql", "-workers=1", fmt.Sprint("-memory=", budget, "MiB"), numbers.Replace(c.query), "t.csv")
		peak := p.peakMiB()
		_, got, _ := strings.Cut(p.exits(0).out, "\n")
		t.Logf("%s: %d MiB", name, peak)
		if want := numbers.Replace(c.want) + "\n"; got != want || peak > budget+allowance {
			t.Errorf("%s: got %q in %d MiB, want %q in %d", name, got, peak, want, budget+allowance)
		}
	}
}
