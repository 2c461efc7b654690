package number

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestShortAgreesWithReadingByBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	const alphabet = "0123456789012345678901234567899999..-/:, \x80\xb9\xff"
	text := make([]byte, 40)
	for range 300_000 {
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet)-9*r.IntN(2))]
		}
		cell, n := string(text)[:r.IntN(20)], Notation(r.IntN(4))
		digits, scale, ok := n.Short(cell)
		if wantDigits, wantScale, wantOK := n.shortByBytes(cell); digits != wantDigits || scale != wantScale || ok != wantOK {
			t.Fatalf("%q gives %d, %d, %v", cell, digits, scale, ok)
		}
	}
}

func TestNumbers(t *testing.T) {
	const refused = math.MinInt16
	for text, want := range map[string]int64{
		" +012 ": 12, "12.0": 12, "1.2e1": 12, "1200E-2": 12, "-0": 0, "0e99999999999": 0, "-9223372036854775808": math.MinInt64, "5.": 5,
		"9223372036854775808": refused, "1.5": refused, "1e99999999999": refused, "0x10": refused, "1_000": refused, "1 2": refused, "-": refused,
		".": refused, "1e": refused, "1e+-1": refused, "inf": refused, "1,000": refused, "1.2.0": refused,
	} {
		if got, err := Point.Int(text, 64); (err != nil) != (want == refused) || err == nil && got != want {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for text, want := range map[string]string{"-INF": "-Inf", "nan": "NaN", ".5": "0.5", "1,234,567.5": "1.2345675e+06", "12,34": "0 is not a number", "1e999": "0 is out of range", "-0.0": "-0"} {
		if got, err := GroupedPoint.Float(text, 64); strings.TrimSuffix(fmt.Sprint(got, err), " <nil>") != want {
			t.Errorf("%q is %v (%v), want %s", text, got, err, want)
		}
	}
	if _, err := Point.Int("128", 8); err == nil {
		t.Error("128 fits in an int8")
	}
}

// Each float is rounded once. Beyond 2^53 the digits are not exact in a float, so dividing them would round twice.
func TestFloatsAgreeWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		digits := strconv.FormatInt(r.Int64N(1e17)>>r.IntN(8), 10)
		point := 1 + r.IntN(len(digits)-1)
		text := []string{"", "-"}[r.IntN(2)] + digits[:point] + "." + digits[point:]
		want, _ := strconv.ParseFloat(text, 64)
		short, isShort := Point.ShortFloat(text)
		if got, err := Point.Float(text, 64); got != want || err != nil || isShort && short != want {
			t.Fatalf("%s is %v (%v), and the short way %v, want %v", text, got, err, short, want)
		}
	}
}
