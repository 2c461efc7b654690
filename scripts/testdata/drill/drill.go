// Drill is the file job of test-mr.sh and chaos.sh. It lists where each word
// is, in input order, and meanwhile behaves as the variable DRILL says.
package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mapreduce/mr"
)

func Map(filename, contents string) (records []mr.KeyValue) {
	behave("map")
	for i, word := range strings.Fields(contents) {
		records = append(records, mr.KeyValue{Key: word, Value: fmt.Sprint(filepath.Base(filename), ":", i)})
	}
	return records
}

func Reduce(key string, places []string) string {
	if key == "the" || key == "is" { // which are in different partitions
		behave("reduce")
	}
	return strings.Join(places, " ")
}

func behave(phase string) {
	switch os.Getenv("DRILL") {
	case "count":
		mark("called-" + phase)
	case "slow":
		time.Sleep(300 * time.Millisecond)
	case "meet-" + phase:
		meet()
	case "unreliable":
		// Each phase has one sure crash and one sure stall, and more by chance.
		if os.Mkdir("crashed-"+phase, 0o777) == nil || rand.IntN(3) == 0 {
			os.Exit(1)
		}
		if os.Mkdir("stalled-"+phase, 0o777) == nil || rand.IntN(4) == 0 {
			time.Sleep(2 * time.Second)
		}
	}
}

// meet leaves the mark "met" if another worker is in here at the same time.
func meet() {
	defer os.Remove(mark("present"))
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline) && count("met") == 0; time.Sleep(time.Millisecond) {
		if count("present") > 1 {
			mark("met")
		}
	}
}

func mark(name string) string {
	path, err := os.MkdirTemp(".", name+".")
	if err != nil {
		panic(err)
	}
	return path
}

func count(name string) int {
	marks, _ := filepath.Glob(name + ".*")
	return len(marks)
}
