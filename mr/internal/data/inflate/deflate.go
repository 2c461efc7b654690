package inflate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

const (
	history   = 32 << 10 // how far back a match may start
	chunkSize = 128 << 10
	// slack is more than one turn of the loop writes, since a match is copied in words that may pass its end.
	slack = 512
)

var errDamaged = errors.New("gzip: the compressed data is damaged")

type blockKind uint8

const (
	between blockKind = iota
	stored
	coded
)

// A decoder undoes DEFLATE, a chunk at a time.
type decoder struct {
	bitReader
	block      blockKind
	isLast     bool
	storedLeft int
	written    int // of window
	symbols    symbolTable
	distances  distanceTable
	window     [history + chunkSize + slack]byte
}

func (d *decoder) reset() {
	d.block = between
	d.isLast = false
	d.written = 0
}

// decode returns more text, which is valid until the next call. io.EOF comes with the last of it.
func (d *decoder) decode() (text []byte, err error) {
	if d.written > history {
		d.written = copy(d.window[:], d.window[d.written-history:d.written])
	}
	start := d.written
	for err == nil && d.written < history+chunkSize {
		switch {
		case d.block == coded:
			err = d.decodeSome()
		case d.block == stored:
			err = d.copySome()
		case d.isLast:
			err = io.EOF
		default:
			err = d.fault(d.openBlock())
		}
	}
	return d.window[start:d.written], err
}

var fixedLengths = bytes.Join([][]byte{
	// symbols
	bytes.Repeat([]byte{8}, 144), bytes.Repeat([]byte{9}, 112),
	bytes.Repeat([]byte{7}, 24), bytes.Repeat([]byte{8}, 8),
	// distances
	bytes.Repeat([]byte{5}, 32),
}, nil)

func (d *decoder) openBlock() error {
	d.isLast = d.take(1) == 1
	switch d.take(2) {
	case 0:
		d.align()
		d.block = stored
		d.storedLeft = int(d.take(16))
		if int(d.take(16)) == d.storedLeft^0xffff {
			return nil
		}
	case 1:
		return d.useCodes(fixedLengths, len(symbolMeanings))
	case 2:
		return d.readCodes()
	}
	return errDamaged
}

func (d *decoder) useCodes(lengths []uint8, symbols int) error {
	d.block = coded
	if !build(d.symbols[:], symbolBits, lengths[:symbols], symbolMeanings[:]) ||
		!build(d.distances[:], distanceBits, lengths[symbols:], distanceMeanings[:]) {
		return errDamaged
	}
	return nil
}

// readCodes reads the header of a block with dynamic Huffman codes. The header lists the code lengths, which are
// themselves Huffman-coded.
func (d *decoder) readCodes() error {
	const mostSymbols, mostDistances = 286, 30
	symbols := int(d.take(5)) + 257
	distances := int(d.take(5)) + 1
	given := d.take(4) + 4
	var ofLengths [len(lengthsMeanings)]uint8
	for _, i := range []uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:given] {
		ofLengths[i] = uint8(d.take(3))
	}
	var table [1 << lengthsBits]entry
	if symbols > mostSymbols || distances > mostDistances ||
		!build(table[:], lengthsBits, ofLengths[:], lengthsMeanings[:]) {
		return errDamaged
	}
	lengths := make([]uint8, 0, mostSymbols+mostDistances)
	for len(lengths) < symbols+distances {
		d.load()
		e := table[d.bits%uint64(len(table))]
		d.take(e.size())
		length, times := uint8(0), uint32(1)
		switch v := e.value(); {
		case e&isInvalid != 0 || v == 16 && len(lengths) == 0:
			return errDamaged
		case v == 16:
			length = lengths[len(lengths)-1]
			times = 3 + d.take(2)
		case v == 17:
			times = 3 + d.take(3)
		case v == 18:
			times = 11 + d.take(7)
		default:
			length = uint8(v)
		}
		for range times {
			lengths = append(lengths, length)
		}
	}
	if len(lengths) > symbols+distances {
		return errDamaged
	}
	return d.useCodes(lengths, symbols)
}

func (d *decoder) copySome() error {
	next := d.peek()
	if len(next) == 0 && d.storedLeft > 0 {
		return d.srcErrOr(io.ErrUnexpectedEOF)
	}
	n := copy(d.window[d.written:history+chunkSize], next[:min(len(next), d.storedLeft)])
	d.pos += n
	d.written += n
	d.storedLeft -= n
	if d.storedLeft == 0 {
		d.block = between
	}
	return nil
}

// decodeSome decodes part of a Huffman-coded block. Near the end of the input it runs one iteration at a time, and
// discards the output of an iteration that read past the end.
func (d *decoder) decodeSome() error {
	d.fill()
	if d.end-d.pos >= margin {
		return d.decodeUntil(uint(d.end-margin+1), history+chunkSize)
	}
	before := d.written
	err := d.decodeUntil(uint(d.pos+1), uint(before+1))
	if d.overran() {
		d.written = before
	}
	return d.fault(err)
}

// decodeUntil is the hot loop. It decodes until the block ends, or the input or output position reaches its limit.
// Each iteration writes up to three literals, or up to two literals and a match.
func (d *decoder) decodeUntil(posLimit, outLimit uint) (err error) {
	bits, count, pos, out := d.bits, d.count, uint(d.pos), uint(d.written)
	for pos < posLimit && out < outLimit {
		// This is bitReader.load. A length and a distance take 48 bits at most.
		bits |= binary.LittleEndian.Uint64(d.input[pos:pos+8:pos+8]) << (count & 63)
		pos, count = pos+(63-count)>>3, count|56
		e := d.symbols[bits%(1<<symbolBits)]
		if e&isLiteral != 0 {
			d.window[out], out, bits, count = byte(e.value()), out+1, bits>>e.size(), count-e.size()
			if e = d.symbols[bits%(1<<symbolBits)]; e&isLiteral != 0 {
				d.window[out], out, bits, count = byte(e.value()), out+1, bits>>e.size(), count-e.size()
				if e = d.symbols[bits%(1<<symbolBits)]; e&isLiteral != 0 {
					d.window[out], out, bits, count = byte(e.value()), out+1, bits>>e.size(), count-e.size()
					continue
				}
			}
			bits |= binary.LittleEndian.Uint64(d.input[pos:pos+8:pos+8]) << (count & 63)
			pos, count = pos+(63-count)>>3, count|56
		}
		if e&isRare != 0 {
			if e&isLink != 0 {
				bits, count = bits>>symbolBits, count-symbolBits
				e = d.symbols[e.follow(bits)]
			}
			if e&(isLiteral|isRare) != 0 {
				if bits, count = bits>>e.size(), count-e.size(); e&isLiteral != 0 {
					d.window[out], out = byte(e.value()), out+1
					continue
				}
				if d.block = between; e&isInvalid != 0 {
					err = errDamaged
				}
				break
			}
		}
		length := e.number(bits)
		bits, count = bits>>e.size(), count-e.size()

		if e = d.distances[bits%(1<<distanceBits)]; e&isLink != 0 {
			bits, count = bits>>distanceBits, count-distanceBits
			e = d.distances[e.follow(bits)]
		}
		distance := e.number(bits)
		if bits, count = bits>>e.size(), count-e.size(); e&isInvalid != 0 || distance > out {
			err = errDamaged
			break
		}

		from, end := out-distance, out+length
		if distance < 16 {
			for ; out < end; out, from = out+1, from+1 {
				d.window[out] = d.window[from]
			}
			continue
		}
		for {
			to, source := (*[32]byte)(d.window[out:out+32:out+32]), (*[32]byte)(d.window[from:from+32:from+32])
			*(*[16]byte)(to[:16]) = *(*[16]byte)(source[:16])
			*(*[16]byte)(to[16:]) = *(*[16]byte)(source[16:])
			if out, from = out+32, from+32; out >= end {
				break
			}
		}
		out = end
	}
	d.bits, d.count, d.pos, d.written = bits, count, int(pos), int(out)
	return err
}
