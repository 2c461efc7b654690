package exec

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A parquetWriter writes the query's result as Parquet. Its columns arrive as computed values.
//
// A file's types are fixed before its first row, but only the last row tells how wide a number must be. So the
// writer measures all numbers, and leaves their widths among the attempt's findings. From the first that does not
// fit, it only measures; the query then starts again with wider types.
type parquetWriter struct {
	out     *output.Writer
	zone    *datetime.Zone
	columns []parquetColumn
	vectors []parquet.Vector
	widths  []value.Width
	isVoid  bool
}

// A parquetColumn has the memory for one column's converted values.
type parquetColumn struct {
	parquet.Type
	room  vector.Vector
	nulls []bool
}

func (t *task) newParquetWriter(out *output.Writer) consumer {
	fields := t.Result.Fields
	w := &parquetWriter{out: out, zone: datetime.NewZone(t.env.Zone)}
	w.vectors, w.widths = make([]parquet.Vector, len(fields)), make([]value.Width, len(fields))
	for _, field := range fields {
		w.columns = append(w.columns, parquetColumn{Type: field.Type})
	}
	t.closers = append(t.closers, func() error {
		text, err := json.Marshal(w.widths)
		t.attempt.Findings = slices.Concat(t.attempt.Findings, []byte("\n"), text)
		return err
	})
	return w
}

var errWidths = errors.New("a task's notes on the result are damaged; -fresh starts over")

// SplitFindings divides the findings of a step's tasks into those of its scan, and the width of each column of its
// result. That is nil unless some task has written Parquet.
func SplitFindings(findings [][]byte) (ofScan [][]byte, widths []value.Width, err error) {
	for _, text := range findings {
		scanned, written, hasWidths := bytes.Cut(text, []byte("\n"))
		if len(scanned) > 0 {
			ofScan = append(ofScan, scanned)
		}
		var more []value.Width
		if hasWidths && (json.Unmarshal(written, &more) != nil || widths != nil && len(more) != len(widths)) {
			return nil, nil, errWidths
		}
		if widths == nil {
			widths = more
		}
		for i := range more {
			widths[i] = widths[i].With(more[i])
		}
	}
	return ofScan, widths, nil
}

// Holds reports whether a type of numbers has room for those of some width. A float holds any, if not exactly.
func Holds(t parquet.Type, w value.Width) bool {
	switch t.Kind {
	case parquet.Float:
		return true
	case parquet.Integer:
		return !w.HasFloat && w.Scale == 0 && !w.IsHuge
	}
	return !w.HasFloat && w.Scale <= t.Scale && w.Whole <= t.Precision-t.Scale
}

func (w *parquetWriter) end() error { return nil }

func (w *parquetWriter) push(b *vector.Batch) error {
	for i, v := range b.Columns {
		c := &w.columns[i]
		if c.Kind == parquet.Integer || c.Kind == parquet.Decimal || c.Kind == parquet.Float {
			w.widths[i] = widened(w.widths[i], v)
			w.isVoid = w.isVoid || !Holds(c.Type, w.widths[i])
		}
		if !w.isVoid {
			w.vectors[i] = c.convert(v, w.zone)
			w.vectors[i].Nulls = c.nullsOf(v)
		}
	}
	if !w.isVoid {
		w.out.WriteVectors(w.vectors)
	}
	return nil
}

// widened adds a vector's numbers to a width. Zeros at the end of a fraction take no room.
func widened(w value.Width, v *vector.Vector) value.Width {
	if v.Form != vector.Ints {
		for row := 0; row < v.Len() && (v.Form == vector.Wides || !w.HasFloat); row++ {
			w = w.With(value.WidthOf(v.Number(row).Trim()))
		}
		return w
	}
	low, high, hasValues := boundsOf(v)
	if !hasValues {
		return w
	}
	for _, bound := range [...]int64{low, high} {
		w = w.With(value.WidthOf(value.Exact(bound, int(v.Scale)).Trim()))
	}
	for row := 0; row < len(v.Ints) && w.Scale < int(v.Scale); row++ {
		w.Scale = max(w.Scale, int(v.Number(row).Trim().Scale))
	}
	return w
}

func boundsOf(v *vector.Vector) (low, high int64, hasValues bool) {
	if len(v.Marks) == 0 {
		low, high = v.Ints[0], v.Ints[0]
		for _, n := range v.Ints {
			low, high = min(low, n), max(high, n)
		}
		return low, high, true
	}
	for row, n := range v.Ints {
		switch {
		case v.IsNull(row):
		case hasValues:
			low, high = min(low, n), max(high, n)
		default:
			low, high, hasValues = n, n, true
		}
	}
	return low, high, hasValues
}

func (c *parquetColumn) nullsOf(v *vector.Vector) []bool {
	if len(v.Marks) == 0 {
		return nil
	}
	c.nulls = c.nulls[:0]
	for _, mark := range v.Marks {
		c.nulls = append(c.nulls, mark == vector.IsNull)
	}
	return c.nulls
}

func (c *parquetColumn) convert(v *vector.Vector, zone *datetime.Zone) parquet.Vector {
	switch {
	case v.Form == vector.Texts:
		return parquet.Vector{Form: parquet.Texts, Texts: v.Texts}
	case c.Kind == parquet.Float:
		return parquet.Vector{Form: parquet.Floats, Floats: c.floatsOf(v)}
	case c.Kind == parquet.Date || c.Kind == parquet.Timestamp && !c.UTC:
		return parquet.Vector{Ints: c.localsOf(v, zone)}
	case v.Form == vector.Ints && int(v.Scale) == c.Scale:
		return parquet.Vector{Ints: v.Ints}
	}
	return c.rescale(v)
}

func (c *parquetColumn) floatsOf(v *vector.Vector) []float64 {
	if v.Form == vector.Floats {
		return v.Floats
	}
	floats := c.room.MakeFloats(v.Len())
	for row := range floats {
		if !v.IsNull(row) {
			floats[row] = v.Number(row).Float()
		}
	}
	return floats
}

// localsOf returns what the query's clocks show at some instants.
func (c *parquetColumn) localsOf(v *vector.Vector, zone *datetime.Zone) []int64 {
	if zone.IsUTC() {
		return v.Ints
	}
	locals := c.room.MakeInts(len(v.Ints), 0)
	for row, instant := range v.Ints {
		locals[row] = zone.Local(instant)
		if c.Kind == parquet.Date { // Where the clocks skip midnight, a day starts later.
			locals[row] = datetime.DayOf(locals[row]) * datetime.Day
		}
	}
	return locals
}

// rescale returns exact numbers at the column's scale, which holds them. They are text if one is beyond an int64.
func (c *parquetColumn) rescale(v *vector.Vector) parquet.Vector {
	ints, allFit := c.room.MakeInts(v.Len(), 0), true
	for row := 0; row < len(ints) && allFit; row++ {
		n := v.Number(row)
		if int(n.Scale) > c.Scale {
			n = n.Trim()
		}
		if !v.IsNull(row) {
			ints[row], allFit = vector.Rescaled(int64(n.Lo), int8(c.Scale)-n.Scale)
			allFit = allFit && n.IsSmall()
		}
	}
	if allFit {
		return parquet.Vector{Ints: ints}
	}
	texts := c.room.MakeTexts(v.Len())
	for row := range texts {
		texts[row] = c.room.Keep(v.Number(row).Trim().Append(c.room.Room()))
	}
	return parquet.Vector{Form: parquet.Texts, Texts: texts}
}
