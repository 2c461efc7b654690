package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// killOnce starts a command, and kills its whole group as soon as a path exists.
func (u *user) killOnce(path string, command ...string) {
	p := u.start(command...)
	u.await(path, func() bool { return len(u.glob(path)) > 0 })
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // It may have ended.
	<-p.done
}

func (u *user) near(name string, got, want float64) {
	if u.Helper(); !(math.Abs(got-want) < 1e-9) {
		u.Fatalf("%s is %v, want %v", name, got, want)
	}
}

func TestTheExamplesOfSeveralStepsSurviveAKillInEach(t *testing.T) {
	u := newUser(t, nil)
	u.follow("updates.md", 8)
	r := rand.New(rand.NewPCG(1, 1))
	checkTFIDF(u, r)
	checkPageRank(u, r)
}

func checkTFIDF(u *user, r *rand.Rand) {
	const texts, length = 12, 300
	u.ok("rm", "-r", "texts", "counts", "shares", "weights")
	uses := map[string]map[string]float64{}
	for i := range texts {
		name, text := fmt.Sprint("texts/", i), ""
		for range length {
			word := fmt.Sprint("w", r.IntN(1+r.IntN(400)))
			if text += word + "\n"; uses[word] == nil {
				uses[word] = map[string]float64{}
			}
			uses[word][name]++
		}
		u.write(files{name: text})
	}
	var finished string
	for i, step := range []string{"counts", "shares", "weights"} {
		u.killOnce(step+"/.mr-job/journal", "sh", "tfidf.sh")
		if i > 0 {
			finished += u.stamps([]string{"counts", "shares"}[i-1] + "/*")
		}
	}
	said := u.ok("sh", "tfidf.sh").err
	u.equal(u.stamps("counts/* shares/*"), finished)
	if strings.Count(said, "up to date") < 2 {
		u.Fatal("a finished step ran again:\n" + said)
	}
	rows, err := csv.NewReader(strings.NewReader(u.rows("weights", true))).ReadAll()
	u.check(err)
	for _, row := range rows {
		weight, err := strconv.ParseFloat(row[2], 64)
		u.check(err)
		u.near(row[0], weight, uses[row[0]][row[1]]/length*math.Log(texts/float64(len(uses[row[0]]))))
	}
	pairs := 0
	for _, in := range uses {
		pairs += len(in)
	}
	u.equal(fmt.Sprint(len(rows)), fmt.Sprint(pairs))
}

func checkPageRank(u *user, r *rand.Rand) {
	const pages = 60
	links, ranks, text := make([][]string, pages), map[string]float64{}, ""
	for page := range links {
		for range 1 + r.IntN(6) {
			links[page] = append(links[page], fmt.Sprint(r.IntN(pages)))
		}
		list, err := json.Marshal(links[page])
		u.check(err)
		ranks[fmt.Sprint(page)], text = 1, text+fmt.Sprintf(`{"Key":"%d","Value":{"Links":%s,"Rank":1,"Last":0}}`+"\n", page, list)
	}
	u.write(files{"web": text})
	u.ok("go", "-C", repository, "build", "-o", u.path("pagerank"), u.path("pagerank.go"))
	for _, round := range []string{"1", "2", "5"} {
		u.killOnce("round-"+round+"/.mr-job/journal", "./pagerank", "web")
	}
	finished := u.stamps("round-[1-4]/*")
	rounds := strings.Split(strings.TrimSpace(u.ok("./pagerank", "web").out), "\n")
	u.equal(u.stamps("round-[1-4]/*"), finished)
	u.contains(rounds[3], "up to date: true")

	// The last round is the one after the first in which no rank moved.
	count := 0
	for moved, last := true, true; last; count++ {
		next := map[string]float64{}
		for page := range links {
			next[fmt.Sprint(page)] += 0.15
			for _, link := range links[page] {
				next[link] += 0.85 * ranks[fmt.Sprint(page)] / float64(len(links[page]))
			}
		}
		last, moved = moved, false
		for page := range next {
			moved = moved || math.Abs(next[page]-ranks[page]) > 1e-4
		}
		ranks = next
	}
	u.equal(fmt.Sprint(len(rounds)), fmt.Sprint(count))
	for line := range strings.Lines(u.result(fmt.Sprint("round-", count))) {
		var page struct {
			Key   string
			Value struct{ Rank float64 }
		}
		u.check(json.Unmarshal([]byte(line), &page))
		u.near(page.Key, page.Value.Rank, ranks[page.Key])
		delete(ranks, page.Key)
	}
	u.equal(fmt.Sprint(ranks), "map[]")
}
