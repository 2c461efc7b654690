package table

import (
	"fmt"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
)

// A kinship is a union-find that groups files into families: two files that share a
// column are in the same family. A query's files must form one family. Otherwise a stray
// file, such as the error log beside an access log, would add its lines to a count.
type kinship struct {
	files  []relative
	owners map[string]int // for each column name, after record.Fold, the first file that has the column
}

// A relative is one file of a kinship.
type relative struct {
	name    string
	layout  *record.Layout
	columns []string
	parent  int // the index of an earlier file in the same family, or this file's own index
}

func (k *kinship) add(name string, layout *record.Layout, columns []string) {
	if len(columns) == 0 {
		return
	}
	if k.owners == nil {
		k.owners = map[string]int{}
	}
	self := len(k.files)
	hasOwnNames := !slices.Equal(columns, record.UniqueNames(make([]string, len(columns))))
	k.files = append(k.files, relative{name, layout, columns, self})
	for place, column := range columns {
		if hasOwnNames && column == record.PositionalName(place) {
			// This name was generated for a blank header cell, so it must not link the file to
			// a headerless file, whose names are all generated.
			continue
		}
		owner, isOwned := k.owners[record.Fold(column)]
		if !isOwned {
			k.owners[record.Fold(column)] = self
			continue
		}
		a, b := k.founder(owner), k.founder(self)
		k.files[max(a, b)].parent = min(a, b)
	}
}

// knows reports whether an earlier file has a column.
func (k *kinship) knows(column tally) bool {
	_, isOwned := k.owners[record.Fold(column.Name)]
	return isOwned && !column.IsHidden
}

// founder returns the index of the first file in the given file's family.
func (k *kinship) founder(file int) int {
	for k.files[file].parent != file {
		file = k.files[file].parent
	}
	return file
}

// check fails if the files form more than one family. The error blames a file from
// a family that the query is less likely to be about.
func (k *kinship) check(request record.Request) error {
	var founders []relative
	for i, file := range k.files {
		if file.parent == i {
			founders = append(founders, file)
		}
	}
	if len(founders) < 2 {
		return nil
	}
	slices.SortStableFunc(founders, func(a, b relative) int { return b.likelihood(request) - a.likelihood(request) })
	meant, stray := founders[0], founders[1]
	cause := fmt.Errorf("it has no column in common with %s, so they are not one table.\n"+
		"Its columns are %s, and that file's are %s.\n"+
		"Leave it out or, if it only lacks the header, give the names with -columns",
		display.Line(meant.name), record.ListNames(stray.columns), record.ListNames(meant.columns))
	return &input.Error{Name: stray.name, Err: cause}
}

// likelihood scores how likely the query is to be about this file. A file with a column that
// the query names scores highest, then a log or JSON, then a table with a header.
func (r relative) likelihood(request record.Request) int {
	columns := record.NewNameIndex(r.columns...)
	switch {
	case slices.ContainsFunc(request.Columns, func(want record.Want) bool { return columns.Alike(want.Name) != nil }):
		return 3
	case !r.layout.Format.IsTable() && len(r.columns) > 1:
		return 2
	case r.layout.Header != "":
		return 1
	}
	return 0
}
