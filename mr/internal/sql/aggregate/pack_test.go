package aggregate

import (
	"testing"
	"time"

	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/vector"
)

func TestAMedianSendsEachNumberOnceInFewRecords(t *testing.T) {
	const groups, each = 700, 1600 // These fill the packer twice, and a group's share then needs two packs.
	call := newCall("median", 0)
	call.Types[0] = numberType
	g := &Grouping{Keys: termsOf(call.Types), Calls: []Call{call}}
	var records int
	var counts [groups]int
	u := unpacker{take: func(keys []int32, numbers []*vector.Vector) error {
		for row, key := range keys {
			if numbers[0].Floats[row] != float64(key) {
				t.Fatalf("the group %d got %v", key, numbers[0].Floats[row])
			}
			counts[key]++
		}
		return nil
	}}
	c := g.NewCombiner(Env{time.UTC, order.Space{Memory: 64 << 20}}, func(stream int, b *vector.Batch) error {
		if stream == 0 {
			return nil
		}
		records += b.Rows
		var keys []int32
		for _, key := range b.Columns[0].Ints {
			keys = append(keys, int32(key))
		}
		return u.unpack(keys, b.Columns[1:])
	})
	addKeys(t, c, groups*each, func(i int) int { return i % groups })
	check(t, c.Flush())
	for key, count := range counts {
		if count != each {
			t.Fatalf("the group %d got %d numbers, want %d", key, count, each)
		}
	}
	if records > 5*groups {
		t.Errorf("the numbers took %d records", records)
	}
}
