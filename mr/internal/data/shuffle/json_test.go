package shuffle

import (
	"encoding/json"
	"math"
	"testing"
)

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
