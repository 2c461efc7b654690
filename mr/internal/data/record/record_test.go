package record_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	. "mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/jobs/decode"
)

type flags = input.RecordOptions

func with(f flags) input.Options { return input.Options{RecordOptions: f} }

// A memory is a store of one file.
type memory struct{ *strings.Reader }

func (m memory) Open(input.File) (input.Handle, error) { return m, nil }
func (memory) Close() error                            { return nil }

// read returns a file's records, and the faults in their places, from pieces of some size.
func read[R any](text string, options input.Options, split int) (records []string) {
	var row R
	decoder, err := decode.New(reflect.ValueOf(&row).Elem(), input.RecordOptions{})
	if err != nil {
		return []string{err.Error()}
	}
	bad := func(at *input.Position, cause error) error {
		records = append(records, fmt.Sprintf("BAD %v: %v", at, cause))
		return nil
	}
	file := input.File{Name: "in", Size: int64(len(text))}
	_, _ = Prepare(&file, memory{strings.NewReader(text)}, options, decoder.Request) // Reading tells of any error.
	for start := 0; start < len(text) && err == nil; start += split {
		piece := input.Piece{File: &file, Start: int64(start), End: int64(min(start+split, len(text)))}
		in := input.Reader{Piece: piece, Store: memory{strings.NewReader(text)}, Meter: progress.NewMeter(), Options: options}
		err = Read(in, decoder.Request, Visitor{Bad: bad, Rows: func(b *Batch) error {
			for i := range b.Rows {
				if cause := decoder.Set(b, i); cause != nil {
					_ = bad(b.Position(i), cause)
				} else {
					records = append(records, show(reflect.ValueOf(row)))
				}
			}
			return nil
		}})
	}
	if err != nil {
		records = append(records, "FAILED "+err.Error())
	}
	return records
}

func show(v reflect.Value) string {
	switch {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return show(v.Elem())
	case v.Type() == reflect.TypeFor[time.Time]():
		return v.Interface().(time.Time).Format(time.RFC3339Nano)
	case v.Kind() == reflect.Struct:
		var fields []string
		for _, field := range v.Fields() {
			fields = append(fields, show(field))
		}
		return strings.Join(fields, " ")
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Map:
		return fmt.Sprintf("%q", v)
	}
	return fmt.Sprint(v)
}

// check reads a file at every size of piece. In want, "…" stands for any text, and "|" separates records.
func check[R any](t *testing.T, text string, options input.Options, want string) {
	t.Helper()
	for split := len(text); split > 0; split -= 1 + split/200*(split/2) {
		got, matched := strings.Join(read[R](text, options, split), "|"), true
		rest, parts := got, strings.Split(want, "…")
		for i, part := range parts {
			at := strings.Index(rest, part)
			if i == len(parts)-1 && strings.HasSuffix(rest, part) {
				at = len(rest) - len(part)
			}
			if matched = matched && at >= 0 && (at == 0 || i > 0); matched {
				rest = rest[at+len(part):]
			}
		}
		if !matched || rest != "" {
			t.Errorf("%.200q in pieces of %d\n got %.600s\nwant %s", text, split, got, want)
			return
		}
	}
}

type pair struct {
	K string
	N *float64
}

func TestTables(t *testing.T) {
	for text, want := range map[string]string{
		"k,t,n\na,\"x\nb,y,9\n\",1\nb,z,2\n":                "a 1|b 2",
		"k,n\n\"C:\\\",1\n\"a\"\"b\",2\n":                   `C:\ 1|a"b 2`,
		"k,t,n\na,5\" disk,1\nb,\"x\ny\",2\nc,3\" disk,4\n": "a 1|b 2|c 4",
		"k\tn\n\"a\t1\n5\" b\t2\n\"c\"\"\"\t3\n\"d\"e\"\t4": `"a 1|5" b 2|c" 3|"d"e" 4`,
		"\ufeffSales, March\r\n\r\nK;N\r\na,b;1,5\r\n;\r\n": "a,b 1.5",
		"k;n\na;1.200\nb;0,125\nc;1.2345\n":                 "BAD in:2…ambiguous…-decimal .|b 0.125|c 1.2345",
		"k,n\n007,010\n7,08\n":                              "007 10|7 8",
		"k,n\n\"a\",\"4\"\n\"a\",\"\"\n":                    "a 4|a <nil>",
		"n,x,k\r2,z,a\r":                                    "a 2",
		"k,n\na,1\nb\n":                                     "a 1|BAD in:3…has 1 field, and the header 2…",
		"k,n\na,1\nb,\"2\n":                                 "a 1|FAILED bad record at in:3…never closed",
		"k,n\na,1\nb,two\n":                                 `a 1|BAD in:3…the column N is "two", which is not a number`,
		"k,n\n\"x\n\n\",1\n\"a\"b,2\nc,3,,\nd,4,5\n":        "x\n\n 1|BAD in:5…closing quote…|c 3|BAD in:7…",
		"k|n\n\"a\r\nb\"|1":                                 "a\r\nb 1",
		"Report,,\n,,\n N_ , K ,\n 1 ,a,\n":                 "a 1",
		"K\nk,n\na,1\n":                                     "a 1",
		"k\na\n":                                            "a <nil>",
		"k,K,n\nexact,no,1\n":                               "no 1",
		"k,k_,n\na,b,1\n":                                   `FAILED input in: the name K matches both "k" and "k_"…`,
		"key,n\na,1\n":                                      `FAILED input in: it has no column K…"key", "n"…-columns.`,
		"k,n\na,\"1,5\"\n":                                  "BAD…-decimal .",
		strings.Repeat("\x00", 9) + "k,n\n\"a\n\",1\nb,2\n": "a\n 1|b 2",
		"\n \n": "",
	} {
		check[pair](t, text, input.Options{}, want)
	}
	check[pair](t, "k;n\na;1.200\nb;1.234,5\nc;1.5\n", with(flags{Decimal: ','}), "a 1200|b 1234.5|BAD in:4…")
	check[pair](t, "a:1\nb:2\n", with(flags{Delimiter: ':', Columns: []string{"k", "n"}}), "a 1|b 2")
	check[pair](t, "K;N\nb;2\n", input.Options{Header: true, RecordOptions: flags{Columns: []string{"k", "n"}}}, "b 2")
	check[[]string](t, "\ufeff\"a\n\";b\n\nc\nd;e;\n", input.Options{}, `["a\n" "b"]|["c"]|["d" "e" ""]`)
	check[[]string](t, "\"a\n\",b\nc,d\n", input.Options{Header: true}, `["c" "d"]`)
	check[map[string]string](t, "Title,,\nsome words\na,b,c\n1,,3\n", input.Options{}, `map["a":"1" "b":"" "c":"3"]`)
	check[map[string]string](t, "word\nx y\n", input.Options{Header: true}, `map["word":"x y"]`)
	check[struct{ K, N string }](t, "k,n\n"+strings.Repeat("a,1\n", 30_000)+"a,0.5\n", input.Options{}, "a 1|…|a 0.5")
}

func TestJSONLines(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat(`{"k":"a"}`+"\n", 200) + `{"k":"a","n":5}`:    "a <nil>|…|a 5",
		`{"x":{"k":"no"},"s":"\"k\":1","\u006b":"a","n":1}`:          "a 1",
		"{\"k\":\"a\",\"n\":1}\n{\"k\":\"a\",\"n\":1":                "a 1|BAD in:2…ends too soon…may be cut off",
		"{\"k\":\"a\",\"n\":1\n{\"k\":\"b\",\"n\":\"2\"}\n\n[]\n":    "BAD in:1…|b 2|BAD in:4…not a JSON object",
		`{ "k" : [1, {"a":null}] , "n" : null }`:                     `[1, {"a":null}] <nil>`,
		`{"k":"\ud83d\ude00\udcff\ud800\n"}`:                         "😀\xff\ufffd\n <nil>",
		`{"k_":"a","-k":"b"}` + "\n" + `{"k_":"a","-k":"b","K":"c"}`: "BAD in:1…matches both…|c <nil>",
		`{"n":1}`: `BAD…the column K is absent…a pointer, or tag it mr:",optional"`,
		`{"k":"a","x":` + strings.Repeat("[", MaxNesting) + "\n" + `{}`: "BAD…deeper than the limit of 10,000|BAD…",
	} {
		check[pair](t, text, input.Options{}, want)
	}
	type nested struct {
		User struct{ Country string }
		Ship *struct{ Days uint8 }
		Tags []string  `mr:",optional"`
		At   time.Time `json:"when" layout:"02/01/2006"`
	}
	check[nested](t, `{"user":{"country":"NO"},"tags":["a"],"when":"02/01/2026"}`+"\n"+`{"user.country":"KE","ship":{"days":2.0},"when":"03/01/2026"}`,
		input.Options{}, `NO <nil> ["a"] 2026-01-02T00:00:00Z|KE 2 [] 2026-01-03T00:00:00Z`)
	check[map[string]string](t, `{"a":{"b":1,"c":null},"d":[2],"e":""}`, input.Options{}, `map["a.b":"1" "d":"[2]" "e":""]`)
	check[pair](t, `{"k":"a","n":1.5}`+"\n"+`{"k":"b","n":"1,5"}`, with(flags{Decimal: ','}), "a 1.5|b 1.5")
}

func TestAccessLogs(t *testing.T) {
	type hit struct {
		Vhost, User, Method, Path, Query, Agent *string
		Client                                  string
		Bytes                                   int
		Time                                    time.Time
	}
	const at, utc = " [02/Jan/2026:10:00:00 +0100] ", " 2026-01-02T09:00:00Z"
	for text, want := range map[string]string{
		`shop.test:80 192.0.2.1 - ""` + at + `"GET /a?b=1 HTTP/1.1" 200 -`:                                                 "shop.test:80  GET /a b=1 <nil> 192.0.2.1 0" + utc,
		`[::1]:80 ::1 - -` + at + `"-" 408 7 "-" "a \"b\" \\" 0.003 "extra"`:                                               `[::1]:80 <nil> <nil> <nil> <nil> a "b" \ ::1 7` + utc,
		`c - two words` + at + `"\x16\x03" 400 1` + "\n\nnonsense\n":                                                       "<nil> two words <nil> <nil> <nil> <nil> c 1" + utc + "|BAD in:3…Common…",
		`c - -` + at + `"GET /a b HTTP/1.0" 200 12x` + "\nc - -" + at + `"GET /" 200 1` + "\nc - -" + at + `"GET /" 200 2`: "BAD in:1…|<nil> <nil> GET / <nil> <nil> c 1…",
	} {
		check[hit](t, text, input.Options{}, want)
	}
}

func TestAccessLogsOfOtherServers(t *testing.T) {
	type hit struct {
		Client         string
		Referer, Agent string `mr:",optional"`
	}
	const request = ` [03/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 5`
	for before, want := range map[string]string{
		"192.0.2.1, 10.9.9.9 - -": "192.0.2.1  ", "192.0.2.1, 10.9.9.9, 10.8.8.8 - a b": "192.0.2.1  ", "192.0.2.1,10.9.9.9 - -": "192.0.2.1  ",
		"shop.test 192.0.2.1, 10.9.9.9 - -": "192.0.2.1  ", "192.0.2.1 ident user": "192.0.2.1  ", "\ufeff192.0.2.1 - -": "192.0.2.1  ",
		"2026-03-03T10:00:00Z stdout F 192.0.2.1 - -": "192.0.2.1  ", "web-1  | 192.0.2.1 - -": "192.0.2.1  ", "web_1 | 192.0.2.1 - -": "192.0.2.1  ",
		"Mar  3 10:00:00 host nginx: 192.0.2.1 - -": "FAILED…no column Client…Read as syslog…",
		"2026-03-03T10:00:00.5Z 192.0.2.1 - -":      "BAD…prefix…",
	} {
		check[hit](t, before+request+"\n", input.Options{}, want)
	}
	check[hit](t, "Mar 13 10:00:00 host nginx: 192.0.2.1 - -"+request+"\n", with(flags{Format: "access"}), "BAD…prefix…")
	for _, after := range []string{
		` "r" "say \x22é\x22 a\x5Cb"`, ` "r" "say \"\xc3\xa9\" a\\b"`, ` "r" "say "é" a\b" 12 "router" "http://b" 5ms`, ` "r" "say "é" a\b"`,
		` 0.002 "r" "say \"\xC3\xA9\" a\\b" rt="0.1"`,
	} {
		check[hit](t, "c - -"+request+after+"\n", input.Options{}, `c r say "é" a\b`)
	}
}

func TestEachLineOfALogHasItsOwnZone(t *testing.T) {
	line := func(zone string) string { return "c - - [29/Mar/2026:10:00:00 " + zone + `] "-" 200 1` + "\n" }
	check[struct{ Time time.Time }](t, line("+0100")+line("+0200"), input.Options{}, "2026-03-29T09:00:00Z|2026-03-29T08:00:00Z")
}

func TestKeysThatMatchEachOtherStayApart(t *testing.T) {
	type ids struct {
		Camel *int `json:"userId"`
		Snake *int `json:"user_id"`
	}
	check[ids](t, `{"userId":1,"user_id":2}`+"\n"+`{"userId":3}`, input.Options{}, "1 2|3 <nil>")
	check[ids](t, "userId\n3\n", input.Options{}, "3 <nil>")
}

// A piece in the middle of these cannot tell from its own surroundings whether it is within quotes.
func TestCutsFarFromAnyQuote(t *testing.T) {
	rows := strings.Repeat("b,2\n", 50_000)
	for _, text := range []string{"k,n\n\"" + rows + "\",1\n" + rows, "k,n\n" + rows + strings.Repeat("\"\n\"\n", 20_000) + rows} {
		whole := read[[]string](text, input.Options{}, len(text))
		if cut := read[[]string](text, input.Options{}, 30_011); !slices.Equal(cut, whole) || len(whole) < 50_002 {
			t.Errorf("%d records became %d", len(whole), len(cut))
		}
	}
}

// A countingMemory notes the furthest byte that was read.
type countingMemory struct {
	memory
	furthest *int64
}

func (m countingMemory) Open(input.File) (input.Handle, error) { return m, nil }

func (m countingMemory) ReadAt(p []byte, offset int64) (int, error) {
	*m.furthest = max(*m.furthest, offset+int64(len(p)))
	return m.memory.ReadAt(p, offset)
}

func TestAQuoteThatIsNeverClosedFailsWithinTheLimit(t *testing.T) {
	text := "k,n\na,1\n\"" + strings.Repeat(strings.Repeat("b", 997)+",2\n", 4*MaxQuoted/1000)
	var furthest int64
	file := input.File{Name: "in", Size: int64(len(text))}
	in := input.Reader{Piece: input.Piece{File: &file, End: 10}, Store: countingMemory{memory{strings.NewReader(text)}, &furthest}, Meter: progress.NewMeter()}
	err := Read(in, Request{Columns: []Want{{Name: "k"}}}, Visitor{Rows: func(*Batch) error { return nil }})
	if err == nil || !strings.Contains(err.Error(), "in:3") || !strings.Contains(err.Error(), "16 MiB") || furthest > 5*MaxQuoted/2 {
		t.Errorf("after %d bytes: %v", furthest, err)
	}
}

func TestNothingIsAllocatedForEachRecord(t *testing.T) {
	if !sys.HasBytesOf {
		t.Skip("without package unsafe, each cell that is unescaped must be copied")
	}
	const rows = 50_000
	for _, text := range []string{
		"client,bytes\n" + strings.Repeat("a,1\n\"b\"\"\",2\n", rows/2), strings.Repeat(`{"client":"a\n","x":[{}],"bytes":1}`+"\n", rows),
		strings.Repeat(`a - - [02/Jan/2026:10:00:00 +0100] "GET / HTTP/1.1" 200 1`+"\n", rows),
		strings.Repeat(`client="a\n" bytes=1`+"\n", rows), "[" + strings.Repeat(`{"client":"a","bytes":1},`, rows-1) + `{"client":"","bytes":1}]`,
	} {
		var row struct {
			Client string
			Bytes  int64
		}
		decoder, _ := decode.New(reflect.ValueOf(&row).Elem(), input.RecordOptions{})
		file, seen := input.File{Size: int64(len(text))}, 0
		in := input.Reader{Piece: input.Piece{File: &file, End: file.Size}, Store: memory{strings.NewReader(text)}, Meter: progress.NewMeter()}
		var err error
		allocations := testing.AllocsPerRun(1, func() {
			err = Read(in, decoder.Request, Visitor{Rows: func(b *Batch) (err error) {
				for i := 0; i < b.Rows && err == nil; i++ {
					err, seen = decoder.Set(b, i), seen+1
				}
				return err
			}})
		})
		if err != nil || seen != 2*rows || allocations > rows/20 {
			t.Errorf("%.30q: %v allocations for %d records (%v)", text, allocations, seen/2, err)
		}
	}
}
