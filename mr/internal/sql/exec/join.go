package exec

import (
	"cmp"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A Join matches left rows with right rows. The rows of both sides start with their keys, and no right row has a
// key that can match nothing. As a Reducer it gets both sides through the shuffle; see also [Probe].
//
// A pair has the columns of the left row, and then those of the right row after its keys. For a mark join, the mark
// takes the place of the right row in the output.
type Join struct {
	Kind        logical.JoinKind // not Full
	Keys        int
	Left, Right []vector.Type
	Conditions  []*expr.Expr // on a pair, beside equal keys
	Output      []int        // the columns of a pair that are passed on
}

func (j *Join) keyTerms() (terms []order.Term) {
	for _, t := range j.Left[:j.Keys] {
		terms = append(terms, order.Term{Type: t})
	}
	return terms
}

// needsOneMatch reports whether it is enough to know that a left row's key is among the right ones.
func (j *Join) needsOneMatch() bool { return !j.Kind.HasPairs() && len(j.Conditions) == 0 }

// payload returns the part of a right row that goes into a pair.
func (j *Join) payload(row string) string {
	if len(j.Right) == j.Keys {
		return ""
	}
	return row[len(rows.Prefix(row, j.Keys)):]
}

// A matcher makes a join's output from pairs whose keys are equal. For each batch of left rows, its caller calls
// begin, then pair for each candidate, finish for each left row after its last pair, and at last conclude.
type matcher struct {
	link
	*Join
	conditions conditions
	decoder    *rows.Decoder // nil if a pair has no right columns
	nulls      string        // the payload of a left row that has no match
	used       []int         // the left columns that are needed in a pair

	left       *vector.Batch
	isMatched  [vector.MaxRows]bool
	candidates [vector.MaxRows]int // how many pairs each left row has had
	err        error

	// These are the pairs that wait. isPadding marks those that stand in if their left row has no match.
	lefts     []int32
	payloads  []byte
	isPadding []bool

	pairs, out vector.Batch
	gathered   []vector.Vector
	origins    []int32
	rows, kept []int32
	mark       vector.Vector
}

func (j *Join) newMatcher(t *task, next consumer) *matcher {
	m := &matcher{link: link{task: t, next: next}, Join: j, conditions: compileConditions(t.env, j.Conditions)}
	if types := j.Right[j.Keys:]; len(types) > 0 {
		m.decoder, m.nulls = rows.NewDecoder(types, rows.Span(0, len(types))), strings.Repeat(rows.Null, len(types))
	}
	tested := expr.SetOf(j.Conditions...)
	for column := range j.Left {
		if tested[expr.ColumnID(column)] || j.Kind.HasPairs() && slices.Contains(j.Output, column) {
			m.used = append(m.used, column)
		}
	}
	m.gathered = make([]vector.Vector, len(j.Left))
	return m
}

func (m *matcher) begin(left *vector.Batch) {
	m.left = left
	clear(m.isMatched[:left.Rows])
	clear(m.candidates[:left.Rows])
}

// wants reports whether more pairs could change anything for a left row.
func (m *matcher) wants(row int) bool {
	return m.err == nil && (m.Kind.HasPairs() || !m.isMatched[row])
}

func (m *matcher) pair(row int, payload string) {
	if len(m.conditions) == 0 {
		m.isMatched[row] = true
	}
	if !m.needsOneMatch() {
		m.add(row, payload, false)
	}
	if !m.Kind.HasPairs() && len(m.conditions) > 0 {
		m.tryEarly(row)
	}
}

// tryEarly tests the first few candidates of a left row that needs only one match. If its key has many right rows,
// that usually spares a whole batch of pairs.
func (m *matcher) tryEarly(row int) {
	const few = 16
	m.candidates[row]++
	if m.candidates[row] == few {
		m.flush()
	}
}

func (m *matcher) finish(row int) {
	if m.Kind == logical.Left && !m.isMatched[row] {
		m.add(row, m.nulls, true)
	}
}

func (m *matcher) add(row int, payload string, isPadding bool) {
	m.lefts = append(m.lefts, int32(row))
	m.payloads = sys.Append(m.payloads, payload)
	m.isPadding = append(m.isPadding, isPadding)
	if len(m.lefts) == vector.MaxRows || len(m.payloads) > mostBlockBytes {
		m.flush()
	}
}

func (m *matcher) flush() {
	if len(m.lefts) > 0 && m.err == nil {
		m.err = cmp.Or(m.usePairs(), m.task.attempt.Meter.Step())
	}
	m.lefts, m.payloads, m.isPadding = m.lefts[:0], m.payloads[:0], m.isPadding[:0]
}

func (m *matcher) usePairs() (err error) {
	m.gatherPairs()
	if len(m.conditions) == 0 {
		return m.next.push(pick(&m.out, &m.pairs, m.Output))
	}
	m.rows = m.rows[:0]
	for i, isPadding := range m.isPadding {
		if !isPadding {
			m.rows = append(m.rows, int32(i))
		}
	}
	m.rows, err = m.conditions.test(m.task, &m.pairs, m.rows)
	for _, i := range m.rows {
		m.isMatched[m.lefts[i]] = true
	}
	if err != nil || !m.Kind.HasPairs() {
		return err
	}
	if m.Kind == logical.Left {
		for i, isPadding := range m.isPadding {
			if isPadding && !m.isMatched[m.lefts[i]] {
				m.rows = append(m.rows, int32(i))
			}
		}
		slices.Sort(m.rows)
	}
	return m.pushRows(pick(&m.out, &m.pairs, m.Output), m.rows)
}

func (m *matcher) gatherPairs() {
	m.pairs.Rows, m.pairs.Origins = len(m.lefts), m.left.Origins
	m.pairs.Columns = append(m.pairs.Columns[:0], m.left.Columns...)
	if m.decoder != nil {
		m.pairs.Columns = append(m.pairs.Columns, m.decoder.Decode(sys.String(m.payloads)).Columns...)
	}
	if slices.Equal(m.lefts, vector.Range(0, m.left.Rows)) {
		return
	}
	for _, column := range m.used {
		m.gathered[column].Gather(m.left.Columns[column], m.lefts)
		m.pairs.Columns[column] = &m.gathered[column]
	}
	if m.left.Origins != nil {
		m.origins = m.origins[:0]
		for _, row := range m.lefts {
			m.origins = append(m.origins, m.left.Origins[row])
		}
		m.pairs.Origins = m.origins
	}
}

// conclude passes on what is left of the batch's output.
func (m *matcher) conclude() error {
	m.flush()
	if m.err != nil || m.Kind.HasPairs() {
		return m.err
	}
	marks := m.mark.MakeInts(m.left.Rows, 0)
	m.kept = m.kept[:0]
	for row, isMatched := range m.isMatched[:m.left.Rows] {
		marks[row] = 0
		if isMatched {
			marks[row] = 1
		}
		if m.Kind == logical.Mark || isMatched == (m.Kind == logical.Semi) {
			m.kept = append(m.kept, int32(row))
		}
	}
	columns := append(m.pairs.Columns[:0], m.left.Columns...)
	m.pairs = vector.Batch{Rows: m.left.Rows, Origins: m.left.Origins, Columns: append(columns, &m.mark)}
	return m.pushRows(pick(&m.out, &m.pairs, m.Output), m.kept)
}
