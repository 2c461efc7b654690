package parquet

import "fmt"

// A Kind says what the values of a column mean.
type Kind uint8

const (
	Boolean   Kind = iota + 1 // Ints: 0 or 1
	Integer                   // Ints, from any width, signed or not
	Decimal                   // Ints: the number times 10 to the power of the type's Scale
	Float                     // Floats; a narrower float becomes the float64 that its shortest text means
	Date                      // Ints: microseconds from 1970 to the day's start in UTC
	Timestamp                 // Ints: microseconds from 1970
	TimeOfDay                 // Texts, such as 23:59:59.5
	Interval                  // Texts: an ISO 8601 duration, such as P14M3DT0.5S
	UUID                      // Texts, in lower case with hyphens
	Text                      // Texts
	Binary                    // Texts: the bytes as they are
	JSON                      // Texts: a column of JSON documents, or a list, map or struct
)

var kindNames = [...]string{
	"unsupported", "boolean", "integer", "decimal", "float", "date", "timestamp", "time", "interval", "uuid", "text",
	"binary", "json",
}

// A Type is a column's logical type. It is zero for a column that cannot be read.
type Type struct {
	Kind Kind
	// Precision and Scale count a Decimal's digits: all of them, and those after the point.
	Precision, Scale int
	// UTC says that a Timestamp or TimeOfDay is adjusted to UTC. Otherwise it is what a clock showed in an unknown
	// zone, counted as if that zone were UTC.
	UTC bool
	// Nanos says that a Timestamp or TimeOfDay counts nanoseconds, and Nested that JSON is a list, a map or a struct.
	Nanos, Nested bool `json:",omitempty"`
}

func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.UTC:
		return enumName(t.Kind, kindNames[:]) + " in UTC"
	}
	return enumName(t.Kind, kindNames[:])
}

// A Form says which slice of a Vector holds its values.
type Form uint8

const (
	Ints Form = iota
	Floats
	Texts
)

// Form returns the usual form of the type's vectors.
func (t Type) Form() Form {
	switch t.Kind {
	case Boolean, Integer, Decimal, Date, Timestamp:
		return Ints
	case Float:
		return Floats
	}
	return Texts
}

// A Vector holds one column's values for some rows.
type Vector struct {
	// Form is usually that of the column's type. But if an int64 cannot hold some value exactly, the whole vector
	// is Texts, in the canonical text. That happens to unsigned numbers and decimals beyond 63 bits, to times with
	// a fraction of a microsecond, and to dates hundreds of thousands of years away.
	Form   Form
	Ints   []int64
	Floats []float64
	Texts  []string
	// Nulls marks the rows that are NULL, and is nil if there are none. Such a row has a place among the values,
	// which a Reader sets to zero and a Writer ignores.
	Nulls []bool
}

// Len returns the number of rows.
func (v *Vector) Len() int {
	switch v.Form {
	case Ints:
		return len(v.Ints)
	case Floats:
		return len(v.Floats)
	}
	return len(v.Texts)
}

// Head returns the first n rows, in the same memory.
func (v *Vector) Head(n int) Vector { return v.slice(0, n) }

func (v *Vector) slice(from, to int) Vector {
	return Vector{
		Form: v.Form, Ints: within(v.Ints, from, to), Floats: within(v.Floats, from, to),
		Texts: within(v.Texts, from, to), Nulls: within(v.Nulls, from, to),
	}
}

// within returns a range of one of a vector's slices, which may be out of use and so empty.
func within[T int64 | float64 | string | bool](values []T, from, to int) []T {
	return values[min(from, len(values)):min(to, len(values))]
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return v.Nulls != nil && v.Nulls[row] }

// MaxBatch is the greatest number of rows in a Batch.
const MaxBatch = 512

// A Batch is the result of one Read. It belongs to the Reader. Its slices and the bytes of its strings must not be
// changed, and last only until the next call of that Reader, so a string that is kept must be cloned.
type Batch struct {
	Vector
	// Dictionary is set if all the rows are dictionary-coded. Then row i, unless it is NULL, equals entry Codes[i],
	// and the Vector has the dictionary's form. A dictionary never changes and is never reused, so what is computed
	// from its entries holds for as long as batches have the same pointer.
	Dictionary *Vector
	Codes      []uint32
	// OnlyCodes says that the Vector has nothing but its Nulls. See [Reader.KeepCodes].
	OnlyCodes bool
}

const (
	secondsPerDay = 24 * 60 * 60
	microsPerDay  = secondsPerDay * 1_000_000
)

// resize returns a slice of length n with arbitrary contents, which reuses s if that is large enough.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}
