package query

import (
	"encoding/json"
	"slices"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/query/syntax"
)

// A Schema describes the input's columns, as inferred from the first lines of its files.
type Schema struct {
	// Names lists every column, including nested JSON fields. Star lists the columns that * expands to.
	Names, Star []string
	// Distinct lists names that match loosely, such as userId and user_id, but occur in the same table or
	// record and so are separate columns. Any other names that match loosely are treated as one column.
	Distinct []string
	// Open says that records may have columns missing from Names: the input is JSON
	// Lines, or had no row to infer columns from.
	Open bool
}

// ReadSchema returns the union of the files' columns. It also stores each file's layout in its Layout
// field, for the maps to use. It refuses files that have no column in common, since they are not one table.
func ReadSchema(s *syntax.Select, files []input.File, store input.Store, options input.Options) (Schema, error) {
	r := schemaReader{request: requestOf(s), names: record.NewNameIndex(), starNames: record.NewNameIndex()}
	r.wantsAll = slices.ContainsFunc(s.Items, func(item syntax.Item) bool { return item.Kind == syntax.Star })
	for i := range files {
		if err := r.addFile(&files[i], store, options); err != nil {
			return r.Schema, err
		}
	}
	r.Open = r.Open || r.Names == nil
	return r.Schema, r.kin.check(r.request)
}

// requestOf returns every name in a query that may be a column's.
func requestOf(s *syntax.Select) (request record.Request) {
	seen := map[string]bool{}
	for _, e := range expressions(s) {
		e.Find(func(e *syntax.Expr) bool {
			if e.Kind == syntax.Column && !seen[e.Name] {
				seen[e.Name] = true
				request.Columns = append(request.Columns, record.Want{Name: e.Name, Optional: true})
			}
			return false
		})
	}
	return request
}

func expressions(s *syntax.Select) []*syntax.Expr {
	var all []*syntax.Expr
	for _, item := range s.Items {
		all = append(all, item.Expr)
	}
	all = append(append(append(all, s.Where), s.GroupBy...), s.Having)
	for _, order := range s.OrderBy {
		all = append(all, order.Expr)
	}
	return all
}

// A schemaReader builds a schema from one file after another.
type schemaReader struct {
	Schema
	request          record.Request
	wantsAll         bool // the query has a *
	names, starNames *record.NameIndex
	kin              kinship
	lastLayout       string
}

func (r *schemaReader) addFile(file *input.File, store input.Store, options input.Options) error {
	if err := file.CheckText(); err != nil {
		return err
	}
	layout, err := record.Prepare(file, store, options, r.request)
	switch {
	case err != nil || layout == nil || layout.Format == "":
		return err
	case layout.Format == record.JSONL:
		r.Open = true
		return r.addJSON(input.Reader{Piece: input.Piece{File: file}, Store: store, Options: options}, layout)
	case file.Layout != r.lastLayout:
		r.lastLayout = file.Layout
		r.add(layout.Names, layout.Names)
		r.kin.add(file.Name, layout, layout.Names)
	}
	return nil
}

// addJSON adds the fields of the records in a file's first 32 KiB. Since there may be
// thousands of files, it stops after the first record if the query has no *, every name
// in the query is already known, and the record shares a field with an earlier file.
func (r *schemaReader) addJSON(in input.Reader, layout *record.Layout) error {
	const sampleSize, longestSampled = 32 << 10, 1 << 20
	lacks := func(want record.Want) bool { return r.names.Alike(want.Name) == nil }
	isKnown := func(name string) bool { return r.names.Alike(name) != nil }
	needsAll := r.wantsAll || slices.ContainsFunc(r.request.Columns, lacks)
	var all []string
	sample := in.Aside(0, layout.Start+sampleSize)
	err := sample.Blocks(func(b input.Block) error {
		for _, line := range in.Ends.All(sample.Between(b, layout.Start, sample.End).Text) {
			if len(line) > longestSampled && all != nil {
				return input.ErrEnough
			}
			names, top := jsonNames(line)
			isEnough := !needsAll && slices.ContainsFunc(top, isKnown)
			r.add(names, top)
			all = append(all, top...)
			if isEnough {
				return input.ErrEnough
			}
			needsAll = needsAll || len(top) > 0
		}
		if b.Offset+int64(len(b.Text)) >= sample.End {
			return input.ErrEnough
		}
		return nil
	})
	slices.Sort(all)
	r.kin.add(in.File.Name, layout, slices.Compact(all))
	return err
}

// add merges the column names of one table or record into the schema. star is the subset of names that * expands to.
func (r *schemaReader) add(names, star []string) {
	own := record.NewNameIndex(names...)
	unite := func(known *record.NameIndex, list *[]string, more []string) {
		for _, name := range more {
			isDistinct := len(own.Alike(name)) > 1
			if isDistinct && !slices.Contains(r.Distinct, name) {
				r.Distinct = append(r.Distinct, name)
			}
			if known.Alike(name) == nil || isDistinct && !known.Has(name) {
				known.Add(name)
				*list = append(*list, name)
			}
		}
	}
	unite(r.names, &r.Names, names)
	unite(r.starNames, &r.Star, star)
}

// jsonNames returns the dotted paths of the fields in a line of JSON, and separately the top-level fields.
func jsonNames(line string) (names, top []string) {
	const mostDepth = 8 // A deeper field is still read, once a record turns out to have it.
	seen := map[string]bool{}
	var addObject func(text, prefix string, depth int)
	addObject = func(text, prefix string, depth int) {
		decoder := json.NewDecoder(strings.NewReader(text))
		if opening, _ := decoder.Token(); opening != json.Delim('{') {
			return
		}
		for decoder.More() {
			var member json.RawMessage
			token, _ := decoder.Token()
			key, ok := token.(string)
			if !ok || decoder.Decode(&member) != nil {
				return // A map will read this line later, and report the error.
			}
			if path := prefix + key; !seen[path] {
				if seen[path], names = true, append(names, path); depth == 0 {
					top = append(top, path)
				}
			}
			if member[0] == '{' && depth < mostDepth {
				addObject(string(member), prefix+key+".", depth+1)
			}
		}
	}
	addObject(line, "", 0)
	return names, top
}
