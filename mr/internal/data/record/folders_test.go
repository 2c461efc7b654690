package record_test

import (
	"fmt"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/data/record"
)

func TestWhichFoldersGiveColumns(t *testing.T) {
	for name, want := range map[string]string{
		"logs/a=1.csv":                             "",
		"day=2026-01-05/x/n=/=1/f":                 "day:2026-01-05 n:",
		"s3a://bucket/a%3Db=1%2F2+%C3%a9=%4/f":     "a=b:1/2+é=%4",
		"rate=100%/Rate=5%25/f":                    "Rate:5%",
		"left=1/../n=__HIVE_DEFAULT_PARTITION__/f": "n:null",
	} {
		var got []string
		for _, f := range record.FoldersOf(name) {
			got = append(got, f.Name+":"+kindMarks[f.Kind]+f.Text)
		}
		expect(t, strings.Join(got, " "), want)
	}
}

func TestFoldersGiveColumnsToEveryFormat(t *testing.T) {
	const name = "in/Day=mon/n=__HIVE_DEFAULT_PARTITION__/id=hidden/f"
	for _, c := range []struct{ text, named, all, names string }{
		{"id,x\n1,2\n", "mon null 1", "id=1 x=2 Day=mon", "[id x Day n]"},
		{
			`{"id":1}` + "\n" + `{"day":"own"}` + "\n{}\n", "mon null l:1|s:own null hidden|mon null hidden",
			"id=1 Day=mon|day=own id=hidden|Day=mon id=hidden", "[Day n id]",
		},
		{
			parquetOf(t, 1<<20, []parquet.Field{field("ID", parquet.Integer)}, parquet.Vector{Ints: []int64{1}}),
			"mon null l:1", "ID=1 Day=mon", "[ID Day n]",
		},
	} {
		in := wholeFile(t, name, c.text)
		expect(t, allRows(in, wanting("day", "n", "id")), c.named)
		expect(t, allRows(in, record.Request{Shape: record.AllNamed}), c.all)
		layout, err := record.Prepare(in.File, in.Store, in.Options, wanting("day"))
		must(t, err)
		expect(t, fmt.Sprint(layout.Starred()), c.names)
		in.Seen = &input.Seen{}
		expect(t, allRows(in, wanting("day", "n", "id")), c.named)
		expect(t, in.Seen.Layout, layout.Fingerprint())
	}
	expect(t, allRows(wholeFile(t, name, "1,2\n"), record.Request{Shape: record.Positional}), "1 2")
}

func TestAFolderIsNotReadByTheFlagsOfItsFiles(t *testing.T) {
	in := wholeFile(t, "rate=1.5/code=NA/f", "a;b\n"+strings.Repeat("1,5;NA\n", 2*record.BatchRows))
	in.Nulls = []string{"NA"}
	for _, row := range rowsIn(in, wanting("rate", "code", "a", "b")) {
		expect(t, row, "l:1.5 NA 1,5 null")
	}
}
