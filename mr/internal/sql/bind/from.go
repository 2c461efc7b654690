package bind

import (
	"cmp"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/vector"
)

// A from is the rows of a FROM clause or of a part of one, and the tables whose names lead to their columns.
type from struct {
	node    logical.Node
	sources []*source
}

func (b *binder) fromClause(q *syntax.Query, around surroundings) from {
	if q.Select.From != nil {
		return b.table(q.Select.From, around)
	}
	t, err := b.world.Default()
	if err != nil {
		panic(abort{err})
	}
	if t == nil || b.queries > 1 && !needsRows(q.Select) {
		return from{node: &logical.Single{}}
	}
	return b.scan(t, "", nil)
}

// needsRows is false for a SELECT of constants, such as the subquery in x IN (SELECT 1).
func needsRows(s *syntax.Select) bool {
	readsRow := func(e *syntax.Expr) bool { return e.Kind == syntax.Column || e.Kind == syntax.Star || isAggregate(e) }
	hasColumn := func(item syntax.Item) bool { return item.Find(readsRow) != nil }
	return s.Where.Find(readsRow) != nil || slices.ContainsFunc(s.Items, hasColumn)
}

func (b *binder) table(t *syntax.Table, around surroundings) from {
	var r Relation
	name := cmp.Or(t.Alias.Text, t.Name)
	switch common := around.common.find(t.Name); {
	case t.Join != nil:
		return b.aliasedJoin(t, around)
	case t.Unnest != nil:
		return b.unnestFrom(from{node: &logical.Single{}}, t, around)
	case t.Query != nil:
		r = b.query(t.Query, around, forRows)
	case common != nil:
		r = b.use(common)
	default:
		found, err := b.world.Table(t)
		if err != nil {
			panic(abort{err})
		}
		if name == "" {
			name = table.NameOf(t.Path[0])
		}
		return b.scan(found, name, t.Columns)
	}
	r = b.withoutTwins(r)
	return from{r.Node, []*source{newSource(name, rename(r, t.Columns))}}
}

// withoutTwins gives each name of a relation a column of its own. Two names for one value must be two keys of a
// ROLLUP, since it may set one to NULL and keep the other.
func (b *binder) withoutTwins(r Relation) Relation {
	copies, isTaken := &stage{}, expr.Set{}
	r.Columns = slices.Clone(r.Columns)
	for i, column := range r.Columns {
		if isTaken[column.ID] {
			r.Columns[i] = b.compute(copies, column)
		}
		isTaken[column.ID] = true
	}
	r.Node = logical.Stack(r.Node, copies.layers...)
	return r
}

func (b *binder) scan(t *table.Table, name string, renamed []syntax.Name) from {
	scan := &logical.Scan{Table: t}
	b.scans = append(b.scans, scan)
	s := newSource(name, Relation{Names: t.Names(), Columns: make([]*expr.Expr, len(t.Columns))})
	s.scan = scan
	if renamed != nil {
		s = newSource(name, rename(b.expand([]*source{s}, true), renamed))
	}
	return from{scan, []*source{s}}
}

func (b *binder) aliasedJoin(t *syntax.Table, around surroundings) from {
	f := b.join(t.Join, around)
	if t.Alias.Text != "" {
		f.sources = []*source{newSource(t.Alias.Text, rename(b.expand(f.sources, false), t.Columns))}
	}
	return f
}

func (b *binder) unnestFrom(f from, t *syntax.Table, around surroundings) from {
	c := b.rowContext(f.sources, around, "FROM")
	element := c.unnest(t.Unnest)
	r := rename(Relation{Names: []string{cmp.Or(t.Alias.Text, "unnest")}, Columns: []*expr.Expr{element}}, t.Columns)
	elements := newSource(cmp.Or(t.Alias.Text, "unnest"), r)
	return from{logical.Stack(f.node, c.stage.layers...), append(f.sources, elements)}
}

// rowContext returns the context of an expression within FROM.
func (b *binder) rowContext(sources []*source, around surroundings, clause string) *context {
	block := &block{binder: b, around: around, sources: sources}
	noAggregates := clause + " looks at one row at a time"
	return &context{block: block, stage: &stage{}, noAggregates: noAggregates, noWindows: true}
}

var joinKinds = map[syntax.JoinKind]logical.JoinKind{
	syntax.InnerJoin: logical.Inner, syntax.LeftJoin: logical.Left, syntax.RightJoin: logical.Left,
	syntax.FullJoin: logical.Full, syntax.SemiJoin: logical.Semi, syntax.AntiJoin: logical.Anti,
}

func (b *binder) join(written *syntax.Join, around surroundings) from {
	written = withUnnestBesideItsTable(written)
	left := b.table(written.Left, around)
	if written.Right.Unnest != nil && written.Kind == syntax.LeftJoin && isTrue(written.On) {
		return b.unnestFrom(left, withNullIfEmpty(written.Right), around)
	}
	if written.Right.Unnest != nil && written.Right.Unnest.Find(isColumn) != nil && written.Kind != syntax.InnerJoin {
		syntax.Refuse(written.Right.Start, "a join with unnest of a column, other than INNER or LEFT JOIN ... ON true,")
	}
	if written.Right.Unnest != nil && written.Kind == syntax.InnerJoin && written.Using == nil {
		f := b.unnestFrom(left, written.Right, around)
		c := b.rowContext(f.sources, around, "ON")
		c.where(written.On)
		return from{logical.Stack(f.node, c.stage.layers...), f.sources}
	}
	right := b.table(written.Right, around)
	refuseRepeatedNames(left.sources, right.sources, written.Right)
	j := &logical.Join{Kind: joinKinds[written.Kind], Left: left.node, Right: right.node}
	f := from{j, slices.Concat(left.sources, right.sources)}
	c := b.rowContext(f.sources, around, "ON")
	for _, name := range written.Using {
		j.On = append(j.On, b.using(name, written.Kind, left.sources, right.sources))
	}
	if j.Kind == logical.Inner {
		c.where(written.On)
		f.node = logical.Stack(j, c.stage.layers...)
	} else if written.On != nil {
		j.On = append(j.On, c.condition(written.On))
		placeSubqueries(j, c.stage.layers, written.On)
	}
	if written.Kind == syntax.RightJoin {
		j.Left, j.Right = j.Right, j.Left
	}
	if !j.Kind.HasPairs() {
		f.sources = left.sources
	}
	return f
}

// withUnnestBesideItsTable rewrites a, unnest(a.list) JOIN b as (a, unnest(a.list)) JOIN b. A comma binds less tightly
// than JOIN, which would keep the list from its table.
func withUnnestBesideItsTable(comma *syntax.Join) *syntax.Join {
	isComma := comma.Kind == syntax.InnerJoin && comma.On == nil && comma.Using == nil
	if !isComma || comma.Right.Join == nil || !startsWithUnnest(comma.Right) {
		return comma
	}
	rotated := *comma.Right.Join
	rotated.Left = &syntax.Table{Join: &syntax.Join{Left: comma.Left, Right: rotated.Left}, Start: comma.Left.Start}
	return &rotated
}

// startsWithUnnest reports whether some joins start with the unnest of a column, and keep only rows that come from it.
func startsWithUnnest(t *syntax.Table) bool {
	for t.Join != nil && t.Alias.Text == "" && t.Join.Kind != syntax.RightJoin && t.Join.Kind != syntax.FullJoin {
		t = t.Join.Left
	}
	return t.Unnest.Find(isColumn) != nil
}

func isTrue(e *syntax.Expr) bool   { return e != nil && e.Kind == syntax.Keyword && e.Name == "true" }
func isColumn(e *syntax.Expr) bool { return e.Kind == syntax.Column }

// withNullIfEmpty rewrites unnest(list) as unnest(if(len(list) > 0, list, [NULL])), which loses no row.
func withNullIfEmpty(t *syntax.Table) *syntax.Table {
	node := func(kind syntax.Kind, name string, args ...*syntax.Expr) *syntax.Expr {
		return &syntax.Expr{Kind: kind, Name: name, Args: args, Start: t.Unnest.Start, End: t.Unnest.End}
	}
	list := node(syntax.Cast, "json", t.Unnest)
	hasElements := node(syntax.Operator, ">", node(syntax.Call, "json_array_length", list), node(syntax.Number, "0"))
	oneNull := node(syntax.Call, "list_value", node(syntax.Keyword, "null"))
	padded := *t
	padded.Unnest = node(syntax.Call, "if", hasElements, list, oneNull)
	return &padded
}

func refuseRepeatedNames(left, right []*source, at *syntax.Table) {
	for _, s := range right {
		isNamesake := func(l *source) bool { return l.name == s.name }
		if s.name != "" && at.Path == nil && slices.ContainsFunc(left, isNamesake) {
			syntax.Fail(at.Start, "two tables are called %s; give this one an alias", display.Line(s.name))
		}
	}
}

// placeSubqueries stacks each subquery of an outer join's ON upon the side whose columns it uses.
func placeSubqueries(j *logical.Join, layers []logical.Node, on *syntax.Expr) {
	for _, layer := range layers {
		used := logical.Free(layer)
		usesLeft := slices.ContainsFunc(used, logical.ColumnSet(j.Left).Touches)
		usesRight := slices.ContainsFunc(used, logical.ColumnSet(j.Right).Touches)
		switch {
		case usesLeft && usesRight:
			syntax.Refuse(on.Start, "a subquery that uses both sides of an outer, semi or anti join")
		case usesRight:
			j.Right = logical.Stack(j.Right, layer)
		default:
			j.Left = logical.Stack(j.Left, layer)
		}
	}
}

// using returns the condition for one name of USING. From then on the name alone stands for one column.
func (b *binder) using(name syntax.Name, kind syntax.JoinKind, left, right []*source) *expr.Expr {
	place := expr.Place{Source: name.Text, Start: name.Start}
	find := func(sources []*source, side string) match {
		found, ok := b.findIn(sources, name.Text, name.Start, false)
		if !ok {
			b.doubt(sources, name.Text)
			syntax.Fail(name.Start, "the table on the %s has no column %s%s", side, display.Line(name.Text),
				listColumns(name.Text, sources))
		}
		return found
	}
	l, r := find(left, "left"), find(right, "right")
	x, y := b.unqualified(l).At(place), b.unqualified(r).At(place)
	switch kind {
	case syntax.RightJoin:
		l.merged[l.index] = y
	case syntax.FullJoin:
		l.merged[l.index] = b.Coalesce(place, x, y)
	}
	r.isMerged[r.index] = true
	return b.Compare("=", expr.Place{Source: "both have the same " + name.Text, Start: name.Start}, x, y)
}

// fileColumn names the column that holds each record's file name, unless the table has a field of that name.
const fileColumn = "filename"

// fileName returns the column that has the name of each record's file.
func (b *binder) fileName(s *source) *expr.Expr {
	if s.fileName == nil {
		t := vector.Dynamic
		s.fileName = b.NewColumn(t, expr.Place{Source: fileColumn})
		s.scan.Outputs = append(s.scan.Outputs, s.fileName)
		s.scan.Fields = append(s.scan.Fields, table.Field{Name: fileColumn, Type: t, Use: table.FileName})
	}
	return s.fileName
}

func isFileColumn(name string) bool { return record.SameName(name, fileColumn) }
