package aggregate

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/sql/order"
)

// A rank is a float's bits, transformed so that comparing ranks as integers orders the floats. NaN sorts last.
type rank uint64

func rankOf(f float64) rank {
	bits := math.Float64bits(f)
	return rank(bits ^ (uint64(int64(bits)>>63) | 1<<63))
}

func (r rank) float() float64 {
	return math.Float64frombits(uint64(r) ^ (uint64(int64(^r)>>63) | 1<<63))
}

// A pool holds one group's values for a quantile. Values that do not fit in memory are spilled to a file.
type pool struct {
	fraction *big.Rat
	room     int // how many values to hold in memory before spilling
	path     string
	meter    *progress.Meter

	held    []rank
	file    *os.File
	spilled int64
}

func newPool(fraction *big.Rat, space order.Space) *pool {
	return &pool{fraction: fraction, room: max(space.Memory/32, 64), path: space.Prefix, meter: space.Meter}
}

func (p *pool) count() int64 { return p.spilled + int64(len(p.held)) }

func (p *pool) add(f float64) error {
	if f != f {
		f = math.NaN() // A NaN with its sign bit set would sort first.
	}
	p.held = append(p.held, rankOf(f))
	if len(p.held) >= p.room {
		return p.spill()
	}
	return nil
}

const spillBlock = 8 << 10 // values in each read or write of the spill file

func (p *pool) spill() (err error) {
	if p.file == nil {
		p.file, err = os.OpenFile(p.path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
	}
	block := make([]byte, 0, 8*min(spillBlock, len(p.held)))
	for chunk := range slices.Chunk(p.held, spillBlock) {
		block = block[:0]
		for _, r := range chunk {
			block = binary.LittleEndian.AppendUint64(block, uint64(r))
		}
		if _, err := p.file.Write(block); err != nil {
			return err
		}
	}
	p.held, p.spilled = p.held[:0], p.count()
	return nil
}

func (p *pool) empty() error {
	file := p.file
	p.held, p.file, p.spilled = p.held[:0], nil, 0
	if file == nil {
		return nil
	}
	return errors.Join(file.Close(), os.Remove(p.path))
}

// quantile returns the value at p.fraction of the way through the sorted values.
// If that position falls between two values, it interpolates linearly.
func (p *pool) quantile() (float64, error) {
	if p.file == nil && len(p.held) == 1 {
		return p.held[0].float(), nil
	}
	place := new(big.Rat).Mul(p.fraction, big.NewRat(p.count()-1, 1))
	below := new(big.Int).Quo(place.Num(), place.Denom()).Int64()
	low, err := p.nth(below)
	if err != nil || place.IsInt() {
		return low, err
	}
	high, err := p.nth(below + 1)
	// Interpolate between the values as exact decimals, not binary floats, so that halfway from 0.1 to 0.2 is 0.15.
	from, lowOK := new(big.Rat).SetString(strconv.FormatFloat(low, 'g', -1, 64))
	to, highOK := new(big.Rat).SetString(strconv.FormatFloat(high, 'g', -1, 64))
	if !lowOK || !highOK {
		return low + high, err // low or high is infinite or NaN.
	}
	share := place.Sub(place, big.NewRat(below, 1))
	between, _ := from.Add(from, share.Mul(share, to.Sub(to, from))).Float64()
	return between, err
}

// nth returns the nth smallest value, counting from 0.
func (p *pool) nth(n int64) (float64, error) {
	if p.file == nil {
		return selectNth(p.held, int(n)).float(), nil
	}
	if err := p.spill(); err != nil {
		return 0, err
	}
	// This is a radix select. Each pass over the file finds 16 more bits of the answer: it
	// takes the values that match the bits found so far, and counts them by their next 16 bits.
	var prefix uint64
	counts, block := make([]int64, 1<<16), make([]byte, 8*spillBlock)
	for shift := 48; shift >= 0; shift -= 16 {
		clear(counts)
		for done := int64(0); done < p.spilled; done += spillBlock {
			values := block[:8*min(spillBlock, p.spilled-done)]
			if _, err := p.file.ReadAt(values, 8*done); err != nil || p.meter.Step() != nil {
				return 0, errors.Join(err, p.meter.Err())
			}
			for ; len(values) > 0; values = values[8:] {
				if r := binary.LittleEndian.Uint64(values) >> shift; r>>16 == prefix {
					counts[uint16(r)]++
				}
			}
		}
		for prefix <<= 16; n >= counts[uint16(prefix)]; prefix++ {
			n -= counts[uint16(prefix)]
		}
	}
	return rank(prefix).float(), nil
}

// selectNth is Hoare's quickselect. It reorders the values.
func selectNth(values []rank, n int) rank {
	for len(values) > 1 {
		pivot := values[rand.IntN(len(values))]
		less := moveBelow(values, pivot)
		if n < less {
			values = values[:less]
			continue
		}
		equal := less + moveBelow(values[less:], pivot+1)
		if n < equal {
			return pivot
		}
		values, n = values[equal:], n-equal
	}
	return values[0]
}

// moveBelow moves the values less than bound to the front, and returns how many there
// are. It is written so that the compiled loop has no branch that depends on the values.
func moveBelow(values []rank, bound rank) (count int) {
	for i, v := range values {
		values[i], values[count] = values[count], v
		if v < bound {
			count++
		}
	}
	return count
}
