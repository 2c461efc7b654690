// Total adds up the column n of any records, by their column k.
package main

type Row struct {
	K string
	N float64 `mr:",optional"`
}

func Map(_ string, r Row, emit func(string, float64)) { emit(r.K, r.N) }

func Combine(a, b float64) float64 { return a + b }
