package record

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"

	"mapreduce/mr/internal/data/parquet"
)

// This file turns Parquet's values into the cells and fields that the same records would give as JSON.

// printCells fills a source's Text and Kinds.
func (s *parquetScanner) printCells(source *parquetSource, values *parquet.Batch) {
	t := source.column.Type
	kind := String
	if t.Kind == parquet.Boolean || t.Kind == parquet.Integer || t.Kind == parquet.Decimal || t.Kind == parquet.Float {
		kind = Literal
	}
	if values.Dictionary != nil && values.Dictionary != source.dictionary && values.Form != parquet.Texts {
		source.dictionary = values.Dictionary
		source.printed = make([]string, values.Dictionary.Len())
	}
	texts, kinds := source.cells.Text[:s.Rows], source.cells.Kinds[:s.Rows]
	for row := range texts {
		kinds[row] = kind
		switch {
		case values.IsNull(row):
			texts[row], kinds[row] = "", Null
		case values.Form == parquet.Texts && (values.Dictionary != nil || s.in.Transient):
			texts[row] = values.Texts[row]
		case values.Dictionary == nil:
			texts[row] = s.print(t, &values.Vector, row)
		default:
			printed := &source.printed[values.Codes[row]]
			if *printed == "" {
				*printed = s.print(t, &values.Vector, row)
			}
			texts[row] = *printed
		}
	}
	if t.Kind == parquet.JSON {
		s.readJSONCells(source)
	}
}

// print returns a value's text, in memory that is never used again.
func (s *parquetScanner) print(t parquet.Type, v *parquet.Vector, row int) string {
	if v.Form == parquet.Texts {
		return s.Seal(append(s.Room(len(v.Texts[row])), v.Texts[row]...))
	}
	const usualSize = 64
	return s.Seal(t.AppendText(s.Room(usualSize), v, row))
}

// readJSONCells replaces each JSON text of a source with the cell that it stands for. A stored document that is
// not valid stays a string.
func (s *parquetScanner) readJSONCells(source *parquetSource) {
	texts, kinds := source.cells.Text[:s.Rows], source.cells.Kinds[:s.Rows]
	for row, text := range texts {
		isJSON := kinds[row] != Null
		if isJSON && !source.column.IsNested() {
			compact := bytes.NewBuffer(s.Room(len(text)))
			isJSON = json.Compact(compact, []byte(text)) == nil
			text = s.Seal(compact.Bytes())
		}
		if isJSON && source.inner != "" {
			text = s.memberAt(text, source.inner)
		}
		switch {
		case isJSON && text != "":
			texts[row], kinds[row] = s.cellOf(text)
		case source.inner != "":
			texts[row], kinds[row] = "", Missing
		}
	}
}

// holderOf returns the place of the map or JSON document into which a dotted name leads, or -1, and the rest of the
// name. names is the index of the layout's names.
func (l *Layout) holderOf(name string, names *NameIndex) (place int, inner string) {
	if l.Types == nil {
		return -1, ""
	}
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		found := names.Find(name[:dot])
		if len(found) == 1 && l.Types[found[0]].Kind == parquet.JSON && !l.hasFields(found[0]) {
			return found[0], name[dot+1:]
		}
	}
	return -1, ""
}

// leadsIntoJSON reports whether a dotted name leads into a map or a JSON document, which may have any key.
func (l *Layout) leadsIntoJSON(name string, names *NameIndex) bool {
	place, _ := l.holderOf(name, names)
	return place >= 0
}

// hasFields reports whether a column is a struct, all of whose fields are among the names.
func (l *Layout) hasFields(place int) bool {
	prefix := l.Names[place] + "."
	for _, name := range l.Names[len(l.Names)-l.Unstarred:] {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// cellOf returns the cell of a valid JSON value.
func (s *parquetScanner) cellOf(value string) (string, Kind) {
	switch {
	case value == "null":
		return "", Null
	case value[0] == '"':
		unquoter := jsonScanner{members: members{batcher: s.batcher}, escaped: strings.Contains(value, `\`)}
		return unquoter.unescape(value), String
	}
	return value, Literal
}

// memberAt returns the JSON that a dotted name leads to within a value, or "". A key that is spelled as in the name
// comes before one that only matches it.
func (s *parquetScanner) memberAt(value, name string) (found string) {
	for quotedKey, member := range membersOf(value) {
		key, _ := s.cellOf(quotedKey)
		if key == name {
			return member
		}
		if found == "" && SameName(key, name) {
			found = member
		}
		for dot := range len(name) {
			if found == "" && name[dot] == '.' && SameName(key, name[:dot]) {
				found = s.memberAt(member, name[dot+1:])
			}
		}
	}
	return found
}

// membersOf yields the quoted keys and the values of valid JSON with no spaces, if it is an object.
func membersOf(value string) iter.Seq2[string, string] {
	return func(yield func(quotedKey, member string) bool) {
		for pos := 1; value[0] == '{' && pos < len(value)-1; {
			colon := endOfValue(value, pos)
			end := endOfValue(value, colon+1)
			if !yield(value[pos:colon], value[colon+1:end]) {
				return
			}
			pos = end + 1
		}
	}
}

// endOfValue returns the offset of the colon, comma or brace that follows a key or a value within an object.
func endOfValue(object string, pos int) int {
	for depth, isQuoted := 0, false; ; pos++ {
		switch c := object[pos]; {
		case c == '\\':
			pos++
		case c == '"':
			isQuoted = !isQuoted
		case isQuoted:
		case depth == 0 && (c == ':' || c == ',' || c == '}'):
			return pos
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
}

// listFields turns the cells of all columns into each row's fields.
func (s *parquetScanner) listFields() {
	s.fields = s.fields[:0]
	for row := range s.Rows {
		for i := range s.sources {
			cells := s.sources[i].cells
			if s.request.Shape == Positional {
				s.fields = append(s.fields, Field{Text: cells.Text[row]})
			} else {
				s.addField(Field{Name: s.Layout.Names[i], Text: cells.Text[row], Kind: cells.Kinds[row]})
			}
		}
		s.ends[row] = len(s.fields)
	}
}

// addField adds a named field, after its members if it is an object.
func (s *parquetScanner) addField(f Field) {
	isObject := f.Kind == Literal && f.Text[0] == '{'
	if isObject {
		for quotedKey, member := range membersOf(f.Text) {
			key, _ := s.cellOf(quotedKey)
			name := append(append(append(s.Room(len(f.Name)+1+len(key)), f.Name...), '.'), key...)
			inner := Field{Name: s.Seal(name), IsNested: true}
			inner.Text, inner.Kind = s.cellOf(member)
			s.addField(inner)
		}
	}
	if s.request.Shape == Surveyed || f.Kind != Null && !isObject {
		s.fields = append(s.fields, f)
	}
}
