package query

import (
	"encoding/json"
	"slices"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/syntax"
)

// A Schema is what the first lines of the input say of its columns.
type Schema struct {
	// Names has each column, and each JSON field at any depth. Star has those that * stands for.
	Names, Star []string
	// Distinct has the names that match another of the same table or record, such as userId and user_id.
	// Any other names that match are one column.
	Distinct []string
	// Open says that more may turn up, as in JSON Lines, or that there was no row to tell by.
	Open bool
}

// ReadSchema finds the layout of each file, which it leaves there for the maps, and unites their columns.
// It refuses files that have no column in common, since they are not one table.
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

// addJSON looks at the records in a file's first 32 KiB. Once the query's names are all known, the
// first record is enough if it has a field in common with another file, since a file may be one of thousands.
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

// add takes the names of one table or record, and those of them that * stands for.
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

// jsonNames returns the paths of the fields in a line, and those of them that are at the top.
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
				return // The job will come to this line, and say what is wrong with it.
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
