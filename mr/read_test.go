package mr_test

import (
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"mapreduce/mr"
)

func ExampleRead() {
	type Sale struct {
		Fruit string
		Price *float64 `mr:"Unit price"`
	}
	options, remove := on("Fruit;unit_price\npear;1,5\nplum;\n")
	defer remove()
	for sale, err := range mr.Read[Sale](options.Inputs...) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(sale.Fruit, sale.Price != nil && *sale.Price > 1)
	}
	// Output:
	// pear true
	// plum false
}

func ExampleReadWith() {
	type Entry struct{ Level, Message string }
	options, remove := on("10:00:00 ERROR no disk\n  at save (store.go:7)\n10:00:05 INFO saved\n")
	defer remove()
	options.Layout, options.Multiline = "$clock $level $message", true
	for entry, err := range mr.ReadWith[Entry](options) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", entry.Level, entry.Message)
	}
	// Output:
	// ERROR "no disk\n  at save (store.go:7)"
	// INFO "saved"
}

func ExampleReadWith_dates() {
	type Visit struct{ At time.Time }
	options, remove := on("at,page\n05/01/2026 09:00,/a\n")
	defer remove()
	options.Dates, options.Zone = "dmy", "Asia/Tokyo"
	for visit, err := range mr.ReadWith[Visit](options) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(visit.At.UTC())
	}
	// Output: 2026-01-05 00:00:00 +0000 UTC
}

func TestReadTakesAJobsOutputAndStopsAtABadRecord(t *testing.T) {
	type total struct {
		Key   string
		Value int
	}
	options := input(t, "x,value\n\"a\nb\",1\n\xff,2\n\"a\nb\",3\n")
	options.Encoding = "bytes"
	job := mr.NewJob(func(_ string, r map[string]string, emit func(string, int)) { emit(r["x"], len(r)) })
	job.Combine = func(a, b int) int { return a + b }
	for _, format := range []string{"csv", "jsonl", "excel"} {
		options.Format, options.Compress, options.Sorted = format, format == "csv", true
		printed(t, job, options)
		var got []string
		for row, err := range mr.Read[total](options.Output, options.Inputs[0]) {
			got = append(got, fmt.Sprintf("%q %d %v", row.Key, row.Value, err != nil))
		}
		if want := `"a\nb" 4 false,"\xff" 2 false,"" 0 true`; strings.Join(got, ",") != want {
			t.Errorf("from %s: got %s", format, got)
		}
	}
	for line := range mr.Read[string](options.Inputs...) {
		if line != "x,value" {
			t.Errorf("the first line is %q", line)
		}
		break
	}
}
