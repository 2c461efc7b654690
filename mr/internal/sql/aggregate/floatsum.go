package aggregate

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// A floatSum adds floats so that the result does not depend on their order, and so not on how the input was split.
//
// Plain addition rounds at each step. Here the range of all floats is cut into bins of binBits bits, at fixed
// places, and each value's bits are added to their bins as integers, which is exact. Only the highest bins that any
// value has reached are kept. They reach more than 130 bits below the largest value's first bit, and what is dropped
// below them is the same in any order. This is the binned summation of Demmel and Nguyen.
type floatSum struct {
	bins    [keptBins]int64 // from low to high; a bin has room for 2^35 values
	special float64         // the sum of the infinities and NaNs
	lowest  int32           // the number of bins[0] among all bins
	isUsed  bool
}

const (
	binBits      = 28
	keptBins     = 6
	floatSumSize = 64
	// leastExponent is the power of two that the lowest bit of bin 0 stands for.
	leastExponent = -1074
)

func (s *floatSum) add(f float64) {
	s.isUsed = true
	word := math.Float64bits(f)
	mantissa, place := word&(1<<52-1), int32(word>>52&0x7ff)
	if place == 0x7ff {
		s.special += f
		return
	}
	if place > 0 {
		mantissa, place = mantissa|1<<52, place-1
	}
	const mask = 1<<binBits - 1
	hi, lo := bits.Mul64(mantissa, 1<<(place%binBits))
	pieces := [...]uint64{lo & mask, lo >> binBits & mask, lo>>(2*binBits) | hi<<(64-2*binBits)}
	first, sign := place/binBits-s.lowest, int64(word)>>63|1
	if uint32(first) <= keptBins-uint32(len(pieces)) {
		bins := s.bins[first:][:len(pieces)]
		bins[0] += sign * int64(pieces[0])
		bins[1] += sign * int64(pieces[1])
		bins[2] += sign * int64(pieces[2])
		return
	}
	s.raise(place/binBits + int32(len(pieces)) - keptBins)
	for i, piece := range pieces {
		if bin := place/binBits + int32(i) - s.lowest; bin >= 0 {
			s.bins[bin] += sign * int64(piece)
		}
	}
}

// raise drops the bins below a number.
func (s *floatSum) raise(lowest int32) {
	if lowest <= s.lowest {
		return
	}
	kept := copy(s.bins[:], s.bins[min(lowest-s.lowest, keptBins):])
	clear(s.bins[kept:])
	s.lowest = lowest
}

// append writes the sum as words with spaces between them.
func (s *floatSum) append(dst []byte) []byte {
	dst = strconv.AppendFloat(dst, s.special, 'g', -1, 64)
	dst = strconv.AppendInt(append(dst, ' '), int64(s.lowest), 10)
	for _, bin := range s.bins {
		dst = strconv.AppendInt(append(dst, ' '), bin, 10)
	}
	return dst
}

// merge adds a sum that append has written. The shuffle's checksums guard the text.
func (s *floatSum) merge(text string) {
	next := func() (word string) {
		word, text, _ = strings.Cut(text, " ")
		return word
	}
	other := floatSum{isUsed: true}
	other.special, _ = strconv.ParseFloat(next(), 64)
	lowest, _ := strconv.Atoi(next())
	other.lowest = int32(lowest)
	for i := range other.bins {
		other.bins[i], _ = strconv.ParseInt(next(), 10, 64)
	}
	s.addSum(&other)
}

func (s *floatSum) addSum(other *floatSum) {
	s.isUsed = s.isUsed || other.isUsed
	s.special += other.special
	s.raise(other.lowest)
	for i, piece := range other.bins {
		if bin := other.lowest + int32(i) - s.lowest; bin >= 0 {
			s.bins[bin] += piece
		}
	}
}

// exponent returns the power of two that the lowest kept bit stands for.
func (s *floatSum) exponent() int { return int(s.lowest)*binBits + leastExponent }

// magnitude returns the size of the sum of the finite values, in units of its lowest kept bit, as big-endian bytes.
func (s *floatSum) magnitude() (bytes [32]byte, isNegative bool) {
	var words [4]uint64 // from low to high, in two's complement
	for i := keptBins - 1; i >= 0; i-- {
		var below, carry uint64
		addend := uint64(s.bins[i])
		for j, word := range words {
			words[j], carry = bits.Add64(word<<binBits|below>>(64-binBits), addend, carry)
			below, addend = word, uint64(s.bins[i]>>63)
		}
	}
	sign := uint64(int64(words[3]) >> 63)
	carry := sign & 1
	for j, word := range words {
		word, carry = bits.Add64(word^sign, 0, carry)
		binary.BigEndian.PutUint64(bytes[24-8*j:], word)
	}
	return bytes, sign != 0
}

// units sets z to the sum of the finite values, in units of its lowest kept bit, and returns z.
func (s *floatSum) units(z *big.Int) *big.Int {
	bytes, isNegative := s.magnitude()
	if z.SetBytes(bytes[:]); isNegative {
		z.Neg(z)
	}
	return z
}

// quotient returns the float that is nearest to a big-endian integer, times two to a power, divided by a count.
func quotient(magnitude []byte, isNegative bool, exponent int, count int64) float64 {
	magnitude = trimZeros(magnitude)
	if len(magnitude) == 0 {
		return 0
	}
	// The first 16 bytes leave a quotient of at least 58 bits. Of the rest it matters only whether all are zero.
	var head [16]byte
	taken := copy(head[:], magnitude)
	exponent += 8 * (len(magnitude) - len(head))
	hi, rest := bits.Div64(0, binary.BigEndian.Uint64(head[:]), uint64(count))
	lo, rest := bits.Div64(rest, binary.BigEndian.Uint64(head[8:]), uint64(count))
	// Keep two bits more than the float has, which for a subnormal one is fewer than 53.
	length := bits.Len64(lo)
	if hi != 0 {
		length = 64 + bits.Len64(hi)
	}
	dropped := uint(max(length-55, leastExponent-2-exponent))
	kept := lo>>dropped | hi<<(64-dropped) | hi>>(dropped-64)
	lowestSet := bits.TrailingZeros64(lo)
	if lo == 0 {
		lowestSet += bits.TrailingZeros64(hi)
	}
	if lowestSet < int(dropped) || rest != 0 || len(trimZeros(magnitude[taken:])) > 0 {
		kept |= 1
	}
	rounded := (kept + 1 + kept>>2&1) >> 2 // A tie goes to the even number.
	result := math.Ldexp(float64(rounded), exponent+int(dropped)+2)
	if isNegative {
		return -result
	}
	return result
}

func trimZeros(bytes []byte) []byte {
	for len(bytes) > 0 && bytes[0] == 0 {
		bytes = bytes[1:]
	}
	return bytes
}
