// Typed has every function of a typed job. For each length of line, longest
// first, it tells of the lines that start with each byte.
package main

import "iter"

type Key struct {
	Length int
	First  string `mr:",desc"`
}

type Length struct {
	N int `mr:"length,desc"`
}

type Stats struct{ Lines, LastBytes int64 }

type Row struct {
	Stats []Stats
	Mean  float64
}

func Map(_, line string, emit func(Key, Stats)) {
	if line != "" {
		emit(Key{len(line), line[:1]}, Stats{1, int64(line[len(line)-1])})
	}
}

func Combine(a, b Stats) Stats { return Stats{a.Lines + b.Lines, a.LastBytes + b.LastBytes} }

func Group(key Key) Length { return Length{key.Length} }

func Reduce(_ Length, all iter.Seq[Stats], emit func(Row)) {
	var row Row
	var sum Stats
	for stats := range all {
		row.Stats, sum = append(row.Stats, stats), Combine(sum, stats)
	}
	row.Mean = float64(sum.LastBytes) / float64(sum.Lines)
	emit(row)
}
