// Columns emits each record as it is, so that the output has a column of every kind.
package main

import "time"

type Place struct {
	City string
	Zip  *int32
}

type Row struct {
	ID    int
	OK    *bool
	Big   *uint64
	Ratio *float32
	At    *time.Time
	Raw   []byte         `mr:",optional"`
	Tags  []string       `mr:",optional"`
	Sizes map[string]int `mr:",optional"`
	Home  *Place
}

func Map(_ string, r Row, emit func(int, Row)) { emit(r.ID, r) }
