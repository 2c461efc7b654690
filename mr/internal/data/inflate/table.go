package inflate

import "math/bits"

// An entry says what the next bits of the input mean:
//
//	bits 0-7     how many to drop: those of the code, and any extra ones after it
//	bits 8-11    how many are the code's
//	bits 12-15   its kind, or none for a length or a distance
//	bits 16-31   the literal, or what the extra bits are added to
//
// A code that is longer than the table's index leads to a further table. Its
// entry then has the width of that one's index in bits 8-11, and its place in bits 16-31.
type entry uint32

const (
	isLiteral entry = 1 << (12 + iota)
	isEnd
	isLink
	isInvalid

	isRare = isEnd | isLink | isInvalid
)

func (e entry) size() uint           { return uint(e & 63) }
func (e entry) codeSize() uint       { return uint(e >> 8 & 15) }
func (e entry) value() uint          { return uint(e >> 16) }
func meaning(value, extra int) entry { return entry(value<<16 | extra) }

// number returns a length or a distance, given the bits from its code on.
func (e entry) number(from uint64) uint { return e.value() + uint(from&(1<<e.size()-1))>>e.codeSize() }

// follow returns where a link leads, given the bits after those that found it.
func (e entry) follow(from uint64) uint { return e.value() + uint(from&(1<<e.codeSize()-1)) }

const (
	longestCode = 15
	// The widths of the first tables. Each array below also has room for a further table for every symbol.
	symbolBits, distanceBits, lengthsBits = 11, 8, 7
)

type (
	symbolTable   [1 << 13]entry
	distanceTable [1 << 12]entry
)

// What each symbol means, by the tables in section 3.2.5 of RFC 1951.
var symbolMeanings, distanceMeanings, lengthsMeanings = buildMeanings()

func buildMeanings() (symbols [288]entry, distances [32]entry, lengths [19]entry) {
	for c := range 256 {
		symbols[c] = isLiteral | meaning(c, 0)
	}
	for i, length := 0, 3; i < 28; i++ {
		extra := max(i/4-1, 0)
		symbols[257+i] = meaning(length, extra)
		length += 1 << extra
	}
	symbols[256] = isEnd
	symbols[285] = meaning(258, 0)
	symbols[286] = isInvalid
	symbols[287] = isInvalid
	for i, distance := 0, 1; i < 30; i++ {
		extra := max(i/2-1, 0)
		distances[i] = meaning(distance, extra)
		distance += 1 << extra
	}
	distances[30], distances[31] = isInvalid, isInvalid
	for i := range lengths {
		lengths[i] = meaning(i, 0)
	}
	return symbols, distances, lengths
}

// build fills a table with the Huffman code that has these lengths, and reports whether there is one.
// As in zlib, a code may be incomplete only if it is empty, or is one code of one bit.
func build(table []entry, width uint, lengths []uint8, meanings []entry) bool {
	var counts, next [longestCode + 1]uint
	for _, length := range lengths {
		counts[length]++
	}
	var code, longest uint
	for length := uint(1); length <= longestCode; length++ {
		next[length] = 2 * code
		code = 2*code + counts[length]
		if counts[length] > 0 {
			longest = length
		}
	}
	if complete := code == 1<<longestCode; !complete && (longest > 1 || counts[1] > 1) {
		return false
	}
	for i := range table[:1<<width] {
		table[i] = isInvalid
	}
	free := uint(1) << width
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		// A code's first bit is its highest, and comes lowest in the input.
		size := uint(length)
		index := uint(bits.Reverse16(uint16(next[size])) >> (16 - size))
		into := table[:1<<width]
		next[size]++
		if size > width {
			link := &table[index&(1<<width-1)]
			if *link&isLink == 0 {
				*link = isLink | entry(free<<16|(longest-width)<<8|width)
				free += 1 << (longest - width)
			}
			index = index >> width
			size -= width
			into = table[link.value():][:1<<link.codeSize()]
		}
		for e := meanings[symbol] + entry(size<<8|size); index < uint(len(into)); index += 1 << size {
			into[index] = e
		}
	}
	return true
}
