package order

import (
	"encoding/binary"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A Layout describes the rows that cross one shuffle. Their first columns name a group, all of whose rows go to
// one reduce. There they are sorted by group, then by stream, and then in the stream's own order.
type Layout struct {
	Group   []Term
	Mode    Mode
	Streams []Stream
}

// A Stream is one kind of row in a shuffle, such as those of one side of a join.
type Stream struct {
	Types []vector.Type // of all its columns
	// Order has the columns that follow those of the group.
	Order []Term
	Mode  Mode
}

// MaxStreams is how many streams a layout may have.
const MaxStreams = 1 << 16

// StreamOf returns the stream of a record whose layout has more than one.
func StreamOf(r Record) int { return int(r.Key[r.Group])<<8 | int(r.Key[r.Group+1]) }

// A Loader puts the rows of a layout in a sorter.
type Loader struct {
	layout  Layout
	group   *Encoder
	orders  []*Encoder      // for each stream
	readers []*rows.Decoder // for each stream; they read only the columns of the key
	key     []byte
}

// NewLoader returns a loader. zone is that of times that name none.
func NewLoader(layout Layout, zone *time.Location) *Loader {
	l := &Loader{layout: layout, group: NewEncoder(layout.Group, layout.Mode, zone), key: make([]byte, 0, 256)}
	for _, s := range layout.Streams {
		l.orders = append(l.orders, NewEncoder(s.Order, s.Mode, zone))
		l.readers = append(l.readers, rows.NewDecoder(s.Types, rows.Span(0, len(layout.Group)+len(s.Order))))
	}
	return l
}

// Load adds some rows of one stream to a sorter.
func (l *Loader) Load(into *Sorter, stream int, text string) error {
	reader, order := l.readers[stream], l.orders[stream]
	hasMore := len(l.layout.Streams) > 1 || len(order.columns) > 0
	reader.Load(text)
	for b := reader.Next(); b != nil; b = reader.Next() {
		l.group.Encode(b.Columns, b.Rows)
		if hasMore {
			order.Encode(b.Columns[len(l.layout.Group):], b.Rows)
		}
		for row := range b.Rows {
			key := l.group.Key(row)
			record := Record{Key: key, Row: reader.Row(row), Group: len(key)}
			if hasMore {
				record.Key = l.wholeKey(key, stream, order.Key(row))
			}
			if err := into.Add(record); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Loader) wholeKey(group string, stream int, order string) string {
	l.key = sys.Append(l.key[:0], group)
	if len(l.layout.Streams) > 1 {
		l.key = binary.BigEndian.AppendUint16(l.key, uint16(stream))
	}
	l.key = sys.Append(l.key, order)
	return sys.String(l.key)
}
