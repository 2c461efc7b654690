package aggregate

import (
	"errors"
	"fmt"
	"math/big"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A collector computes an aggregate that needs all the values of a group. It holds one group at a time.
type collector interface {
	// load makes v the vector from which add takes its values.
	load(v *vector.Vector)
	add(row int) error
	// result returns the result for the values so far, of which there is at least one, as one cell of package rows.
	result() (string, error)
	reset() error
	close() error
}

// A sequence is an accumulator that runs a collector on one group after another. Its rows must come in the order
// of their groups.
type sequence struct {
	collector
	keepsNulls bool
	open       int32 // the group that the collector holds
	isEmpty    bool
	cells      []byte // the results of the groups before it
	decoder    *rows.Decoder
}

func collecting(newCollector func(*Call, Env) (collector, error)) func(*Call, Env) (*sequence, error) {
	return func(c *Call, env Env) (*sequence, error) {
		inner, err := newCollector(c, env)
		f := Lookup(c.Name)
		decoder := rows.NewDecoder([]vector.Type{f.ResultType(c.Types)}, []int{0})
		return &sequence{collector: inner, keepsNulls: f.keepsNulls, isEmpty: true, decoder: decoder}, err
	}
}

// ResultType returns the type of the function's result, given those of its arguments.
func (f *Function) ResultType(args []vector.Type) vector.Type {
	if f.Gives == kernel.Any {
		return args[0]
	}
	return vector.Computed(f.Gives)
}

func (s *sequence) grow(int) {}

func (s *sequence) add(groups []int32, args []*vector.Vector) error {
	s.load(args[0])
	for row, group := range groups {
		if args[0].IsNull(row) && !s.keepsNulls {
			continue
		}
		if err := s.advance(group); err != nil {
			return err
		}
		if err := s.collector.add(row); err != nil {
			return err
		}
		s.isEmpty = false
	}
	return nil
}

// advance finishes the groups before one.
func (s *sequence) advance(to int32) error {
	for ; s.open < to; s.open++ {
		cell, err := s.openResult()
		s.cells = append(s.cells, cell...)
		s.isEmpty = true
		if err := errors.Join(err, s.collector.reset()); err != nil {
			return err
		}
	}
	return nil
}

func (s *sequence) openResult() (string, error) {
	if s.isEmpty {
		return rows.Null, nil
	}
	return s.result()
}

// results leaves the last group open, so that it can take more rows.
func (s *sequence) results(n int) (*vector.Vector, error) {
	if err := s.advance(int32(n - 1)); err != nil {
		return nil, err
	}
	cell, err := s.openResult()
	if err != nil {
		return nil, err
	}
	all := append(s.cells, cell...)
	s.cells = all[:len(s.cells)]
	return s.decoder.Decode(sys.String(all)).Columns[0], nil
}

func (s *sequence) reset() error {
	s.open, s.isEmpty, s.cells = 0, true, s.cells[:0]
	return s.collector.reset()
}

// cellOf returns a vector's only row as a cell.
func cellOf(encoder *rows.Encoder, v vector.Vector) string {
	encoder.Encode([]*vector.Vector{&v}, 1)
	return encoder.Text()
}

// MaxJoined is the longest result of string_agg or list.
const MaxJoined = 128 << 20

// ErrTooLong is the cause of the error for a result beyond MaxJoined.
var ErrTooLong = errors.New("is longer than the limit of " + display.Bytes(MaxJoined))

// A joiner computes string_agg and list.
type joiner struct {
	inMemory
	source    string
	separator string
	isList    bool
	values    *vector.Vector
	text      []byte // each value, after a separator
	encoder   rows.Encoder
}

func newJoiner(c *Call, _ Env) (collector, error) {
	return &joiner{source: c.Source, separator: c.Constant}, nil
}

func newLister(c *Call, _ Env) (collector, error) {
	return &joiner{source: c.Source, separator: ",", isList: true}, nil
}

func (j *joiner) load(v *vector.Vector) { j.values = v }

func (j *joiner) add(row int) error {
	j.text = append(j.text, j.separator...)
	if j.isList {
		j.text = kernel.AppendJSON(j.text, j.values.Texts[row], j.values.Mark(row))
	} else {
		j.text = append(j.text, j.values.Texts[row]...)
	}
	if len(j.text) > MaxJoined {
		return fmt.Errorf("%s %w", j.source, ErrTooLong)
	}
	return nil
}

func (j *joiner) result() (string, error) {
	text := sys.String(j.text[len(j.separator):])
	if j.isList {
		text = "[" + text + "]"
	}
	return cellOf(&j.encoder, vector.Vector{Texts: []string{text}}), nil
}

func (j *joiner) reset() error {
	j.text = j.text[:0]
	return nil
}

func fractionOf(c *Call) *big.Rat {
	fraction, _ := new(big.Rat).SetString(c.Constant) // The planner has checked it.
	return fraction
}

// An interpolator computes median and quantile_cont.
type interpolator struct {
	pool    *pool
	values  *vector.Vector
	encoder rows.Encoder
}

func newInterpolator(c *Call, env Env) (collector, error) {
	return &interpolator{pool: newPool(fractionOf(c), env.Space)}, nil
}

func (q *interpolator) load(v *vector.Vector) { q.values = v }
func (q *interpolator) add(row int) error     { return q.pool.add(q.values.Number(row).Float()) }
func (q *interpolator) reset() error          { return q.pool.empty() }
func (q *interpolator) close() error          { return q.pool.empty() }

func (q *interpolator) result() (string, error) {
	quantile, err := q.pool.quantile()
	return cellOf(&q.encoder, vector.Vector{Form: vector.Floats, Floats: []float64{quantile}}), err
}

// sortedValues is the part of a collector that sorts a group's values.
type sortedValues struct {
	sorter *order.Sorter
	keys   *order.Encoder
	cells  rows.Encoder
}

func newSortedValues(c *Call, env Env) (sortedValues, error) {
	sorter, err := order.NewSorter(env.Space)
	return sortedValues{sorter: sorter, keys: order.NewEncoder(termsOf(c.Types), order.AsTyped, env.Zone)}, err
}

func (s *sortedValues) load(v *vector.Vector) {
	s.keys.Encode([]*vector.Vector{v}, v.Len())
	s.cells.Encode([]*vector.Vector{v}, v.Len())
}

func (s *sortedValues) add(row int) error {
	return s.sorter.Add(order.Record{Key: s.keys.Key(row), Row: s.cells.Row(row)})
}

func (s *sortedValues) reset() error { return s.sorter.Reset() }
func (s *sortedValues) close() error { return s.sorter.Close() }

// A picker computes quantile_disc.
type picker struct {
	sortedValues
	fraction *big.Rat
}

func newPicker(c *Call, env Env) (collector, error) {
	values, err := newSortedValues(c, env)
	return &picker{values, fractionOf(c)}, err
}

func (p *picker) result() (string, error) {
	reader, err := p.sorter.Sort()
	if err != nil {
		return "", err
	}
	place := new(big.Rat).Mul(p.fraction, big.NewRat(int64(p.sorter.Len()), 1))
	before := new(big.Int).Quo(place.Num(), place.Denom()).Int64()
	if place.IsInt() {
		before--
	}
	for range before {
		reader.Next()
	}
	record, _ := reader.Next()
	return record.Row, reader.Err()
}

// A voter computes mode.
type voter struct {
	sortedValues
	key, best []byte
}

func newVoter(c *Call, env Env) (collector, error) {
	values, err := newSortedValues(c, env)
	return &voter{sortedValues: values}, err
}

func (v *voter) result() (string, error) {
	reader, err := v.sorter.Sort()
	if err != nil {
		return "", err
	}
	votes, most := 0, 0
	for record, ok := reader.Next(); ok; record, ok = reader.Next() {
		if record.Key != sys.String(v.key) {
			v.key, votes = append(v.key[:0], record.Key...), 0
		}
		votes++
		if votes > most {
			v.best, most = append(v.best[:0], record.Row...), votes
		}
	}
	return sys.String(v.best), reader.Err()
}
