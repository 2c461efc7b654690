package window

import "mapreduce/mr/internal/sql/vector"

// A ranker computes the functions that depend only on a row's place.
type ranker struct {
	inMemory
	call  *Call
	dense int64 // the dense rank of the last row
	out   vector.Vector
}

func (r *ranker) compute(b *batch, _ int) (*vector.Vector, error) {
	starts, peers := b.partitionStarts(), b.peerStarts()
	switch r.call.Name {
	case "row_number":
		for row := range r.out.MakeInts(b.Rows, 0) {
			r.out.Ints[row] = int64(b.start + row - starts[row] + 1)
		}
	case "rank":
		for row := range r.out.MakeInts(b.Rows, 0) {
			r.out.Ints[row] = int64(peers[row] - starts[row] + 1)
		}
	case "dense_rank":
		for row := range r.out.MakeInts(b.Rows, 0) {
			if starts[row] == b.start+row {
				r.dense = 1
			} else if peers[row] == b.start+row {
				r.dense++
			}
			r.out.Ints[row] = r.dense
		}
	case "percent_rank":
		shares := r.out.MakeFloats(b.Rows)
		for row, end := range b.partitionEnds() {
			shares[row] = float64(peers[row]-starts[row]) / float64(max(end-starts[row]-1, 1))
		}
	case "cume_dist":
		shares, peerEnds := r.out.MakeFloats(b.Rows), b.peerEnds()
		for row, end := range b.partitionEnds() {
			shares[row] = float64(peerEnds[row]-starts[row]) / float64(end-starts[row])
		}
	case "ntile":
		tiles := r.out.MakeInts(b.Rows, 0)
		for row, end := range b.partitionEnds() {
			tiles[row] = tileOf(int64(b.start+row-starts[row]), int64(end-starts[row]), r.call.Count)
		}
	}
	return &r.out, nil
}

// tileOf returns the tile, from 1, of the row at a place, from 0. The rows that are left over go to the first tiles.
func tileOf(place, rows, tiles int64) int64 {
	size, larger := rows/tiles, rows%tiles
	if place < larger*(size+1) {
		return 1 + place/(size+1)
	}
	return 1 + (place-larger)/size
}
