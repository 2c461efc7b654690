package zstd

import "math/bits"

const (
	maxStates  = 1 << 9
	maxSymbols = 53 // in the largest alphabet, which is that of match lengths

	errFSE = damage("an FSE table is invalid")
)

// A code is the meaning of a symbol: the number base, plus a number of extraBits bits that is read from the stream.
type code struct {
	base      uint32
	extraBits uint8
}

// consecutiveCodes returns codes that cover the numbers from first upward without gaps. The first few, as many as
// exact says, have no extra bits.
func consecutiveCodes(first uint32, exact int, extraBits ...uint8) (codes []code) {
	for _, n := range append(make([]uint8, exact), extraBits...) {
		codes = append(codes, code{first, n})
		first += 1 << n
	}
	return codes
}

// An alphabet describes the symbols of one kind of number.
type alphabet struct {
	codes  []code
	maxLog uint8
	// The format predefines a table of 1<<defaultLog states, with these counts.
	defaultLog    uint8
	defaultCounts []int16
}

// An fseTable is a state machine that decodes symbols. Each state stands for a symbol, and says how to find the next
// state from a few bits of the stream. A common symbol has many states, each of which needs few bits or none.
type fseTable struct {
	states [maxStates]fseState
	log    uint8 // The table has 1<<log states.
}

// An fseState gives the number base + (extraBits bits). The following state is next + (nextBits bits).
type fseState struct {
	base, extraMask     uint32
	next, nextMask      uint16
	extraBits, nextBits uint8
	allBits             uint8 // extraBits + nextBits
}

func (s *fseState) set(c code, next uint16, nextBits uint8) {
	s.base = c.base
	s.extraBits = c.extraBits
	s.extraMask = 1<<(c.extraBits&31) - 1
	s.next = next
	s.nextBits = nextBits
	s.nextMask = 1<<(nextBits&15) - 1
	s.allBits = c.extraBits + nextBits
}

// rare is the count of a symbol that deserves less than one state. It gets one.
const rare = -1

// read builds the table from the description at the start of content, and returns the description's size.
// The description counts each symbol's states. Unlike a bit stream, it is read forward.
func (t *fseTable) read(a *alphabet, data *blockData, content span) (int, error) {
	position := 8 * content.start
	log := uint8(data.bitsFrom(position)&15) + 5
	position += 4
	if log > a.maxLog {
		return 0, errFSE
	}
	var counts [maxSymbols]int16
	symbol := 0
	for left := 1 << log; left > 0; {
		if symbol >= len(a.codes) {
			return 0, errFSE
		}
		// The count plus 1 is at most left+1. The spare patterns of that width let the small values save a bit.
		width := bits.Len(uint(left + 1))
		spare := 1<<width - 1 - (left + 1)
		half := 1 << (width - 1)
		value := int(data.bitsFrom(position) & (1<<width - 1))
		if value&(half-1) < spare {
			value &= half - 1
			width--
		} else if value >= half {
			value -= spare
		}
		position += width
		count := value - 1
		counts[symbol] = int16(count)
		symbol++
		left -= max(count, -count)
		// After a zero, two bits count further zeros. If they say 3, two more bits follow.
		for more := count == 0; more && symbol < len(a.codes); position += 2 {
			zeros := int(data.bitsFrom(position) & 3)
			symbol += zeros
			more = zeros == 3
		}
	}
	if position > 8*content.end {
		return 0, errFSE
	}
	t.build(a, counts[:symbol], log)
	return (position+7)/8 - content.start, nil
}

// build fills the table from each symbol's count of states. The counts add up to 1<<log.
func (t *fseTable) build(a *alphabet, counts []int16, log uint8) {
	t.log = log
	size := 1 << log
	var symbols [maxStates]uint8
	var serial [maxSymbols]uint16 // A symbol's states are numbered upward from its count.

	// Rare symbols take the last states. The others are scattered over the rest with a fixed step.
	common := size
	for symbol, count := range counts {
		serial[symbol] = uint16(max(count, 1))
		if count == rare {
			common--
			symbols[common] = uint8(symbol)
		}
	}
	step := size>>1 + size>>3 + 3
	at := 0
	for symbol, count := range counts {
		for range count {
			symbols[at] = uint8(symbol)
			at = (at + step) & (size - 1)
			for at >= common {
				at = (at + step) & (size - 1)
			}
		}
	}

	for i, symbol := range symbols[:size] {
		n := serial[symbol]
		serial[symbol]++
		nextBits := log + 1 - uint8(bits.Len16(n))
		t.states[i].set(a.codes[symbol], n<<(nextBits&15)-uint16(size), nextBits)
	}
}
