package record

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mapreduce/mr/internal/base/arena"
	"mapreduce/mr/internal/data/input"
)

// BatchRows is the most rows in a batch. It keeps the columns in the processor's nearest caches.
const BatchRows = 512

// BatchRowsFor returns the most rows in a batch of so many columns. A very wide table gets fewer, to bound its memory.
func BatchRowsFor(columns int) int {
	const mostCells = 256 * BatchRows
	return min(max(mostCells/max(columns, 1), 1), BatchRows)
}

var errNotUTF8 = errors.New("the text is not UTF-8; " +
	"name its encoding, as in -encoding windows-1252, or give -encoding bytes")

// A batcher gathers the rows that a scanner finds. The scanner writes a row's
// cells at index Rows, and then calls keep or reject.
type batcher struct {
	Batch
	arena.Arena // holds the cells that are not substrings of their block
	request     Request
	places      []int  // of each wanted column among the layout's names, or -1
	isShared    []bool // for each wanted column: its cells are those of an earlier one
	capacity    int    // in rows
	visit       Visitor

	hasBadText bool // the current block is not all UTF-8, and must be
	endsInLine bool // the current block is a last line that seems cut off

	// These counts are reported to the user by tellCounts.
	emptyRows, repeatedHeaders, keptHeaders, unguarded, remarks, strayLines, joinedTimes int64
}

func newBatcher(in input.Reader, layout *Layout, places []int, request Request, visit Visitor) *batcher {
	b := &batcher{request: request, places: places, visit: visit, isShared: make([]bool, len(request.Columns))}
	b.Layout = layout
	b.at.Reader = in
	b.capacity = BatchRowsFor(len(request.Columns))
	b.offsets = make([]int, b.capacity)
	b.ends = make([]int, b.capacity)
	for range request.Columns {
		b.Columns = append(b.Columns, Column{Text: make([]string, b.capacity), Kinds: make([]Kind, b.capacity)})
	}
	return b
}

// eachBlock has scan find the rows in each block of a piece, for a format in which a row is a line.
func (b *batcher) eachBlock(in input.Reader, scan func(input.Block) error) error {
	return in.Blocks(func(block input.Block) error {
		if err := scan(in.Between(block, b.Layout.Start, block.Offset+int64(len(block.Text)))); err != nil {
			return err
		}
		return b.flush()
	})
}

// enter makes a block of a table the one that the next rows are in.
func (b *batcher) enter(block input.Block) {
	b.at.Block = block
	b.checkEncoding(block.Text)
}

func (b *batcher) checkEncoding(text string) {
	b.hasBadText = b.at.Reader.MustBeUTF8(b.at.Reader.File) && !utf8.ValidString(text)
}

func (b *batcher) keep(offset int) error {
	b.offsets[b.Rows] = offset
	b.ends[b.Rows] = len(b.fields)
	b.Rows++
	if b.Rows == b.capacity {
		return b.flush()
	}
	return nil
}

// reject reports a bad row to the visitor. It first flushes the rows before that one, so that the visitor sees all
// rows in order.
func (b *batcher) reject(offset int, cause error) error {
	if err := b.flush(); err != nil {
		return err
	}
	if b.endsInLine {
		cause = fmt.Errorf("%w; the file ends within this line, so it may be cut off", cause)
	}
	b.at.Offset = offset
	return b.visit.Bad(&b.at, cause)
}

// fail returns the error for a bad row that cannot be skipped, because the start of the next record is unknown.
func (b *batcher) fail(offset int, cause error) error {
	if err := b.flush(); err != nil {
		return err
	}
	b.at.Offset = offset
	return Fault(&b.at, cause)
}

func (b *batcher) flush() (err error) {
	if b.Rows > 0 {
		if b.Layout.Guarded {
			b.unguard()
		}
		if b.at.Reader.Nulls != nil {
			b.markNulls()
		}
		err = b.visit.Rows(&b.Batch)
	}
	b.Rows, b.fields = 0, b.fields[:0]
	return err
}

// markNulls applies -null to the batch.
func (b *batcher) markNulls() {
	nulls := b.at.Reader.Nulls
	isTable := b.Layout.Format.IsTable()
	for i, column := range b.Columns {
		for row := 0; row < b.Rows && !b.isShared[i]; row++ {
			switch {
			case column.Kinds[row] == Missing:
			case slices.Contains(nulls, column.Text[row]):
				column.Text[row], column.Kinds[row] = "", Null
			case isTable: // Its scanner writes no kinds, so that of the last batch is still there.
				column.Kinds[row] = Cell
			}
		}
	}
	if b.request.Shape == Named {
		return
	}
	kept, start := b.fields[:0], 0
	for row, end := range b.ends[:b.Rows] {
		for _, field := range b.fields[start:end] {
			if !slices.Contains(nulls, field.Text) {
				kept = append(kept, field)
			} else if b.request.Shape == Positional {
				kept = append(kept, Field{})
			} else if b.request.Shape == Surveyed {
				kept = append(kept, Field{Name: field.Name, Kind: Null, IsNested: field.IsNested})
			}
		}
		b.ends[row] = len(kept)
		start = end
	}
}

// unguard takes off the apostrophes that -format excel puts before what looks like a formula.
func (b *batcher) unguard() {
	unguard := func(text *string) {
		if bare, found := withoutGuard(*text); found {
			*text = bare
			b.unguarded++
		}
	}
	for i, column := range b.Columns {
		for row := 0; row < b.Rows && !b.isShared[i]; row++ {
			unguard(&column.Text[row])
		}
	}
	for i := range b.fields {
		unguard(&b.fields[i].Text)
	}
}

func withoutGuard(cell string) (bare string, found bool) {
	if strings.HasPrefix(cell, "'") && NeedsGuard(cell[1:]) {
		return cell[1:], true
	}
	return cell, false
}

var signedNumber = regexp.MustCompile(`^[-+]\d+(\.\d+)?(e[-+]?\d+)?$`)

// NeedsGuard reports whether -format excel puts an apostrophe before a cell. It does so if a spreadsheet would take
// the cell for a formula. It also does so for a formula that already has apostrophes before it, since a reader
// takes one off. A signed number needs no guard.
func NeedsGuard(cell string) bool {
	cell = strings.TrimLeft(cell, "'")
	trimmed := strings.TrimLeft(cell, " \n")
	return trimmed != "" && strings.IndexByte("=+-@\t\r", trimmed[0]) >= 0 && !signedNumber.MatchString(cell)
}

func (b *batcher) tellCounts() {
	for _, note := range []input.Note{
		{Text: "empty rows passed over", Rows: b.emptyRows},
		{Text: "rows passed over that repeat the header", Rows: b.repeatedHeaders},
		{Text: "rows counted as values, though they are the name of the only column", Rows: b.keptHeaders},
		{Text: "cells read without the ' that keeps a spreadsheet from taking them for formulas", Rows: b.unguarded},
		{Text: "remarks of Compose passed over", Rows: b.remarks},
		{Text: "lines passed over that come before any record", Rows: b.strayLines},
		{Text: "lines that begin with a time but start no record, and were added to the one before", Rows: b.joinedTimes},
	} {
		if note.Rows > 0 {
			note.Caution = true
			b.at.Reader.Tell(note)
		}
	}
}
