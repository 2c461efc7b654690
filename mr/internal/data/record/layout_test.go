package record_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/input"
	. "mapreduce/mr/internal/data/record"
)

// describe returns a file's names and rows, with what is told of it, or else its first fault. The job asks for some names.
func describe(name, text string, options input.Options, split int, names ...string) string {
	file, store := input.File{Name: name, Size: int64(len(text))}, memory{strings.NewReader(text)}
	var request Request
	for _, name := range names {
		request.Columns = append(request.Columns, Want{Name: name, Optional: true})
	}
	layout, err := Prepare(&file, store, options, request)
	if err != nil || layout == nil {
		return fmt.Sprint("REFUSED ", err)
	}
	request.Columns = nil
	for _, name := range layout.Names {
		request.Columns = append(request.Columns, Want{Name: name})
	}
	rows, counts, told := []string{strings.Join(layout.Names, " ")}, map[string]int64{}, false
	for start := 0; start < len(text) && err == nil; start += split {
		piece := input.Piece{File: &file, Start: int64(start), End: int64(min(start+split, len(text)))}
		in := input.Reader{Piece: piece, Store: store, Meter: progress.NewMeter(), Options: options}
		in.Note = func(n input.Note) {
			if n.Rows > 0 {
				counts[n.Text] += n.Rows
			}
			told = told || n.Caution && n.Rows == 0
		}
		err = Read(in, request, Visitor{Bad: Fault, Rows: func(b *Batch) error {
			for row := range b.Rows {
				var cells []string
				for _, column := range b.Columns {
					cells = append(cells, cmp.Or(column.Text[row], "_"))
				}
				rows = append(rows, strings.Join(cells, " "))
			}
			return nil
		}})
	}
	if err != nil {
		return "REFUSED " + strings.ReplaceAll(err.Error(), "\n", " ")
	}
	if told {
		rows = append(rows, "TOLD")
	}
	for _, text := range slices.Sorted(maps.Keys(counts)) {
		rows = append(rows, fmt.Sprint(counts[text], " ", text))
	}
	return strings.Join(rows, "/")
}

// checkLayout reads a file at every size of piece. In want, "…" stands for any text.
func checkLayout(t *testing.T, text string, options input.Options, want string, names ...string) {
	t.Helper()
	checkNamedLayout(t, "in", text, options, want, names...)
}

func checkNamedLayout(t *testing.T, name, text string, options input.Options, want string, names ...string) {
	t.Helper()
	pattern := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(want, "\ufffd")), "…", ".*") + "$")
	for split := len(text); split > 0; split -= 1 + split/40 {
		if got := describe(name, text, options, split, names...); !pattern.MatchString(got) {
			t.Errorf("%q in pieces of %d\n got %s\nwant %s", text, split, got, want)
			return
		}
	}
}

func TestLayouts(t *testing.T) {
	for text, want := range map[string]string{
		// No row of data becomes the header.
		"id,qty\n1,5\n2,6\n3,7,x\n4,8,y\n5,9,z\n6,1,w\n":                          "REFUSED bad record at in:4…",
		"a,b\n1,2,x\n3,4,y\n5,6,z\n":                                              "REFUSED bad record at in:2…",
		"a,b\nx,y,z\np,q,r\ns,t,u\n":                                              "REFUSED bad record at in:2…",
		"name,n\nann,5\nbob,none,x\ncy,6,y\ndi,7,z\n":                             "REFUSED…ambiguous…-skip N…",
		"id,name\n1,a\n\nid,name,city\n2,b,Oslo\n3,c,Rome\n":                      "REFUSED bad record at in:4…",
		"id,name\n1,a\n2,b\n\nsku,price,qty\nx,3,5\ny,4,6\n":                      "REFUSED…ambiguous…",
		"name,city\nann,oslo\nbo,rome\n\ncy,bern,x\ndi,york,y\n":                  "REFUSED…ambiguous…",
		"name,qty\nann,lost,see note\nbo,8,y\ncy,9,z\n":                           "REFUSED…ambiguous…",
		"Account,Owner,Currency\n123,Ann,EUR\nDate,Text,Amount\n2026-01-01,a,5\n": "REFUSED…ambiguous…",
		"Report\n\namount\n5\n6\n":                                                "REFUSED…ambiguous…",
		"name, city\nann,Oslo\nbo,Rome\n":                                         "name city/ann Oslo/bo Rome",
		"n\n1\nn\n2\n":                                                            "n/1/2/1 rows passed over that repeat the header",
		"ann,NA\nbo,5\n":                                                          "REFUSED…ambiguous…",
		"ann,true\nbo,false\n":                                                    "c1 c2/ann true/bo false/TOLD",
		"k,\"200\"\nx,\"1,500\"\n":                                                "k 200/x 1,500",
		"x,\"1,500\"\ny,950\n":                                                    "c1 c2/x 1,500/y 950/TOLD",
		"For Ann Lee, 12 High St, London\nDate,Text,Amount\n2026-01-01,a,5\n":     "Date Text Amount/2026-01-01 a 5/TOLD",
		"Team,,,Page 1\n,,,\nname,city,team,role\na,b,c,d\n":                      "name city team role/a b c d/TOLD",
		"Bank;North\nAccount;123\nBalance;5\n\nDate;Text;Sum\n02.01.2026;a;1\n":   "Date Text Sum/02.01.2026 a 1/TOLD",
		"Account,123\nCurrency,EUR\n\nid,name,n\n1,a,2\n":                         "id name n/1 a 2/TOLD",
		"Statement\n\nDate,Text,Amount\n":                                         "Date Text Amount/TOLD",
		"name,n\nann,4\n\ncy,absent\ndi,5\n":                                      "name n/ann 4/cy absent/di 5/1 empty rows passed over",
		"n,m\n\nx,none\n2,6\n":                                                    "REFUSED…ambiguous…",
		"id,,n\nx,y,none\na,b,5\n":                                                "id c2 n/x y none/a b 5/TOLD",
		"tags\nred;green\nblue;navy\n":                                            "REFUSED…ambiguous…",
		"k,n\r\r\na,none\r\r\nb,1\r\r\nc,2\r\r\n":                                 "k n/a none/b 1/c 2/4 empty rows passed over",

		// Headers, and files that have none.
		"1,10\n2,20\n3,30\n":           "c1 c2/1 10/2 20/3 30/TOLD",
		"a,10\nb,20\n":                 "c1 c2/a 10/b 20/TOLD",
		"a,10":                         "c1 c2/a 10/TOLD",
		"\"a\",\"10\"\n":               "c1 c2/a 10/TOLD",
		"x,05/01/2026\ny,06/01/2026\n": "c1 c2/x 05/01/2026/y 06/01/2026/TOLD",
		"1,5;2,5\n3,5;4,5\n":           "c1 c2/1,5 2,5/3,5 4,5/TOLD",
		"land,2019,2020\nx,5,6\n":      "land 2019 2020/x 5 6/TOLD",
		"land,2026-01\nx,5\n":          "land 2026-01/x 5",
		"land,\"7\"\nx,5\n":            "land 7/x 5",
		"land,2019\nx,5\n":             "REFUSED…ambiguous…-header…-columns…-skip N…",
		"k,total,7\nx,5,6\n":           "REFUSED…ambiguous…",

		// Names.
		"id,side,qty,\n1,buy,5\n2,sell,6,\n":   "id side qty/1 buy 5/2 sell 6",
		"id,qty,\n1,5\n2,6,x\n":                "id qty c3/1 5 _/2 6 x/TOLD",
		"id,films,,,age\n1,a,b,c,30\n":         "id films c3 c4 age/1 a b c 30/TOLD",
		"id,a,a,a_2\n1,2,3,4\n":                "id a a_3 a_2/1 2 3 4/TOLD",
		"id, city\n1, \"Os,\nlo\"\n2,  Rome\n": "id city/1 Os,\nlo/2 Rome",
		"id,city\n1, Oslo\n":                   "id city/1  Oslo",

		// Rows that are passed over.
		"k,n\na,1\n\ufeffk,n\r\na,2\nk,n\n\ufeff\"b\n\",3\n": "k n/a 1/a 2/b\n 3/2 rows passed over that repeat the header",
		"x,y\n1,2\n,\n\n\"\",\n":                             "x y/1 2/_ _/2 empty rows passed over",

		// Titles.
		"Staff\n\nname,city\nann,Oslo\n":                                                          "name city/ann Oslo/TOLD",
		"Staff,,\nname,city,land\nann,Oslo,NO\n":                                                  "name city land/ann Oslo NO/TOLD",
		"# made by a tool\n# on Monday, early\nid,n\n1,2\n":                                       "id n/1 2/TOLD",
		"Account:;DE12\nBalance:;1,50\nDate;Text;Sum\n02.01.2026;Shop;-5,00":                      "Date Text Sum/02.01.2026 Shop -5,00/TOLD",
		"Text,,Total\nOpening,,9.00\n\nDate,Text,Sum,Left\n1/2/2026,Shop,5,4\n":                   "Date Text Sum Left/1/2/2026 Shop 5 4/TOLD",
		"Report,,,2026-01-05\n,,,\nid,a,b,c\n1,x,y,z\n":                                           "id a b c/1 x y z/TOLD",
		"\"Source\",\"Bank\",\n\n\"Land\",\"Code\",\"1960\",\"1961\",\n\"x\",\"X\",\"\",\"5\",\n": "Land Code 1960 1961/x X _ 5/TOLD",

		// Other ways to write a table.
		"id\tnote\n1\t\"two\nlines\"\n":    "id note/1 two\nlines",
		"k,n\n\"a \\\"b\\\" c\",1\n":       `REFUSED…-escape '\'`,
		"k,n\na,1\n# a remark\n":           "REFUSED…-comment '#'",
		"ville;n\nN\xeemes;1\n":            "REFUSED bad record at in:2…-encoding…",
		"v\xeelle;n\na;1\n":                "REFUSED…-encoding…",
		"k\x00,\x00n\x00\n\x00a\x00,\x00b": "REFUSED…-encoding UTF-16LE…",
	} {
		checkLayout(t, text, input.Options{}, want)
	}
}

func TestFilesOfOneColumn(t *testing.T) {
	none := input.Options{}
	checkNamedLayout(t, "in.csv", "tag\nred\nblue\ngreen;teal\n", none, "tag/red/blue/green;teal")
	checkNamedLayout(t, "in.TSV", "word\nthe\nword\n\ufeffword\n", none,
		"word/the/word/1 rows counted as values…/1 rows passed over that repeat the header")
	checkNamedLayout(t, "mr-out-0", "What was said.\nNothing.\n", none, "What was said./Nothing.")
	checkLayout(t, "day\n2026-01-05\n", none, "day/2026-01-05")
	checkLayout(t, "a + b + c\n5\n", none, "a + b + c/5")
	checkLayout(t, "1\n2\n", none, "line/1/2")
	checkLayout(t, "192.0.2.1\n192.0.2.2\n", none, "line/192.0.2.1/192.0.2.2")
	checkLayout(t, "tag\nred\n", none, "REFUSED…ambiguous…-header…-in lines…")
	checkLayout(t, "tag\nred\n", none, "REFUSED…ambiguous…", "red")
	checkLayout(t, "tag\nred\n", none, "tag/red", "tag")
	checkLayout(t, "tag\nred\n", none, "line/tag/red", "line")
	checkLayout(t, "tag\nred\n", input.Options{Header: true}, "tag/red")
	checkLayout(t, "tag\nred\n", with(flags{Format: "lines"}), "line/tag/red")
}

func TestNamesOnlySettleWhatWouldBeRefused(t *testing.T) {
	none := input.Options{}
	checkLayout(t, "land,2019\nx,5\n", none, "land 2019/x 5/TOLD", "2019")
	checkLayout(t, "land,2019\nx,5\n", none, "c1 c2/land 2019/x 5/TOLD", "c2")
	checkLayout(t, "land,2019\nx,5\n", none, "REFUSED…ambiguous…", "land")
	checkLayout(t, "Staff\nname;city\nann;Oslo\n", none, "name city/ann Oslo/TOLD", "city")
	checkLayout(t, "tags\nred;green\nblue;navy\n", none, "tags/red;green/blue;navy", "tags")
	checkLayout(t, "id,channel\n1,phone\n2,post\n3,email\n", none, "id channel/1 phone/2 post/3 email", "post")
	checkLayout(t, "1,10\n2,20\n", none, "c1 c2/1 10/2 20/TOLD", "10")
}

func TestFlagsForLayouts(t *testing.T) {
	checkLayout(t, "1,10\n2,20\n", input.Options{Header: true}, "1 10/2 20")
	checkLayout(t, "a,b\n\nc,d\nk,n\nx,y\n", with(flags{Skip: 3 + 1}), "k n/x y")
	checkLayout(t, "Staff,,\na,b,c\nd,e,f\n", with(flags{Skip: 0 + 1}), "Staff c2 c3/a b c/d e f/TOLD")
	checkLayout(t, "#a,\"\nk,n\n#b,\"\n\"c\n#d\",\"e\n\"\n#\"", with(flags{Comment: '#'}), "k n/c\n#d e\n")
	checkLayout(t, "k,n\n\"a\\\",\n\\\\\",\"\\n\"\"\"\n", with(flags{Escape: '\\'}), "k n/a\",\n\\ \\n\"")
	checkLayout(t, "k,n\nNA,?\nNAB,1\n", with(flags{Nulls: []string{"NA", "?"}}), "k n/_ _/NAB 1")
	checkLayout(t, "k\nN\xeemes\n", input.Options{Encoding: input.AnyBytes}, "k/N\xeemes", "k")
	checkLayout(t, "n\n1,5\n2,5\n", with(flags{Decimal: ','}), "n/1,5/2,5")

	named := flags{Columns: []string{"id", "name"}}
	checkLayout(t, "\"1\"\t\"Lee, Ann\"\n\"2\"\t\"Roy, Bo\"\n", with(named), "id name/1 Lee, Ann/2 Roy, Bo")
	checkLayout(t, "Title\nID,Name\n1,a\n", with(named), "id name/1 a/TOLD")
	checkLayout(t, "nr,who\n1,a\n2,b\n", with(named), "REFUSED…-header…-skip 0…")
	checkLayout(t, "nr,who\n1,a\n2,b\n", input.Options{Header: true, RecordOptions: named}, "id name/1 a/2 b")

	nulls := with(flags{Nulls: []string{"NA"}})
	check[map[string]string](t, "a,b\nNA,x\ny,NA\n", nulls, `map["b":"x"]|map["a":"y"]`)
	check[struct{ A *string }](t, "a\n"+strings.Repeat("NA\n", BatchRows)+"x\n", nulls, "<nil>|…|<nil>|x")
	check[pair](t, "junk\n#c\n"+`{"k":"a","n":"NA"}`+"\n#d\n\ufeff"+`{"k":"b"}`, with(flags{Skip: 1 + 1, Comment: '#', Nulls: []string{"NA"}}), "a <nil>|b <nil>")
	check[pair](t, "{\"k\":\"\xee\"}\n", input.Options{}, "BAD…-encoding…")
}

// A countingStore notes how many bytes are read from it, and the least offset.
type countingStore struct {
	memory
	bytes, least int64
}

func (s *countingStore) Open(input.File) (input.Handle, error) { return s, nil }

func (s *countingStore) ReadAt(p []byte, offset int64) (int, error) {
	s.bytes, s.least = s.bytes+int64(len(p)), min(s.least, offset)
	return s.memory.ReadAt(p, offset)
}

func TestALayoutIsFoundOnceAndFromABoundedHead(t *testing.T) {
	for _, filler := range []string{"x", "\n"} {
		text := "k,v\n\"x\"," + strings.Repeat(filler, MaxQuoted+MaxQuoted/2) + "\n" + strings.Repeat("\"a\",1\n", 10_000)
		file, store := input.File{Size: int64(len(text))}, &countingStore{memory: memory{strings.NewReader(text)}}
		request := Request{Columns: []Want{{Name: "v"}}}
		if layout, err := Prepare(&file, store, input.Options{}, request); err != nil || len(layout.Names) != 2 || store.bytes > MaxQuoted {
			t.Fatalf("after %d bytes, the layout is %+v (%v)", store.bytes, layout, err)
		}
		rows := 0
		store.least = file.Size
		in := input.Reader{Piece: input.Piece{File: &file, Start: file.Size - 12, End: file.Size}, Store: store, Meter: progress.NewMeter()}
		err := Read(in, request, Visitor{Rows: func(b *Batch) error { rows += b.Rows; return nil }})
		if err != nil || rows != 2 || store.least < MaxQuoted {
			t.Errorf("the last piece gave %d rows (%v), and read back to offset %d", rows, err, store.least)
		}
	}
}

func TestALastLineThatIsStillBeingWritten(t *testing.T) {
	const whole = `c - - [03/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 35276`
	for _, c := range []struct{ before, last, growing, closed string }{
		{whole + "\n", whole[:len(whole)-3], "35276 left", "35276 35 read"},
		{whole + "\n", whole + ` "-"`, "35276 left", "35276 35276 read"},
		{whole + "\n", whole + ` "-" "curl"`, "35276 35276", "35276 35276"},
		{whole + "\n", whole[:20], "35276 left", "35276 read cut off"},
		{"", whole[:20], "left", ""},
		{`{"bytes":1}` + "\n", `{"bytes":2`, "1 left", "1 read cut off"},
		{`{"bytes":1}` + "\n", `{"bytes":2}`, "1 2", "1 2"},
		{"bytes\n1\n", "2", "1 2", "1 2"},
	} {
		for mayGrow, want := range map[bool]string{true: c.growing, false: c.closed} {
			var got, told []string
			text := c.before + c.last
			file := input.File{Size: int64(len(text)), MayGrow: mayGrow}
			in := input.Reader{Piece: input.Piece{File: &file, End: file.Size}, Store: memory{strings.NewReader(text)}, Meter: progress.NewMeter()}
			in.Note = func(n input.Note) {
				if n.Caution {
					told = append(told, strings.Fields(n.Text)[0])
				}
			}
			err := Read(in, Request{Columns: []Want{{Name: "bytes", Optional: true}}}, Visitor{Bad: Fault, Rows: func(b *Batch) error {
				got = append(got, b.Columns[0].Text[:b.Rows]...)
				return nil
			}})
			if err != nil {
				told = append(told, regexp.MustCompile("cut off$").FindString(err.Error()))
			}
			if got := strings.Join(append(got, told...), " "); got != want {
				t.Errorf("%q, if it may grow is %v: got %q, want %q", text, mayGrow, got, want)
			}
		}
	}
}
