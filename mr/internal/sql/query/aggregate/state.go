package aggregate

import (
	"cmp"
	"math"
	"math/bits"

	"mapreduce/mr/internal/sql/query/value"
)

// stateWords gives the number of 64-bit words that each function's state takes in a group's row.
var stateWords = [...]int{
	CountRows: 1, Count: 1,
	Sum: 3, Average: 3, // the sum's Lo and Hi, then count<<8 | scale
	Min: 3, Max: 3, // the tag of the best cell so far, then its value as a float, or NaN if unknown
	Deviation: 3, // the three fields of moments
	Quantile:  1, // the number of samples in the group
}

// A state is a combiner's working state for one aggregate.
type state struct {
	*Aggregate
	offset int // where the aggregate's words start in a group's row
	// Either numbers or cells, depending on the function, holds the argument's values for the current batch.
	numbers []value.Number
	cells   []value.Cell

	distinct        *table // for CountDistinct, the distinct combinations of group keys and argument
	samples, sorted []sample
	room            [16]byte
}

func newState(a *Aggregate, offset int) *state {
	s := &state{Aggregate: a, offset: offset}
	switch a.Function {
	case Sum, Average, Deviation, Quantile:
		s.numbers = make([]value.Number, batchRows)
	case Count, CountDistinct, Min, Max:
		s.cells = make([]value.Cell, batchRows)
	}
	return s
}

// update folds the current batch into the table, where found[i] is the offset of
// record i's row. It returns false after an overflow.
func (s *state) update(t *table, found []int) bool {
	words := t.rows[s.offset:]
	switch s.Function {
	case CountRows:
		for _, at := range found {
			words[at]++
		}
	case Count:
		for i, at := range found {
			if s.cells[i].Form != value.Null {
				words[at]++
			}
		}
	case Sum, Average:
		return addUp(words, found, s.numbers)
	case Min, Max:
		for i, at := range found {
			s.keepExtreme(t, words[at:at+3], &s.cells[i])
		}
	case Deviation:
		for i, at := range found {
			if n := s.numbers[i]; !n.IsNull() {
				m := momentsIn(words[at:])
				m.add(moments{1, n.Float(), 0})
				words[at], words[at+1], words[at+2] = math.Float64bits(m.count), math.Float64bits(m.mean), math.Float64bits(m.squares)
			}
		}
	case Quantile:
		for i, at := range found {
			if n := s.numbers[i]; !n.IsNull() {
				if !n.IsSmall() {
					n = value.Inexact(n.Float())
				}
				words[at]++
				s.samples = append(s.samples, sample{n.Lo, uint32(at), n.Scale})
			}
		}
	}
	return true
}

func sumIn(w []uint64) (sum value.Number, count int64) {
	return value.Number{Lo: w[0], Hi: int64(w[1]), Scale: int8(w[2])}, int64(w[2] >> 8)
}

func addUp(words []uint64, found []int, numbers []value.Number) bool {
	for i, at := range found {
		switch n, w := &numbers[i], words[at:at+3:at+3]; {
		case int8(w[2]) == n.Scale && n.IsSmall():
			// This needs no overflow check: no input has enough small numbers to take a 38-digit sum past 127 bits.
			lo, carry := bits.Add64(w[0], n.Lo, 0)
			w[0], w[1], w[2] = lo, w[1]+uint64(n.Hi)+carry, w[2]+1<<8
		case !n.IsNull():
			sum, count := sumIn(w)
			sum, ok := sum.Add(*n)
			if !ok {
				return false
			}
			w[0], w[1], w[2] = sum.Lo, uint64(sum.Hi), uint64(count+1)<<8|uint64(uint8(sum.Scale))
		}
	}
	return true
}

// beats reports whether c should replace best as the minimum or maximum. Ties are
// broken by text, so that the result does not depend on how the input was split.
func (a *Aggregate) beats(c, best value.Cell) bool {
	order := cmp.Or(value.CompareCells(c, best), cmp.Compare(c.Text, best.Text))
	return order != 0 && order < 0 == (a.Function == Min)
}

func (s *state) keepExtreme(t *table, w []uint64, c *value.Cell) {
	if c.Form == value.Null {
		return
	}
	rough := math.NaN()
	if digits, scale, ok := c.Short(); ok {
		rough = value.Exact(digits, scale).Float()
	}
	switch best := math.Float64frombits(w[2]); {
	case w[1] == 0:
	case rough < best || rough > best:
		if rough < best != (s.Function == Min) {
			return
		}
	case !s.beats(*c, t.cell(w, &s.room)):
		return
	}
	t.keep(w, tagOf(c), c.Text)
	w[2] = math.Float64bits(rough)
}

// moments are the running statistics for a standard deviation. squares is the sum
// of the squared distances from the mean.
type moments struct{ count, mean, squares float64 }

func momentsIn(w []uint64) moments {
	return moments{math.Float64frombits(w[0]), math.Float64frombits(w[1]), math.Float64frombits(w[2])}
}

// add merges other into m by the formula of Chan, Golub and LeVeque, which loses little to rounding.
func (m *moments) add(other moments) {
	distance := other.mean - m.mean
	step := distance * (other.count / (m.count + other.count))
	*m = moments{m.count + other.count, m.mean + step, m.squares + other.squares + float64(distance*float64(step*m.count))}
}

// appendWords encodes a row's state for [total.addWords]. It returns false after an overflow.
func (s *state) appendWords(dst []byte, t *table, row []uint64) ([]byte, bool) {
	switch w := row[s.offset:]; s.Function {
	case CountRows, Count:
		dst = value.Exact(int64(w[0]), 0).AppendWord(dst)
	case Sum, Average:
		sum, count := sumIn(w)
		return sum.AppendWord(value.Exact(count, 0).AppendWord(dst)), sum.Fits()
	case Min, Max:
		if w[1] == 0 {
			return value.NullCell.AppendWord(dst), true
		}
		dst = t.cell(w, &s.room).AppendWord(dst)
	case Deviation:
		for _, word := range w[:3] {
			dst = value.Inexact(math.Float64frombits(word)).AppendWord(dst)
		}
	}
	return dst, true
}

// A sample is one value of a quantile's argument. It stays a decimal if it is one, since that is quicker to format.
type sample struct {
	bits  uint64
	row   uint32 // the offset of its group's row in the table
	scale int8
}

const sampleSize = 16

func (s sample) number() value.Number {
	return value.Number{Lo: s.bits, Hi: int64(s.bits) >> 63, Scale: s.scale}
}

// sortSamples sorts a quantile's samples by group, into s.sorted. Afterwards each group's state word
// holds the range of its samples: the start index in the high half, and the end index in the low half.
func (s *state) sortSamples(t *table) {
	if s.Function != Quantile {
		return
	}
	words, start := t.rows[s.offset:], uint64(0)
	for group := 1; group <= t.groups; group++ {
		count := &words[group*t.width]
		*count, start = start<<32|start, start+*count
	}
	s.sorted = s.sorted[:len(s.samples)]
	for _, one := range s.samples {
		s.sorted[uint32(words[one.row])] = one
		words[one.row]++
	}
	s.samples = s.samples[:0]
}

func (s *state) takeSamples(row []uint64) []sample {
	return s.sorted[row[s.offset]>>32 : uint32(row[s.offset])]
}
