package mr_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mapreduce/mr"
)

// on returns options that read some text and print the result, and what removes their files.
func on(text string) (options mr.Options, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "input"), []byte(text), 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
	return mr.Options{Inputs: []string{filepath.Join(dir, "input")}, Output: filepath.Join(dir, "output"), Stdout: os.Stdout}, func() { os.RemoveAll(dir) }
}

func Example() {
	job := mr.NewJob(func(_, line string, emit func(string, int)) {
		for word := range strings.FieldsSeq(line) {
			emit(word, 1)
		}
	})
	job.Combine = func(a, b int) int { return a + b }

	options, remove := on("pear plum\nplum\n")
	defer remove()
	if _, err := mr.Run(context.Background(), job, options); err != nil {
		log.Fatal(err)
	}
	// Output:
	// pear 1
	// plum 2
}

// A mean cannot be combined, but a count and a sum can.
func ExampleReduceAll() {
	type Total struct{ Count, Sum float64 }
	job := mr.NewJob(func(_, line string, emit func(string, Total)) {
		var city string
		var degrees float64
		if _, err := fmt.Sscan(line, &city, &degrees); err != nil {
			panic(err)
		}
		emit(city, Total{1, degrees})
	})
	job.Combine = func(a, b Total) Total { return Total{a.Count + b.Count, a.Sum + b.Sum} }
	job.Reduce = mr.ReduceAll(func(_ string, combined []Total) float64 { return combined[0].Sum / combined[0].Count })

	options, remove := on("Oslo -2\nLima 19\nOslo 5\n")
	defer remove()
	options.Format = "csv"
	if _, err := mr.Run(context.Background(), job, options); err != nil {
		log.Fatal(err)
	}
	// Output:
	// key,value
	// Lima,19
	// Oslo,1.5
}

// A key that sorts in falling order, with a limit, makes a ranking.
func ExampleJob_ranking() {
	type Rank struct {
		Length int `mr:",desc"`
	}
	job := mr.NewJob(func(_, line string, emit func(Rank, string)) { emit(Rank{len(line)}, line) })

	options, remove := on("fig\npomegranate\nquince\n")
	defer remove()
	options.Limit = 2
	if _, err := mr.Run(context.Background(), job, options); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 11 pomegranate
	// 6 quince
}

// Reduce gets each user's pages in the order of their times, however many there are.
func ExampleGroupBy() {
	type Click struct {
		User string
		At   time.Time
	}
	job := mr.NewJob(func(_, line string, emit func(Click, string)) {
		fields := strings.Fields(line)
		at, err := time.Parse(time.RFC3339, fields[1])
		if err != nil {
			panic(err)
		}
		emit(Click{fields[0], at}, fields[2])
	})
	job.Group = mr.GroupBy(func(c Click) string { return c.User })
	job.Reduce = mr.ReduceEach(func(_ string, pages iter.Seq[string], emit func(string)) {
		for first := range pages {
			emit(first)
			return
		}
	})

	options, remove := on("u1 2026-01-02T09:30:00Z /pay\nu1 2026-01-02T10:00:00+01:00 /cart\n")
	defer remove()
	if _, err := mr.Run(context.Background(), job, options); err != nil {
		log.Fatal(err)
	}
	// Output: u1 /cart
}

func ExampleNewJobWith() {
	job := mr.NewJobWith(func(count func(string, int64)) func(_, line string, emit func(string, string)) {
		return func(_, line string, emit func(string, string)) {
			if strings.HasPrefix(line, "#") {
				count("comments", 1)
			} else {
				emit(line, "")
			}
		}
	})

	options, remove := on("# fruit\npear\n# more fruit\n")
	defer remove()
	summary, err := mr.Run(context.Background(), job, options)
	fmt.Println(summary.Counters["comments"], err)
	// Output:
	// pear
	// 2 <nil>
}
