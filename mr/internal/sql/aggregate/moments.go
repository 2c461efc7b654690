package aggregate

import (
	"math"
	"math/big"
	"slices"
	"sync"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/vector"
)

// moments computes variances and correlations from sums: of the values, and of their squares and products. Those
// sums are all but exact, so the subtraction that is known to ruin this formula in plain floats loses nothing.
type moments struct {
	inMemory
	loaded
	result statistic
	width  int // how many sums a group has
	counts []int64
	sums   []floatSum
	out    []*vector.Vector

	offsets []uint64 // scratch space for prefetch
}

// These are the places of a group's sums. Those from sumY on are only for two arguments.
const (
	sumX = iota
	sumXX
	sumY
	sumYY
	sumXY
)

// A statistic gives the result for a group with at least one row, or false for NULL.
type statistic func(count int64, sums []floatSum) (float64, bool)

func momentsFor(result statistic) func(*Call, *time.Location) folder {
	return func(c *Call, _ *time.Location) folder {
		m := &moments{result: result, width: sumXX + 1}
		if len(c.Types) == 2 {
			m.width = sumXY + 1
		}
		for range 1 + m.width {
			m.out = append(m.out, &vector.Vector{})
		}
		return m
	}
}

func (m *moments) grow(n int) {
	m.counts = extend(m.counts, n)
	m.sums = extend(m.sums, n*m.width)
}

func (m *moments) size() int { return 8*len(m.counts) + floatSumSize*len(m.sums) }

func (m *moments) partTypes() []vector.Type {
	return append([]vector.Type{numberType}, slices.Repeat([]vector.Type{textType}, m.width)...)
}

func (m *moments) reset() error {
	m.counts, m.sums = m.counts[:0], m.sums[:0]
	return nil
}

func (m *moments) sumsOf(group int) []floatSum { return m.sums[group*m.width:][:m.width] }

func (m *moments) add(groups []int32, args []*vector.Vector) error {
	m.prefetch(groups)
	for row, group := range groups {
		m.addValues(int(group), args, row)
	}
	return nil
}

// prefetch starts to fetch the sums of some groups, if there are too many to stay in the cache.
func (m *moments) prefetch(groups []int32) {
	if m.size() < cachedBytes {
		return
	}
	m.offsets = m.offsets[:0]
	for _, group := range groups {
		for place := range m.width {
			m.offsets = append(m.offsets, uint64((int(group)*m.width+place)*floatSumSize))
		}
	}
	sys.Prefetch(m.sums, m.offsets)
}

func (m *moments) addValues(group int, args []*vector.Vector, row int) {
	if args[0].IsNull(row) || args[len(args)-1].IsNull(row) {
		return
	}
	m.counts[group]++
	sums, x := m.sumsOf(group), args[0].Number(row).Float()
	sums[sumX].add(x)
	sums[sumXX].addProduct(x, x)
	if len(args) == 2 {
		y := args[1].Number(row).Float()
		sums[sumY].add(y)
		sums[sumYY].addProduct(y, y)
		sums[sumXY].addProduct(x, y)
	}
}

// addProduct adds the rounded product, and what the rounding has lost.
func (s *floatSum) addProduct(x, y float64) {
	product := float64(x * y)
	s.add(product)
	if lost := math.FMA(x, y, -product); lost != 0 {
		s.add(lost)
	}
}

func (m *moments) parts(start, end int) []*vector.Vector {
	copy(m.out[0].MakeInts(end-start, 0), m.counts[start:])
	for place, out := range m.out[1:] {
		for i := range out.MakeTexts(end - start) {
			out.Texts[i] = out.Keep(m.sumsOf(start + i)[place].append(out.Room()))
		}
	}
	return m.out
}

func (m *moments) merge(groups []int32, parts []*vector.Vector) error {
	for row, group := range groups {
		m.counts[group] += parts[0].Ints[row]
		for place, part := range parts[1:] {
			m.sumsOf(int(group))[place].merge(part.Texts[row])
		}
	}
	return nil
}

func (m *moments) results(n int) (*vector.Vector, error) {
	out := m.out[0]
	for group := range out.MakeFloats(n) {
		result, exists := 0.0, m.counts[group] > 0
		if exists {
			result, exists = m.result(m.counts[group], m.sumsOf(group))
		}
		out.Floats[group] = result
		if !exists {
			out.SetNull(group)
		}
	}
	return out, nil
}

// scatter returns the sum of the products of two arguments' distances from their means.
func scatter(count int64, x, y, products *floatSum) float64 {
	if x.special != 0 || y.special != 0 || products.special != 0 {
		return math.NaN()
	}
	// This is count*products - x*y, in units of the lesser of their lowest bits.
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	exponent := min(products.exponent(), x.exponent()+y.exponent())
	w.left.Mul(w.a.SetInt64(count), products.units(&w.b))
	w.right.Mul(x.units(&w.a), y.units(&w.b))
	w.left.Lsh(&w.left, uint(products.exponent()-exponent))
	w.right.Lsh(&w.right, uint(x.exponent()+y.exponent()-exponent))
	total := w.a.Sub(&w.left, &w.right)
	w.bytes = total.FillBytes(extend(w.bytes[:0], total.BitLen()/8+1))
	return quotient(w.bytes, total.Sign() < 0, exponent, count)
}

// A workspace spares scatter from allocating, which a window would have it do for each row.
type workspace struct {
	a, b, left, right big.Int
	bytes             []byte
}

var workspaces = sync.Pool{New: func() any { return &workspace{} }}

func squares(count int64, sums []floatSum) float64 {
	return max(scatter(count, &sums[sumX], &sums[sumX], &sums[sumXX]), 0)
}

func sampleVariance(count int64, sums []floatSum) (float64, bool) {
	return squares(count, sums) / float64(count-1), count > 1
}

func populationVariance(count int64, sums []floatSum) (float64, bool) {
	return squares(count, sums) / float64(count), true
}

func sampleDeviation(count int64, sums []floatSum) (float64, bool) {
	variance, exists := sampleVariance(count, sums)
	return math.Sqrt(variance), exists
}

func populationDeviation(count int64, sums []floatSum) (float64, bool) {
	variance, exists := populationVariance(count, sums)
	return math.Sqrt(variance), exists
}

func correlation(count int64, sums []floatSum) (float64, bool) {
	both := scatter(count, &sums[sumX], &sums[sumY], &sums[sumXY])
	return both / math.Sqrt(squares(count, sums)) / math.Sqrt(squares(count, sums[sumY:])), true
}
