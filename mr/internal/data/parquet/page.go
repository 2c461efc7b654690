package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"

	"mapreduce/mr/internal/data/parquet/thrift"
)

// A page is a page's header, and the place of its body.
type page struct {
	kind             pageType
	offset           int64 // of the body
	storedSize, size int   // of the body, compressed and not
	checksum         uint32
	hasChecksum      bool
	values           int // with NULLs and empty lists
	encoding         pageEncoding

	// Version 1 compresses the levels with the values.
	definitionEncoding, repetitionEncoding pageEncoding
	// Version 2 puts the levels first and leaves them uncompressed. It may leave the values so too.
	definitionSize, repetitionSize int
	isUncompressed                 bool
}

// readPageHeader reads the header at an offset. A header does not state its own length, which statistics can make
// large, so the read grows until it is long enough.
func (f *File) readPageHeader(offset int64) (page, error) {
	const maxHeader = 16 << 20
	d := decompressors.Get().(*decompressor)
	defer decompressors.Put(d)
	available := min(f.dataEnd-offset, maxHeader, int64(f.limit))
	for size := int64(256); ; size *= 16 {
		d.input = resize(d.input, int(min(size, available)))
		if err := f.readAt(d.input, offset); err != nil {
			return page{}, err
		}
		r := thrift.NewReader(d.input)
		p := decodePageHeader(r)
		if r.Err() == thrift.ErrShort && size < available {
			continue
		}
		if r.Err() != nil {
			return p, fmt.Errorf("the page header at byte %d is damaged: %w", offset, r.Err())
		}
		p.offset = offset + int64(len(d.input)-r.Len())
		if int64(p.storedSize) > f.dataEnd-p.offset {
			return p, fmt.Errorf("the page at byte %d runs past the end of the data", offset)
		}
		return p, nil
	}
}

// decodePageHeader decodes a PageHeader. The numbers are those of the fields in parquet.thrift.
func decodePageHeader(r *thrift.Reader) page {
	var p page
	var seen fieldSet
	for id := range r.Fields() {
		seen.add(id)
		switch id {
		case 1:
			p.kind = pageType(r.Int32())
		case 2:
			p.size = int(r.Int32())
		case 3:
			p.storedSize = int(r.Int32())
		case 4:
			p.checksum = uint32(r.Int32())
			p.hasChecksum = true
		case 5, 7:
			p.decodeVersion1(r)
		case 8:
			p.decodeVersion2(r)
		}
	}
	seen.require(r, "it", 1, 2, 3)
	levels := p.definitionSize + p.repetitionSize
	if min(p.values, p.definitionSize, p.repetitionSize) < 0 || levels > min(p.size, p.storedSize) {
		r.Fail(errors.New("its sizes are impossible"))
	}
	return p
}

// decodeVersion1 decodes a DataPageHeader, or a DictionaryPageHeader, whose first two fields are the same.
func (p *page) decodeVersion1(r *thrift.Reader) {
	for id := range r.Fields() {
		switch {
		case id == 1:
			p.values = int(r.Int32())
		case id == 2:
			p.encoding = pageEncoding(r.Int32())
		case id == 3 && p.kind == dataPage:
			p.definitionEncoding = pageEncoding(r.Int32())
		case id == 4 && p.kind == dataPage:
			p.repetitionEncoding = pageEncoding(r.Int32())
		}
	}
}

func (p *page) decodeVersion2(r *thrift.Reader) {
	for id := range r.Fields() {
		switch id {
		case 1:
			p.values = int(r.Int32())
		case 4:
			p.encoding = pageEncoding(r.Int32())
		case 5:
			p.definitionSize = int(r.Int32())
		case 6:
			p.repetitionSize = int(r.Int32())
		case 7:
			p.isUncompressed = !r.Bool()
		}
	}
}

func (p *page) isCoded() bool {
	return p.encoding == encodingDictionary || p.encoding == encodingPlainDictionary
}

// checkSizes takes the codec of the page's chunk, and returns the page's own. It fails if that cannot give its size.
func (p *page) checkSizes(c codec) (codec, error) {
	ratio, isSupported := maxRatio[c]
	if !isSupported {
		return c, unsupportedError("the compression " + enumName(c, codecNames))
	}
	if p.isUncompressed || c == codecNone {
		c = codecNone
		p.size = p.storedSize
	}
	if int64(p.size) > ratio*int64(p.storedSize) {
		return c, fmt.Errorf("a page of %d bytes claims to hold %d", p.storedSize, p.size)
	}
	return c, nil
}

func (p *page) checksumError() error {
	return fmt.Errorf("the page at byte %d does not match its checksum", p.offset)
}

// readPageBody returns a page's checked and decompressed body. It reuses buffer if that is large enough.
func (f *File) readPageBody(p *page, c codec, buffer []byte) ([]byte, error) {
	c, err := p.checkSizes(c)
	if err != nil {
		return nil, err
	}
	if err := f.checkSize("a page", int64(max(p.size, p.storedSize))); err != nil {
		return nil, err
	}
	body := resize(buffer, p.size)
	if c == codecNone {
		return body, f.readChecked(p, body)
	}
	d := decompressors.Get().(*decompressor)
	defer decompressors.Put(d)
	d.input = resize(d.input, p.storedSize)
	if err := f.readChecked(p, d.input); err != nil {
		return nil, err
	}
	levels := copy(body, d.input[:p.definitionSize+p.repetitionSize])
	return body, d.decompress(c, body[levels:], d.input[levels:])
}

func (f *File) readChecked(p *page, dst []byte) error {
	if err := f.readAt(dst, p.offset); err != nil {
		return err
	}
	if p.hasChecksum && crc32.ChecksumIEEE(dst) != p.checksum {
		return p.checksumError()
	}
	return nil
}
