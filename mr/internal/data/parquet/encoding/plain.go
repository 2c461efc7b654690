package encoding

import "encoding/binary"

// fixed is a series of values that each take the same number of bytes.
type fixed struct {
	data   []byte
	size   int
	window *Window // if set, it takes the place of data
}

func (f *fixed) take(n int) ([]byte, error) {
	if f.window != nil {
		return f.window.Take(n * f.size)
	}
	if n > len(f.data)/f.size {
		return nil, ErrDamaged
	}
	taken := f.data[:n*f.size]
	f.data = f.data[n*f.size:]
	return taken, nil
}

func (f *fixed) Skip(n int) error {
	_, err := f.take(n)
	return err
}

// PlainInts decodes little-endian signed integers.
type PlainInts struct{ fixed }

// NewPlainInts returns a decoder of integers that take size bytes each, which is 4 or 8.
func NewPlainInts(data []byte, size int) *PlainInts { return &PlainInts{fixed{data: data, size: size}} }

func (d *PlainInts) Decode(dst []int64) error {
	src, err := d.take(len(dst))
	if err != nil {
		return err
	}
	if d.size == 4 {
		for i := range dst {
			dst[i] = int64(int32(binary.LittleEndian.Uint32(src[4*i : 4*i+4])))
		}
		return nil
	}
	for ; len(dst) >= 4 && len(src) >= 32; dst = dst[4:] {
		dst[0] = int64(binary.LittleEndian.Uint64(src))
		dst[1] = int64(binary.LittleEndian.Uint64(src[8:]))
		dst[2] = int64(binary.LittleEndian.Uint64(src[16:]))
		dst[3] = int64(binary.LittleEndian.Uint64(src[24:]))
		src = src[32:]
	}
	for i := range dst {
		dst[i] = int64(binary.LittleEndian.Uint64(src[8*i:]))
	}
	return nil
}

// FixedArrays decodes byte arrays of one length.
type FixedArrays struct{ fixed }

// NewFixedArrays returns a decoder of arrays of size bytes, which must be positive.
func NewFixedArrays(data []byte, size int) *FixedArrays {
	return &FixedArrays{fixed{data: data, size: size}}
}

func (d *FixedArrays) Decode(dst []string) error {
	src, err := d.take(len(dst))
	if err != nil {
		return err
	}
	text := View(src)
	for i := range dst {
		dst[i] = text[i*d.size : (i+1)*d.size]
	}
	return nil
}

// PlainArrays decodes byte arrays that each follow their length.
type PlainArrays struct {
	data    []byte
	window  *Window // if set, it fills data for each call
	scratch [32]string
}

// NewPlainArrays returns a decoder of data.
func NewPlainArrays(data []byte) *PlainArrays { return &PlainArrays{data: data} }

func (d *PlainArrays) Decode(dst []string) (err error) {
	if d.window != nil {
		d.data, err = d.window.takeArrays(len(dst))
		if err != nil {
			return err
		}
	}
	text := View(d.data)
	pos := 0
	for i := range dst {
		start := pos + 4
		if start > len(text) {
			return ErrDamaged
		}
		pos = start + int(binary.LittleEndian.Uint32(d.data[pos:start]))
		if pos > len(text) {
			return ErrDamaged
		}
		dst[i] = text[start:pos]
	}
	d.data = d.data[pos:]
	return nil
}

func (d *PlainArrays) Skip(n int) error { return skipByDecoding(d, d.scratch[:], n) }

// JoinStreams turns the encoding BYTE_STREAM_SPLIT into the plain one. That encoding stores the first byte of every
// value, then the second byte of every value, and so on.
func JoinStreams(data []byte, size int) ([]byte, error) {
	if len(data)%size != 0 {
		return nil, ErrDamaged
	}
	plain := make([]byte, len(data))
	count := len(data) / size
	for stream := range min(size, len(data)) {
		for i, b := range data[stream*count : (stream+1)*count] {
			plain[i*size+stream] = b
		}
	}
	return plain, nil
}
