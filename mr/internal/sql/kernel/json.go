package kernel

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"mapreduce/mr/internal/data/jsonstring"
	"mapreduce/mr/internal/sql/vector"
)

// A jsonFunction computes a result from the value that a path leads to.
type jsonFunction struct {
	gives       vector.Type
	needsPath   bool
	setResult   func(out *vector.Vector, row int, raw string)
	appendToAll func(list []byte, raw string) []byte // adds to the result for a path with wildcards, if allowed
}

var (
	errInvalidJSON  = errors.New("is not valid JSON")
	errJSONWildcard = errors.New("has a *, which only json_extract and json_extract_string take")
)

// overloads has one for a path that is a text, and one for an index.
func (j jsonFunction) overloads() []Overload {
	byPath := Overload{Takes: takes(Any, vector.Text), Gives: j.gives, Make: j.make}
	if !j.needsPath {
		byPath.Optional = 1
	}
	byIndex := Overload{Takes: takes(Any, vector.Number), Gives: j.gives, Make: j.make}
	return []Overload{withPrintedArguments(byPath), withPrintedArguments(byIndex)}
}

func (j jsonFunction) parsePath(text string) (jsonPath, error) {
	path, err := parseJSONPath(text)
	if j.appendToAll == nil && slices.ContainsFunc(path, func(s jsonStep) bool { return s.isWildcard }) {
		return nil, errJSONWildcard
	}
	return path, err
}

func (j jsonFunction) make(c Call) (Kernel, error) {
	pathAt := func(*Frame, int) (jsonPath, bool) { return nil, true }
	switch {
	case len(c.Types) == 1:
	case c.Types[1].Kind == vector.Number:
		path := jsonPath{{inArray: true}}
		pathAt = func(f *Frame, row int) (jsonPath, bool) {
			path[0].index = f.indexAt(row, 1)
			return path, true
		}
	default:
		paths, err := parseArgument(c, 1, "path", j.parsePath)
		if err != nil {
			return nil, err
		}
		pathAt = paths.at
	}
	return func(f *Frame) {
		if j.gives.IsHeldAsText() {
			f.Out.MakeTexts(f.Rows)
		} else {
			f.Out.MakeInts(f.Rows, 0)
		}
		for row := range f.Rows {
			path, isPath := pathAt(f, row)
			raw, isJSON := rawAt(f.Args[0], row)
			if !isJSON && !f.Args[0].IsNull(row) {
				f.Fail(row, 0, errInvalidJSON)
			}
			raw, wildcards := path.follow(raw)
			switch {
			case !isPath || !isJSON || raw == "" && wildcards == nil:
				f.Out.SetNull(row)
			case wildcards == nil:
				j.setResult(f.Out, row, raw)
			default:
				j.setList(f.Out, row, wildcards.appendAll(nil, compactRaw(f.Out, raw)))
			}
		}
	}, nil
}

func (j jsonFunction) setList(out *vector.Vector, row int, raws []string) {
	list := append(out.Room(), '[')
	for _, raw := range raws {
		list = j.appendToAll(appendListComma(list), raw)
	}
	out.Texts[row] = out.Keep(append(list, ']'))
	out.SetMark(row, vector.Literal)
}

// rawAt returns the JSON in a row of [vector.Dynamic] values, which may be a string that holds JSON.
func rawAt(v *vector.Vector, row int) (raw string, ok bool) {
	raw = trimJSONSpace(v.Texts[row])
	mark := v.Mark(row)
	if mark == vector.Literal && (isRawArray(raw) || isRawObject(raw)) || mark != vector.IsNull && IsValidJSON(raw) {
		return raw, true
	}
	return "", false
}

// jsonExtract keeps the quotes of a string, as DuckDB does, so that its result is always JSON.
var jsonExtract = jsonFunction{
	gives: vector.Dynamic, needsPath: true,
	setResult: func(out *vector.Vector, row int, raw string) {
		if raw == "null" {
			out.SetNull(row)
			return
		}
		out.Texts[row] = compactRaw(out, raw)
		out.SetMark(row, vector.Literal)
	},
	appendToAll: func(list []byte, raw string) []byte { return append(list, raw...) },
}

// jsonExtractString gives only strings. They are Dynamic so that, like fields, they can be read as numbers or times.
var jsonExtractString = jsonFunction{
	gives: vector.Dynamic, needsPath: true,
	setResult: func(out *vector.Vector, row int, raw string) {
		text, mark := dynamicOfRaw(out, compactRaw(out, raw))
		out.Texts[row] = text
		if mark == vector.IsNull {
			out.SetNull(row)
		}
	},
	appendToAll: func(list []byte, raw string) []byte {
		if isRawString(raw) || raw == "null" {
			return append(list, raw...)
		}
		return jsonstring.Append(list, raw)
	},
}

var jsonKeys = jsonFunction{
	gives: vector.Computed(vector.JSON),
	setResult: func(out *vector.Vector, row int, raw string) {
		list := append(out.Room(), '[')
		for key := range rawMembers(raw) {
			if key == "" { // An array has no keys.
				break
			}
			list = append(appendListComma(list), key...)
		}
		out.Texts[row] = out.Keep(append(list, ']'))
	},
}

var jsonArrayLength = jsonFunction{
	gives: vector.Computed(vector.Number),
	setResult: func(out *vector.Vector, row int, raw string) {
		out.Ints[row] = 0
		if isRawArray(raw) {
			out.Ints[row] = int64(countRawMembers(raw))
		}
	},
}

var jsonType = jsonFunction{
	gives:     vector.Computed(vector.Text),
	setResult: func(out *vector.Vector, row int, raw string) { out.Texts[row] = typeOfRaw(raw) },
}

// typeOfRaw returns DuckDB's name for the type of a value.
func typeOfRaw(raw string) string {
	switch raw[0] {
	case '{':
		return "OBJECT"
	case '[':
		return "ARRAY"
	case '"':
		return "VARCHAR"
	case 't', 'f':
		return "BOOLEAN"
	case 'n':
		return "NULL"
	}
	if strings.ContainsAny(raw, ".eE") {
		return "DOUBLE"
	}
	if _, err := strconv.ParseUint(raw, 10, 64); err == nil {
		return "UBIGINT"
	}
	if _, err := strconv.ParseInt(raw, 10, 64); err == nil {
		return "BIGINT"
	}
	return "DOUBLE"
}

func areValidJSON(f *Frame) {
	out := f.Out.MakeInts(f.Rows, 0)
	for row := range out {
		_, ok := rawAt(f.Args[0], row)
		out[row] = oneIfTrue(ok)
	}
}
