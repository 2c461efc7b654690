package record_test

import (
	"flag"
	"runtime"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
	. "mapreduce/mr/internal/data/record"
)

func TestJSONDocuments(t *testing.T) {
	for text, want := range map[string][]string{
		`[{"k":"a"},{"k":"b"}]`:                    {"a", "b"},
		"\ufeff[\r\n {\"k\" :\n [1,\n2]}\n]\n[]\n": {"[1,\n2]"},
		"{\n  \"k\": 1\n}\n{\n  \"k\": 2}{}":       {"1", "2", "<none>"},
		"[]":                                       nil,
		"[{\"k\":1},\n7,[],{\"k\":\"\xff\"},{}]":   {"1", "BAD in:2…not a JSON object", "BAD…object", "BAD…-encoding…", "<none>"},
		"[{\"k\":1},\n{\"k\":2},]":                 {"1", "2", "FAILED bad record at in:2, offset 18…not valid JSON…"},
		"[{\"k\":1}\n{\"k\":2}]":                   {"1", "FAILED…in:2…not valid JSON…"},
		"[{\"k\":\"a\nb\"}]":                       {"FAILED…not valid JSON…"},
		"[{\"k\":1},{\"k\":2}":                     {"1", "2", "FAILED…cut off"},
		"{\n\"k\":1}\n{\n\"k\":":                   {"1", "FAILED…in:3…cut off"},
		`[{"k":` + strings.Repeat("[", MaxNesting): {"FAILED…deeper than the limit…"},
	} {
		logFile{text: text, columns: "k"}.check(t, want...)
	}
	logFile{text: "{\n\"k\":1}\n{\n\"k\":", columns: "k line", mayGrow: true}.check(t, "1;{\n\"k\":1}", "TOLD left…")
	logFile{text: `[{"a":{"b":null}}]`}.check(t, `a.b=<null>;a={"b":null}`)
	logFile{text: "[\n{}]", flags: flags{Format: "jsonl"}}.check(t, "FAILED…-in json")
}

// The window must be able to end at any byte of a record, and to grow for a long one.
func TestADocumentsRecordsCrossItsWindows(t *testing.T) {
	const element = `{"t":true,"k":"\u00e9é","n":-12.5e3,"x":null} , `
	for padding := range len(element) {
		text := "[" + strings.Repeat(" ", padding) + strings.Repeat(element, 3000) + `{"k":"` + strings.Repeat("x", 300_000) + `"}]`
		got := logFile{text: text, columns: "k"}.records(len(text))
		if len(got) != 3001 || strings.Join(got[:3000], "") != strings.Repeat("éé", 3000) || len(got[3000]) != 300_000 {
			t.Fatalf("with %d spaces: %d records, the last %.100q", padding, len(got), got[len(got)-1])
		}
	}
}

// An endlessArray is a file of one line that takes no memory: an opening bracket, and one element over and over.
type endlessArray struct{ elements string }

func (a endlessArray) Open(input.File) (input.Handle, error) { return a, nil }
func (endlessArray) Close() error                            { return nil }

func (a endlessArray) ReadAt(p []byte, offset int64) (int, error) {
	for n := 0; n < len(p); {
		n += copy(p[n:], a.elements[(offset+int64(n))%int64(len(a.elements)):])
	}
	if offset == 0 {
		p[0] = '['
	}
	return len(p), nil
}

var arrayMiB = flag.Int("array", 64, "the MiB of the JSON array that is read in flat memory")

func TestOneArrayIsReadInFlatMemory(t *testing.T) {
	element := `,{"k":"` + strings.Repeat("x", 247) + `"}`
	file := input.File{Name: "in", Size: int64(*arrayMiB) << 20}
	in := input.Reader{Piece: input.Piece{File: &file, End: 1}, Store: endlessArray{strings.Repeat(element, 64)}, Meter: progress.NewMeter()}
	var before, now runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	rows, batches, most := int64(0), 0, before.HeapAlloc
	err := Read(in, Request{Columns: []Want{{Name: "k"}}}, Visitor{Rows: func(b *Batch) error {
		rows += int64(b.Rows)
		if batches++; batches%100 == 0 {
			runtime.GC()
			runtime.ReadMemStats(&now)
			most = max(most, now.HeapAlloc)
		}
		return nil
	}})
	if rows != file.Size/int64(len(element)) || err == nil || !strings.Contains(err.Error(), "cut off") {
		t.Errorf("%d rows, and then %v", rows, err)
	}
	if grown := most - before.HeapAlloc; grown > 4<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func TestARecordOfADocumentHasALimit(t *testing.T) {
	if *arrayMiB<<20 <= lines.MaxLength {
		t.Skip("it needs an -array that is longer than the limit")
	}
	file := input.File{Name: "in", Size: int64(*arrayMiB) << 20}
	in := input.Reader{Piece: input.Piece{File: &file, End: 1}, Store: endlessRecord{}, Meter: progress.NewMeter()}
	err := Read(in, Request{Columns: []Want{{Name: "k"}}}, Visitor{Rows: func(*Batch) error { return nil }})
	if err == nil || !strings.Contains(err.Error(), "in:1") || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("got %.300v", err)
	}
}

// An endlessRecord is an array whose first object has a string that never ends.
type endlessRecord struct{}

func (r endlessRecord) Open(input.File) (input.Handle, error) { return r, nil }
func (endlessRecord) Close() error                            { return nil }

func (endlessRecord) ReadAt(p []byte, offset int64) (int, error) {
	const opening = `[{"k":"`
	for i := range p {
		p[i] = 'x'
	}
	copy(p, opening[min(offset, int64(len(opening))):])
	return len(p), nil
}
