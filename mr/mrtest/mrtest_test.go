package mrtest

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr"
)

// A witness notes a fatal failure in place of the test.
type witness struct {
	testing.TB
	failure string
}

func (w *witness) Fatalf(format string, args ...any) {
	w.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func try(t *testing.T, combine func(a, b float64) float64, lines ...string) (rows []string, failure string) {
	job := mr.NewJob(func(_, line string, emit func(string, float64)) {
		var key string
		var x float64
		fmt.Sscan(line, &key, &x)
		emit(key, x)
	})
	job.Combine = combine
	w, done := &witness{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		rows = Run(w, job, lines...)
	}()
	<-done
	return rows, w.failure
}

func TestACombineThatSubtractsIsCaught(t *testing.T) {
	for _, lines := range [][]string{{"k 1", "k 2", "k 3"}, {"a 1", "b 1", "k 1", "c 1", "k 2", "k 3"}, append([]string{"x 1", "a 1", "a 2", "a 4"}, strings.Fields("b c d e f g h i j")...), slices.Repeat([]string{"k 1"}, 300)} {
		if _, failure := try(t, func(a, b float64) float64 { return a - b }, lines...); !strings.Contains(failure, "associative") {
			t.Errorf("%.30q gave the failure %q", lines, failure)
		}
	}
}

func TestRoundingIsNot(t *testing.T) {
	rows, failure := try(t, func(a, b float64) float64 { return a + b }, "k 0.1", "k 0.2", "k 0.3", "z 0.1", "z 0.2", "z -0.3")
	if failure != "" || len(rows) != 2 || rows[0] != "k 0.6000000000000001" {
		t.Errorf("got %q and the failure %q", rows, failure)
	}
}

func TestAMeanOfMeansIsCaughtAmongLargeNumbers(t *testing.T) {
	if _, failure := try(t, func(a, b float64) float64 { return (a + b) / 2 }, "k 1700000001", "k 1700003600", "k 1700007200"); failure == "" {
		t.Error("it passed")
	}
}
