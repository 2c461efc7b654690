package encoding

import (
	"encoding/binary"
	"errors"
	"math"
)

// DeltaInts decodes DELTA_BINARY_PACKED. After the first value come blocks of differences. A block states its least
// difference, and is divided into miniblocks, which bit-pack the excess over that, each with a width of its own.
type DeltaInts struct {
	data          []byte // what follows the current miniblock
	narrow        bool   // whether sums wrap around at 32 bits
	miniblocks    int    // in a block
	miniblockSize int
	left          int // values not yet decoded
	started       bool
	last          int64

	least      int64
	widths     []byte // of the block's remaining miniblocks
	packed     []byte // the current miniblock
	pos, width uint
	packedLeft int
	scratch    [64]int64
}

// NewDeltaInts returns a decoder of integers of size bytes, which is 4 or 8.
func NewDeltaInts(data []byte, size int) (*DeltaInts, error) {
	var header [3]int
	for i := range header {
		n, length := binary.Uvarint(data)
		if length <= 0 || n > math.MaxInt32 {
			return nil, ErrDamaged
		}
		header[i] = int(n)
		data = data[length:]
	}
	d := &DeltaInts{narrow: size == 4, miniblocks: header[1], left: header[2], data: data}
	blockSize := header[0]
	if d.miniblocks == 0 || blockSize == 0 || blockSize%(8*d.miniblocks) != 0 || !d.varint(&d.last) {
		return nil, ErrDamaged
	}
	d.miniblockSize = blockSize / d.miniblocks
	return d, nil
}

func (d *DeltaInts) varint(dst *int64) bool {
	n, length := binary.Varint(d.data)
	if length <= 0 {
		return false
	}
	*dst = n
	d.data = d.data[length:]
	return true
}

func (d *DeltaInts) Decode(dst []int64) error {
	if len(dst) > d.left {
		return ErrDamaged
	}
	for i := range dst {
		if d.started {
			if d.packedLeft == 0 && !d.startMiniblock() {
				return ErrDamaged
			}
			d.last += d.least + int64(bitsAt(d.packed, d.pos, d.width))
			d.pos += d.width
			d.packedLeft--
		}
		if d.narrow {
			d.last = int64(int32(d.last))
		}
		d.started = true
		d.left--
		dst[i] = d.last
	}
	return nil
}

func (d *DeltaInts) Skip(n int) error { return skipByDecoding(d, d.scratch[:], n) }

func (d *DeltaInts) startMiniblock() bool {
	if len(d.widths) == 0 {
		if !d.varint(&d.least) || len(d.data) < d.miniblocks {
			return false
		}
		d.widths = d.data[:d.miniblocks]
		d.data = d.data[d.miniblocks:]
	}
	d.width = uint(d.widths[0])
	d.widths = d.widths[1:]
	d.packedLeft = min(d.miniblockSize, d.left)
	if d.width > 64 || d.packedLeft*int(d.width) > 8*len(d.data) {
		return false
	}
	d.packed = d.data
	d.pos = 0
	d.data = d.data[min(d.miniblockSize/8*int(d.width), len(d.data)):]
	return true
}

// cutLengths returns a decoder of the delta-coded lengths at the start of data, and the bytes that follow them.
func cutLengths(data []byte) (lengths *DeltaInts, rest []byte, err error) {
	lengths, err = NewDeltaInts(data, 4)
	if err != nil {
		return nil, nil, err
	}
	ahead := *lengths
	for ahead.left--; ahead.left > 0; ahead.left -= ahead.packedLeft {
		if !ahead.startMiniblock() {
			return nil, nil, ErrDamaged
		}
	}
	return lengths, ahead.data, nil
}

// DeltaLengthArrays decodes DELTA_LENGTH_BYTE_ARRAY: all the lengths, and then all the bytes.
type DeltaLengthArrays struct {
	lengths *DeltaInts
	text    string
	scratch [32]string
}

// NewDeltaLengthArrays returns a decoder of data.
func NewDeltaLengthArrays(data []byte) (*DeltaLengthArrays, error) {
	lengths, rest, err := cutLengths(data)
	return &DeltaLengthArrays{lengths: lengths, text: View(rest)}, err
}

func (d *DeltaLengthArrays) Decode(dst []string) error {
	var length [1]int64
	for i := range dst {
		if err := d.lengths.Decode(length[:]); err != nil {
			return err
		}
		if uint64(length[0]) > uint64(len(d.text)) {
			return ErrDamaged
		}
		dst[i] = d.text[:length[0]]
		d.text = d.text[length[0]:]
	}
	return nil
}

func (d *DeltaLengthArrays) Skip(n int) error { return skipByDecoding(d, d.scratch[:], n) }

// ErrTooLarge means that the values of one call take more bytes than the decoder's limit.
var ErrTooLarge = errors.New("a batch of values is larger than the memory limit")

// DeltaArrays decodes DELTA_BYTE_ARRAY, in which a value is a prefix of the previous one and a suffix of its own.
type DeltaArrays struct {
	prefixes *DeltaInts
	suffixes *DeltaLengthArrays
	size     int
	limit    int
	last     []byte
	values   []byte // the bytes of the strings that Decode last returned
}

// NewDeltaArrays returns a decoder of data. Unless size is zero, every value must have that length. Shared prefixes
// can make values far larger than their page, so limit bounds the bytes that one call returns.
func NewDeltaArrays(data []byte, size, limit int) (*DeltaArrays, error) {
	prefixes, rest, err := cutLengths(data)
	if err != nil {
		return nil, err
	}
	suffixes, err := NewDeltaLengthArrays(rest)
	return &DeltaArrays{prefixes: prefixes, suffixes: suffixes, size: size, limit: limit}, err
}

func (d *DeltaArrays) Decode(dst []string) error {
	d.values = d.values[:0]
	for i := range dst {
		if err := d.Skip(1); err != nil {
			return err
		}
		start := len(d.values)
		if start+len(d.last) > d.limit {
			return ErrTooLarge
		}
		d.values = append(d.values, d.last...)
		dst[i] = View(d.values[start:])
	}
	return nil
}

func (d *DeltaArrays) Skip(n int) error {
	var prefix [1]int64
	var suffix [1]string
	for range n {
		if d.prefixes.Decode(prefix[:]) != nil || d.suffixes.Decode(suffix[:]) != nil {
			return ErrDamaged
		}
		if uint64(prefix[0]) > uint64(len(d.last)) {
			return ErrDamaged
		}
		d.last = append(d.last[:prefix[0]], suffix[0]...)
		if d.size != 0 && len(d.last) != d.size {
			return ErrDamaged
		}
	}
	return nil
}
