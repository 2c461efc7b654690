package record

import (
	"fmt"
	"strings"

	"mapreduce/mr/internal/base/display"
)

// members gives the fields of a record to the columns that want them, for a format in which records name their fields.
type members struct {
	*batcher
	fault error // the first of the current record

	afterKey byte // what stands between a key and its value
	top      *member
	wants    wantIndex
	cached   int       // how many members have been remembered
	setBy    []*member // for each column, in this row
	ties     []tie
}

func newMembers(out *batcher, afterKey byte) members {
	return members{
		batcher: out, afterKey: afterKey, top: &member{descends: true}, wants: newWantIndex(out.request),
		setBy: make([]*member, len(out.Columns)),
	}
}

// begin starts a record, in which no column has a cell yet.
func (s *members) begin() {
	s.fault = nil
	s.markMissing()
}

// end returns what is wrong with the record.
func (s *members) end() error {
	if s.ties != nil {
		s.checkTies()
	}
	return s.fault
}

func (s *members) blame(fault error) {
	if s.fault == nil {
		s.fault = fault
	}
}

// A member is a key of a record or of a JSON object within one, together with what the request wants from its
// value. Working that out is slow, so a scanner caches the members that it has met.
type member struct {
	quotedKey string // as it stands in the line, with any quotes
	path      string // its name after those of the objects around it, with dots between
	// head holds the first 16 bytes of quotedKey and the byte after it. mask has ones in the bytes that are in
	// use.
	head, mask [2]uint64

	columns    []int // the indexes of the columns that its value fills
	isNested   bool  // it is not at the top of its record
	descends   bool  // something within it is wanted
	unexpected bool  // the request is closed, and lacks it
	taken      bool  // its own value matters, and not just what is within it

	order []*member          // its own members, as the last line had them
	known map[string]*member // its own members, by quotedKey
}

// isPrefixOf reports whether text starts with the member's quoted key and then a byte.
func (m *member) isPrefixOf(text string, after byte) bool {
	return len(text) > len(m.quotedKey) && text[len(m.quotedKey)] == after && text[:len(m.quotedKey)] == m.quotedKey
}

// matchesHead is the fast path of isPrefixOf, given the text's first 16 bytes. It is always false for a quoted key
// of 16 bytes or more. It is small enough to be inlined.
func (m *member) matchesHead(lo, hi uint64) bool {
	return (lo&m.mask[0]^m.head[0])|(hi&m.mask[1]^m.head[1]) == 0 && len(m.quotedKey) < 16
}

// A wantIndex finds what a request makes of a key, at a cost that does not grow with the number of columns.
type wantIndex struct {
	names    *NameIndex
	reserved map[string]bool
	parents  map[string]bool // the folded paths of the objects that hold a wanted field
}

func newWantIndex(request Request) wantIndex {
	x := wantIndex{NewNameIndex(), request.reserved(), map[string]bool{}}
	for _, want := range request.Columns {
		x.names.Add(want.Name)
		folded := Fold(want.Name)
		for i := range len(folded) {
			if folded[i] == '.' {
				x.parents[folded[:i]] = true
			}
		}
	}
	return x
}

// columnsOf returns the columns that the field with a path fills.
func (x wantIndex) columnsOf(path string) (columns []int) {
	for _, column := range x.names.Alike(path) {
		if !x.reserved[path] || x.names.names[column] == path {
			columns = append(columns, column)
		}
	}
	return columns
}

// maxCachedMembers bounds the cache of members, for a file whose keys are data such as ids.
const maxCachedMembers = 10_000

// find returns parent's member with the given key, creating it if needed. It also records that later lines are
// expected to have that key at this index.
func (s *members) find(parent *member, index int, quotedKey, name string) *member {
	m := parent.known[quotedKey]
	if m == nil {
		m = s.newMember(parent, quotedKey, name)
		if s.cached == maxCachedMembers+len(s.Columns) || len(quotedKey) > 1<<10 {
			return m
		}
		s.cached++
		if parent.known == nil {
			parent.known = map[string]*member{}
		}
		parent.known[m.quotedKey] = m
	}
	if index < len(parent.order) {
		parent.order[index] = m
	} else if index == len(parent.order) {
		parent.order = append(parent.order, m)
	}
	return m
}

// topMember returns the member of a record's field at an index, in a format that has no nesting.
func (s *members) topMember(index int, key string) *member {
	if order := s.top.order; index < len(order) && order[index].quotedKey == key {
		return order[index]
	}
	return s.find(s.top, index, key, key)
}

func (s *members) newMember(parent *member, quotedKey, name string) *member {
	m := &member{quotedKey: strings.Clone(quotedKey), descends: s.request.Shape.hasAllNames()}
	for i, c := range append([]byte(quotedKey), s.afterKey)[:min(len(quotedKey)+1, 16)] {
		m.head[i/8] |= uint64(c) << (i % 8 * 8)
		m.mask[i/8] |= 0xff << (i % 8 * 8)
	}
	m.path = strings.Clone(name)
	if parent != s.top {
		m.path = parent.path + "." + m.path
		m.isNested = true
	}
	m.descends = m.descends || s.wants.parents[Fold(m.path)]
	m.columns = s.wants.columnsOf(m.path)
	m.unexpected = s.request.Closed && parent == s.top && m.columns == nil
	m.taken = m.columns != nil || m.unexpected || s.request.Shape.hasAllNames()
	return m
}

// put gives a member's value to its columns.
func (s *members) put(m *member, value string, kind Kind) {
	if m.unexpected {
		s.blame(fmt.Errorf("%w, %s; name the fields that you want", ErrNewField, display.Excerpt(m.path)))
		return
	}
	if s.request.Shape == AllNamed && kind != Null && (kind != Literal || value[0] != '{') {
		s.fields = append(s.fields, Field{Name: m.path, Text: value})
	} else if s.request.Shape == Surveyed {
		s.fields = append(s.fields, Field{Name: m.path, Text: value, Kind: kind, IsNested: m.isNested})
	}
	for _, column := range m.columns {
		cells := &s.Columns[column]
		if cells.Kinds[s.Rows] == Missing && s.setBy[column] == m {
			cells.Text[s.Rows], cells.Kinds[s.Rows] = value, kind
			continue
		}
		name := s.request.Columns[column].Name
		if s.request.OneKeyEach && cells.Kinds[s.Rows] != Missing && s.setBy[column].path != m.path {
			s.blame(fmt.Errorf("%w: both %s and %s, which were taken for one column", ErrNewField,
				display.Excerpt(s.setBy[column].path), display.Excerpt(m.path)))
		}
		// Of two equal keys the later counts, as in most readers of JSON.
		if earlier := s.setBy[column]; cells.Kinds[s.Rows] != Missing && earlier.path != m.path && m.path != name {
			if earlier.path != name {
				s.ties = append(s.ties, tie{column, m})
			}
			continue
		}
		cells.Text[s.Rows], cells.Kinds[s.Rows] = value, kind
		if s.setBy[column] != m {
			s.setBy[column] = m
		}
	}
}

// A tie is a second key that matches a column's name, where neither is that name exactly.
type tie struct {
	column int
	rival  *member
}

// checkTies fails the line if two of its keys match a column loosely and none matches it exactly.
func (s *members) checkTies() {
	for _, t := range s.ties {
		if name, taken := s.request.Columns[t.column].Name, s.setBy[t.column].path; taken != name {
			s.blame(fmt.Errorf("the name %s matches both %s and %s",
				display.Line(name), display.Excerpt(taken), display.Excerpt(t.rival.path)))
		}
	}
	s.ties = nil
}
