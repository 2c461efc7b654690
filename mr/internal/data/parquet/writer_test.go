package parquet

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/parquet/encoding"
)

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(12) {
		maxRows := []int{20, 700, 1500, 1500}[seed%4]
		data, want := writeRandom(t, seed, int(seed), maxRows, []int{1, 300 << 10, 2 << 20, 64 << 20}[seed%4])
		got, err := readAll(data)
		check(t, err)
		if err := difference(got, want); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func writeColumn(typ Type, v Vector, memory int) ([]byte, error) {
	var file bytes.Buffer
	w, err := NewWriter(&file, []Field{{"c", typ}}, memory)
	if err != nil {
		return nil, err
	}
	err = errors.Join(w.Write([]Vector{v}), w.Close())
	return file.Bytes(), err
}

func texts(values ...string) Vector { return Vector{Form: Texts, Texts: values} }

func TestCanonicalText(t *testing.T) {
	wide := Type{Kind: Decimal, Precision: 38, Scale: 2}
	nines := strings.Repeat("9", 36)
	for _, c := range []struct {
		typ    Type
		vector Vector
		want   string
	}{
		{wide, texts("-"+nines+".99", nines, "+.5", "001.500"), "-" + nines + ".99 " + nines + ".00 0.50 1.50"},
		{wide, texts("-184467440737095516.16", "92233720368547758.08"), "-184467440737095516.16 92233720368547758.08"},
		{wide, Vector{Ints: []int64{math.MinInt64, -1}}, "-92233720368547758.08 -0.01"},
		{Type{Kind: Decimal, Precision: 3, Scale: 1}, texts("-12.5", "0"), "-12.5 0.0"},
		{Type{Kind: Date}, Vector{Ints: []int64{-microsPerDay}}, "1969-12-31"},
		{Type{Kind: Timestamp, UTC: true}, Vector{Ints: []int64{-1500}}, "1969-12-31T23:59:59.9985Z"},
		{Type{Kind: Timestamp}, Vector{Ints: []int64{0}}, "1970-01-01T00:00:00"},
	} {
		data, err := writeColumn(c.typ, c.vector, 1<<20)
		check(t, err)
		table, err := readAll(data)
		check(t, err)
		if got := string(bytes.Join(table[0].Cells, []byte(" "))); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestWriterRefusesWhatItCannotStore(t *testing.T) {
	price := Type{Kind: Decimal, Precision: 4, Scale: 2}
	for want, c := range map[string]struct {
		typ    Type
		vector Vector
	}{
		"100.00 is not a decimal(4,2)": {price, Vector{Ints: []int64{10000}}},
		`"100" is not a`:               {price, texts("100")},
		`"0.001" is not a`:             {price, texts("0.001")},
		`"1e" is not a`:                {price, texts("1e")},
		`"-" is not a`:                 {price, texts("-")},
		"not the start of a day":       {Type{Kind: Date}, Vector{Ints: []int64{1}}},
		"2 is not a boolean":           {Type{Kind: Boolean}, Vector{Ints: []int64{2}}},
		"not valid UTF-8":              {Type{Kind: Text}, texts("\xff")},
		"is not 1 rows of integer":     {Type{Kind: Integer}, texts("1")},
		"decimal(39,0) is not":         {Type{Kind: Decimal, Precision: 39}, Vector{}},
		"interval is not supported":    {Type{Kind: Interval}, Vector{}},
	} {
		if _, err := writeColumn(c.typ, c.vector, 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWriterReportsAFailedWrite(t *testing.T) {
	reader, out := io.Pipe()
	check(t, reader.Close())
	w, err := NewWriter(out, sampleFields, 1<<20)
	check(t, err)
	if err := w.Close(); err != io.ErrClosedPipe {
		t.Errorf("got %v", err)
	}
}

// A countingReader counts the bytes that are read through it.
type countingReader struct {
	io.ReaderAt
	bytes int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.bytes += len(p)
	return r.ReaderAt.ReadAt(p, offset)
}

func TestSortedNumbersAreSkipped(t *testing.T) {
	v := Vector{Ints: make([]int64, 2*maxGroupRows)}
	for i := range v.Ints {
		v.Ints[i] = int64(i)
	}
	data, err := writeColumn(Type{Kind: Integer}, v, 64<<20)
	check(t, err)
	src := &countingReader{ReaderAt: bytes.NewReader(data)}
	f, err := Open(src, int64(len(data)), 0)
	check(t, err)
	if src.bytes > 1000 || f.Rows != 2*maxGroupRows || f.RowGroups[1].Offset != 4+f.RowGroups[0].Size {
		t.Fatalf("read %d bytes, and found %+v", src.bytes, f.RowGroups)
	}
	first := f.Stats(0, f.Columns[0])
	if first.MayHoldNull || first.MayHoldInt(maxGroupRows, math.MaxInt64) || first.MayHoldInt(math.MinInt64, -1) {
		t.Errorf("%+v rules out too little", first)
	}
	r, err := f.NewReader(f.Columns[0])
	check(t, err)
	r.Start(1)
	r.Skip(maxGroupRows - 1)
	b, err := r.Read(1)
	check(t, err)
	if b.Ints[0] != f.Rows-1 || b.Dictionary != nil || src.bytes > len(data)/20 {
		t.Errorf("read %d bytes of %d, and found %+v", src.bytes, len(data), b)
	}
	if _, err := r.Read(1); err == nil {
		t.Error("a row past the end was read")
	}
}

func TestRepeatedTextsShareADictionary(t *testing.T) {
	data, err := writeColumn(Type{Kind: Text}, texts(slices.Repeat([]string{"north", "south"}, 50_000)...), 64<<20)
	check(t, err)
	f, err := openBytes(data, 0)
	check(t, err)
	r, err := f.NewReader(f.Columns[0])
	check(t, err)
	r.Start(0)
	dictionaries := make(map[*Vector]bool)
	allocations := testing.AllocsPerRun(150, func() {
		b, err := r.Read(500)
		if err != nil || b.Dictionary == nil || b.Dictionary.Len() != 2 {
			t.Fatalf("%+v, %v", b, err)
		}
		dictionaries[b.Dictionary] = true
	})
	if len(dictionaries) != 1 || allocations > 0 {
		t.Errorf("%d dictionaries, and %v allocations for each batch", len(dictionaries), allocations)
	}
}

var long = flag.Bool("long", false, "test memory on row groups of 1 GiB")

func liveHeap() int {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// noise returns texts of random bytes.
func noise(rng *rand.Rand, rows, size int) Vector {
	data := make([]byte, rows*size)
	for i := range data {
		data[i] = byte(rng.Uint32())
	}
	v := texts()
	for value := range slices.Chunk(data, size) {
		v.Texts = append(v.Texts, encoding.View(value))
	}
	return v
}

func TestAThousandColumnsAreWrittenWithinTheBudget(t *testing.T) {
	const memory = 16 << 20
	fields := make([]Field, 1000)
	for i := range fields {
		fields[i] = Field{fmt.Sprint("c", i), Type{Kind: Binary}}
	}
	vectors := slices.Repeat([]Vector{noise(rand.New(rand.NewPCG(1, 1)), 100, 20)}, len(fields))
	before := liveHeap()
	w, err := NewWriter(io.Discard, fields, memory)
	check(t, err)
	for range 20 {
		check(t, w.Write(vectors))
		if used := liveHeap() - before; used > memory {
			t.Fatalf("%d bytes are in use", used)
		}
	}
	check(t, w.Close())
}

func TestAThousandColumnsAreReadAPageAtATime(t *testing.T) {
	fields := make([]Field, 1000)
	for i := range fields {
		fields[i] = Field{fmt.Sprint("c", i), Type{Kind: Integer}}
	}
	rng := rand.New(rand.NewPCG(1, 1))
	v := Vector{Ints: make([]int64, 10*MaxBatch)}
	for i := range v.Ints {
		v.Ints[i] = rng.Int64()
	}
	var file bytes.Buffer
	w, err := NewWriter(&file, fields, 100<<20)
	check(t, err)
	check(t, w.Write(slices.Repeat([]Vector{v}, len(fields))))
	check(t, w.Close())
	f, err := openBytes(file.Bytes(), 0)
	check(t, err)
	before := liveHeap()
	check(t, eachBatch(f, f.Columns, func([]Vector) error {
		if used := liveHeap() - before; used > 24<<20 {
			return fmt.Errorf("%d bytes are in use, for a row group of %d", used, f.RowGroups[0].Size)
		}
		return nil
	}))
}

func TestLargePagesOfManyColumnsAreNotAllHeld(t *testing.T) {
	columns, rows := 100, 512
	if *long {
		columns = 1000
	}
	fields := make([]Field, columns)
	for i := range fields {
		fields[i] = Field{fmt.Sprint("c", i), Type{Kind: Binary}}
	}
	v := noise(rand.New(rand.NewPCG(1, 1)), rows, 2<<10)
	var file bytes.Buffer
	w, err := NewWriter(&file, fields, 16<<20*columns) // Each column is one page of a megabyte.
	check(t, err)
	check(t, w.Write(slices.Repeat([]Vector{v}, columns)))
	check(t, w.Close())
	f, err := openBytes(file.Bytes(), 0)
	check(t, err)
	before := liveHeap()
	readers := make([]*Reader, columns)
	for i, c := range f.Columns {
		readers[i], err = f.NewReader(c)
		check(t, err)
		readers[i].Start(0)
	}
	budget := columns << 18
	ShareMemory(readers, budget)
	const step = 32
	for row := 0; row < rows; row += step {
		for _, r := range readers {
			batch, err := r.Read(step)
			check(t, err)
			if !slices.Equal(batch.Texts, v.Texts[row:row+step]) {
				t.Fatalf("the batch at row %d differs", row)
			}
		}
		if used := liveHeap() - before; used > budget*3/2 {
			t.Fatalf("%d bytes are in use, for a row group of %d", used, f.RowGroups[0].Size)
		}
	}
}

func TestALargeRowGroupIsReadInLittleMemory(t *testing.T) {
	size := 32 << 20
	if *long {
		size = 1 << 30
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "large"))
	check(t, err)
	defer file.Close()
	w, err := NewWriter(file, []Field{{"c", Type{Kind: Binary}}}, 4*size)
	check(t, err)
	rng := rand.New(rand.NewPCG(1, 1))
	for range size >> 20 {
		check(t, w.Write([]Vector{noise(rng, 256, 4096)}))
	}
	check(t, w.Close())
	f, err := Open(file, w.offset, 0)
	check(t, err)
	before := liveHeap()
	rows := 0
	check(t, eachBatch(f, f.Columns, func(vectors []Vector) error {
		rows += vectors[0].Len()
		if rows%2048 == 0 && liveHeap()-before > 12<<20 {
			return fmt.Errorf("%d bytes are in use", liveHeap()-before)
		}
		return nil
	}))
	if len(f.RowGroups) != 1 || rows != size/4096 {
		t.Errorf("%d rows in %d row groups", rows, len(f.RowGroups))
	}
}
