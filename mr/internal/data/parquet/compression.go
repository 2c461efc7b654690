package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"mapreduce/mr/internal/data/inflate"
	"mapreduce/mr/internal/data/lz4"
	"mapreduce/mr/internal/data/snappy"
	"mapreduce/mr/internal/data/zstd"
)

// maxRatio gives, for each supported codec, a bound on the bytes that one compressed byte can stand for. It exposes
// a false size before any memory is spent on it.
var maxRatio = map[codec]int64{codecNone: 1, codecSnappy: 22, codecGzip: 1032, codecZstd: 1 << 15, codecLZ4Raw: 255}

// A decompressor holds what is needed only while a page is being loaded, so that a thousand columns can share one.
type decompressor struct {
	input []byte
	zstd  *zstd.Decoder
}

var decompressors = sync.Pool{New: func() any { return new(decompressor) }}

// decompress decodes src, which must fill dst exactly.
func (d *decompressor) decompress(c codec, dst, src []byte) error {
	if len(dst) == 0 { // Writers differ on whether nothing is compressed to something.
		return nil
	}
	var err error
	switch c {
	case codecSnappy:
		err = snappy.Decode(dst, src)
	case codecGzip:
		err = gunzip(dst, src)
	case codecLZ4Raw:
		err = lz4.Decode(dst, src)
	case codecZstd:
		if d.zstd == nil {
			d.zstd = new(zstd.Decoder)
		}
		err = d.zstd.Decode(dst, src)
	}
	if err != nil {
		return fmt.Errorf("a page is not valid %s: %w", enumName(c, codecNames), err)
	}
	return nil
}

func gunzip(dst, src []byte) error {
	r := inflate.NewReader(bytes.NewReader(src))
	if _, err := io.ReadFull(r, dst); err != nil {
		return noEOF(err)
	}
	var extra [1]byte
	switch _, err := r.Read(extra[:]); err {
	case io.EOF:
		return nil
	case nil:
		return errors.New("it is longer than its header says")
	default:
		return err
	}
}

// noEOF keeps a premature end from looking like a proper one.
func noEOF(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}
