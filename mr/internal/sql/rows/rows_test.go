package rows

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A cell is one value, in a form that can be compared with ==.
type cell struct {
	mark vector.Mark
	text string
}

func cellAt(v *vector.Vector, row int) cell {
	if v.Form == vector.Texts {
		return cell{v.Mark(row), strings.Clone(v.Texts[row])}
	}
	switch n := v.Number(row); {
	case n == value.None:
		return cell{text: "none"}
	case n.IsFloat():
		return cell{text: "float " + string(n.Append(nil))}
	default:
		return cell{v.Mark(row), string(n.Trim().Append(nil))}
	}
}

func fillTexts(r *rand.Rand, v *vector.Vector, n int) {
	alphabet := []string{"ab", "|~01pt", "\x00\x01\t\n\r\x0e\x7f\x80\xffA~"}[r.IntN(3)]
	hasMarks := r.IntN(2) == 0
	for row := range v.MakeTexts(n) {
		text := make([]byte, r.IntN(1<<r.IntN(8)))
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
		v.Texts[row] = string(text)
		if hasMarks {
			v.SetMark(row, vector.Mark(r.IntN(3)))
		}
	}
}

func fillNumbers(r *rand.Rand, v *vector.Vector, n int) {
	long, _ := value.Parse("-"+strings.Repeat("9", value.MaxDigits), number.Point)
	odd := []value.Number{
		value.NullNumber, value.None, long, value.Exact(math.MinInt64, 0), value.Exact(1, value.MaxDigits),
		value.Inexact(math.NaN()), value.Inexact(math.Inf(1)), value.Inexact(math.Inf(-1)), value.Inexact(0),
		value.Inexact(math.SmallestNonzeroFloat64), value.Inexact(math.MaxFloat64),
	}
	family := r.IntN(4)
	for row := range v.MakeWides(n) {
		v.Wides[row] = []value.Number{
			value.Exact(int64(r.Uint64())>>r.IntN(64), 0), value.Exact(r.Int64N(2000)-1000, r.IntN(4)),
			value.Inexact(math.Float64frombits(r.Uint64() &^ (1 << 52))), odd[r.IntN(len(odd))],
		}[family]
		if r.IntN(10) == 0 {
			v.Wides[row] = value.NullNumber
		}
	}
	v.Narrow()
}

func TestRowsComeBackAsTheyWereWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var encoder Encoder
	for range 300 {
		types, wanted := make([]vector.Type, r.IntN(4)), []int{}
		for i := range types {
			types[i] = []vector.Type{vector.Dynamic, vector.Computed(vector.Number)}[r.IntN(2)]
			wanted = append(wanted, r.IntN(len(types)))
		}
		var text string
		var written []string
		var want [][]cell
		for range r.IntN(4) {
			n, columns := r.IntN(1+vector.MaxRows>>r.IntN(9)), make([]*vector.Vector, len(types))
			for i := range columns {
				columns[i] = &vector.Vector{}
				if types[i].IsHeldAsText() {
					fillTexts(r, columns[i], n)
				} else {
					fillNumbers(r, columns[i], n)
				}
			}
			encoder.Encode(columns, n)
			text += strings.Clone(encoder.Text())
			for row := range n {
				var cells []cell
				for _, column := range wanted {
					cells = append(cells, cellAt(columns[column], row))
				}
				want, written = append(want, cells), append(written, strings.Clone(encoder.Row(row)))
			}
		}
		if strings.ContainsAny(text, "\r\n") {
			t.Fatalf("the rows hold a line end: %q", text)
		}
		decoder, read := NewDecoder(types, wanted), 0
		decoder.Load(text)
		for b := decoder.Next(); b != nil; b = decoder.Next() {
			for row := range b.Rows {
				var cells []cell
				for _, v := range b.Columns {
					cells = append(cells, cellAt(v, row))
				}
				if !slices.Equal(cells, want[read]) || decoder.Row(row) != written[read] {
					t.Fatalf("%q was read as %q, want %q", written[read], cells, want[read])
				}
				read++
			}
		}
		if read != len(want) {
			t.Fatalf("read %d rows of %d", read, len(want))
		}
	}
}

func TestTheTextIsAsDocumented(t *testing.T) {
	var encoder Encoder
	encoder.Encode([]*vector.Vector{
		{Texts: []string{"Oslo", "Rome"}},
		{Form: vector.Ints, Ints: []int64{1250, 700}, Scale: 2},
		{Texts: []string{"", "a|b"}, Marks: []vector.Mark{vector.IsNull, vector.Plain}},
	}, 2)
	if got := encoder.Text(); got != "Oslo|12.5|~0|Rome|7|a~pb|" {
		t.Errorf("got %q", got)
	}
	for count, want := range []string{"", "Rome|", "Rome|7|", "Rome|7|a~pb|"} {
		if got := Prefix(encoder.Row(1), count); got != want {
			t.Errorf("the first %d cells are %q, want %q", count, got, want)
		}
	}
}

func TestAnEmptyTextIsAnEmptyBatch(t *testing.T) {
	decoder := NewDecoder([]vector.Type{vector.Dynamic, vector.Computed(vector.Number)}, Span(0, 2))
	decoder.Decode("a|1|")
	if b := decoder.Decode(""); b.Rows != 0 || b.Columns[0].Len() != 0 || b.Columns[1].Len() != 0 {
		t.Errorf("got %+v", b)
	}
}
