package query

import (
	"fmt"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
)

// A kinship sorts files into families, whose members are linked by the columns that they have in common.
// A query's files must be one family. Otherwise a stray file, such as the error log beside an access log, would add its lines to a count.
type kinship struct {
	files  []relative
	owners map[string]int // for each folded name, the first file that has it
}

// A relative is one file of a kinship.
type relative struct {
	name    string
	layout  *record.Layout
	columns []string
	parent  int // a file of its family that came earlier, or else itself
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
			continue // It stands for a blank name, and says nothing of a file that has no header.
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

// founder returns the first file of one's family.
func (k *kinship) founder(file int) int {
	for k.files[file].parent != file {
		file = k.files[file].parent
	}
	return file
}

// check fails if there are several families, and names a file of one that the query is less likely to mean.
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
	return &input.Error{Name: stray.name, Err: fmt.Errorf("it has no column in common with %s, so they are not one table.\n"+
		"Its columns are %s, and that file's are %s.\nLeave it out or, if it only lacks the header, give the names with -columns",
		display.Line(meant.name), record.ListNames(stray.columns), record.ListNames(meant.columns))}
}

// likelihood ranks a file that has a column of the query first, then a log or JSON, then a table with a header.
func (r relative) likelihood(request record.Request) int {
	columns := record.NewNameIndex(r.columns...)
	switch {
	case slices.ContainsFunc(request.Columns, func(want record.Want) bool { return columns.Alike(want.Name) != nil }):
		return 3
	case r.layout.Format == record.Access || r.layout.Format == record.JSONL:
		return 2
	case r.layout.Header != "":
		return 1
	}
	return 0
}
