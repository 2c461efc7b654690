package kernel

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// conversions are the functions that the planner puts around an argument whose type is not the one wanted.
// Whatever a text is read as, it is NULL if it is blank.
var conversions = []Function{
	conversionEntry("as boolean", vector.Computed(vector.Boolean), convertToBoolean),
	conversionEntry("as number", vector.Computed(vector.Number), convertToNumber),
	conversionEntry("as number or none", vector.Computed(vector.Number), convertToNumberOrNone),
	conversionEntry("as date", vector.Computed(vector.Date), convertToDate),
	conversionEntry("as timestamp", vector.Computed(vector.Timestamp), convertToTimestamp),
	conversionEntry("as timestamp or none", vector.Computed(vector.Timestamp), convertToTimestampOrNone),
	conversionEntry("as interval", vector.Computed(vector.Interval), convertToInterval),
	conversionEntry("as json", vector.Computed(vector.JSON), convertToJSON),
	conversionEntry("as text", vector.Computed(vector.Text), convertToText),
	conversionEntry("as typed", vector.Computed(vector.Text), convertToTyped),
	conversionEntry("as dynamic", vector.Dynamic, convertToDynamic),
}

// conversionEntry returns an entry whose kernel must mark the NULLs itself, so that casts can build on it.
func conversionEntry(name string, gives vector.Type, makeKernel func(Call) (Kernel, error)) Function {
	overload := Overload{Takes: takes(Any), Gives: gives, SeesNulls: true, Make: makeKernel}
	return Function{Names: []string{name}, Overloads: []Overload{overload}}
}

var (
	errNotTrueOrFalse = errors.New("is not true or false")
	errNotValidJSON   = errors.New("is not valid JSON")
)

var kindPhrases = [...]string{
	vector.Null:      "NULL",
	vector.Boolean:   "true or false",
	vector.Number:    "a number",
	vector.Date:      "a date",
	vector.Timestamp: "a timestamp",
	vector.Interval:  "an interval",
	vector.JSON:      "JSON",
	vector.Text:      "a text",
}

// cannotConvert returns the error for a first argument that can never be what is needed.
func cannotConvert(call Call, needed string) error {
	return &ArgumentError{0, fmt.Errorf("%s is needed here, and this is %s", needed, kindPhrases[call.Types[0].Kind])}
}

// isReadFromText reports whether values of a type are converted by reading their text. A field of any kind is,
// since its kind may come from a sample, and a query must not be refused for which rows come first.
func isReadFromText(t vector.Type) bool {
	return t.IsHeldAsText() && (t.Field || t.Kind != vector.Interval)
}

// readTexts calls read for each row of the first argument that is not NULL or blank, and makes the other rows of the
// result NULL. The result must already have its form and length.
func readTexts(f *Frame, read func(row int, text string) error) {
	in := f.Args[0]
	for row, text := range in.Texts {
		if in.IsNull(row) {
			f.Out.SetNull(row)
			continue
		}
		if err := read(row, text); err != nil {
			f.Out.SetNull(row)
			if strings.TrimSpace(text) != "" {
				f.Fail(row, 0, err)
			}
		}
	}
}

func convertToBoolean(call Call) (Kernel, error) {
	switch from := call.Types[0]; {
	case isReadFromText(from):
		return booleanReader(parseBooleanText), nil
	case from.Kind == vector.Boolean:
		return copyArgument, nil
	}
	return nil, cannotConvert(call, "a condition")
}

func booleanReader(parse func(string) (bool, error)) Kernel {
	return func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		readTexts(f, func(row int, text string) error {
			isTrue, err := parse(text)
			out[row] = oneIf(isTrue)
			return err
		})
	}
}

func parseBooleanText(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "1":
		return true, nil
	case "false", "f", "0":
		return false, nil
	}
	return false, errNotTrueOrFalse
}

func convertToNumber(call Call) (Kernel, error) {
	return numberConverter(call, func(f *Frame, row int, cause error) value.Number {
		f.Fail(row, 0, cause)
		return value.NullNumber
	})
}

func convertToNumberOrNone(call Call) (Kernel, error) {
	return numberConverter(call, func(*Frame, int, error) value.Number { return value.None })
}

func numberConverter(call Call, onError func(f *Frame, row int, cause error) value.Number) (Kernel, error) {
	switch from := call.Types[0]; {
	case isReadFromText(from):
		return func(f *Frame) {
			f.Out.ParseNumbers(f.Args[0], from, func(row int, cause error) value.Number {
				if cause == number.ErrBlank {
					return value.NullNumber
				}
				return onError(f, row, cause)
			})
		}, nil
	case from.Kind == vector.Number:
		return copyArgument, nil
	case from.Kind == vector.Boolean:
		return nil, &ArgumentError{0, errors.New("a number is needed here, and this is true or false; " +
			"to count such rows, write CASE WHEN ... THEN 1 ELSE 0 END")}
	}
	return nil, cannotConvert(call, "a number")
}

func convertToTimestamp(call Call) (Kernel, error) {
	from := call.Types[0]
	if !isReadFromText(from) {
		if !from.Kind.IsTime() {
			return nil, cannotConvert(call, "a time")
		}
		return copyArgument, nil
	}
	parser := &datetime.Parser{Zone: from.Location(call.Zone), MonthFirst: call.MonthFirst, DayFirst: call.DayFirst}
	if from.MonthFirst || from.DayFirst {
		parser.MonthFirst = from.MonthFirst
		parser.DayFirst = from.DayFirst
	}
	return func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		readTexts(f, func(row int, text string) (err error) {
			out[row], err = parser.Micros(text)
			return err
		})
	}, nil
}

func convertToTimestampOrNone(call Call) (Kernel, error) {
	convert, err := convertToTimestamp(call)
	return func(f *Frame) {
		convert(f)
		for _, failure := range f.Failures {
			f.Out.Ints[failure.Row] = math.MaxInt64
			f.Out.SetMark(failure.Row, vector.Plain)
		}
		f.Failures = f.Failures[:0]
	}, err
}

func convertToDate(call Call) (Kernel, error) {
	if from := call.Types[0]; from.Kind == vector.Text { // A date in a text is that day, whatever its table's zone.
		from.Zone = ""
		call.Types = []vector.Type{from}
	}
	convert, err := convertToTimestamp(call)
	zone := datetime.NewZone(call.Zone)
	return func(f *Frame) {
		convert(f)
		for row, instant := range f.Out.Ints {
			if !f.Out.IsNull(row) {
				f.Out.Ints[row] = zone.Instant(datetime.DayOf(zone.Local(instant)) * datetime.Day)
			}
		}
	}, err
}

func convertToInterval(call Call) (Kernel, error) {
	switch from := call.Types[0]; {
	case isReadFromText(from):
		return readIntervalTexts, nil
	case from.Kind == vector.Interval:
		return copyArgument, nil
	}
	return nil, cannotConvert(call, "an interval")
}

func readIntervalTexts(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	readTexts(f, func(row int, text string) error {
		interval, err := value.ParseInterval(text)
		out[row] = f.Out.Keep(interval.Append(f.Out.Room()))
		return err
	})
}

func convertToJSON(call Call) (Kernel, error) {
	switch from := call.Types[0]; {
	case from == vector.Computed(vector.JSON):
		return shareArgumentTexts, nil
	case isReadFromText(from):
		return checkJSONTexts, nil
	}
	return nil, cannotConvert(call, "JSON")
}

func checkJSONTexts(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	readTexts(f, func(row int, text string) error {
		out[row] = text
		if f.Args[0].Mark(row) != vector.Literal && !IsValidJSON(text) {
			return errNotValidJSON
		}
		return nil
	})
}

func shareArgumentTexts(f *Frame) {
	copy(f.Out.MakeTexts(f.Rows), f.Args[0].Texts)
	f.Out.AddNulls(f.Args[0])
}

func convertToText(call Call) (Kernel, error) {
	switch from := call.Types[0]; {
	case from.IsHeldAsText():
		return shareArgumentTexts, nil
	case from.Kind == vector.Boolean:
		return printBooleanTexts, nil
	case from.Kind == vector.Number:
		return printNumberTexts, nil
	case from.Kind == vector.Date:
		return instantPrinter(func(dst []byte, t int64) []byte { return datetime.AppendDate(dst, t, call.Zone) }), nil
	}
	return instantPrinter(func(dst []byte, t int64) []byte { return datetime.AppendTimestamp(dst, t, call.Zone) }), nil
}

var booleanSpellings = [...]string{"false", "true"}

func printBooleanTexts(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, x := range f.Args[0].Ints {
		out[row] = booleanSpellings[x&1]
	}
	f.Out.AddNulls(f.Args[0])
}

func printNumberTexts(f *Frame) {
	in := f.Args[0]
	out := f.Out.MakeTexts(f.Rows)
	if in.Form == vector.Ints {
		for row, digits := range in.Ints {
			out[row] = f.Out.Keep(value.AppendDecimal(f.Out.Room(), digits, int(in.Scale)))
		}
	} else {
		for row := range out {
			out[row] = f.Out.Keep(in.Number(row).Trim().Append(f.Out.Room()))
		}
	}
	f.Out.AddNulls(in)
}

func instantPrinter(appendInstant func(dst []byte, instant int64) []byte) Kernel {
	return func(f *Frame) {
		in := f.Args[0]
		out := f.Out.MakeTexts(f.Rows)
		for row, instant := range in.Ints {
			if in.IsNull(row) {
				f.Out.SetNull(row)
			} else {
				out[row] = f.Out.Keep(appendInstant(f.Out.Room(), instant))
			}
		}
	}
}

// convertToTyped is convertToText, except that a NULL field that has a text, such as NA, gives that text.
func convertToTyped(call Call) (Kernel, error) {
	if !call.Types[0].Field {
		return convertToText(call)
	}
	return func(f *Frame) {
		in := f.Args[0]
		copy(f.Out.MakeTexts(f.Rows), in.Texts)
		for row, mark := range in.Marks {
			if mark == vector.IsNull && in.Texts[row] == "" {
				f.Out.SetNull(row)
			}
		}
	}, nil
}

// convertToDynamic is convertToText with the marks of [vector.Dynamic]. A NULL field keeps its text.
func convertToDynamic(call Call) (Kernel, error) {
	from := call.Types[0]
	toText, err := convertToText(call)
	if from.Field {
		toText = copyArgument
	}
	if from.Quoted || from.Kind != vector.Number && from.Kind != vector.Boolean && from.Kind != vector.JSON {
		return toText, err
	}
	return func(f *Frame) {
		toText(f)
		for row := range f.Rows {
			if f.Out.Mark(row) == vector.Plain && respellAsLiteral(f.Out, row, from) {
				f.Out.SetMark(row, vector.Literal)
			}
		}
	}, err
}

// respellAsLiteral changes a row's text to JSON's own spelling, such as 1.5 for the field 1,5 and true for TRUE.
// It returns false if JSON has none, as for inf.
func respellAsLiteral(v *vector.Vector, row int, t vector.Type) bool {
	text := v.Texts[row]
	switch {
	case t.Kind == vector.JSON:
		return true
	case t.Kind == vector.Boolean:
		isTrue, err := parseBooleanText(text)
		if err == nil {
			v.Texts[row] = booleanSpellings[oneIf(isTrue)]
		}
		return err == nil
	case t.Notation != number.GroupedComma && isSpeltAsJSONNumber(text):
		return true
	}
	n, err := v.ParseNumber(row, t)
	if err != nil || n.IsNull() || !isFiniteFloat(n.Float()) {
		return false
	}
	v.Texts[row] = v.Keep(n.Append(v.Room()))
	return true
}

func isSpeltAsJSONNumber(text string) bool {
	unsigned := strings.TrimPrefix(text, "-")
	whole, fraction, hasPoint := strings.Cut(unsigned, ".")
	if number.IsDigits(whole) && (!hasPoint || number.IsDigits(fraction)) {
		return whole == "0" || whole[0] != '0'
	}
	// Of JSON's values, only a number starts with a digit.
	return unsigned != "" && number.IsDigits(unsigned[:1]) && IsValidJSON(text)
}
