package exec

import (
	"cmp"
	"slices"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// The streams of a join's shuffle. For each key, a reduce gets the right rows and then the left ones.
const (
	RightStream = iota
	LeftStream
)

func (j *Join) layout() order.Layout {
	streams := []order.Stream{RightStream: {Types: j.Right}, LeftStream: {Types: j.Left}}
	return order.Layout{Group: j.keyTerms(), Mode: order.ByBytes, Streams: streams}
}

// A mergeJoiner joins sorted rows. It collects a batch of left rows, of any number of keys, beside the right rows
// that they match. The right rows of a key that has too many are not held, but read again for each batch.
type mergeJoiner struct {
	*matcher
	sorted  *order.Reader
	decoder *rows.Decoder
	room    int // for right rows, in bytes
	key     []byte

	payloads []byte
	ends     []int // ends[i] is where payload i starts, and ends[i+1] where it ends
	current  span  // the right rows of the current key
	// overflow, if set, is at the first right row of the current key that is not held.
	overflow *order.Reader

	lefts   []byte
	matches []span // for each of lefts
}

// A span is a range of the right rows that are held.
type span struct{ start, end int }

func (j *Join) reduce(t *task, sorted *order.Reader, next consumer) error {
	m := &mergeJoiner{matcher: j.newMatcher(t, next), sorted: sorted, room: t.Memory / 16, ends: []int{0}}
	m.decoder = rows.NewDecoder(j.Left, rows.Span(0, len(j.Left)))
	isFirst := true
	for record, ok := sorted.Peek(); ok; record, ok = sorted.Peek() {
		if isFirst || record.Key[:record.Group] != sys.String(m.key) {
			if err := m.startKey(record.Key[:record.Group]); err != nil {
				return err
			}
		}
		isFirst = false
		if order.StreamOf(record) == RightStream {
			m.addRight(record.Row)
		} else if err := m.addLeft(record.Row); err != nil {
			return err
		}
		sorted.Next()
	}
	return cmp.Or(sorted.Err(), m.joinBatch())
}

func (m *mergeJoiner) held() int { return len(m.payloads) + 8*len(m.ends) }

func (m *mergeJoiner) startKey(key string) error {
	if m.overflow != nil || m.held() > m.room {
		if err := m.joinBatch(); err != nil {
			return err
		}
	}
	if len(m.matches) == 0 {
		m.payloads, m.ends = m.payloads[:0], m.ends[:1]
	}
	m.key, m.overflow = append(m.key[:0], key...), nil
	m.current = span{len(m.ends) - 1, len(m.ends) - 1}
	return m.task.attempt.Meter.Step()
}

func (m *mergeJoiner) addRight(row string) {
	switch {
	case m.overflow != nil || m.needsOneMatch() && m.current.end > m.current.start:
	case m.held() > 2*m.room && m.current.end > m.current.start:
		m.overflow = m.sorted.Clone()
	default:
		m.payloads = append(m.payloads, m.payload(row)...)
		m.ends = append(m.ends, len(m.payloads))
		m.current.end++
	}
}

func (m *mergeJoiner) addLeft(row string) error {
	if m.current.end == m.current.start && (m.Kind == logical.Inner || m.Kind == logical.Semi) {
		return nil
	}
	m.lefts, m.matches = append(m.lefts, row...), append(m.matches, m.current)
	if len(m.matches) < vector.MaxRows && len(m.lefts) < mostBlockBytes {
		return nil
	}
	return m.joinBatch()
}

func (m *mergeJoiner) joinBatch() error {
	if len(m.matches) == 0 {
		return nil
	}
	m.begin(m.decoder.Decode(sys.String(m.lefts)))
	var waiting []int // the left rows of the key that has overflowed
	for row, match := range m.matches {
		for i := match.start; i < match.end && m.wants(row); i++ {
			m.pair(row, sys.String(m.payloads[m.ends[i]:m.ends[i+1]]))
		}
		if m.overflow != nil && match == m.current {
			waiting = append(waiting, row)
		} else {
			m.finish(row)
		}
	}
	err := m.joinOverflow(waiting)
	err = cmp.Or(err, m.conclude())
	m.lefts, m.matches = m.lefts[:0], m.matches[:0]
	return err
}

// joinOverflow pairs some left rows with the right rows that are not held.
func (m *mergeJoiner) joinOverflow(waiting []int) error {
	if waiting == nil {
		return nil
	}
	rights, open := m.overflow.Clone(), slices.Clone(waiting)
	for len(open) > 0 {
		record, ok := rights.Next()
		if !ok || order.StreamOf(record) != RightStream {
			break
		}
		payload := m.payload(record.Row)
		open = slices.DeleteFunc(open, func(row int) bool { return !m.wants(row) })
		for _, row := range open {
			m.pair(row, payload)
		}
	}
	for _, row := range waiting {
		m.finish(row)
	}
	return rights.Err()
}
