package sortkey

import (
	"cmp"
	"math"
	"strings"
	"testing"
	"time"
)

// checkAscending checks the package's contract on values given in ascending order. Both as they are and reversed,
// their encodings are in order, none is a prefix of another, and each decodes to its value.
func checkAscending[T comparable](t *testing.T, encode func([]byte, T) []byte, decode func(*Reader) T, values ...T) {
	t.Helper()
	const before, after = "~ before", "after"
	for _, reversed := range []bool{false, true} {
		var previous string
		for i, value := range values {
			buf := encode([]byte(before), value)
			if reversed {
				buf = Reverse(buf, len(before))
			}
			key, found := strings.CutPrefix(string(buf), before)
			if !found {
				t.Fatalf("encoding %v changed the bytes before it: %q", value, buf)
			}
			isPrefix := strings.HasPrefix(key, previous) || strings.HasPrefix(previous, key)
			if i > 0 && (isPrefix || previous > key != reversed) {
				t.Errorf("reversed=%v: %v is %q, and %v is %q", reversed, values[i-1], previous, value, key)
			}
			previous = key

			r := Reader{Rest: key + after, Reversed: reversed}
			if got := decode(&r); got != value || r.Rest != after || r.Malformed {
				t.Errorf("%v decodes as %v, leaving %+v", value, got, r)
			}
		}
	}
}

func TestStrings(t *testing.T) {
	values := []string{"", "\x00", "\x00\x00", "\n", " ", "!", "\"", "a", "a b", "ab", "abcdefgh", "abcdefgh!",
		"}", "~", "~0", "\x7f", "é", "\xff"}
	checkAscending(t, AppendString, (*Reader).String, values...)
	for _, value := range values {
		for _, after := range []string{"", "a longer field "} {
			if got, rest := CutString(string(AppendString(nil, value)) + after); got != value || rest != after {
				t.Errorf("CutString gives %q and %q, want %q and %q", got, rest, value, after)
			}
		}
	}
}

func TestIntegers(t *testing.T) {
	checkAscending(t, AppendInt, (*Reader).Int, math.MinInt64, -100, -99, -10, -9, -1, 0, 9, 10, math.MaxInt64)
	values := []uint64{0, 9, 10, 1 << 63, math.MaxUint64}
	checkAscending(t, AppendUint, (*Reader).Uint, values...)
	for _, value := range values {
		if got, rest := CutUint(string(AppendUint(nil, value)) + "7"); got != value || rest != "7" {
			t.Errorf("CutUint gives %d and %q for %d", got, rest, value)
		}
	}
}

func TestFloats(t *testing.T) {
	for bits, limits := range map[int]struct{ tiny, huge float64 }{
		32: {math.SmallestNonzeroFloat32, math.MaxFloat32},
		64: {math.SmallestNonzeroFloat64, math.MaxFloat64},
	} {
		encode := func(dst []byte, f float64) []byte { return AppendFloat(dst, f, bits) }
		decode := func(r *Reader) float64 { return r.Float(bits) }
		checkAscending(t, encode, decode, math.Inf(-1), -limits.huge, -10, -1.25, -1, -limits.tiny,
			0, limits.tiny, 0.5, 1, 1.25, 10, limits.huge, math.Inf(1))
	}
}

func TestNaNComesFirstAndNegativeZeroIsZero(t *testing.T) {
	key := func(f float64) string { return string(AppendFloat(nil, f, 64)) }
	if r := (Reader{Rest: key(math.NaN())}); r.Rest >= key(math.Inf(-1)) || !math.IsNaN(r.Float(64)) {
		t.Errorf("NaN is %q", key(math.NaN()))
	}
	if got := key(math.Copysign(0, -1)); got != key(0) {
		t.Errorf("-0 is %q, and 0 is %q", got, key(0))
	}
}

func TestTimes(t *testing.T) {
	leapDay := func(year, nanos int) time.Time { return time.Date(year, 2, 29, 9, 0, 0, nanos, time.UTC) }
	checkAscending(t, AppendTime, (*Reader).Time,
		leapDay(-4, 0), leapDay(996, 0), leapDay(2024, 0), leapDay(2024, 1), leapDay(2024, 5e8), leapDay(12000, 0))
	utc := leapDay(2024, 0)
	if got := AppendTime(nil, utc.In(time.FixedZone("", 3600))); string(got) != "d2024-02-29T09:00:00 " {
		t.Errorf("the zone shows in %q", got)
	}
}

func TestDecimalsCompareByValue(t *testing.T) {
	ranks := map[string]int{"0.009": 0, ".01": 1, "0.010": 1, "0.1": 2, "1": 3, "01.0": 3, "9.99": 4, "10": 5, "100": 6}
	key := func(text string) string {
		whole, fraction, _ := strings.Cut(text, ".")
		point, whole, fraction := Significant(whole, fraction)
		return string(AppendMagnitude(nil, point, whole, fraction))
	}
	for a := range ranks {
		for b := range ranks {
			if cmp.Compare(key(a), key(b)) != cmp.Compare(ranks[a], ranks[b]) {
				t.Errorf("%s is %q, and %s is %q", a, key(a), b, key(b))
			}
		}
	}
}

func TestATruncatedKeyIsMalformed(t *testing.T) {
	for key, decode := range map[string]func(*Reader){
		"New!_York ":            func(r *Reader) { _ = r.String() },
		"Y57":                   func(r *Reader) { r.Int() },
		"p500125 ":              func(r *Reader) { r.Float(64) },
		"d2026-01-02T09:00:00 ": func(r *Reader) { r.Time() },
	} {
		for n := range len(key) + 1 {
			r := Reader{Rest: key[:n]}
			decode(&r)
			if r.Malformed != (n < len(key)) {
				t.Errorf("%q: Malformed is %v", key[:n], r.Malformed)
			}
		}
	}
}
