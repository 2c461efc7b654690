package aggregate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"mapreduce/mr/internal/base/progress"
)

// One pool serves group after group, so nothing of a group that spilled may count for the next.
func TestOnePoolGivesEachGroupsMedian(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	p := newPool("0.5", 0, t.TempDir()+"/pool", progress.NewMeter())
	for _, size := range []int{3, 301, 1, 5, 1001, 65, 7} {
		values := make([]int, size)
		for i := range values {
			values[i] = r.IntN(200) - 100
			if err := p.add(fmt.Sprint(values[i], " ")); err != nil {
				t.Fatal(err)
			}
		}
		slices.Sort(values)
		got, err := p.quantile()
		if err := errors.Join(err, p.empty()); err != nil || got != float64(values[size/2]) {
			t.Fatalf("the median of %d values is %v (%v), want %d", size, got, err, values[size/2])
		}
	}
}
