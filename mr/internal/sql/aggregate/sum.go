package aggregate

import (
	"fmt"
	"math/big"
	"math/bits"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

var (
	numberType = vector.Computed(vector.Number)
	textType   = vector.Computed(vector.Text)
)

// inMemory is embedded by an accumulator that has nothing to close.
type inMemory struct{}

func (inMemory) close() error { return nil }

// A counter counts rows, or the values of its argument that are not NULL.
type counter struct {
	inMemory
	loaded
	counts []int64
	out    vector.Vector
}

func newCounter(*Call, *time.Location) folder { return &counter{} }

func (c *counter) grow(n int)               { c.counts = extend(c.counts, n) }
func (c *counter) size() int                { return 8 * len(c.counts) }
func (c *counter) partTypes() []vector.Type { return []vector.Type{numberType} }

func (c *counter) reset() error {
	c.counts = c.counts[:0]
	return nil
}

func (c *counter) add(groups []int32, args []*vector.Vector) error {
	counts := c.counts
	for _, group := range groups {
		counts[group]++
	}
	for _, arg := range args {
		for row, mark := range arg.Marks {
			if mark == vector.IsNull {
				counts[groups[row]]--
			}
		}
	}
	return nil
}

func (c *counter) parts(start, end int) []*vector.Vector {
	copy(c.out.MakeInts(end-start, 0), c.counts[start:])
	return []*vector.Vector{&c.out}
}

func (c *counter) merge(groups []int32, parts []*vector.Vector) error {
	for row, group := range groups {
		c.counts[group] += parts[0].Ints[row]
	}
	return nil
}

func (c *counter) results(n int) (*vector.Vector, error) { return c.parts(0, n)[0], nil }

// A summer adds numbers. It keeps the exact ones apart from the floats, so that no result depends on their order.
type summer struct {
	inMemory
	loaded
	source   string
	averages bool
	sums     []sum
	floats   []floatSum // as long as sums once any value has been a float
	out      [3]vector.Vector
	offsets  []uint64 // scratch space for prefetching
}

// A sum is the exact values of one group: the fields of a [value.Number], and how many values there were of any kind.
type sum struct {
	lo    uint64
	hi    int64
	tally int64 // the count, above eight bits of scale
}

const (
	oneValue = 1 << 8
	sumSize  = 24
)

func (s *sum) count() int64         { return s.tally >> 8 }
func (s *sum) number() value.Number { return value.Number{Lo: s.lo, Hi: s.hi, Scale: int8(s.tally)} }

// addDigits is the quick way to add a small number. It reports false, and does nothing, if the scales differ.
func (s *sum) addDigits(digits int64, scale int8) bool {
	if s.tally == 0 {
		s.tally = int64(scale)
	} else if int8(s.tally) != scale {
		return false
	}
	// This needs no check: no input has enough such numbers to take a sum of 38 digits past 127 bits.
	lo, carry := bits.Add64(s.lo, uint64(digits), 0)
	*s = sum{lo, s.hi + digits>>63 + int64(carry), s.tally + oneValue}
	return true
}

func newSummer(c *Call, _ *time.Location) folder   { return &summer{source: c.Source} }
func newAverager(c *Call, _ *time.Location) folder { return &summer{source: c.Source, averages: true} }

func (s *summer) grow(n int)               { s.sums = extend(s.sums, n) }
func (s *summer) size() int                { return sumSize*len(s.sums) + floatSumSize*len(s.floats) }
func (s *summer) partTypes() []vector.Type { return []vector.Type{numberType, numberType, textType} }

func (s *summer) reset() error {
	s.sums, s.floats = s.sums[:0], s.floats[:0]
	return nil
}

func (s *summer) add(groups []int32, args []*vector.Vector) error {
	v, sums := args[0], s.sums
	if v.Form != vector.Ints {
		return s.addEach(groups, v)
	}
	if s.size() > cachedBytes {
		s.offsets = extend(s.offsets, len(groups))
		for row, group := range groups {
			s.offsets[row] = uint64(group)*sumSize + 16 // A sum may span two lines, and its tally is read first.
		}
		sys.Prefetch(sums, s.offsets[:len(groups)])
	}
	ints, scale := v.Ints[:len(groups)], v.Scale
	for row, group := range groups {
		if v.IsNull(row) || sums[group].addDigits(ints[row], scale) {
			continue
		}
		if err := s.addExact(&sums[group], v.Number(row)); err != nil {
			return err
		}
	}
	return nil
}

func (s *summer) addEach(groups []int32, v *vector.Vector) error {
	for row, group := range groups {
		if err := s.addNumber(group, v.Number(row)); err != nil {
			return err
		}
	}
	return nil
}

func (s *summer) addNumber(group int32, n value.Number) error {
	switch {
	case n.IsNull():
	case n.IsFloat():
		s.floatsOf(group).add(n.Float())
		s.sums[group].tally += oneValue
	default:
		return s.addExact(&s.sums[group], n)
	}
	return nil
}

func (s *summer) addExact(total *sum, n value.Number) error {
	added, ok := total.number().Add(n)
	if !ok {
		return s.overflow()
	}
	*total = sum{added.Lo, added.Hi, (total.count()+1)*oneValue + int64(added.Scale)}
	return nil
}

func (s *summer) overflow() error { return fmt.Errorf("%s %w", s.source, value.ErrOverflow) }

func (s *summer) floatsOf(group int32) *floatSum {
	s.floats = extend(s.floats, len(s.sums))
	return &s.floats[group]
}

func (s *summer) hasFloats(group int) bool { return group < len(s.floats) && s.floats[group].isUsed }

func (s *summer) parts(start, end int) []*vector.Vector {
	counts, exact, floats := s.out[0].MakeInts(end-start, 0), s.out[1].MakeWides(end-start), &s.out[2]
	clear(floats.MakeTexts(end - start))
	for i := range counts {
		total := &s.sums[start+i]
		counts[i], exact[i] = total.count(), total.number()
		if s.hasFloats(start + i) {
			floats.Texts[i] = floats.Keep(s.floats[start+i].append(floats.Room()))
		}
	}
	s.out[1].Narrow()
	return []*vector.Vector{&s.out[0], &s.out[1], floats}
}

func (s *summer) merge(groups []int32, parts []*vector.Vector) error {
	if parts[1].Form == vector.Wides {
		for _, n := range parts[1].Wides {
			if n == value.None { // It had too many digits to be read back.
				return s.overflow()
			}
		}
	}
	if err := s.add(groups, parts[1:2]); err != nil {
		return err
	}
	for row, group := range groups {
		s.sums[group].tally += (parts[0].Ints[row] - 1) * oneValue // add has counted the part as one value.
		if text := parts[2].Texts[row]; text != "" {
			s.floatsOf(group).merge(text)
		}
	}
	return nil
}

func (s *summer) results(n int) (*vector.Vector, error) {
	results := s.out[0].MakeWides(n)
	for group := range results {
		total, divisor := &s.sums[group], int64(1)
		if s.averages {
			divisor = total.count()
		}
		switch exact := total.number(); {
		case total.count() == 0:
			results[group] = value.NullNumber
		case !exact.Fits() && !exact.Trim().Fits():
			return nil, s.overflow()
		case s.hasFloats(group):
			results[group] = value.Inexact(s.floats[group].over(exact, divisor))
		case s.averages:
			results[group] = value.Inexact(exact.Over(divisor))
		default:
			results[group] = exact
		}
	}
	s.out[0].Narrow()
	return &s.out[0], nil
}

// over returns the float that is nearest to the sum, plus an exact number, divided by a count.
func (s *floatSum) over(exact value.Number, count int64) float64 {
	if s.special != 0 {
		return s.special
	}
	if exact.Sign() == 0 {
		magnitude, isNegative := s.magnitude()
		return quotient(magnitude[:], isNegative, s.exponent(), count)
	}
	const precision = 512
	total := new(big.Float).SetPrec(precision).SetInt(s.units(new(big.Int)))
	total.SetMantExp(total, s.exponent())
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exact.Scale)), nil)
	total.Add(total, new(big.Float).SetPrec(precision).SetRat(new(big.Rat).SetFrac(exact.Big(), power)))
	result, _ := total.Quo(total, new(big.Float).SetInt64(count)).Float64()
	return result
}
