package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// hits returns a table of requests by 500 users, of whom those in usersTable have a team.
func hits(seed uint64, rows int) string {
	r := rand.New(rand.NewPCG(seed, 1))
	var text strings.Builder
	text.WriteString("user,page,ms\n")
	for range rows {
		fmt.Fprintf(&text, "%d,/p%d,%d\n", r.IntN(500), r.IntN(50), r.IntN(1000))
	}
	return text.String()
}

func usersTable() string {
	text := "user,team\n"
	for user := range 450 {
		text += fmt.Sprintf("%d,t%d\n", user, user%7)
	}
	return text
}

// slowPages has a join, a correlated subquery, a grouping, a window and a sort.
const slowPages = `
	select team, page, count(*) n, rank() over (partition by team order by count(*) desc) r
	from 'logs' h join 'users.csv' using (user)
	where ms > (select avg(ms) from 'logs' o where o.user = h.user)
	group by team, page qualify r <= 20 order by team, r, page`

// killIn starts a query afresh, and kills it once a step has finished a task. It reports whether the step had tasks
// left.
func (u *user) killIn(step int, isLast bool, command []string) bool {
	u.ok("rm", "-rf", "out")
	journal := fmt.Sprintf("out/.mr-job/step-%d/.mr-job/journal", step)
	if isLast {
		journal = "out/.mr-job/journal"
	}
	p := u.start(command...)
	u.await("a finished task", func() bool {
		return strings.Count(u.readIfThere(journal), "\n") > 2 || p.hasEnded()
	})
	_ = p.cmd.Process.Signal(syscall.SIGKILL) // It may have ended.
	<-p.done
	steps := u.status("out").Steps
	return u.readIfThere("out/_SUCCESS") == "" && steps[step-1].State != "succeeded"
}

func TestAQueryThatIsKilledInAnyStepResumesToTheSameRows(t *testing.T) {
	budgets := map[string]string{"joined in the reduce": "1MiB"}
	if *slow {
		budgets["joined in the map"] = "64MiB"
	}
	for name, memory := range budgets {
		t.Run(name, func(t *testing.T) {
			// The last row shows that the users are text, so every run has a wrong guess behind it.
			u := newUser(t, files{"logs/a": hits(1, 5000), "logs/b": hits(2, 5000) + "007,/p1,5\n", "users.csv": usersTable()})
			command := []string{"mr", "sql", "-o", "out", "-workers=1", "-split=4K", "-reduces=12", "-memory", memory, slowPages}
			u.lacks(u.ok(command...).err, "afresh", "resuming")
			want, count := strings.Join(u.parts("out"), "|"), len(u.status("out").Steps)
			u.equal(u.rows("out", true), strings.SplitN(u.ok("mr", "sql", slowPages).out, "\n", 2)[1])
			cutOff := 0
			for step := 1; step <= count; step++ {
				isCaught := u.killIn(step, step == count, command)
				if !isCaught {
					isCaught = u.killIn(step, step == count, command)
				}
				if !isCaught {
					continue // It is too short to be caught.
				}
				cutOff++
				said := u.ok(command...).err
				u.lacks(said, "afresh")
				u.equal(strings.Join(u.parts("out"), "|"), want)
				for i, s := range u.status("out").Steps[:step-1] {
					if s.Restored < s.Maps.Total+s.Reduces.Total {
						t.Errorf("after a kill in step %d, step %d ran again:\n%s", step, i+1, said)
					}
				}
				u.absent("out/.mr-job/step-*")
			}
			if cutOff < count/2 {
				t.Errorf("only %d of %d steps were cut off", cutOff, count)
			}
		})
	}
}

// updateQuery updates a query's result, checks it against a fresh run, and returns the bytes of the input that the
// largest step mapped.
func (u *user) updateQuery(query string) (mapped int, said string) {
	u.Helper()
	said = u.ok("mr", "sql", "-update", "-o", "kept", query).err
	u.equal(u.rows("kept", true), strings.SplitN(u.ok("mr", "sql", query).out, "\n", 2)[1])
	u.lacks(u.read("kept/.mr-job/history.jsonl")+u.ok("mr", "status", "kept").out, "failed", "first rows")
	s := u.status("kept")
	s = slices.MaxFunc(append(s.Steps, s), func(a, b summary) int { return int(a.InputBytes - b.InputBytes) })
	return int(s.InputBytes - s.Reused.Bytes), said
}

// mapsOnly adds a file to the logs, and checks that an update maps nothing else.
func (u *user) mapsOnly(name, text, query string) {
	u.Helper()
	u.write(files{name: text})
	mapped, said := u.updateQuery(query)
	u.lacks(said, "redoing", "again")
	u.equal(fmt.Sprint(mapped), fmt.Sprint(len(text)))
}

const topPages = `
	select team, page, count(*) n, max(ms), rank() over (partition by team order by count(*) desc) r
	from 'logs' join 'users.csv' using (user) group by team, page qualify r <= 3 order by team, r, page`

func TestAnUpdateOfAJoinReadsOnlyTheNewLogs(t *testing.T) {
	u := newUser(t, files{"logs/b": hits(1, 50_000), "logs/c": hits(2, 50_000), "users.csv": usersTable()})
	u.updateQuery(topPages)
	u.mapsOnly("logs/a", hits(3, 100), topPages)

	u.write(files{"logs/d": hits(4, 20_000) + "007,/p1,5\n"})
	_, said := u.updateQuery(topPages)
	u.contains(said, "reading logs again: its columns or their types have changed")
	u.lacks(said, "redoing", "afresh")
	u.mapsOnly("logs/e", hits(5, 100), topPages)

	u.appendTo("users.csv", "499,t9\n")
	_, said = u.updateQuery(topPages)
	u.contains(said, "step 2: redoing everything: what it holds from an earlier step has changed")
}

func TestAnUpdateKeepsItsTypesWhenTheSampleMovesOn(t *testing.T) {
	for name, odd := range map[string]string{"text": "x", "a number that is ambiguous": "1.200"} {
		t.Run(name, func(t *testing.T) {
			const query = "select count(*) from 'logs' group by k order by 1"
			plain := "k;v\n" + strings.Repeat("10;a\n9;b\n", 10_000)
			u := newUser(t, files{"logs/1": plain, "logs/2": "k;v\n" + odd + ";c\n", "logs/3": plain, "logs/4": plain + plain[4:]})
			u.updateQuery(query)
			u.mapsOnly("logs/5", plain, query) // Of five files, every other one is sampled.
		})
	}
}

func TestAnUpdateComparesWhatAQueryTakesFromTheClock(t *testing.T) {
	u := newUser(t, files{"logs/a": hits(1, 100)})
	const steady = "select count(*) from 'logs' where ms > sign(year(now()))"
	u.updateQuery(steady)
	u.mapsOnly("logs/b", hits(2, 100), steady)
	moving := []string{"mr", "sql", "-update", "-o", "moving", "select count(*) from 'logs' where ms < epoch_ms(now())"}
	u.ok(moving...)
	u.contains(u.ok(moving...).err, "redoing everything: the time that the query reads has moved on")
}

func TestAWrongGuessLeavesNoTrace(t *testing.T) {
	u := newUser(t, files{"logs/a": hits(1, 30_000) + "007,/p1,5\n", "users.csv": usersTable()})
	for _, flag := range []string{"-update", "-overwrite"} {
		u.lacks(u.ok("mr", "sql", flag, "-o", "out"+flag, topPages).err, "afresh", "resuming", "redoing", "again")
		u.lacks(u.read("out"+flag+"/.mr-job/history.jsonl"), "failed", "first rows")
	}
	u.equal(u.ok("mr", "sql", topPages).err, "")

	// A fault that no survey explains is still recorded as it was.
	u.appendTo("logs/a", "1,/p1\n")
	u.start("mr", "sql", "-o", "bad", topPages).exits(1, "logs/a:30003")
	u.contains(u.status("bad").Cause, "logs/a:30003")
}
