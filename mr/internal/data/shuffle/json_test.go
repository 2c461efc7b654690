package shuffle

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
)

func FuzzString(f *testing.F) {
	for _, s := range []string{"", "plain", "eight by", `"`, `\`, `a\"b\\`, "\x00\x1f\x7f", "\t\r\n", "\xff", "\xed\xb2\x80", "é\u2028😀\ufffd", `\udc80`, "sixteen bytes..\"", "seventeen bytes.\\"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		text := string(AppendString(nil, s))
		var decoded string
		// encoding/json gives U+FFFD for each byte that is not text, and so does a conversion to runes.
		if err := json.Unmarshal([]byte(text), &decoded); err != nil || decoded != string([]rune(s)) || strings.ContainsAny(text, "\r\n") {
			t.Fatalf("%q is written as %s, which encoding/json reads as %q (%v)", s, text, decoded, err)
		}
		if got, rest, ok := cutString(text+`,"x"`, strings.Contains(text, `\`)); !ok || got != s || rest != `,"x"` {
			t.Fatalf("%q is written as %s, and read as %q before %q", s, text, got, rest)
		}
		// As damaged data, it must not crash the reader.
		if _, rest, ok := cutString(`"`+s, true); ok && !strings.HasSuffix(s, rest) {
			t.Fatalf("%q left %q", s, rest)
		}
	})
}

func FuzzNumber(f *testing.F) {
	for _, x := range []float64{0, math.Copysign(0, -1), 0.1, -1.2345678901234567e-6, 1e21, math.MaxFloat64, -math.SmallestNonzeroFloat64, math.Inf(-1), math.NaN()} {
		f.Add(int64(math.Float64bits(x)))
	}
	f.Fuzz(func(t *testing.T, n int64) {
		x := math.Float64frombits(uint64(n))
		for _, values := range []ValueType{Int64, Float64} {
			text := values.Format(n)
			back, err := values.Parse(text)
			if values == Float64 && math.IsNaN(x) && math.IsNaN(math.Float64frombits(uint64(back))) {
				back = n
			}
			if err != nil || back != n || len(text) > maxNumberLength || !json.Valid(values.AppendJSON(nil, text)) {
				t.Fatalf("%d is spelled %s, and read as %d (%v)", n, text, back, err)
			}
		}
		var decoded float64
		if err := json.Unmarshal(Float64.AppendJSON(nil, Float64.Format(n)), &decoded); x-x == 0 && (err != nil || decoded != x) {
			t.Fatalf("encoding/json reads %v as %v (%v)", x, decoded, err)
		}
	})
}
