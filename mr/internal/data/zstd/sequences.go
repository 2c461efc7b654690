package zstd

import "slices"

// A sequence says to take some literals, and then to repeat length bytes from a distance back.
type sequence struct{ literals, length, distance uint32 }

// The fields of a sequence, in the order in which a block describes their tables.
const (
	literalsField = iota
	offsetField   // An offset of 1 to 3 picks a recent distance. A greater one is a new distance plus 3.
	lengthField
	fieldCount
)

var alphabets = [fieldCount]alphabet{
	literalsField: {
		codes:      consecutiveCodes(0, 16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16),
		maxLog:     9,
		defaultLog: 6,
		defaultCounts: slices.Concat(
			[]int16{4, 3}, times(11, 2), times(3, 1), times(9, 2), []int16{3, 2}, times(5, 1), times(4, rare)),
	},
	offsetField: {
		codes: consecutiveCodes(1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
			17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31),
		maxLog:        8,
		defaultLog:    5,
		defaultCounts: slices.Concat(times(6, 1), times(3, 2), times(15, 1), times(5, rare)),
	},
	lengthField: {
		codes:         consecutiveCodes(3, 32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16),
		maxLog:        9,
		defaultLog:    6,
		defaultCounts: slices.Concat([]int16{1, 4, 3}, times(6, 2), times(37, 1), times(7, rare)),
	},
}

func times(n int, count int16) []int16 { return slices.Repeat([]int16{count}, n) }

// The ways in which a block gives the table of a field.
const (
	defaultTable = iota
	oneSymbolTable
	describedTable
	inheritedTable
)

const errSequences = damage("a block's sequences do not have their stated length")

// runSequences decodes the second section of a block, and adds the block's text to w.
func (b *blockDecoder) runSequences(w *window, section span) error {
	count, size := sequenceCount(b.data.bytes(section))
	section.start += size
	if section.size() < 0 || (count == 0) != (section.size() == 0) {
		return errSequences
	}
	if count == 0 {
		return b.takeLiterals(w, b.unused.size())
	}
	stream, err := b.readTables(section)
	if err != nil {
		return err
	}
	if b.position, err = b.data.open(stream); err != nil {
		return err
	}
	for field := range b.states {
		b.states[field] = b.data.read(&b.position, b.tables[field].log)
	}
	for count > 0 {
		batch := b.batch[:min(count, len(b.batch))]
		count -= len(batch)
		lookahead := b.decodeBatch(len(batch))
		if count == 0 && b.position+lookahead != 8*stream.start {
			return errSequences
		}
		if err := b.execute(w, batch); err != nil {
			return err
		}
	}
	return b.takeLiterals(w, b.unused.size())
}

// sequenceCount returns the number at the start of the section, and how many bytes it takes.
func sequenceCount(section []byte) (count, size int) {
	header := littleEndian(section)
	switch first := int(uint8(header)); {
	case first < 128:
		return first, 1
	case first < 255:
		return (first-128)<<8 + int(uint8(header>>8)), 2
	}
	return 0x7f00 + int(uint16(header>>8)), 3
}

// readTables sets up the tables that are given at the start of section, which is not empty, and returns the rest.
func (b *blockDecoder) readTables(section span) (span, error) {
	modes := b.data.bytes(section)[0]
	section.start++
	if modes&3 != 0 {
		return span{}, damage("a block's sequences set reserved bits")
	}
	for field := range b.tables {
		table := &b.tables[field]
		a := &alphabets[field]
		switch modes >> (6 - 2*field) & 3 {
		case defaultTable:
			table.build(a, a.defaultCounts, a.defaultLog)
		case oneSymbolTable:
			rest := b.data.bytes(section)
			if len(rest) == 0 || int(rest[0]) >= len(a.codes) {
				return span{}, errFSE
			}
			table.log = 0
			table.states[0].set(a.codes[rest[0]], 0, 0)
			section.start++
		case describedTable:
			size, err := table.read(a, &b.data, section)
			if err != nil {
				return span{}, err
			}
			section.start += size
		case inheritedTable:
			if !b.hasTables {
				return span{}, damage("a block reuses an FSE table that was never given")
			}
		}
	}
	b.hasTables = true
	return section, nil
}

// decodeBatch decodes n sequences into b.batch. It returns how many bits it took to find the states that follow them,
// since the stream does not hold those bits after a block's last sequence.
//
// Going down the stream, a sequence is the extra bits of its offset, length and literals, then the bits for the next
// states of literals, length and offset. One load usually gets them all, and they are taken apart from the bottom up.
func (b *blockDecoder) decodeBatch(n int) (lookahead int) {
	position := b.position
	literals := b.state(literalsField, b.states[literalsField])
	offset := b.state(offsetField, b.states[offsetField])
	length := b.state(lengthField, b.states[lengthField])
	for i := 0; ; i++ {
		total := int(literals.allBits + offset.allBits + length.allBits)
		position -= total
		word := b.data.bitsFrom(position)
		nextOffset := uint32(offset.next + uint16(word)&offset.nextMask)
		word >>= offset.nextBits & 63
		nextLength := uint32(length.next + uint16(word)&length.nextMask)
		word >>= length.nextBits & 63
		nextLiterals := uint32(literals.next + uint16(word)&literals.nextMask)
		word >>= literals.nextBits & 63
		if total > wordBits {
			word = b.data.longBitsFrom(position + int(offset.nextBits+length.nextBits+literals.nextBits))
		}

		s := &b.batch[uint8(i)]
		s.literals = literals.base + uint32(word)&literals.extraMask
		word >>= literals.extraBits & 63
		s.length = length.base + uint32(word)&length.extraMask
		word >>= length.extraBits & 63
		s.distance = offset.base + uint32(word)&offset.extraMask
		if i+1 == n {
			b.position = position
			b.states = [fieldCount]uint32{nextLiterals, nextOffset, nextLength}
			b.resolveOffsets(b.batch[:n])
			return int(offset.nextBits + length.nextBits + literals.nextBits)
		}
		literals = b.state(literalsField, nextLiterals)
		offset = b.state(offsetField, nextOffset)
		length = b.state(lengthField, nextLength)
	}
}

func (b *blockDecoder) state(field int, number uint32) *fseState {
	return &b.tables[field].states[number%maxStates]
}

// resolveOffsets replaces the offset in each sequence's distance field with the distance that it stands for.
// It is written as conditional moves, since the processor cannot predict which offsets pick a recent distance.
func (b *blockDecoder) resolveOffsets(batch []sequence) {
	first := b.recent[0]
	second := b.recent[1]
	third := b.recent[2]
	for i := range batch {
		s := &batch[i]
		// Without literals, the latest distance would only have lengthened the last match, so the choices move up.
		choice := uint64(s.distance)
		if s.literals == 0 {
			choice++
		}
		distance := s.distance - 3
		if s.distance <= 3 {
			distance = first - 1
		}
		if choice == 3 {
			distance = third
		}
		if choice == 2 {
			distance = second
		}
		if choice > 2 {
			third = second
		}
		if choice > 1 {
			second = first
		}
		if choice != 1 {
			first = distance
		}
		s.distance = first
	}
	b.recent = [3]uint32{first, second, third}
}
