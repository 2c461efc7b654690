package parquet

import "mapreduce/mr/internal/data/parquet/encoding"

// A flatSource reads a leaf that is in no list, so that each level is a row.
//
// It first collects a batch's values without the NULLs, as codes for as long as the pages are coded. It then turns
// them into a vector, and last spreads them out to make room for the NULLs.
type flatSource struct {
	chunkReader
	converter converter
	stored    stored
	saved     []byte // the bytes of the batch's strings from earlier pages
	levels    [MaxBatch]uint32
	rowCodes  [MaxBatch]uint32
	nulls     [MaxBatch]bool

	keepsCodes bool // see [Reader.KeepCodes]
}

func newFlatSource(f *File, l *leaf) *flatSource {
	s := &flatSource{chunkReader: chunkReader{file: f, leaf: l, isFlat: true}, converter: converter{leaf: l}}
	s.stored.resize(l, MaxBatch)
	return s
}

func (s *flatSource) buffered() (int, error) {
	if s.leaf.physical != typeByteArray && s.leaf.size <= 16 {
		return MaxBatch, nil
	}
	if s.left == 0 {
		if err := s.nextPage(); err != nil {
			return 0, err
		}
	}
	if s.window != nil {
		return min(s.left, largePage/2/(s.valueSize+1)+1), nil
	}
	return s.left, nil
}

func (s *flatSource) read(b *Batch, rows int) error {
	count, onlyCodes, err := s.collect(rows)
	if err != nil {
		return err
	}
	*b = Batch{}
	if onlyCodes && count > 0 {
		b.Dictionary, b.Codes = &s.dictionary.entries, s.rowCodes[:count]
		b.OnlyCodes = s.keepsCodes && b.Dictionary.Form == s.leaf.typ.Form()
	}
	switch {
	case b.Dictionary == nil:
		b.Vector, err = s.converter.convert(s.stored.slice(0, count), MaxBatch)
	case b.OnlyCodes:
		err = checkCodes(b.Codes, b.Dictionary.Len())
	default:
		err = s.expand(&b.Vector, b.Codes)
	}
	if err != nil || count == rows {
		return err
	}
	b.Nulls = s.nulls[:rows]
	if b.Dictionary != nil {
		b.Codes = spread(b.Codes, b.Nulls)
	}
	switch {
	case b.OnlyCodes:
	case b.Form == Ints:
		b.Ints = spread(b.Ints, b.Nulls)
	case b.Form == Floats:
		b.Floats = spread(b.Floats, b.Nulls)
	default:
		b.Texts = spread(b.Texts, b.Nulls)
	}
	return nil
}

// checkCodes fails unless all codes are below the number of entries.
func checkCodes(codes []uint32, entries int) error {
	last := uint64(entries - 1)
	var signs uint64 // A code above the last makes a difference negative.
	for ; len(codes) >= 4; codes = codes[4:] {
		signs |= (last - uint64(codes[0])) | (last - uint64(codes[1]))
		signs |= (last - uint64(codes[2])) | (last - uint64(codes[3]))
	}
	for _, code := range codes {
		signs |= last - uint64(code)
	}
	if int64(signs) < 0 {
		return errBadCode
	}
	return nil
}

// collect sets s.nulls for the next rows, and returns the count of those that are not NULL. Their values are in
// s.rowCodes if onlyCodes, and otherwise in s.stored.
func (s *flatSource) collect(rows int) (count int, onlyCodes bool, err error) {
	onlyCodes = true
	s.saved = s.saved[:0]
	for row := 0; row < rows; {
		if s.left == 0 {
			if err := s.nextPage(); err != nil {
				return 0, false, err
			}
		}
		n := min(rows-row, s.left)
		present, err := s.readNulls(s.nulls[row : row+n])
		if err != nil {
			return 0, false, err
		}
		if onlyCodes && !s.isCoded && present > 0 {
			onlyCodes = false
			if err := s.lookUp(s.stored, s.rowCodes[:count]); err != nil {
				return 0, false, err
			}
		}
		values := s.stored.slice(count, count+present)
		codes := s.rowCodes[count : count+present]
		if onlyCodes {
			err = s.codes.Decode(codes)
		} else {
			err = s.decodeValues(values, codes)
		}
		row += n
		count += present
		if err == nil && row < rows && !s.isCoded {
			err = s.save(values.arrays)
		}
		if err != nil {
			return 0, false, err
		}
	}
	return count, onlyCodes, nil
}

// readNulls consumes a level for each of nulls, and returns how many of those rows have a value.
func (s *flatSource) readNulls(nulls []bool) (present int, err error) {
	s.left -= len(nulls)
	full := s.leaf.maxDefinition
	if full == 0 || s.definitions.SkipRepeats(full, len(nulls)) {
		clear(nulls)
		return len(nulls), nil
	}
	levels := s.levels[:len(nulls)]
	if err := s.definitions.Decode(levels); err != nil {
		return 0, err
	}
	var highest uint32
	for i, level := range levels {
		nulls[i] = level != full
		highest = max(highest, level)
		if level == full {
			present++
		}
	}
	if highest > full {
		return 0, errBadLevels
	}
	return present, nil
}

// save copies strings out of a page that is about to be replaced.
func (s *flatSource) save(values []string) error {
	for i, value := range values {
		start := len(s.saved)
		if start+len(value) > s.file.limit {
			return encoding.ErrTooLarge
		}
		s.saved = append(s.saved, value...)
		values[i] = encoding.View(s.saved[start:])
	}
	return nil
}

// expand makes v the entries that codes stand for. It borrows the converter's slices, which are idle.
func (s *flatSource) expand(v *Vector, codes []uint32) error {
	c, entries := &s.converter, &s.dictionary.entries
	v.Form = entries.Form
	switch v.Form {
	case Ints:
		c.ints = resize(c.ints, MaxBatch)
		v.Ints = c.ints[:len(codes)]
		return gather(v.Ints, entries.Ints, codes)
	case Floats:
		c.floats = resize(c.floats, MaxBatch)
		v.Floats = c.floats[:len(codes)]
		return gather(v.Floats, entries.Floats, codes)
	}
	c.texts = resize(c.texts, MaxBatch)
	v.Texts = c.texts[:len(codes)]
	return gather(v.Texts, entries.Texts, codes)
}

// spread moves values, in place, to the rows that are not NULL, and zeroes the others.
func spread[T int64 | float64 | string | uint32](values []T, nulls []bool) []T {
	from := len(values)
	values = values[:len(nulls)]
	for row := len(nulls) - 1; row >= from; row-- {
		var value T
		if !nulls[row] {
			from--
			value = values[from]
		}
		values[row] = value
	}
	return values
}

func (s *flatSource) skip(rows int64) error {
	if rows >= int64(s.left) {
		rows -= int64(s.left)
		s.left = 0
	}
	for s.left == 0 && rows > 0 {
		p, err := s.nextHeader()
		if err != nil {
			return err
		}
		if rows >= int64(p.values) {
			rows -= int64(p.values)
		} else if err := s.load(&p); err != nil {
			return err
		}
	}
	for ; rows > 0; rows -= MaxBatch {
		present, err := s.readNulls(s.nulls[:min(rows, MaxBatch)])
		if err != nil {
			return err
		}
		if err := s.skipValues(present); err != nil {
			return err
		}
	}
	return nil
}
