package query

import (
	"encoding/json"
	"slices"
	"strings"

	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/record"
	"mapreduce/mr/internal/sql/syntax"
)

// A Schema is what the first lines of the input say of its columns.
type Schema struct {
	// Names has each column, and each JSON field at any depth. Star has those that * stands for.
	Names, Star []string
	// Open says that more may turn up, as in JSON Lines, or that there was no row to tell by.
	Open bool
}

// find returns the name that one in a query stands for.
func (s *Schema) find(name string) (_ string, found bool) {
	i := slices.Index(s.Names, name)
	if i < 0 {
		i = slices.IndexFunc(s.Names, func(known string) bool { return record.SameName(known, name) })
	}
	if i < 0 {
		return name, false
	}
	return s.Names[i], true
}

// ReadSchema looks at one file after another, until it has seen each name in the query. For * it looks at all.
func ReadSchema(s *syntax.Select, files []input.File, store input.Store, options input.Options) (Schema, error) {
	var request record.Request
	star := slices.ContainsFunc(s.Items, func(item syntax.Item) bool { return item.Kind == syntax.Star })
	for _, e := range expressions(s) {
		e.Find(func(e *syntax.Expr) bool {
			if want := (record.Want{Name: e.Name, Optional: true}); e.Kind == syntax.Column && !slices.Contains(request.Columns, want) {
				request.Columns = append(request.Columns, want)
			}
			return false
		})
	}
	var schema Schema
	lacks := func(want record.Want) bool { _, found := schema.find(want.Name); return !found }
	for _, file := range files {
		if err := file.CheckText(); err != nil {
			return schema, err
		}
		in := input.Reader{Piece: input.Piece{File: &file, End: file.Size}, Store: store, Options: options}
		layout, err := record.Detect(in, request)
		switch {
		case err != nil:
			return schema, err
		case layout == nil:
			continue
		case layout.Format == record.JSONL:
			head, _, err := in.Head(32 << 10)
			if err != nil {
				return schema, err
			}
			schema.Open = true
			schema.add(jsonNames(head.Text))
		default:
			// A spreadsheet pads a table with columns that have no names.
			names, unnamed := layout.Names, func(name string) bool { return name == "" }
			if named := slices.DeleteFunc(slices.Clone(names), unnamed); len(named) < len(names)-1 {
				names = named
			}
			schema.add(names, names)
		}
		if !star && !slices.ContainsFunc(request.Columns, lacks) {
			break
		}
	}
	schema.Open = schema.Open || schema.Names == nil
	return schema, nil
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

// add takes one file's names, less those that an earlier file had in any spelling.
func (s *Schema) add(names, star []string) {
	unite := func(have, more []string) []string {
		known := map[string]bool{}
		for _, name := range have {
			known[record.Fold(name)] = true
		}
		return append(have, slices.DeleteFunc(slices.Clone(more), func(name string) bool { return known[record.Fold(name)] })...)
	}
	s.Names, s.Star = unite(s.Names, names), unite(s.Star, star)
}

// jsonNames returns the paths of the fields in some lines, and those of them that are at the top.
func jsonNames(lines string) (names, top []string) {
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
	for line := range strings.Lines(lines) {
		addObject(line, "", 0)
	}
	return names, top
}
