package mr_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mapreduce/mr"
)

func TestAYearOfUpdatesLeavesMapsInProportionToTheInput(t *testing.T) {
	t.Parallel()
	const days, lines, split = 365, 50, 8 << 10
	dir := t.TempDir()
	log, err := os.Create(dir + "/log")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	job := mr.NewJob(func(_, line string, emit func(string, int64)) { emit("lines", 1) })
	job.Combine = func(a, b int64) int64 { return a + b }
	options := mr.Options{Inputs: []string{log.Name()}, Output: dir + "/out", Update: true, Version: "1", Reduces: 1, Split: split, Workers: 1, Memory: 1 << 20}
	for day := 1; day <= days; day++ {
		if _, err := log.WriteString(strings.Repeat("ab\n", lines)); err != nil {
			t.Fatal(err)
		}
		s, err := mr.Run(t.Context(), job, options)
		if err != nil {
			t.Fatal(err)
		}
		kept, _ := filepath.Glob(dir + "/out/.mr-job/scratch/*")
		if mapped := s.InputBytes - s.Reused.Bytes; int64(s.Maps) > 4*s.InputBytes/split+9 || len(kept) != s.Maps || mapped > 2*split {
			t.Fatalf("day %d has %d maps and %d files for %d bytes, and mapped %d", day, s.Maps, len(kept), s.InputBytes, mapped)
		}
		if text, err := os.ReadFile(dir + "/out/mr-out-0"); string(text) != "lines "+strconv.Itoa(day*lines)+"\n" {
			t.Fatalf("day %d gave %q, %v", day, text, err)
		}
	}
	for _, options.Version = range []string{"2", "", ""} {
		if s, err := mr.Run(t.Context(), job, options); err != nil || s.Reused.Tasks > 0 {
			t.Errorf("with the version %q, it reused %+v: %v", options.Version, s.Reused, err)
		}
	}
}
