package record_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/data/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.500s\nwant %.500s", got, want)
	}
}

func parquetOf(t *testing.T, memory int, fields []parquet.Field, vectors ...parquet.Vector) string {
	var file strings.Builder
	w, err := parquet.NewWriter(&file, fields, memory)
	must(t, err)
	must(t, w.Write(vectors))
	must(t, w.Close())
	return file.String()
}

func field(name string, kind parquet.Kind) parquet.Field {
	return parquet.Field{Name: name, Type: parquet.Type{Kind: kind}}
}

const numberedRows = 5000

// numbered returns a file of many row groups, in which row n holds n and "row n".
func numbered(t *testing.T) string {
	ids, labels := parquet.Vector{}, parquet.Vector{Form: parquet.Texts}
	for n := range int64(numberedRows) {
		ids.Ints = append(ids.Ints, n+1)
		labels.Texts = append(labels.Texts, fmt.Sprint("row ", n+1))
	}
	fields := []parquet.Field{field("id", parquet.Integer), field("label", parquet.Text)}
	return parquetOf(t, 32<<10, fields, ids, labels)
}

// A meteredStore holds one file, and counts the bytes that are read from it.
type meteredStore struct {
	text string
	read int
}

func (s *meteredStore) Open(input.File) (input.Handle, error) { return s, nil }
func (s *meteredStore) Close() error                          { return nil }

func (s *meteredStore) ReadAt(p []byte, offset int64) (int, error) {
	s.read += len(p)
	return strings.NewReader(s.text).ReadAt(p, offset)
}

// wholeFile returns a reader of all of a file with the given name and contents.
func wholeFile(t *testing.T, name, text string) input.Reader {
	file := &input.File{Name: name, Size: int64(len(text))}
	must(t, file.Sniff(strings.NewReader(text), ""))
	piece := input.Piece{File: file, End: file.Size}
	return input.Reader{Piece: piece, Store: &meteredStore{text: text}, Meter: progress.NewMeter()}
}

func wanting(names ...string) (request record.Request) {
	for _, name := range names {
		name, optional := strings.CutSuffix(name, "?")
		request.Columns = append(request.Columns, record.Want{Name: name, Optional: optional})
	}
	return request
}

var kindMarks = map[record.Kind]string{
	record.Cell: "", record.Missing: "missing", record.Null: "null", record.String: "s:", record.Literal: "l:",
}

// rowsIn shows each row of a piece, and then any error. It shows them only after all are read, so that a string
// whose memory was used again is noticed.
func rowsIn(in input.Reader, request record.Request) (shown []string) {
	var rows [][]record.Field
	err := record.Read(in, request, record.Visitor{Bad: record.Fault, Rows: func(b *record.Batch) error {
		for row := range b.Rows {
			var fields []record.Field
			for _, c := range b.Columns {
				fields = append(fields, record.Field{Text: c.Text[row], Kind: c.Kinds[row]})
			}
			if request.Shape != record.Named {
				fields = slices.Clone(b.Fields(row))
			}
			rows = append(rows, fields)
		}
		return nil
	}})
	for _, fields := range rows {
		var cells []string
		for _, f := range fields {
			if request.Shape == record.AllNamed {
				f.Kind = record.Cell
			}
			cells = append(cells, strings.TrimPrefix(f.Name+"="+kindMarks[f.Kind]+f.Text, "="))
		}
		shown = append(shown, strings.Join(cells, " "))
	}
	if err != nil {
		shown = append(shown, err.Error())
	}
	return shown
}

func allRows(in input.Reader, request record.Request) string {
	return strings.Join(rowsIn(in, request), "|")
}

func TestParquetCellsAndFields(t *testing.T) {
	fields := []parquet.Field{
		{Name: "Net Price", Type: parquet.Type{Kind: parquet.Decimal, Precision: 9, Scale: 2}},
		field("ok", parquet.Boolean), field("day", parquet.Date), field("note", parquet.Text),
		field("doc", parquet.JSON),
	}
	in := wholeFile(t, "in", parquetOf(t, 1<<20, fields,
		parquet.Vector{Ints: []int64{-150, 0}, Nulls: []bool{false, true}},
		parquet.Vector{Ints: []int64{1, 0}},
		parquet.Vector{Ints: []int64{0, 86400e6}},
		parquet.Vector{Form: parquet.Texts, Texts: []string{"", "7"}},
		parquet.Vector{Form: parquet.Texts, Texts: []string{"{\"a\": {\"b\":\"x\\\",}\"},\n \"c\":[{}]}", `"text"`}},
	))
	expect(t, allRows(in, wanting("netprice", "ok", "day", "note", "other?")),
		"l:-1.50 l:true s:1970-01-01 s: missing|null l:false s:1970-01-02 s:7 missing")
	expect(t, allRows(in, wanting("doc", "doc.A.b", "doc.c", "doc.d")),
		`l:{"a":{"b":"x\",}"},"c":[{}]} s:x",} l:[{}] missing|s:text missing missing missing`)
	expect(t, allRows(in, record.Request{Shape: record.AllNamed}),
		`Net Price=-1.50 ok=true day=1970-01-01 note= doc.a.b=x",} doc.c=[{}]|ok=false day=1970-01-02 note=7 doc=text`)
	expect(t, rowsIn(in, record.Request{Shape: record.Positional})[1], " false 1970-01-02 7 text")
	expect(t, rowsIn(in, record.Request{Shape: record.Surveyed})[1],
		"Net Price=null ok=l:false day=s:1970-01-02 note=s:7 doc=s:text")
	if got := allRows(in, wanting("notes")); !strings.HasPrefix(got, "input in: it has no column notes") {
		t.Error(got)
	}
	layout, err := record.Prepare(in.File, in.Store, in.Options, record.Request{})
	must(t, err)
	expect(t, fmt.Sprint(layout.Rows, layout.Types), "2 [decimal(9,2) boolean date text json]")
}

func TestParquetRowsAreTheSameWhereverTheFileIsCut(t *testing.T) {
	in := wholeFile(t, "in", numbered(t))
	for _, size := range []int64{97, 5000, in.File.Size} {
		var rows []string
		in.Meter = progress.NewMeter()
		for in.Start = 0; in.Start < in.File.Size; in.Start += size {
			in.End = min(in.Start+size, in.File.Size)
			rows = append(rows, rowsIn(in, wanting("id", "label"))...)
		}
		expect(t, fmt.Sprint(len(rows), in.Meter.Read().Bytes), fmt.Sprint(numberedRows, in.File.Size))
		for i, row := range rows {
			expect(t, row, fmt.Sprintf("l:%d s:row %[1]d", i+1))
		}
	}
}

func TestASampleOfParquetIsSpreadOverItsRows(t *testing.T) {
	in := wholeFile(t, "in", numbered(t))
	in.Start, in.End, in.Every = -20, 80, 1000
	var ids []int
	for _, row := range rowsIn(in, wanting("id", "label")) {
		var id, label int
		_, err := fmt.Sscanf(row, "l:%d s:row %d", &id, &label)
		if err != nil || id != label || len(ids) > 0 && id <= ids[len(ids)-1] {
			t.Fatalf("after %d rows: %s", len(ids), row)
		}
		ids = append(ids, id)
	}
	if n := len(ids); n < numberedRows/12 || n > numberedRows/8 || ids[n-1] < numberedRows*9/10 {
		t.Errorf("a tenth of the file gave %v", ids)
	}
}

func TestParquetIsReadNoFurtherThanNeeded(t *testing.T) {
	const needle = 2600
	text := numbered(t)
	// scan returns the rows that it met, the needle's label and position, and the bytes that it read.
	scan := func(request record.Request) (rows int, found string, bytes int) {
		in := wholeFile(t, "in", text)
		_, err := record.Prepare(in.File, &meteredStore{text: text}, in.Options, request)
		must(t, err)
		must(t, record.Read(in, request, record.Visitor{Rows: func(b *record.Batch) error {
			rows += b.Rows
			if len(b.Columns) == 0 {
				return nil
			}
			if row := slices.Index(b.Columns[0].Typed.Ints, needle); row >= 0 {
				must(t, b.Load(1))
				found = b.Columns[1].Typed.Texts[row] + " at " + b.Position(row).String()
			}
			return nil
		}}))
		return rows, found, in.Store.(*meteredStore).read
	}
	rows, _, footer := scan(record.Request{})
	if rows != numberedRows || footer > len(text)/10 {
		t.Errorf("counted %d rows in %d bytes of %d", rows, footer, len(text))
	}
	request := record.Request{Columns: []record.Want{{Name: "id", Typed: true}, {Name: "label", Typed: true}}}
	_, _, eager := scan(request)
	request.Columns[1].Lazy = true
	_, found, lazy := scan(request)
	expect(t, found, "row 2600 at in, row 2600")
	request.Skips = func(stats func(int) parquet.Stats) bool { return !stats(0).MayHoldInt(needle, needle) }
	rows, found, skipping := scan(request)
	expect(t, found, "row 2600 at in, row 2600")
	if rows > numberedRows/2 || lazy > eager*3/4 || skipping > lazy*3/4 {
		t.Errorf("read %d bytes, then %d lazily, then %d in %d rows by statistics", eager, lazy, skipping, rows)
	}
}

func TestAPieceOfParquetSeesAllOfItsRowGroups(t *testing.T) {
	text := numbered(t)
	file, err := parquet.Open(strings.NewReader(text), int64(len(text)), 0)
	must(t, err)
	in := wholeFile(t, "in", text)
	in.End, in.Seen = 10, &input.Seen{}
	expect(t, fmt.Sprint(len(rowsIn(in, wanting("id"))), in.Seen.End),
		fmt.Sprint(file.RowGroups[0].Rows, file.RowGroups[0].End))
}

func TestParquetFaultsNameTheFile(t *testing.T) {
	text := numbered(t)
	expect(t, allRows(wholeFile(t, "cut", text[:len(text)-1]), wanting("id")),
		"input cut: it does not end with a Parquet footer, so it may be cut short")
	got := allRows(wholeFile(t, "flipped", text[:100]+string([]byte{^text[100]})+text[101:]), wanting("id"))
	if !strings.HasPrefix(got, `input flipped: column "id" in row group 0: `) || !strings.HasSuffix(got, "checksum") {
		t.Error(got)
	}
	in := wholeFile(t, "text", "id\n1\n")
	in.Format = "parquet"
	expect(t, allRows(in, wanting("id")), "input text: it does not start as a Parquet file does")
	expect(t, rowsIn(wholeFile(t, "named.parquet.gz", text), wanting("id"))[0], "l:1")
}
