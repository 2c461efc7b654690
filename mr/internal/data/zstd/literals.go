package zstd

// The ways in which a block stores its literals.
const (
	rawLiterals = iota
	runLiterals
	huffmanLiterals
	inheritedHuffmanLiterals // in the code of an earlier block
)

const errLiterals = damage("the literals do not fit in their block")

// readLiterals decodes the first section of a block into b.literals, and returns the offset of the second section.
func (b *blockDecoder) readLiterals(blockSize int) (int, error) {
	header := littleEndian(b.data.bytes(span{0, blockSize}))
	kind := header & 3
	format := header >> 2 & 3
	var count, headerSize, stored int
	if kind >= huffmanLiterals {
		headerSize = [4]int{3, 3, 4, 5}[format]
		width := (8*headerSize - 4) / 2
		count = int(header >> 4 & (1<<width - 1))
		stored = int(header >> (4 + width) & (1<<width - 1))
	} else {
		headerSize = [4]int{1, 2, 1, 3}[format]
		count = int(header & (1<<(8*headerSize) - 1) >> (3 + format&1))
		stored = count
		if kind == runLiterals {
			stored = 1
		}
	}
	content := span{headerSize, headerSize + stored}
	if count > maxBlockSize || content.end > blockSize {
		return 0, errLiterals
	}
	b.unused = span{0, count}
	literals := b.literals[:count]
	switch kind {
	case rawLiterals:
		copy(literals, b.data.bytes(content))
		return content.end, nil
	case runLiterals:
		fill(literals, b.data.bytes(content)[0])
		return content.end, nil
	case huffmanLiterals:
		size, err := b.huffman.read(&b.data, content)
		if err != nil {
			return 0, err
		}
		content.start += size
		b.hasHuffman = true
	}
	if !b.hasHuffman {
		return 0, damage("a block reuses a Huffman code that was never given")
	}
	if format != 0 {
		return content.end, b.decodeFourStreams(literals, content)
	}
	position, err := b.data.open(content)
	if err != nil {
		return 0, err
	}
	return content.end, b.finishStream(literals, position, content.start)
}

// decodeFourStreams decodes literals that are stored as four quarters, after the sizes of the first three.
func (b *blockDecoder) decodeFourStreams(literals []byte, content span) error {
	quarter := (len(literals) + 3) / 4
	if 3*quarter > len(literals) {
		return errLiterals
	}
	sizes := littleEndian(b.data.bytes(content))
	var starts, positions [4]int
	next := content.start + 6
	for i := range 4 {
		stream := span{next, content.end}
		if i < 3 {
			stream.end = next + int(uint16(sizes>>(16*i)))
		}
		if stream.end > content.end {
			return errLiterals
		}
		position, err := b.data.open(stream)
		if err != nil {
			return err
		}
		starts[i] = stream.start
		positions[i] = position
		next = stream.end
	}
	done := b.decodeInterleaved(&positions, quarter, len(literals)-3*quarter)
	for i := range 4 {
		rest := literals[i*quarter+done : min((i+1)*quarter, len(literals))]
		if err := b.finishStream(rest, positions[i], starts[i]); err != nil {
			return err
		}
	}
	return nil
}

// decodeInterleaved decodes up to limit literals of each quarter, and returns how many. Each code must be decoded
// before the next of its stream can be found, so taking the streams in turn keeps the processor busy.
func (b *blockDecoder) decodeInterleaved(positions *[4]int, quarter, limit int) int {
	const group = 5 // how many codes of the greatest length fit in the result of bitsBelow
	table := &b.huffman
	done := 0
	for ; done+group <= limit; done += group {
		out0 := (*[group]byte)(b.literals[done:][:group])
		out1 := (*[group]byte)(b.literals[done+quarter:][:group])
		out2 := (*[group]byte)(b.literals[done+2*quarter:][:group])
		out3 := (*[group]byte)(b.literals[done+3*quarter:][:group])
		word0 := b.data.bitsBelow(positions[0])
		word1 := b.data.bitsBelow(positions[1])
		word2 := b.data.bitsBelow(positions[2])
		word3 := b.data.bitsBelow(positions[3])
		for i := range group {
			out0[i], word0 = table.decode(word0)
			out1[i], word1 = table.decode(word1)
			out2[i], word2 = table.decode(word2)
			out3[i], word3 = table.decode(word3)
		}
		positions[0] = positionAfter(positions[0], word0)
		positions[1] = positionAfter(positions[1], word1)
		positions[2] = positionAfter(positions[2], word2)
		positions[3] = positionAfter(positions[3], word3)
	}
	return done
}

// finishStream fills literals from a position of the stream that starts at the given offset, which must use it up.
func (b *blockDecoder) finishStream(literals []byte, position, start int) error {
	for i := range literals {
		var word uint64
		literals[i], word = b.huffman.decode(b.data.bitsBelow(position))
		position = positionAfter(position, word)
	}
	if position != 8*start {
		return damage("a stream of literals has the wrong length")
	}
	return nil
}
