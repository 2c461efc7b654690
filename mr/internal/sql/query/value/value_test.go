package value

import (
	"bytes"
	"cmp"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// decimal returns a text of up to 38 digits, and its value in both forms.
func decimal(t *testing.T, r *rand.Rand) (string, Number, *big.Rat) {
	digits := make([]byte, 1+r.IntN([]int{3, 19, MaxDigits}[r.IntN(3)]))
	for i := range digits {
		digits[i] = "0001599"[r.IntN(7)]
	}
	whole := 1 + r.IntN(len(digits))
	text := []string{"", "-"}[r.IntN(2)] + strings.TrimSuffix(string(digits[:whole])+"."+string(digits[whole:]), ".")
	n, err := Cell{Text: text}.Number()
	if err != nil {
		t.Fatal(text, err)
	}
	exact, _ := new(big.Rat).SetString(text)
	return text, n, exact
}

func TestNumbersAgreeWithMathBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		aText, a, x := decimal(t, r)
		bText, b, y := decimal(t, r)
		check := func(what string, got Number, want string) {
			if text := string(got.Append(nil)); text != want && "-"+text != want {
				t.Fatalf("%s of %s and %s is %s, want %s", what, aText, bText, text, want)
			} else if text != want && strings.Trim(text, "0.") != "" {
				t.Fatalf("%s of %s and %s lost its sign", what, aText, bText)
			}
		}
		want := new(big.Rat).Add(x, y).FloatString(int(max(a.Scale, b.Scale)))
		if sum, ok := a.Add(b); ok {
			check("the sum", sum, want)
		} else if len(strings.TrimLeft(strings.Replace(want, ".", "", 1), "-0")) <= MaxDigits {
			t.Fatalf("%s + %s overflows", aText, bText)
		}
		if product, ok := a.Multiply(b); ok && !product.isFloat() {
			check("the product", product, new(big.Rat).Mul(x, y).FloatString(int(a.Scale+b.Scale)))
		}
		if remainder, ok := a.Remainder(b); ok && y.Sign() != 0 {
			quotient := new(big.Rat).Quo(x, y)
			times := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
			check("the remainder", remainder, times.Sub(x, times.Mul(times, y)).FloatString(int(max(a.Scale, b.Scale))))
		}
		if rounded, ok := a.Round(1); ok && a.Scale > 0 {
			check("rounding the first", rounded, x.FloatString(1))
		}
		check("the floor of the first", a.Floor(), new(big.Int).Div(x.Num(), x.Denom()).String())
		if f, _ := x.Float64(); a.Float() != f {
			t.Fatalf("%s as a float is %v", aText, a.Float())
		}
		up := func(text string, descending bool) []byte {
			key, _ := Cell{Text: text}.AppendOrder(nil, descending)
			return key
		}
		for i, order := range []int{Compare(a, b), CompareCells(Cell{Text: aText}, Cell{Text: bText}),
			bytes.Compare(up(aText, false), up(bText, false)), bytes.Compare(up(bText, true), up(aText, true))} {
			if cmp.Compare(order, 0) != x.Cmp(y) {
				t.Fatalf("comparison %d of %s and %s gives %d", i, aText, bText, order)
			}
		}
	}
}
