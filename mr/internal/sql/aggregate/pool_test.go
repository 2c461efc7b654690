package aggregate

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/sql/order"
)

// One pool serves group after group, so nothing of a group that spilled may count for the next.
func TestOnePoolGivesEachGroupsMedian(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	p := newPool(big.NewRat(1, 2), order.Space{Prefix: t.TempDir() + "/pool", Meter: progress.NewMeter()})
	for _, size := range []int{3, 301, 1, 5, 1001, 65, 7} {
		values := make([]int, size)
		for i := range values {
			values[i] = r.IntN(200) - 100
			if err := p.add(float64(values[i])); err != nil {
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
