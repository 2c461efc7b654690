package vector

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
)

// numerals has families of texts whose numbers call for each form. The empty text stands for NULL.
var numerals = [][]string{
	{"", "0", "7", "-12", "9223372036854775807", "-9223372036854775808"},
	{"", "1", "0.5", "-2.25", "0.001"},
	{"", "900000000000000000", "0.05", "3"},
	{"", "1e0", "-2.5e-7", "inf", "nan"},
	{"", "1", "1.5e3", "123456789012345678901234567890", "0.00000000000000000000000000000000000001"},
}

func randomTexts(r *rand.Rand, n int) *Vector {
	v, family := &Vector{}, numerals[r.IntN(len(numerals))]
	for row := range v.MakeTexts(n) {
		v.Texts[row] = family[r.IntN(len(family))]
		if v.Texts[row] == "" {
			v.SetNull(row)
		}
	}
	return v
}

func parsed(t *testing.T, into, texts *Vector) *Vector {
	into.ParseNumbers(texts, Type{}, func(row int, cause error) value.Number {
		t.Fatalf("%q %v", texts.Texts[row], cause)
		return value.None
	})
	return into
}

func checkNumber(t *testing.T, v *Vector, row int, text string) {
	t.Helper()
	want, _ := value.Parse(text, number.Point)
	got := v.Number(row)
	if v.IsNull(row) != (text == "") || got.IsFloat() != want.IsFloat() || text != "" && value.Compare(got, want) != 0 {
		t.Fatalf("row %d is %q (%+v), want %q", row, got.Append(nil), got, text)
	}
}

func TestParseNumbersKeepsEveryValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var v Vector
	for range 2000 {
		texts := randomTexts(r, r.IntN(8))
		if parsed(t, &v, texts).Len() != texts.Len() {
			t.Fatalf("%q gave %d rows", texts.Texts, v.Len())
		}
		for row, text := range texts.Texts {
			checkNumber(t, &v, row, text)
		}
	}
}

// Times and booleans are read with ParseNumbers too, and their readers look only at Ints.
func TestEveryInt64IsHeldAsInts(t *testing.T) {
	for _, n := range []int64{math.MinInt64, math.MinInt64 + 1, 0, math.MaxInt64} {
		v := parsed(t, &Vector{}, &Vector{Texts: []string{"1", strconv.FormatInt(n, 10)}})
		if v.Form != Ints || v.Scale != 0 || v.Ints[1] != n {
			t.Errorf("%d became %+v", n, v)
		}
	}
}

func TestParseNumbersReportsEachBadText(t *testing.T) {
	var v Vector
	var bad []int
	texts := &Vector{Texts: []string{"1", "x", "2.5", strings.Repeat("9", 39)}}
	v.ParseNumbers(texts, Type{}, func(row int, cause error) value.Number {
		if errors.Is(cause, value.ErrOverflow) != (row == 3) {
			t.Errorf("row %d %v", row, cause)
		}
		bad = append(bad, row)
		return value.NullNumber
	})
	for row, text := range []string{"1", "", "2.5", ""} {
		checkNumber(t, &v, row, text)
	}
	if len(bad) != 2 || v.Form != Ints {
		t.Errorf("the bad rows are %v, and the form is %d", bad, v.Form)
	}
}

func TestGatherPicksRowsOfEveryForm(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	var numbers, words Vector
	for range 1000 {
		texts := randomTexts(r, r.IntN(6))
		rows := make([]int32, r.IntN(9))
		for i := range rows {
			rows[i] = int32(r.IntN(texts.Len()+1) - 1)
		}
		numbers.Gather(parsed(t, &Vector{}, texts), rows)
		words.Gather(texts, rows)
		for i, row := range rows {
			want := ""
			if row >= 0 {
				want = texts.Texts[row]
			}
			checkNumber(t, &numbers, i, want)
			if words.Texts[i] != want || words.IsNull(i) != (want == "") {
				t.Fatalf("rows %v of %q gave %+v", rows, texts.Texts, words)
			}
		}
	}
}

func TestScatterMixesFormsAndScales(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 1))
	var v Vector
	for range 2000 {
		want := make([]string, 6)
		v.MakeNulls(len(want), Computed(Number))
		for range r.IntN(4) {
			texts := randomTexts(r, r.IntN(4))
			var rows []int32
			for i, row := range r.Perm(len(want))[:texts.Len()] {
				rows, want[row] = append(rows, int32(row)), texts.Texts[i]
			}
			v.Scatter(parsed(t, &Vector{}, texts), rows)
		}
		v.Narrow()
		for row, text := range want {
			checkNumber(t, &v, row, text)
		}
	}
}

func TestKeptTextsLastUntilTheVectorIsFilledAgain(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 1))
	var v Vector
	for range 20 {
		want := make([]string, MaxRows)
		for row := range v.MakeTexts(MaxRows) {
			want[row] = strings.Repeat(strconv.Itoa(row), r.IntN(1<<r.IntN(11)))
			v.Texts[row] = v.Keep(append(v.Room(), want[row]...))
		}
		for row, text := range v.Texts {
			if text != want[row] {
				t.Fatalf("row %d is %q, want %q", row, text, want[row])
			}
		}
	}
}

func TestSelectorKeepsOrigins(t *testing.T) {
	var s Selector
	from := &Batch{Rows: 3, Columns: []*Vector{{Texts: []string{"a", "b", "c"}}}, Origins: []int32{4, 6, 9}}
	got := s.Select(from, []int32{2, 0})
	if got.Rows != 2 || strings.Join(got.Columns[0].Texts, "") != "ca" || got.Origins[0] != 9 || got.Origins[1] != 4 {
		t.Errorf("got %+v of %+v", got, got.Columns[0])
	}
	if got := s.Select(&Batch{Rows: 3}, []int32{1}); got.Origins != nil || len(got.Columns) != 0 {
		t.Errorf("a batch with no columns or origins gave %+v", got)
	}
}
