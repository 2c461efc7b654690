package value

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/number"
)

func mustParseNumber(t *testing.T, text string) Number {
	t.Helper()
	n, err := Parse(text, number.Point)
	if err != nil {
		t.Fatalf("%q %v", text, err)
	}
	return n
}

// randomDecimal returns a number of up to 38 digits, many of them 0 or 9, in both forms.
func randomDecimal(t *testing.T, r *rand.Rand) (Number, *big.Rat) {
	digits := make([]byte, 1+r.IntN([]int{3, 19, MaxDigits}[r.IntN(3)]))
	for i := range digits {
		digits[i] = "0001599"[r.IntN(7)]
	}
	whole := 1 + r.IntN(len(digits))
	text := []string{"", "-"}[r.IntN(2)] + strings.TrimSuffix(string(digits[:whole])+"."+string(digits[whole:]), ".")
	exact, _ := new(big.Rat).SetString(text)
	return mustParseNumber(t, text), exact
}

// shortestText returns a finite decimal with no zeros at the end of its fraction, and whether a Number can hold it.
func shortestText(x *big.Rat) (text string, fits bool) {
	places, _ := x.FloatPrec()
	text = x.FloatString(places)
	return text, places <= MaxDigits && len(strings.TrimLeft(strings.Replace(text, ".", "", 1), "-0")) <= MaxDigits
}

func wholePart(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }

func roundRat(x *big.Rat, places int, r Rounding) *big.Rat {
	power := new(big.Rat).SetFrac(bigPower(max(places, 0)), bigPower(max(-places, 0)))
	scaled := new(big.Rat).Mul(x, power)
	whole := wholePart(scaled)
	switch {
	case r == Nearest:
		whole.SetString(scaled.FloatString(0))
	case r == Down && whole.Cmp(scaled) > 0:
		whole.Sub(whole, big.NewRat(1, 1))
	case r == Up && whole.Cmp(scaled) < 0:
		whole.Add(whole, big.NewRat(1, 1))
	}
	return whole.Quo(whole, power)
}

func TestNumbersAgreeWithMathBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		a, x := randomDecimal(t, r)
		b, y := randomDecimal(t, r)
		// expect returns a check that a result is exact if and only if the true one fits.
		expect := func(what string, want *big.Rat) func(Number, bool) {
			return func(got Number, ok bool) {
				wantText, fits := shortestText(want)
				gotText := string(got.Trim().Append(nil))
				if fits != (ok && !got.IsFloat()) || fits && gotText != wantText {
					t.Fatalf("%s of %s and %s is %s, %v; want %s",
						what, a.Append(nil), b.Append(nil), gotText, ok, wantText)
				}
			}
		}
		expect("the sum", new(big.Rat).Add(x, y))(a.Add(b))
		expect("the difference", new(big.Rat).Sub(x, y))(a.Subtract(b))
		expect("the product", new(big.Rat).Mul(x, y))(a.Multiply(b))
		expect("the magnitude of the first", new(big.Rat).Abs(x))(a.Abs(), true)
		if y.Sign() != 0 {
			times := wholePart(new(big.Rat).Quo(x, y))
			expect("the quotient", times)(a.Quotient(b))
			expect("the remainder", new(big.Rat).Sub(x, times.Mul(times, y)))(a.Remainder(b))
		}
		places := r.IntN(81)>>r.IntN(5) - r.IntN(41)>>r.IntN(5)
		for _, rounding := range []Rounding{Nearest, Down, Up, TowardZero} {
			expect("a rounding of the first", roundRat(x, places, rounding))(a.Round(places, rounding))
		}
		if nearest, _ := x.Float64(); a.Float() != nearest {
			t.Fatalf("%s as a float is %v", a.Append(nil), a.Float())
		}
		if Compare(a, b) != x.Cmp(y) || a.Sign() != x.Sign() {
			t.Fatalf("%s and %s compare as %d, and the sign is %d",
				a.Append(nil), b.Append(nil), Compare(a, b), a.Sign())
		}
		if want, _ := shortestText(x); a.IsSmall() && string(AppendDecimal(nil, int64(a.Lo), int(a.Scale))) != want {
			t.Fatalf("AppendDecimal does not give %s", want)
		}
	}
}

func TestTrailingZerosChangeNoResult(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	operations := map[string]func(a, b Number) (Number, bool){
		"+": Number.Add, "*": Number.Multiply, "/": Number.Divide, "//": Number.Quotient, "%": Number.Remainder,
	}
	pad := func(n Number) Number {
		if padded, ok := n.scaledTo(int8(r.IntN(MaxDigits + 1))); ok && padded.Fits() {
			return padded
		}
		return n
	}
	for range 3000 {
		a, _ := randomDecimal(t, r)
		b, _ := randomDecimal(t, r)
		for name, operation := range operations {
			want, wantOK := operation(a.Trim(), b.Trim())
			got, ok := operation(pad(a), pad(b))
			if ok != wantOK || ok && got.Trim() != want.Trim() {
				t.Fatalf("%s %s %s is %s or %s", a.Append(nil), name, b.Append(nil), got.Append(nil), want.Append(nil))
			}
		}
	}
}

func TestNumbersBeyondTheFiniteAreOrdered(t *testing.T) {
	ascending := []Number{
		Inexact(math.Inf(-1)), Exact(-1, 0), Inexact(0.5), Exact(1, 0), Inexact(math.Inf(1)), Inexact(math.NaN()), None,
	}
	for i, a := range ascending {
		for j, b := range ascending {
			if got, want := Compare(a, b), compareBooleans(i > j, i < j); got != want {
				t.Errorf("numbers %d and %d compare as %d, want %d", i, j, got, want)
			}
		}
	}
}

func TestParseRefusesLongNumbers(t *testing.T) {
	for _, text := range []string{strings.Repeat("9", MaxDigits+1), "0." + strings.Repeat("0", MaxDigits) + "1"} {
		if _, err := Parse(text, number.Point); err != ErrOverflow {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestInt64(t *testing.T) {
	for text, want := range map[string]bool{
		"2.00": true, "2e0": true, "-9223372036854775808": true, "2.0000000000000000000000000": true,
		"2.5": false, "25e-1": false, "9223372036854775808": false, "1e19": false, "nan": false,
	} {
		n := mustParseNumber(t, text)
		if got, ok := n.Int64(); ok != want || ok && float64(got) != n.Float() {
			t.Errorf("%s gives %d, %v", text, got, ok)
		}
	}
}
