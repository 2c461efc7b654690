package parquet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A columnText is a column's type, and the canonical text of each row, which is nil for NULL.
type columnText struct {
	Path  string
	Type  string
	Cells [][]byte
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func openBytes(data []byte, limit int) (*File, error) {
	return Open(bytes.NewReader(data), int64(len(data)), limit)
}

func cellOf(t Type, v *Vector, row int) []byte {
	if v.IsNull(row) {
		return nil
	}
	return t.AppendText([]byte{}, v, row)
}

// readAll reads every column and struct field of a file. It also holds each batch to its dictionary and to the
// statistics, and holds a second pass, which skips at random and may stream every page, to the first.
func readAll(data []byte) ([]columnText, error) {
	f, err := openBytes(data, 0)
	if err != nil {
		return nil, err
	}
	var all []columnText
	rng := rand.New(rand.NewPCG(1, 2))
	for pending := slices.Clone(f.Columns); len(pending) > 0; {
		c := pending[0]
		pending = slices.Concat(c.Fields, pending[1:])
		if f.Column(c.path()) != c {
			return nil, fmt.Errorf("column %s is not found by its path", c.path())
		}
		cells := make([][]byte, f.Rows)
		if err := scan(f, c, rng, false, func(row int64, cell []byte) { cells[row] = cell }); err != nil {
			return nil, err
		}
		same := true
		err := scan(f, c, rng, true, func(row int64, cell []byte) { same = same && sameCell(cells[row], cell) })
		if err != nil || !same {
			return nil, fmt.Errorf("column %s differs when rows are skipped (%v)", c.path(), err)
		}
		all = append(all, columnText{c.path(), c.Type.String(), cells})
	}
	return all, nil
}

func scan(f *File, c *Column, rng *rand.Rand, skips bool, visit func(row int64, cell []byte)) error {
	f.largePage = largePage
	if skips && rng.IntN(3) > 0 {
		f.largePage = 0
	}
	r, err := f.NewReader(c)
	if err != nil {
		return err
	}
	if skips && rng.IntN(2) == 0 { // Too little for its pages, so that it reads through copies.
		ShareMemory([]*Reader{r}, 1000)
	}
	var row int64
	for group, about := range f.RowGroups {
		r.Start(group)
		stats := f.Stats(group, c)
		for end := row + about.Rows; row < end; {
			n := int(min(end-row, []int64{1, 1 + rng.Int64N(100), MaxBatch}[rng.IntN(3)]))
			if skips && rng.IntN(2) == 0 {
				r.Skip(int64(n))
				row += int64(n)
				continue
			}
			if rng.IntN(8) == 0 {
				if n, err = r.BatchSize(); err != nil {
					return err
				}
			}
			b, err := r.Read(n)
			if err != nil {
				return err
			}
			for i := range n {
				cell := cellOf(c.Type, &b.Vector, i)
				isCoded := cell != nil && b.Dictionary != nil
				if isCoded && !sameCell(cell, cellOf(c.Type, b.Dictionary, int(b.Codes[i]))) {
					return fmt.Errorf("column %s, row %d: %q is not its dictionary's entry", c.path(), row, cell)
				}
				if !allows(stats, c.Type, &b.Vector, i) {
					return fmt.Errorf("column %s, row %d: %+v rules out %q", c.path(), row, stats, cell)
				}
				visit(row, cell)
				row++
			}
		}
	}
	return nil
}

func allows(s Stats, t Type, v *Vector, row int) bool {
	switch {
	case v.IsNull(row):
		return s.MayHoldNull
	case v.Form == Ints:
		return s.MayHoldInt(v.Ints[row], v.Ints[row])
	case t.Kind == Integer, t.Kind == Decimal:
		n, _ := strconv.ParseInt(strings.Replace(v.Texts[row], ".", "", 1), 10, 64) // It stops at an int64's limits.
		return s.MayHoldInt(n, n)
	case t.Kind == Timestamp:
		instant, err := time.Parse(time.RFC3339, strings.TrimSuffix(v.Texts[row], "Z")+"Z")
		if err != nil {
			return s.MayHoldInt(math.MinInt64, math.MaxInt64)
		}
		below := instant.UnixMicro()
		above := instant.Add(999).UnixMicro()
		return s.MayHoldInt(below, below) && s.MayHoldInt(above, above)
	case v.Form == Texts:
		return s.MayHoldText(v.Texts[row], v.Texts[row])
	case math.IsNaN(v.Floats[row]):
		return s.MayHoldFloat(math.MaxFloat64, math.Inf(1))
	}
	return s.MayHoldFloat(v.Floats[row], v.Floats[row])
}

func sameCell(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// sameJSON reports whether two valid documents differ only in spaces and escapes.
func sameJSON(a, b []byte) bool {
	tokens := func(text []byte) (all []json.Token) {
		d := json.NewDecoder(bytes.NewReader(text))
		d.UseNumber()
		for token, err := d.Token(); err == nil; token, err = d.Token() {
			all = append(all, token)
		}
		return all
	}
	return json.Valid(a) && json.Valid(b) && slices.Equal(tokens(a), tokens(b))
}

// difference describes the first way in which two tables differ, or returns nil.
func difference(got, want []columnText) error {
	if len(got) != len(want) {
		return fmt.Errorf("%d columns, want %d", len(got), len(want))
	}
	for i, g := range got {
		w := want[i]
		gotType := strings.Replace(g.Type, "time in UTC", "time", 1) // Arrow's times of day have no zone.
		if g.Path != w.Path || gotType != w.Type || len(g.Cells) != len(w.Cells) {
			return fmt.Errorf("%s is %d of %s, want %s, %d of %s",
				g.Path, len(g.Cells), g.Type, w.Path, len(w.Cells), w.Type)
		}
		for row, cell := range g.Cells {
			if !sameCell(cell, w.Cells[row]) && (g.Type != "json" || !sameJSON(cell, w.Cells[row])) {
				return fmt.Errorf("%s (%s), row %d: %q, want %q", g.Path, g.Type, row, cell, w.Cells[row])
			}
		}
	}
	return nil
}

var sampleFields = []Field{
	{"flag", Type{Kind: Boolean}},
	{"count", Type{Kind: Integer}},
	{"small", Type{Kind: Decimal, Precision: 5, Scale: 5}},
	{"price", Type{Kind: Decimal, Precision: 18, Scale: 2}},
	{"total", Type{Kind: Decimal, Precision: 20, Scale: 1}},
	{"huge", Type{Kind: Decimal, Precision: 38, Scale: 9}},
	{"ratio", Type{Kind: Float}},
	{"day", Type{Kind: Date}},
	{"instant", Type{Kind: Timestamp, UTC: true}},
	{"clock", Type{Kind: Timestamp}},
	{"note", Type{Kind: Text}},
	{"blob", Type{Kind: Binary}},
	{"document", Type{Kind: JSON}},
}

// randomVector returns values that are drawn from a pool of random size, with a random share of NULLs.
func randomVector(rng *rand.Rand, t Type, rows int) Vector {
	v := Vector{Form: t.Form()}
	if t.Precision == 38 {
		v.Form = Texts
	}
	pool := []uint64{1, 5, 200, 1 << 40}[rng.IntN(4)]
	nulls := []float64{0, 0, 0.001, 0.3, 0.3, 1}[rng.IntN(6)]
	seed := rng.Uint64()
	for range rows {
		if nulls > 0 {
			v.Nulls = append(v.Nulls, rng.Float64() < nulls)
		}
		appendRandom(&v, t, rand.New(rand.NewPCG(seed, rng.Uint64N(pool))))
	}
	return v
}

func appendRandom(v *Vector, t Type, rng *rand.Rand) {
	within := func(limit int64) int64 { return rng.Int64N(2*limit-1) - limit + 1 }
	switch {
	case t.Kind == Boolean:
		v.Ints = append(v.Ints, rng.Int64N(2))
	case t.Kind == Date:
		v.Ints = append(v.Ints, within(20_000)*microsPerDay)
	case t.Kind == Timestamp:
		v.Ints = append(v.Ints, within(20_000*microsPerDay))
	case t.Kind == Decimal && t.Precision <= 18:
		v.Ints = append(v.Ints, within(int64(math.Pow10(t.Precision))))
	case v.Form == Ints:
		v.Ints = append(v.Ints, int64(rng.Uint64())>>rng.IntN(64))
	case t.Kind == Decimal:
		text := fmt.Sprintf("%d%011d.%09d", within(1e18)|1, rng.Int64N(1e11), rng.Int64N(1e9))
		v.Texts = append(v.Texts, text)
	case t.Kind == Float:
		odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, 1e300, rng.NormFloat64()}
		v.Floats = append(v.Floats, odd[min(rng.IntN(3000), len(odd)-1)])
	case t.Kind == JSON:
		v.Texts = append(v.Texts, fmt.Sprintf(`{"n":[%d]}`, rng.IntN(1e6)))
	case t.Kind == Binary:
		v.Texts = append(v.Texts, strings.Repeat(string([]byte{byte(rng.Uint32())}), rng.IntN(80)))
	default:
		part := []string{"", "a", "é", "€", "\U0010ffff"}[rng.IntN(5)]
		v.Texts = append(v.Texts, strings.Repeat(part, rng.IntN(80))+strings.Repeat("z", rng.IntN(3)))
	}
}

// writeRandom returns a file of sampleFields, and what it should read as.
func writeRandom(t testing.TB, seed uint64, batches, maxRows, memory int) ([]byte, []columnText) {
	rng := rand.New(rand.NewPCG(seed, 0))
	var file bytes.Buffer
	w, err := NewWriter(&file, sampleFields, memory)
	check(t, err)
	var want []columnText
	for _, field := range sampleFields {
		want = append(want, columnText{Path: field.Name, Type: field.Type.String()})
	}
	for range batches {
		rows := rng.IntN(maxRows)
		var vectors []Vector
		for i, field := range sampleFields {
			v := randomVector(rng, field.Type, rows)
			for row := range rows {
				want[i].Cells = append(want[i].Cells, cellOf(field.Type, &v, row))
			}
			vectors = append(vectors, v)
		}
		check(t, w.Write(vectors))
	}
	check(t, w.Close())
	return file.Bytes(), want
}
