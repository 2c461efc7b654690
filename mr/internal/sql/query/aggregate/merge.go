package aggregate

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/sql/query/eval"
	"mapreduce/mr/internal/sql/query/value"
	"mapreduce/mr/internal/task/job"
)

// A Merger is the reduce side of a GROUP BY: it adds up the partial results that the combiners emitted.
type Merger struct {
	*Grouping
	// Env receives the current group in Env.Group: first its keys, and then the results of its aggregates.
	Env *eval.Env
	// TempPrefix starts the path of each temporary file that the Merger creates.
	TempPrefix string
	Meter      *progress.Meter

	totals []total
	room   []byte // holds decoded key texts that cannot be sliced from the stream's key
}

// A total is the running result of one aggregate for the current group.
type total struct {
	*Aggregate
	count   int64
	sum     value.Number
	best    value.Cell
	moments moments
	values  *pool
}

// Merge calls visit for each group in the stream, until visit returns false. A
// query with no keys has exactly one group, even if there were no rows.
func (m *Merger) Merge(stream *shuffle.Stream, visit func() (more bool, err error)) (err error) {
	m.Env.Group = make([]value.Cell, len(m.Keys)+len(m.Aggregates))
	m.totals = make([]total, len(m.Aggregates))
	for i := range m.totals {
		if m.totals[i].Aggregate = &m.Aggregates[i]; m.Aggregates[i].Function == Quantile {
			values := newPool(m.Aggregates[i].Fraction, m.Budget/len(m.Aggregates), m.TempPrefix+"-values-"+strconv.Itoa(i), m.Meter)
			defer func() { err = errors.Join(err, values.empty()) }()
			m.totals[i].values = values
		}
	}
	subkeys, ahead := m.HasSubkeys(), stream.NextKey()
	for more, owed := true, len(m.Keys) == 0; more && (ahead || owed); owed = false {
		if err := m.addParts(stream); err != nil {
			return err
		}
		group := stream.Key()
		for ahead = ahead && stream.NextKey(); ahead && subkeys && job.GroupPrefix(stream.Key()) == group; ahead = stream.NextKey() {
			index, _ := cutIndex(stream.Key()[len(group):])
			m.totals[index].count++
		}
		if err := cmp.Or(stream.Err(), m.finish()); err != nil {
			return err
		}
		if more, err = visit(); err != nil {
			return err
		}
	}
	return stream.Err()
}

func cutIndex(text string) (index int, rest string) {
	digits, rest, _ := strings.Cut(text, " ")
	index, _ = strconv.Atoi(digits) // A combiner wrote the digits, and checksums guard them.
	return index, rest
}

// addParts resets the totals, and adds to them every partial result stored under the stream's current key.
func (m *Merger) addParts(stream *shuffle.Stream) error {
	for i := range m.totals {
		t := &m.totals[i]
		t.count, t.sum, t.best, t.moments = 0, value.Number{}, value.NullCell, moments{}
	}
	first := true
	for words, ok := stream.NextValue(); ok; words, ok = stream.NextValue() {
		if words != "" && words[0]-'0' <= 9 {
			index, numbers := cutIndex(words)
			if err := m.totals[index].values.add(numbers); err != nil {
				return err
			}
			continue
		}
		words, first = m.cutKeys(stream.Key(), words, first), false
		for i := range m.totals {
			if words, ok = m.totals[i].addWords(words); !ok {
				return m.totals[i].overflow()
			}
		}
	}
	return nil
}

// cutKeys strips the encoded GROUP BY values from the start of a partial result, and
// returns the rest. If wanted is set, it also decodes the values into Env.Group.
func (m *Merger) cutKeys(key, words string, wanted bool) string {
	cells := m.Env.Group[:len(m.Keys)]
	if words == "" || words[0] != speltOut {
		for k := range cells {
			var cell value.Cell
			if cell, words = value.CutWord(words); wanted {
				cells[k] = cell
			}
		}
		return words
	}
	m.room = m.room[:0]
	for k := 0; wanted && k < len(cells); k++ {
		cells[k].Form = value.FormOf(words[1+k])
		cells[k].Text, key = value.CutOrder(key, &m.room)
	}
	return words[1+len(cells):]
}

// addWords adds this aggregate's partial state, from the start of words, to the
// total, and returns the rest of words. It returns false after an overflow.
func (t *total) addWords(words string) (rest string, ok bool) {
	next := func() (n value.Number) {
		n, words = value.CutNumber(words)
		return n
	}
	switch ok = true; t.Function {
	case CountRows, Count:
		t.count += int64(next().Lo)
	case Sum, Average:
		t.count += int64(next().Lo)
		t.sum, ok = t.sum.Add(next())
	case Min, Max:
		var c value.Cell
		if c, words = value.CutWord(words); c.Form != value.Null && (t.best.Form == value.Null || t.beats(c, t.best)) {
			t.best = c
		}
	case Deviation:
		if part := (moments{next().Float(), next().Float(), next().Float()}); part.count > 0 {
			t.moments.add(part)
		}
	}
	return words, ok
}

// finish computes each aggregate's final result, and stores it in Env.Group.
func (m *Merger) finish() error {
	m.Env.Reset()
	results := m.Env.Group[len(m.Keys):]
	for i := range m.totals {
		t, result := &m.totals[i], value.NullNumber
		switch f := t.Function; {
		case f == Min || f == Max:
			results[i] = t.best
			continue
		case f == CountRows || f == Count || f == CountDistinct:
			result = value.Exact(t.count, 0)
		case f == Sum && t.count > 0:
			result = t.sum
		case f == Average && t.count > 0:
			result = value.Inexact(t.sum.Over(t.count))
		case f == Deviation && t.moments.count > 1:
			result = value.Inexact(math.Sqrt(t.moments.squares / (t.moments.count - 1)))
		case f == Quantile && t.values.count() > 0:
			quantile, err := t.values.quantile()
			if err := errors.Join(err, t.values.empty()); err != nil {
				return err
			}
			result = value.Inexact(quantile)
		}
		results[i] = m.Env.Format(result)
	}
	return nil
}
