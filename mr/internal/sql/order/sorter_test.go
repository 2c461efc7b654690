package order

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/sql/vector"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newTestSorter returns a sorter that is closed when the test ends, and must then have left no file.
func newTestSorter(t *testing.T, memory int) *Sorter {
	dir := t.TempDir()
	s, err := NewSorter(Space{Memory: memory, Prefix: dir + "/sort", Meter: progress.NewMeter()})
	check(t, err)
	t.Cleanup(func() {
		check(t, s.Close())
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("the sorter left %v (%v)", left, err)
		}
	})
	return s
}

func addRandomRecords(t *testing.T, r *rand.Rand, s *Sorter, all []Record, n int) []Record {
	shared, letters, length := strings.Repeat("k", r.IntN(20)), 1+r.IntN(1<<r.IntN(9)), 1+r.IntN(20)
	for range n {
		text := make([]byte, r.IntN(length))
		for i := range text {
			text[i] = byte(r.IntN(letters))
		}
		record := Record{Key: string(appendText([]byte(shared), string(text))), Row: strconv.Itoa(len(all))}
		record.Group = r.IntN(len(record.Key))
		if r.IntN(500) == 0 {
			record.Row = strings.Repeat("larger than memory", 500)
		}
		check(t, s.Add(record))
		all = append(all, record)
	}
	slices.SortStableFunc(all, func(a, b Record) int { return strings.Compare(a.Key, b.Key) })
	return all
}

func checkReads(t *testing.T, reader *Reader, all []Record, start, count int) {
	t.Helper()
	for i := start; i < start+count; i++ {
		index := reader.Index()
		peeked, _ := reader.Peek()
		got, ok := reader.Next()
		if ok != (i < len(all)) || ok && (got != all[i] || peeked != got || index != i) {
			t.Fatalf("record %d of %d is %+v, %v, with the index %d", i, len(all), got, ok, index)
		}
	}
	check(t, reader.Err())
}

func TestSorterAgreesWithAStableSort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, memory := range []int{0, 20 << 10, 4 << 20} {
		s := newTestSorter(t, memory)
		for _, n := range []int{0, 1, 33, 5000, 2, 300} {
			var all []Record
			for range 2 { // More may be added after a sort.
				all = addRandomRecords(t, r, s, all, n)
				reader, err := s.Sort()
				check(t, err)
				checkReads(t, reader, all, 0, len(all)+1)
			}
			if s.Len() != len(all) {
				t.Fatalf("Len is %d, want %d", s.Len(), len(all))
			}
			check(t, s.Reset())
		}
	}
}

func TestReadersMoveIndependently(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	for _, memory := range []int{0, 256 << 10, 4 << 20} {
		s := newTestSorter(t, memory)
		all := addRandomRecords(t, r, s, nil, 20_000)
		first, err := s.Sort()
		check(t, err)
		readers := []*Reader{first, first.Clone(), first.Clone()}
		for range 3000 {
			i := r.IntN(len(readers))
			place := readers[i].Index()
			switch r.IntN(3) {
			case 0:
				other := readers[r.IntN(len(readers))]
				readers[i], place = other.Clone(), other.Index()
			case 1:
				reach := 1 << r.IntN(16)
				place = min(max(place+r.IntN(2*reach)-reach, 0), len(all))
				readers[i].MoveTo(place)
			}
			checkReads(t, readers[i], all, place, r.IntN(20))
		}
	}
}

func TestAStoppedMeterEndsASort(t *testing.T) {
	s := newTestSorter(t, 0)
	addRandomRecords(t, rand.New(rand.NewPCG(3, 1)), s, nil, 1000)
	cause := errors.New("enough")
	s.space.Meter.Stop(cause)
	if _, err := s.Sort(); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestAReaderReportsARunThatWasCutShort(t *testing.T) {
	s := newTestSorter(t, 0)
	addRandomRecords(t, rand.New(rand.NewPCG(4, 1)), s, nil, 1000)
	reader, err := s.Sort()
	check(t, err)
	check(t, s.spill.file.Truncate(s.spill.size/2))
	for ok := true; ok; {
		_, ok = reader.Next()
	}
	if reader.Err() == nil {
		t.Errorf("read %d records of 1000 with no error", reader.Index())
	}
}

func TestASorterUsesNoMoreMemoryThanItsOffsetsReach(t *testing.T) {
	if s := newTestSorter(t, 6<<30); s.space.Memory > 1<<32-1 {
		t.Errorf("it would hold %d bytes", s.space.Memory)
	}
}

func TestLoaderSortsByGroupThenStreamThenOrder(t *testing.T) {
	types := []vector.Type{vector.Dynamic, vector.Computed(vector.Number)}
	layout := Layout{Group: []Term{{Type: types[0]}}, Mode: AsTyped, Streams: []Stream{
		{Types: types}, {Types: types, Order: []Term{{Type: types[1], Descending: true}}},
	}}
	s, loader := newTestSorter(t, 0), NewLoader(layout, time.UTC)
	check(t, loader.Load(s, 1, "b|1|10|2|b|~0|b|3|"))
	check(t, loader.Load(s, 0, "b|5|9|1|b|4|"))
	reader, err := s.Sort()
	check(t, err)
	var got []string
	groups := map[string]bool{}
	for record, ok := reader.Next(); ok; record, ok = reader.Next() {
		got = append(got, strconv.Itoa(StreamOf(record))+":"+record.Row)
		groups[record.Key[:record.Group]] = true
	}
	const want = "0:9|1| 1:10|2| 0:b|5| 0:b|4| 1:b|3| 1:b|1| 1:b|~0|"
	if strings.Join(got, " ") != want || len(groups) != 3 {
		t.Errorf("got %q in %d groups, want %s", got, len(groups), want)
	}
}
