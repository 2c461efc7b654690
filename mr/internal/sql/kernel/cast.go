package kernel

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// casts has an entry "cast T" for each name T of a type. TRY_CAST uses the same kernels and ignores their failures.
var casts = []Function{
	castEntry("tinyint int1", vector.Number, 0, castToInteger(math.MinInt8, math.MaxInt8)),
	castEntry("smallint int2 int16 short", vector.Number, 0, castToInteger(math.MinInt16, math.MaxInt16)),
	castEntry("integer int int4 int32 signed", vector.Number, 0, castToInteger(math.MinInt32, math.MaxInt32)),
	castEntry("bigint int8 int64 long", vector.Number, 0, castToInteger(math.MinInt64, math.MaxInt64)),
	castEntry("utinyint uint8", vector.Number, 0, castToInteger(0, math.MaxUint8)),
	castEntry("usmallint uint16", vector.Number, 0, castToInteger(0, math.MaxUint16)),
	castEntry("uinteger uint32", vector.Number, 0, castToInteger(0, math.MaxUint32)),
	castEntry("ubigint uint64", vector.Number, 0, castToInteger(0, math.MaxUint64)),
	castEntry("hugeint int128", vector.Number, 0, wholeRange(hugeLimit.Negate(), hugeLimit).kernel),
	castEntry("uhugeint uint128", vector.Number, 0, wholeRange(value.Number{}, hugeLimit).kernel),
	castEntry("decimal numeric dec", vector.Number, 2, castToDecimal),
	castEntry("double float8", vector.Number, 0, castToDouble),
	castEntry("float real float4", vector.Number, 0, castToReal),
	castEntry("boolean bool logical", vector.Boolean, 0, castToBoolean),
	castEntry("date", vector.Date, 0, convertToDate),
	castEntry("timestamp timestamptz datetime", vector.Timestamp, 0, convertToTimestamp),
	castEntry("interval", vector.Interval, 0, convertToInterval),
	castEntry("json", vector.JSON, 0, castToJSON),
	castEntry("varchar text string char bpchar", vector.Text, 1, convertToText),
}

var hugeLimit = allNines(value.MaxDigits)

// castEntry returns the entry of a type that has the given names, and up to that many parameters in parentheses.
func castEntry(names string, gives vector.Kind, parameters int, makeKernel func(Call) (Kernel, error)) Function {
	overload := Overload{
		Takes:     takes(Any, vector.Number, vector.Number)[:1+parameters],
		Optional:  parameters,
		Gives:     vector.Computed(gives),
		SeesNulls: true,
		Make: func(call Call) (Kernel, error) {
			kernel, err := makeKernel(call)
			if err == nil && call.Types[0] == vector.Computed(vector.JSON) && gives < vector.JSON {
				kernel = afterUnquotingJSON(kernel)
			}
			return kernel, err
		},
	}
	entry := Function{Overloads: []Overload{overload}}
	for name := range strings.FieldsSeq(names) {
		entry.Names = append(entry.Names, "cast "+name)
	}
	return entry
}

// afterUnquotingJSON returns a kernel that gives read the contents of JSON's strings, and NULL for JSON's null.
func afterUnquotingJSON(read Kernel) Kernel {
	var contents vector.Vector
	unquotedArgs := []*vector.Vector{&contents}
	return func(f *Frame) {
		args := f.Args
		texts := contents.MakeTexts(f.Rows)
		for row, text := range args[0].Texts {
			texts[row] = strings.TrimSpace(text)
			switch {
			case args[0].IsNull(row) || texts[row] == "null":
				contents.SetNull(row)
			case strings.HasPrefix(texts[row], `"`):
				_ = json.Unmarshal([]byte(text), &texts[row]) // If this fails, read refuses the quotes.
			}
		}
		f.Args = unquotedArgs
		read(f)
		f.Args = args
	}
}

// numberCast returns a kernel that reads its argument as numbers, and has finish make the result from them.
func numberCast(call Call, finish Kernel) (Kernel, error) {
	if call.Types[0].Kind == vector.Boolean {
		toBoolean, err := convertToBoolean(call) // A boolean is held as the number 0 or 1.
		return chainKernels(toBoolean, finish), err
	}
	toNumber, err := convertToNumber(call)
	return chainKernels(toNumber, finish), err
}

// chainKernels returns a kernel whose second step has the first step's result as its only argument.
func chainKernels(first, second Kernel) Kernel {
	var between vector.Vector
	betweenArgs := []*vector.Vector{&between}
	return func(f *Frame) {
		args, out := f.Args, f.Out
		f.Out = &between
		first(f)
		f.Args = betweenArgs
		f.Out = out
		second(f)
		f.Args = args
		out.AddNulls(&between)
	}
}

// An exactType is an integer or decimal type. Its values are rounded to its scale, and must then be in its range.
type exactType struct {
	least, greatest value.Number
	scale           int
	roundFloat      func(float64) float64
}

// wholeRange returns an integer type. As in DuckDB, a float that is halfway goes to the even integer.
func wholeRange(least, greatest value.Number) exactType {
	return exactType{least: least, greatest: greatest, roundFloat: math.RoundToEven}
}

func castToInteger(least int64, greatest uint64) func(Call) (Kernel, error) {
	return wholeRange(value.Exact(least, 0), value.Number{Lo: greatest}).kernel
}

// allNines returns the greatest whole number with so many digits.
func allNines(digits int) value.Number {
	nines, _ := new(big.Int).SetString(strings.Repeat("9", digits), 10)
	n, _ := value.FromBig(nines, 0)
	return n
}

func castToDecimal(call Call) (Kernel, error) {
	precision, scale := 18, 3
	var err error
	if len(call.Types) > 1 {
		scale = 0
		precision, err = typeParameter(call, 1, "precision", 1, value.MaxDigits)
	}
	if len(call.Types) > 2 && err == nil {
		scale, err = typeParameter(call, 2, "scale", 0, precision)
	}
	if err != nil {
		return nil, err
	}
	greatest := allNines(precision)
	greatest.Scale = int8(scale)
	return exactType{greatest.Negate(), greatest, scale, math.Round}.kernel(call)
}

func typeParameter(call Call, argument int, name string, least, greatest int) (int, error) {
	if constant := call.Constants[argument]; constant != nil {
		if n, ok := constant.Number(0).Int64(); ok && int64(least) <= n && n <= int64(greatest) {
			return int(n), nil
		}
	}
	return 0, &ArgumentError{argument, fmt.Errorf("the %s must be a whole number from %d to %d", name, least, greatest)}
}

func (t exactType) kernel(call Call) (Kernel, error) {
	errRange := fmt.Errorf("is outside the type's range, %s to %s", t.least.Append(nil), t.greatest.Append(nil))
	return numberCast(call, func(f *Frame) {
		if roundInts(f.Out, f.Args[0], int64(t.scale), value.Nearest) && t.holdsAll(f.Out) {
			return
		}
		mapNumbers(f, func(row int, n value.Number) value.Number {
			n, fits := t.round(n)
			if !fits || !t.holds(n) {
				f.Fail(row, 0, errRange)
				return value.NullNumber
			}
			return n
		})
	})
}

func (t exactType) holds(n value.Number) bool {
	return value.Compare(t.least, n) <= 0 && value.Compare(n, t.greatest) <= 0
}

// holdsAll reports whether every row of a vector of Ints is in the type's range.
func (t exactType) holdsAll(v *vector.Vector) bool {
	var least, greatest int64
	for _, digits := range v.Ints {
		least = min(least, digits)
		greatest = max(greatest, digits)
	}
	return t.holds(value.Exact(least, int(v.Scale))) && t.holds(value.Exact(greatest, int(v.Scale)))
}

// round returns the exact number with the type's scale that n rounds to, and whether there is one.
func (t exactType) round(n value.Number) (value.Number, bool) {
	if !n.IsFloat() {
		return n.Round(t.scale, value.Nearest)
	}
	digits := t.roundFloat(n.Float() * math.Pow10(t.scale))
	if small, ok := value.Inexact(digits).Int64(); ok {
		return value.Exact(small, t.scale), true
	}
	if !isFiniteFloat(digits) {
		return n, false
	}
	wide, _ := big.NewFloat(digits).Int(nil)
	return value.FromBig(wide, t.scale)
}

func castToDouble(call Call) (Kernel, error) {
	var buffer floatBuffer
	return numberCast(call, func(f *Frame) { copy(f.Out.MakeFloats(f.Rows), buffer.of(f.Args[0])) })
}

var errBeyondReal = errors.New("is outside the range of a float of 32 bits")

// castToReal rounds to 32 bits. Since queries compute with 64, the result is the shortest decimal that has those 32
// bits, so that 0.1 prints as 0.1 and not as 0.10000000149011612.
func castToReal(call Call) (Kernel, error) {
	var buffer floatBuffer
	var text []byte
	return numberCast(call, func(f *Frame) {
		out := f.Out.MakeFloats(f.Rows)
		for row, x := range buffer.of(f.Args[0]) {
			text = strconv.AppendFloat(text[:0], x, 'e', -1, 32)
			out[row], _ = strconv.ParseFloat(sys.String(text), 64) // It reads whatever AppendFloat writes.
			if isFiniteFloat(x) && !isFiniteFloat(out[row]) && !f.Args[0].IsNull(row) {
				f.Fail(row, 0, errBeyondReal)
			}
		}
	})
}

// castToBoolean accepts more than a condition does: yes and no, and any number, of which only 0 is false.
func castToBoolean(call Call) (Kernel, error) {
	switch from := call.Types[0]; {
	case from.Kind == vector.Number:
		var buffer floatBuffer
		return numberCast(call, func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for row, x := range buffer.of(f.Args[0]) {
				out[row] = oneIf(x != 0)
			}
		})
	case isReadFromText(from):
		return booleanReader(parseYesOrNo), nil
	}
	return convertToBoolean(call)
}

func parseYesOrNo(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "yes", "y":
		return true, nil
	case "no", "n":
		return false, nil
	}
	return parseBooleanText(text)
}

// castToJSON takes a text to be JSON already. A number or a boolean becomes JSON's own, and a time becomes a string.
func castToJSON(call Call) (Kernel, error) {
	toDynamic, err := convertToDynamic(call)
	switch call.Types[0].Kind {
	case vector.Date, vector.Timestamp, vector.Interval:
		return chainKernels(toDynamic, quoteAsJSONStrings), err
	}
	return chainKernels(toDynamic, checkJSONTexts), err
}

func quoteAsJSONStrings(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	readTexts(f, func(row int, text string) error {
		quoted, err := json.Marshal(text)
		out[row] = string(quoted)
		return err
	})
}
