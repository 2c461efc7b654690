package aggregate

import (
	"errors"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A Merger is the reduce side of a GROUP BY. It takes the sorted rows of the combiners, and gives a row for each
// group. It works on up to a batch of groups at a time.
type Merger struct {
	grouping *Grouping
	env      Env
	totals   []accumulator // for each call
	streams  []*backlog
	emit     func(*vector.Batch) error

	groups  int    // in the current batch
	taken   int    // the bytes of its rows, which bound those of its keys and results
	lastKey []byte // that of the last record
	group   int    // the length of the part of it that names the group
	keyText []byte // the keys of the current batch's groups
	keys    *rows.Decoder
	out     vector.Batch
}

// A backlog is the rows of one stream that have yet to be given to their accumulators.
type backlog struct {
	text     []byte
	groups   []int32
	decoder  *rows.Decoder
	distinct bool
	take     func(groups []int32, columns []*vector.Vector) error
}

// NewMerger returns a Merger that passes its results to emit. The caller must Close it.
func (g *Grouping) NewMerger(env Env, emit func(*vector.Batch) error) (*Merger, error) {
	m := &Merger{grouping: g, env: env, emit: emit, keys: rows.NewDecoder(typesOf(g.Keys), rows.Span(0, len(g.Keys)))}
	m.lastKey = make([]byte, 0, 256)
	for i := range g.Calls {
		total, err := g.Calls[i].newAccumulator(env.part(strconv.Itoa(i), len(g.Calls)))
		if err != nil {
			return nil, errors.Join(err, m.Close())
		}
		m.totals = append(m.totals, total)
	}
	streams := g.Layout().Streams
	folded := rows.NewDecoder(streams[0].Types, rows.Span(len(g.Keys), len(streams[0].Types)))
	m.streams = []*backlog{{decoder: folded, take: m.mergeParts}}
	for i, p := range g.piles() {
		types := streams[1+i].Types
		take := func(groups []int32, args []*vector.Vector) error { return m.addPile(p, groups, args) }
		if p.isPacked() {
			take = (&unpacker{take: take}).unpack
		}
		decoder := rows.NewDecoder(types, rows.Span(len(types)-len(p.Args), len(types)))
		m.streams = append(m.streams, &backlog{decoder: decoder, distinct: p.Distinct, take: take})
	}
	return m, nil
}

// Close releases the merger's memory and files.
func (m *Merger) Close() (err error) {
	for _, total := range m.totals {
		err = errors.Join(err, total.close())
	}
	return err
}

func (m *Merger) mergeParts(groups []int32, parts []*vector.Vector) error {
	for i, total := range m.totals {
		if !m.grouping.Calls[i].Folds() {
			continue
		}
		f := total.(folder)
		width := len(f.partTypes())
		f.grow(m.groups)
		if err := f.merge(groups, parts[:width]); err != nil {
			return err
		}
		parts = parts[width:]
	}
	return nil
}

func (m *Merger) addPile(p pile, groups []int32, args []*vector.Vector) error {
	for _, call := range p.calls {
		m.totals[call].grow(m.groups)
		if err := m.totals[call].add(groups, args); err != nil {
			return err
		}
	}
	return nil
}

// Merge reads all the sorted records. A query with no keys has exactly one group, even if there are none.
func (m *Merger) Merge(sorted *order.Reader) error {
	for record, ok := sorted.Next(); ok; record, ok = sorted.Next() {
		if err := m.take(record); err != nil {
			return err
		}
	}
	if len(m.grouping.Keys) == 0 {
		m.groups = 1
	}
	if sorted.Err() != nil || m.groups == 0 {
		return sorted.Err()
	}
	return m.emitGroups()
}

// mostBacklog bounds the bytes of a backlog of long rows.
const mostBacklog = 256 << 10

func (m *Merger) take(r order.Record) error {
	stream := m.streams[0]
	if len(m.streams) > 1 {
		stream = m.streams[order.StreamOf(r)]
	}
	if stream.distinct && r.Key == sys.String(m.lastKey) {
		return nil
	}
	if m.groups == 0 || r.Key[:r.Group] != sys.String(m.lastKey[:m.group]) {
		if m.groups == vector.MaxRows || m.taken > mostBacklog {
			if err := m.emitGroups(); err != nil {
				return err
			}
		}
		m.groups++
		m.keyText = append(m.keyText, rows.Prefix(r.Row, len(m.grouping.Keys))...)
		m.lastKey, m.group = append(m.lastKey[:0], r.Key...), r.Group
	} else if stream.distinct {
		m.lastKey = sys.Append(m.lastKey[:0], r.Key)
	}
	m.taken += len(r.Row)
	stream.text = sys.Append(stream.text, r.Row)
	stream.groups = append(stream.groups, int32(m.groups-1))
	if len(stream.groups) == vector.MaxRows || len(stream.text) > mostBacklog {
		return errors.Join(stream.flush(), m.env.Meter.Step())
	}
	return nil
}

func (b *backlog) flush() error {
	if len(b.groups) == 0 {
		return nil
	}
	err := b.take(b.groups, b.decoder.Decode(sys.String(b.text)).Columns)
	b.text, b.groups = b.text[:0], b.groups[:0]
	return err
}

func (m *Merger) emitGroups() error {
	for _, stream := range m.streams {
		if err := stream.flush(); err != nil {
			return err
		}
	}
	m.out.Rows, m.out.Columns = m.groups, slices.Clip(m.keys.Decode(sys.String(m.keyText)).Columns)
	for _, total := range m.totals {
		total.grow(m.groups)
		results, err := total.results(m.groups)
		if err != nil {
			return err
		}
		m.out.Columns = append(m.out.Columns, results)
	}
	if err := m.emit(&m.out); err != nil {
		return err
	}
	m.groups, m.taken, m.keyText = 0, 0, m.keyText[:0]
	for _, total := range m.totals {
		if err := total.reset(); err != nil {
			return err
		}
	}
	return nil
}
