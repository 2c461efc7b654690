package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"mapreduce/mr/internal/data/parquet/encoding"
)

var (
	errTooFewValues = errors.New("it has fewer values than the footer says")
	errBadCode      = errors.New("a page refers to an entry that its dictionary does not have")
	errBadLevels    = errors.New("its levels do not fit the schema")
)

// A chunkReader walks the pages of one leaf in one row group. It holds one data page and the dictionary.
type chunkReader struct {
	file *File
	leaf *leaf
	// isFlat says that a flatSource reads it, which keeps no value of a page from one call to the next.
	isFlat bool

	chunk  *chunk
	offset int64 // of the next page's header
	unseen int64 // values in the pages from there on

	// The dictionary is loaded only when a page needs it.
	dictionaryPage *page
	dictionary     *dictionary
	// borrowed, if set, has the memory for the dictionary, which then lasts only until another reader borrows it.
	borrowed *pageBuffers

	// These describe the current data page. Its values come from codes if isCoded, and otherwise from values.
	left                     int // levels not yet consumed
	body                     []byte
	definitions, repetitions encoding.Hybrid
	isCoded                  bool
	codes                    encoding.Hybrid
	values                   valueDecoder
	// window is set if the page is streamed. Then body has only its levels, and a value takes about valueSize bytes.
	window    *encoding.Window
	valueSize int
}

type dictionary struct {
	stored  stored
	entries Vector
	size    int // about the bytes that it holds
}

func (r *chunkReader) start(group *RowGroup) {
	*r = chunkReader{file: r.file, leaf: r.leaf, isFlat: r.isFlat, body: r.body}
	if group.Rows > 0 {
		r.chunk = &group.chunks[r.leaf.index]
		r.offset = r.chunk.offset
		r.unseen = r.chunk.values
	}
}

// nextHeader returns the header of the next data page that has any values.
func (r *chunkReader) nextHeader() (page, error) {
	for r.unseen > 0 && r.offset < r.chunk.offset+r.chunk.size {
		p, err := r.file.readPageHeader(r.offset)
		if err != nil {
			return p, err
		}
		r.offset = p.offset + int64(p.storedSize)
		switch p.kind {
		case indexPage:
		case dictionaryPage:
			if r.dictionaryPage != nil {
				return p, errors.New("it has two dictionaries")
			}
			r.dictionaryPage = new(p)
		case dataPage, dataPageV2:
			r.unseen -= int64(p.values)
			if r.unseen < 0 {
				return p, errors.New("it has more values than the footer says")
			}
			if p.values > 0 {
				return p, nil
			}
		default:
			return p, unsupportedError(fmt.Sprintf("the page type number %d", p.kind))
		}
	}
	return page{}, errTooFewValues
}

// nextPage makes the next data page the current one. Strings from the previous page become invalid.
func (r *chunkReader) nextPage() error {
	p, err := r.nextHeader()
	if err != nil {
		return err
	}
	return r.load(&p)
}

func (r *chunkReader) load(p *page) (err error) {
	r.window = nil
	if r.mayStream(p) {
		return r.startStream(p)
	}
	r.body, err = r.file.readPageBody(p, r.chunk.codec, r.body)
	if err != nil {
		return err
	}
	data, err := r.startLevels(p)
	if err != nil {
		return err
	}
	r.left = p.values
	r.isCoded = p.isCoded()
	if len(data) == 0 { // A page of NULLs needs no bytes for its values, whatever its encoding.
		r.isCoded = false
		p.encoding = encodingPlain
	}
	if !r.isCoded {
		r.values, err = newValueDecoder(r.leaf, p.encoding, data, r.file.limit)
		return err
	}
	width := int(data[0])
	if width > 32 {
		return encoding.ErrDamaged
	}
	r.codes = encoding.NewHybrid(data[1:], width)
	return r.loadDictionary()
}

// startLevels sets up the decoders of the levels at the start of the body, and returns the rest of it.
func (r *chunkReader) startLevels(p *page) (rest []byte, err error) {
	repetitionWidth := bits.Len32(r.leaf.maxRepetition)
	definitionWidth := bits.Len32(r.leaf.maxDefinition)
	if p.kind == dataPageV2 {
		end := p.repetitionSize + p.definitionSize
		r.repetitions = encoding.NewHybrid(r.body[:p.repetitionSize], repetitionWidth)
		r.definitions = encoding.NewHybrid(r.body[p.repetitionSize:end], definitionWidth)
		return r.body[end:], nil
	}
	r.repetitions, rest, err = cutLevels(r.body, p.repetitionEncoding, repetitionWidth, p.values)
	if err != nil {
		return nil, err
	}
	r.definitions, rest, err = cutLevels(rest, p.definitionEncoding, definitionWidth, p.values)
	return rest, err
}

// cutLevels takes one kind of levels from the start of a page of version 1. Levels that can only be zero are absent.
func cutLevels(data []byte, e pageEncoding, width, count int) (levels encoding.Hybrid, rest []byte, err error) {
	switch {
	case width == 0:
		return levels, data, nil
	case e == encodingRLE:
		runs, rest, err := cutSized(data)
		return encoding.NewHybrid(runs, width), rest, err
	case e == encodingBitPacked:
		size := (count*width + 7) / 8
		if size > len(data) {
			return levels, nil, encoding.ErrDamaged
		}
		return encoding.NewBitPacked(data[:size], width, count), data[size:], nil
	}
	return levels, nil, unsupportedError("the encoding " + enumName(e, encodingNames) + " of levels")
}

// cutSized takes a length of four bytes and then that many bytes.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 {
		return nil, nil, encoding.ErrDamaged
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	if end > len(data) {
		return nil, nil, encoding.ErrDamaged
	}
	return data[4:end], data[end:], nil
}

func (r *chunkReader) loadDictionary() error {
	if r.dictionary != nil {
		return nil
	}
	p := r.dictionaryPage
	if p == nil { // Only a page of NULLs can do without, and any code in another is found to be out of range.
		r.dictionary = &dictionary{entries: Vector{Form: r.leaf.typ.Form()}}
		return nil
	}
	if p.encoding != encodingPlain && p.encoding != encodingPlainDictionary {
		return unsupportedError("the encoding " + enumName(p.encoding, encodingNames) + " of a dictionary")
	}
	room := cmp.Or(r.borrowed, new(pageBuffers))
	body, err := r.file.readPageBody(p, r.chunk.codec, room.dictionary)
	if err != nil {
		return err
	}
	room.dictionary = body
	if p.values > max(len(body)/min(max(r.leaf.size, 1), 4), 2) {
		return fmt.Errorf("a dictionary of %d bytes claims %d entries", len(body), p.values)
	}
	const bytesPerEntry = 32 // a stored string and a converted one
	if err := r.file.checkSize("a dictionary", int64(p.values)*bytesPerEntry); err != nil {
		return err
	}
	decoder, err := newValueDecoder(r.leaf, encodingPlain, body, r.file.limit)
	if err != nil {
		return err
	}
	d := &dictionary{size: len(body) + p.values*bytesPerEntry}
	room.entries.resize(r.leaf, p.values)
	if r.leaf.physical.isArray() {
		d.stored.arrays = room.entries.arrays
	} else { // Numbers take a stored word and a converted one, and do not keep the page.
		d.stored.ints, d.size = room.entries.ints, p.values*bytesPerEntry/2
	}
	if err := decoder.decode(d.stored); err != nil {
		return err
	}
	c := converter{leaf: r.leaf}
	d.entries, err = c.convert(d.stored, p.values)
	r.dictionary = d
	return err
}

// decodeValues fills dst from the current page. If that is coded, it also fills codes, which is as long as dst.
func (r *chunkReader) decodeValues(dst stored, codes []uint32) error {
	if !r.isCoded {
		return r.values.decode(dst)
	}
	if err := r.codes.Decode(codes); err != nil {
		return err
	}
	return r.lookUp(dst, codes)
}

// lookUp sets dst to the stored values that codes stand for.
func (r *chunkReader) lookUp(dst stored, codes []uint32) error {
	switch {
	case len(codes) == 0:
		return nil
	case r.leaf.physical.isArray():
		return gather(dst.arrays, r.dictionary.stored.arrays, codes)
	}
	return gather(dst.ints, r.dictionary.stored.ints, codes)
}

func (r *chunkReader) skipValues(n int) error {
	switch {
	case r.isCoded:
		return r.codes.Skip(n)
	case r.values.arrays != nil:
		return r.values.arrays.Skip(n)
	}
	return r.values.ints.Skip(n)
}

// gather sets dst to the entries that codes stand for. It stays out of line, where its loop has the registers to
// itself.
//
//go:noinline
func gather[T int64 | float64 | string](dst, entries []T, codes []uint32) error {
	dst = dst[:len(codes)]
	for i, code := range codes {
		if uint(code) >= uint(len(entries)) {
			return errBadCode
		}
		dst[i] = entries[code]
	}
	return nil
}

// A valueDecoder decodes a page that is not dictionary-coded. One of its fields is set.
type valueDecoder struct {
	ints   encoding.Decoder[int64]
	arrays encoding.Decoder[string]
}

func (d valueDecoder) decode(dst stored) error {
	if d.arrays != nil {
		return d.arrays.Decode(dst.arrays)
	}
	return d.ints.Decode(dst.ints)
}

func newValueDecoder(l *leaf, e pageEncoding, data []byte, limit int) (d valueDecoder, err error) {
	switch physical := l.physical; {
	case e == encodingPlain && physical == typeBoolean:
		d.ints = encoding.NewPlainBooleans(data)
	case e == encodingPlain && physical == typeByteArray:
		d.arrays = encoding.NewPlainArrays(data)
	case e == encodingPlain && physical.isArray():
		d.arrays = encoding.NewFixedArrays(data, l.size)
	case e == encodingPlain:
		d.ints = encoding.NewPlainInts(data, l.size)
	case e == encodingRLE && physical == typeBoolean:
		data, _, err = cutSized(data)
		d.ints = encoding.NewHybridBooleans(data)
	case e == encodingDeltaInts && (physical == typeInt32 || physical == typeInt64):
		d.ints, err = encoding.NewDeltaInts(data, l.size)
	case e == encodingDeltaLengths && physical == typeByteArray:
		d.arrays, err = encoding.NewDeltaLengthArrays(data)
	case e == encodingDeltaArrays && physical.isArray():
		d.arrays, err = encoding.NewDeltaArrays(data, l.size, limit)
	case e == encodingStreamSplit && l.size > 0:
		data, err = encoding.JoinStreams(data, l.size)
		if err == nil {
			return newValueDecoder(l, encodingPlain, data, limit)
		}
	default:
		err = unsupportedError("the encoding " + enumName(e, encodingNames) + " of " + physicalNames[physical])
	}
	return d, err
}
