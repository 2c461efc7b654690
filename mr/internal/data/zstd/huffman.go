package zstd

import "math/bits"

const (
	maxCodeLength = 11
	maxWeightLog  = 6 // of the FSE table in which weights are coded

	errHuffman = damage("a Huffman code is invalid")
)

// A huffmanTable says which code the next maxCodeLength bits of a stream start with.
type huffmanTable [1 << maxCodeLength]struct{ length, symbol uint8 }

// decode returns the symbol whose code is at the high end of word, and the word without that code.
func (t *huffmanTable) decode(word uint64) (byte, uint64) {
	entry := &t[word>>(64-maxCodeLength)]
	return entry.symbol, word << (entry.length & 63)
}

// read builds the table from the description at the start of content, and returns the description's size.
//
// The description gives each byte value a weight. A weight of 0 means that the byte does not occur, and each further
// step makes its code one bit shorter. The last weight is left out, since it follows from the others.
func (t *huffmanTable) read(data *blockData, content span) (int, error) {
	header := int(uint8(littleEndian(data.bytes(content))))
	direct := header >= 128 // The weights take four bits each, and are otherwise in an FSE code.
	count := header - 127
	size := header
	if direct {
		size = (count + 1) / 2
	}
	stored := span{content.start + 1, content.start + 1 + size}
	if stored.end > content.end {
		return 0, errHuffman
	}
	var weights [256]uint8
	if direct {
		for i, pair := range data.bytes(stored) {
			weights[2*i] = pair >> 4
			weights[2*i+1] = pair & 15
		}
	} else {
		var err error
		if count, err = decodeWeights(weights[:255], data, stored); err != nil {
			return 0, err
		}
	}
	return 1 + size, t.build(weights[:count+1])
}

var weightAlphabet = alphabet{codes: consecutiveCodes(0, maxCodeLength+1), maxLog: maxWeightLog}

// decodeWeights decodes weights from an FSE stream, and returns their number. Two states take turns. When one of them
// runs out of bits, the other holds the last weight.
func decodeWeights(weights []uint8, data *blockData, stream span) (int, error) {
	var table fseTable
	size, err := table.read(&weightAlphabet, data, stream)
	if err != nil {
		return 0, err
	}
	stream.start += size
	position, err := data.open(stream)
	if err != nil {
		return 0, err
	}
	current := &table.states[data.read(&position, table.log)]
	other := &table.states[data.read(&position, table.log)]
	if position < 8*stream.start {
		return 0, errHuffman
	}
	for n := 0; n+2 <= len(weights); n++ {
		weights[n] = uint8(current.base)
		next := uint32(current.next) + data.read(&position, current.nextBits)
		if position < 8*stream.start {
			weights[n+1] = uint8(other.base)
			return n + 2, nil
		}
		current = other
		other = &table.states[next]
	}
	return 0, errHuffman
}

// build fills the table from the weights, of which it works out the last.
func (t *huffmanTable) build(weights []uint8) error {
	// A symbol of weight w has a share of 1<<(w-1) of the codes, and the shares add up to a power of two.
	var shares [16]int
	total := 0
	for _, weight := range weights[:len(weights)-1] {
		shares[weight] += 1 << weight >> 1
		total += 1 << weight >> 1
	}
	longest := bits.Len(uint(total))
	rest := 1<<longest - total
	if total == 0 || longest > maxCodeLength || rest&(rest-1) != 0 {
		return errHuffman
	}
	last := bits.Len(uint(rest))
	weights[len(weights)-1] = uint8(last)
	shares[last] += rest
	if shares[1] == 0 {
		return errHuffman
	}

	// Codes are handed out in order of weight, then of symbol.
	scale := maxCodeLength - longest
	var next [16]int
	for weight := 1; weight < longest; weight++ {
		next[weight+1] = next[weight] + shares[weight]<<scale
	}
	for symbol, weight := range weights {
		entries := t[next[weight]:][:1<<weight>>1<<scale]
		for i := range entries {
			entries[i].length = uint8(longest) + 1 - weight
			entries[i].symbol = uint8(symbol)
		}
		next[weight] += len(entries)
	}
	return nil
}
