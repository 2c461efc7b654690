package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"

	"mapreduce/mr/internal/data/inflate"
	"mapreduce/mr/internal/data/parquet/encoding"
	"mapreduce/mr/internal/data/snappy"
	"mapreduce/mr/internal/data/zstd"
)

// This file reads a large page a piece at a time. Most writers keep a page to a megabyte, but DuckDB lets it grow to
// a hundred, and a few of those would not fit in memory. Only a page's levels are then held whole.

// largePage is the size above which a page is streamed, if it can be.
const largePage = 2 << 20

// streamSizes has about the bytes that a stream holds, for each codec that has one.
var streamSizes = map[codec]int{codecNone: 0, codecSnappy: snappy.ReaderSize, codecGzip: 1 << 20, codecZstd: 4 << 20}

// mayStream reports whether a page is too large to hold whole, and has a codec and an encoding that can be read a
// piece at a time.
func (r *chunkReader) mayStream(p *page) bool {
	_, hasStream := streamSizes[r.chunk.codec]
	if r.chunk.codec == codecZstd && p.size > r.file.limit { // Its stream may ask to keep all of it.
		return false
	}
	isPlain := p.encoding == encodingPlain && r.leaf.physical != typeBoolean
	hasUsualLevels := p.kind == dataPageV2 || r.leaf.maxDefinition == 0 || p.definitionEncoding == encodingRLE
	return r.isFlat && p.size > r.file.largePage && hasStream && hasUsualLevels && p.repetitionSize == 0 &&
		(isPlain || p.isCoded())
}

// startStream is load for a page that is streamed.
func (r *chunkReader) startStream(p *page) (err error) {
	r.window, err = r.file.openPage(p, r.chunk.codec)
	if err != nil {
		return err
	}
	if err := r.readLevels(p); err != nil {
		return err
	}
	r.left, r.valueSize = p.values, p.size/p.values
	r.isCoded = p.isCoded() && r.window.Len() > 0
	switch {
	case r.isCoded:
		return r.startStreamOfCodes()
	case r.leaf.physical == typeByteArray:
		r.values = valueDecoder{arrays: r.window.PlainArrays()}
	case r.leaf.physical.isArray():
		r.values = valueDecoder{arrays: r.window.FixedArrays(r.leaf.size)}
	default:
		r.values = valueDecoder{ints: r.window.PlainInts(max(r.leaf.size, 1))}
	}
	return nil
}

func (r *chunkReader) startStreamOfCodes() error {
	width, err := r.window.Take(1)
	if err != nil {
		return err
	}
	if width[0] > 32 {
		return encoding.ErrDamaged
	}
	r.codes = r.window.Hybrid(int(width[0]))
	return r.loadDictionary()
}

// readLevels copies the definition levels of a streamed page to the body, and sets up their decoder.
func (r *chunkReader) readLevels(p *page) (err error) {
	switch {
	case p.kind == dataPageV2:
		if err := r.file.checkSize("a page's levels", int64(p.definitionSize)); err != nil {
			return err
		}
		r.body = resize(r.body, p.definitionSize)
		err = r.file.readAt(r.body, p.offset)
	case r.leaf.maxDefinition > 0:
		var taken []byte
		taken, err = r.window.Take(4)
		if err == nil {
			taken, err = r.window.Take(int(binary.LittleEndian.Uint32(taken)))
		}
		r.body = append(r.body[:0], taken...)
	}
	r.definitions = encoding.NewHybrid(r.body, bits.Len32(r.leaf.maxDefinition))
	return err
}

// openPage checks a page, and returns a window on its body, less any levels that are stored apart.
func (f *File) openPage(p *page, c codec) (*encoding.Window, error) {
	c, err := p.checkSizes(c)
	if err != nil {
		return nil, err
	}
	if p.hasChecksum {
		sum := crc32.NewIEEE()
		if _, err := io.Copy(sum, io.NewSectionReader(f.src, p.offset, int64(p.storedSize))); err != nil {
			return nil, err
		}
		if sum.Sum32() != p.checksum {
			return nil, p.checksumError()
		}
	}
	size := p.size - p.definitionSize
	var src io.Reader = io.NewSectionReader(f.src, p.offset+int64(p.definitionSize), int64(p.storedSize-p.definitionSize))
	switch c {
	case codecSnappy:
		src = &pageStream{Reader: snappy.NewReader(src, size), file: f, page: *p, codec: c}
	case codecGzip:
		src = &pageStream{Reader: inflate.NewReader(src), codec: c}
	case codecZstd:
		src = &pageStream{Reader: zstd.NewReader(bufio.NewReader(src)), codec: c}
	}
	return encoding.NewWindow(src, size, f.limit), nil
}

// A pageStream decompresses a page. If Snappy's data turns out not to suit a stream, it loads the whole page after all.
type pageStream struct {
	io.Reader
	codec codec
	file  *File
	page  page
	done  int // the bytes that it has handed out
}

func (s *pageStream) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	s.done += n
	switch {
	case err == nil || err == io.EOF:
		return n, err
	case !errors.Is(err, snappy.ErrFarMatch):
		return n, fmt.Errorf("a page is not valid %s: %w", enumName(s.codec, codecNames), err)
	}
	body, err := s.file.readPageBody(&s.page, s.codec, nil)
	if err == nil {
		s.Reader = bytes.NewReader(body[s.page.definitionSize+s.done:])
	}
	return n, err
}
