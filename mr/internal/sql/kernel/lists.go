package kernel

import (
	"errors"
	"strings"

	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A list is the text of a JSON array. The kernels here take it as a [vector.Dynamic] value, so that they also work
// on a column in which only some rows are lists, and on a string that holds one.

var listFunctions = []Function{
	{
		Names: []string{"element"}, Topic: Lists,
		Overloads: append(
			ofValues(takes(Any, vector.Text), vector.Dynamic, elementsByKey),
			ofValues(takes(Any, vector.Number), vector.Dynamic, elementsByIndex)...),
	},
	{
		Names: []string{"slice"}, Topic: Lists,
		Overloads: append(ofValues(takes(Any, vector.Number, vector.Number), vector.Dynamic, sliceValues), Overload{
			Takes: takes(vector.JSON, vector.Number, vector.Number), Gives: vector.Computed(vector.JSON),
			Make: plain(sliceLists),
		}),
	},
	{
		Names: []string{"list_value"}, Usage: "value, ...", Topic: Lists,
		About: "the list of the values, as `[value, ...]` is",
		Overloads: []Overload{withJSONArguments(Overload{
			Takes: takes(Any), Optional: 1, Variadic: true, SeesNulls: true,
			Gives: vector.Computed(vector.JSON), Make: plain(listsOfValues),
		})},
	},
	{
		Names: []string{"list_contains", "list_has", "array_contains", "array_has"}, Usage: "list, value", Topic: Lists,
		About: "whether an element equals the value; numbers are compared by value",
		Overloads: []Overload{withJSONArguments(Overload{
			Takes: takes(Any, Any), Gives: vector.Computed(vector.Boolean), Make: plain(listsContain),
		})},
	},
	{
		Names: []string{"array_to_string"}, Usage: "list, separator", Topic: Lists,
		About:     "the elements that are not NULL, with the separator between them",
		Overloads: ofValues(takes(Any, vector.Text), vector.Computed(vector.Text), joinLists),
	},
	{Names: []string{"unnest"}, Usage: "list", Topic: Lists, About: "a row for each element"},
	{
		Names: []string{"json_extract", "json_extract_path"}, Usage: "json, path", Topic: Lists,
		About: "the JSON at a path, as `->` is. A path is a key, an index from 0, `$.a[0].b` or `/a/0/b`; " +
			"one with `[*]` or `.*` gives a list",
		Overloads: jsonExtract.overloads(),
	},
	{
		Names: []string{"json_extract_string", "json_extract_path_text"}, Usage: "json, path", Topic: Lists,
		About: "the value at a path as text, without quotes, as `->>` is", Overloads: jsonExtractString.overloads(),
	},
	{
		Names: []string{"json_keys"}, Usage: "json[, path]", Topic: Lists,
		About: "the list of an object's keys", Overloads: jsonKeys.overloads(),
	},
	{
		Names: []string{"json_array_length"}, Usage: "json[, path]", Topic: Lists,
		About: "the number of elements in an array, or else 0", Overloads: jsonArrayLength.overloads(),
	},
	{
		Names: []string{"json_type"}, Usage: "json[, path]", Topic: Lists,
		About:     "`OBJECT`, `ARRAY`, `VARCHAR`, `BOOLEAN`, `UBIGINT`, `BIGINT`, `DOUBLE` or `NULL`",
		Overloads: jsonType.overloads(),
	},
	{
		Names: []string{"json_valid"}, Usage: "text", Topic: Lists,
		About:     "whether the text is JSON",
		Overloads: ofValues(takes(Any), vector.Computed(vector.Boolean), areValidJSON),
	},
}

// ofValues is the overload of a kernel that gets each argument of kind Any as a [vector.Dynamic] value.
func ofValues(kinds []vector.Kind, gives vector.Type, k Kernel) []Overload {
	return []Overload{withPrintedArguments(Overload{Takes: kinds, Gives: gives, Make: plain(k)})}
}

// containerAt returns the raw array or object in a row, by its opening bracket. It returns "" if the row has none.
func containerAt(v *vector.Vector, row int, bracket byte) string {
	if text := trimJSONSpace(v.Texts[row]); text == "" || text[0] != bracket {
		return ""
	}
	raw, _ := rawAt(v, row)
	return raw
}

// isNestedAt reports whether a row is an array or an object, and not just a string that holds one.
func isNestedAt(v *vector.Vector, row int) bool {
	if v.Mark(row) != vector.Literal {
		return false
	}
	raw := trimJSONSpace(v.Texts[row])
	return isRawArray(raw) || isRawObject(raw)
}

func setFromRaw(out *vector.Vector, row int, raw string) {
	text, mark := dynamicOfRaw(out, raw)
	out.Texts[row] = text
	out.SetMark(row, mark)
}

func elementsByKey(f *Frame) {
	for row := range f.Out.MakeTexts(f.Rows) {
		setFromRaw(f.Out, row, rawField(containerAt(f.Args[0], row, '{'), f.Args[1].Texts[row]))
	}
}

// elementsByIndex counts from 1, or from the end. Of a text that is no list, it gives a character.
func elementsByIndex(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		index, list := f.indexAt(row, 1), containerAt(f.Args[0], row, '[')
		switch {
		case list == "" && !isNestedAt(f.Args[0], row):
			out[row] = splitPart(text, "", index)
		case index == 0:
			f.Out.SetNull(row)
		case index > 0:
			setFromRaw(f.Out, row, rawElement(list, index-1))
		default:
			setFromRaw(f.Out, row, rawElement(list, index))
		}
	}
}

// sliceValues takes the elements or characters between two indexes, both included.
func sliceValues(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		first, last := f.indexAt(row, 1), f.indexAt(row, 2)
		list := containerAt(f.Args[0], row, '[')
		if list == "" {
			from, to := sliceBounds(first, last, countCharacters(text))
			out[row] = characterRange(text, from, to)
			continue
		}
		out[row] = f.Out.Keep(appendSlice(f.Out.Room(), list, first, last))
		f.Out.SetMark(row, vector.Literal)
	}
}

// sliceLists is sliceValues for JSON, whose slice is JSON again. That of anything but a list is NULL.
func sliceLists(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		if list := trimJSONSpace(text); isRawArray(list) {
			out[row] = f.Out.Keep(appendSlice(f.Out.Room(), list, f.indexAt(row, 1), f.indexAt(row, 2)))
		} else {
			f.Out.SetNull(row)
		}
	}
}

func appendSlice(room []byte, list string, first, last int) []byte {
	from, to := sliceBounds(first, last, countRawMembers(list))
	slice, index := append(room, '['), 0
	for _, raw := range rawMembers(list) {
		if from <= index && index < to {
			slice = append(appendListComma(slice), raw...)
		}
		index++
	}
	return append(slice, ']')
}

// sliceBounds turns SQL's indexes, which count from 1 or from the end, into Go's. They may be out of range.
func sliceBounds(first, last, length int) (from, to int) {
	if first < 0 {
		first += length + 1
	}
	if last < 0 {
		last += length + 1
	}
	return first - 1, last
}

func listsOfValues(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row := range out {
		list := append(f.Out.Room(), '[')
		for _, arg := range f.Args {
			list = AppendJSON(appendListComma(list), arg.Texts[row], arg.Mark(row))
		}
		out[row] = f.Out.Keep(append(list, ']'))
	}
}

func lengthOfValue(f *Frame) {
	out := f.Out.MakeInts(f.Rows, 0)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		if isNestedAt(f.Args[0], row) {
			out[row] = int64(countRawMembers(trimJSONSpace(text)))
		} else {
			out[row] = int64(countCharacters(text))
		}
	}
}

var errNotAList = errors.New("is not a list")

func listsContain(f *Frame) {
	out := f.Out.MakeInts(f.Rows, 0)
	for row := range out {
		list := containerAt(f.Args[0], row, '[')
		if list == "" {
			f.Fail(row, 0, errNotAList)
		}
		out[row] = oneIfTrue(listContains(list, f.Args[1].Texts[row], f.Args[1].Mark(row)))
	}
}

func containsPartOrElement(f *Frame) {
	out := f.Out.MakeInts(f.Rows, 0)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		sought := f.Args[1].Texts[row]
		if f.Args[0].Mark(row) == vector.Literal && isRawArray(trimJSONSpace(text)) {
			out[row] = oneIfTrue(listContains(trimJSONSpace(text), sought, f.Args[1].Mark(row)))
		} else {
			out[row] = oneIfTrue(strings.Contains(text, sought))
		}
	}
}

// listContains compares by value if either the element or the value sought is a number, and otherwise by text.
func listContains(list, sought string, mark vector.Mark) bool {
	if mark == vector.Literal && isRawString(sought) {
		sought, mark = dynamicOfRaw(nil, sought)
	}
	for _, raw := range rawMembers(list) {
		element, elementMark := dynamicOfRaw(nil, raw)
		if elementMark == vector.IsNull {
			continue
		}
		mayBeNumbers := mark == vector.Literal || elementMark == vector.Literal
		if element == sought || mayBeNumbers && areOneNumber(element, sought) {
			return true
		}
	}
	return false
}

func areOneNumber(a, b string) bool {
	m, err := value.Parse(a, number.Point)
	if err != nil || m.IsNull() {
		return false
	}
	n, err := value.Parse(b, number.Point)
	return err == nil && !n.IsNull() && value.Compare(m, n) == 0
}

// joinLists gives an empty text for an empty list, but NULL for a list of NULLs, as DuckDB does.
func joinLists(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row := range out {
		list := containerAt(f.Args[0], row, '[')
		if list == "" {
			f.Fail(row, 0, errNotAList)
		}
		joined, separator := f.Out.Room(), ""
		hasNull, hasValue := false, false
		for _, raw := range rawMembers(list) {
			element, mark := dynamicOfRaw(nil, raw)
			if mark == vector.IsNull {
				hasNull = true
				continue
			}
			hasValue = true
			joined = append(append(joined, separator...), element...)
			separator = f.Args[1].Texts[row]
			if len(joined) > maxGrownText {
				f.Fail(row, Result, errGrownTooLong)
				joined = f.Out.Room()
				break
			}
		}
		out[row] = f.Out.Keep(joined)
		if hasNull && !hasValue {
			f.Out.SetNull(row)
		}
	}
}
