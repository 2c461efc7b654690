package codectest

import (
	"math"
	"testing"
)

// Every round-trip test relies on Dump to see the differences that == and DeepEqual miss or invent.
func TestDumpTellsCloseValuesApart(t *testing.T) {
	seen := map[string]int{}
	for i, v := range []Everything{
		{},
		{Bytes: []byte{}},
		{ByFloat: map[float64]bool{}},
		{Pointer: new(*[]int)},
		{Flat: Flat{Float: math.Copysign(0, -1)}},
		{Flat: Flat{Float: math.NaN()}},
	} {
		same := v
		if Dump(&v) != Dump(&same) {
			t.Errorf("value %d differs from its copy", i)
		}
		if other, found := seen[Dump(&v)]; found {
			t.Errorf("values %d and %d have the same dump", other, i)
		}
		seen[Dump(&v)] = i
	}
}
