package inflate

import (
	"encoding/binary"
	"io"
)

const (
	inputSize = 64 << 10
	// margin is more bytes than one iteration of the decoder's loop reads. That many zeros follow the end of the
	// input.
	margin = 32
)

// A bitReader holds up to 63 bits of its input in a word, the next one lowest.
//
// Reading bits never fails: past the end of the input the reader gives zeros. A caller must therefore call fault
// before it trusts anything that it has decoded.
type bitReader struct {
	src    io.Reader
	srcErr error // what ended the input

	bits     uint64
	count    uint // of bits
	pos, end int  // of the bytes in input that are not yet in bits
	input    [inputSize + margin]byte
}

// fill leaves margin bytes after pos, unless the input ends sooner.
func (b *bitReader) fill() {
	if b.end-b.pos >= margin || b.srcErr != nil {
		return
	}
	b.putBack()
	b.pos, b.end = 0, copy(b.input[:], b.input[b.pos:b.end])
	for b.end < 2*margin && b.srcErr == nil {
		var n int
		n, b.srcErr = b.src.Read(b.input[b.end:inputSize])
		b.end += n
	}
	clear(b.input[b.end : b.end+margin])
}

// putBack returns the whole bytes in bits to the input.
func (b *bitReader) putBack() {
	b.pos, b.count = b.pos-int(b.count/8), b.count%8
	b.bits &= 1<<b.count - 1
}

// align drops the remaining bits of the current byte.
func (b *bitReader) align() {
	b.putBack()
	b.bits, b.count = 0, 0
}

// peek returns some of the bytes that come next. The reader must be at the start of a byte.
func (b *bitReader) peek() []byte {
	b.align()
	b.fill()
	return b.input[min(b.pos, b.end):b.end]
}

// load brings count up to 56 or more.
func (b *bitReader) load() {
	b.fill()
	b.pos = min(b.pos, b.end+margin/2) // That is still past the end, and all is zeros there.
	b.bits |= binary.LittleEndian.Uint64(b.input[b.pos:]) << b.count
	b.pos, b.count = b.pos+int(63-b.count)/8, b.count|56
}

// take returns the next n bits, up to 32.
func (b *bitReader) take(n uint) uint32 {
	if b.count < n {
		b.load()
	}
	taken := uint32(b.bits & (1<<n - 1))
	b.bits, b.count = b.bits>>n, b.count-n
	return taken
}

// overran reports whether any bit has been taken that the input lacks.
func (b *bitReader) overran() bool { return b.pos-int(b.count/8) > b.end }

// fault returns err, unless bits were taken past the end of the input. In that case err is only a symptom, and
// fault returns the source's error or io.ErrUnexpectedEOF.
func (b *bitReader) fault(err error) error {
	if b.overran() {
		return b.srcErrOr(io.ErrUnexpectedEOF)
	}
	return err
}

func (b *bitReader) srcErrOr(err error) error {
	if b.srcErr != nil && b.srcErr != io.EOF {
		return b.srcErr
	}
	return err
}
