package window

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/vector"
)

// A link ties a record to the nearest records before and after it that have the same arguments. A value is new to a
// frame if its previous record lies before the frame. So DISTINCT needs no set of the values that it has seen.
type link struct{ previous, next int }

const (
	noPrevious = -1
	noNext     = math.MaxInt
)

// ignored is the link of a record that never counts: it seems to have a repeat in every frame, on both sides.
var ignored = link{previous: math.MaxInt, next: -1}

// links has the link of each record, in a sorter. A nil *links says that no record is a repeat.
type links struct {
	sorter *order.Sorter
	reader *order.Reader
	first  int // the index of the first record
	stored []byte
}

// findLinks sorts the records by their arguments, which makes repeats neighbours, and then sorts them back.
func (s setting) findLinks(c *Call) (_ *links, err error) {
	byValue, err := order.NewSorter(s.Part("by-value", 2))
	if err != nil {
		return nil, err
	}
	l := &links{first: s.sorted.Index()}
	l.sorter, err = order.NewSorter(s.Part("by-index", 2))
	if err != nil {
		return nil, errors.Join(err, byValue.Close())
	}
	err = s.sortArguments(c, byValue, l)
	if err == nil {
		err = l.linkNeighbours(s, byValue)
	}
	err = errors.Join(err, byValue.Close())
	if err == nil {
		l.reader, err = l.sorter.Sort()
	}
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

func appendIndex(dst []byte, index int) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(index))
}

func indexIn(text string) int { return int(binary.BigEndian.Uint64([]byte(text[:8]))) }

func (s setting) sortArguments(c *Call, byValue *order.Sorter, l *links) error {
	terms := make([]order.Term, len(c.Types))
	for i, t := range c.Types {
		terms[i].Type = t
	}
	keys := order.NewEncoder(terms, order.AsTyped, s.Zone)
	var values *vector.Vector
	f := s.newFeed(c, func(args []*vector.Vector) {
		values = args[0]
		keys.Encode(args, values.Len())
	})
	var stored []byte
	for start := l.first; ; start = f.block.end {
		if err := f.read(start, math.MaxInt); err != nil || f.block.end == start {
			return err
		}
		for row := range f.block.end - start {
			var err error
			// The other aggregates decide for themselves whether a NULL counts.
			if !f.passes(row) || c.Name == "count" && values.IsNull(row) {
				err = l.add(start+row, ignored)
			} else {
				stored = appendIndex(stored[:0], start+row)
				err = byValue.Add(order.Record{Key: keys.Key(row), Row: sys.String(stored)})
			}
			if err != nil {
				return err
			}
		}
	}
}

func (l *links) linkNeighbours(s setting, byValue *order.Sorter) error {
	reader, err := byValue.Sort()
	if err != nil {
		return err
	}
	var key []byte
	previous := noPrevious
	for record, ok := reader.Next(); ok; record, ok = reader.Next() {
		index := indexIn(record.Row)
		key = append(key[:0], record.Key...)
		found := link{previous, noNext}
		previous = noPrevious
		if following, ok := reader.Peek(); ok && following.Key == sys.String(key) {
			found.next, previous = indexIn(following.Row), index
		}
		if err := cmp.Or(l.add(index, found), s.Meter.Step()); err != nil {
			return err
		}
	}
	return reader.Err()
}

func (l *links) add(index int, to link) error {
	l.stored = appendIndex(appendIndex(appendIndex(l.stored[:0], index), to.previous), to.next)
	return l.sorter.Add(order.Record{Key: sys.String(l.stored[:8]), Row: sys.String(l.stored[8:])})
}

// read returns the link of a record, through one of the readers of the links. The caller checks the reader.
func (l *links) read(reader *order.Reader, index int) link {
	reader.MoveTo(index - l.first)
	record, ok := reader.Next()
	if !ok {
		return ignored
	}
	return link{indexIn(record.Row), indexIn(record.Row[8:])}
}

// isRepeat reports whether a record has the arguments of an earlier one, from start on. See err afterwards.
func (l *links) isRepeat(index, start int) bool {
	return l != nil && l.read(l.reader, index).previous >= start
}

func (l *links) err() error {
	if l == nil {
		return nil
	}
	return l.reader.Err()
}

func (l *links) close() error {
	if l == nil {
		return nil
	}
	return l.sorter.Close()
}

// A distinctCounter computes count(DISTINCT x) over any frame, by looking only at the rows that enter and leave.
type distinctCounter struct {
	*links
	leaving *order.Reader
	framer  *framer
	held    span
	count   int64
	out     vector.Vector
}

func (s setting) newDistinctCounter(c *Call, l *links) *distinctCounter {
	return &distinctCounter{links: l, leaving: l.reader.Clone(), framer: s.newFramer(c.Frame)}
}

func (d *distinctCounter) compute(b *batch, _ int) (*vector.Vector, error) {
	counts := d.out.MakeInts(b.Rows, 0)
	for row, frame := range d.framer.find(b, 0) {
		held := &d.held
		if frame.start < held.start || frame.end < held.end || frame.start >= held.end {
			*held, d.count = span{frame.start, frame.start}, 0
		}
		for ; held.start < frame.start && b.meter.Step() == nil; held.start++ {
			if d.read(d.leaving, held.start).next >= held.end {
				d.count--
			}
		}
		for ; held.end < frame.end && b.meter.Step() == nil; held.end++ {
			if !d.isRepeat(held.end, held.start) {
				d.count++
			}
		}
		counts[row] = d.count
	}
	return &d.out, cmp.Or(d.err(), d.leaving.Err(), b.meter.Err())
}
