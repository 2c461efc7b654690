package record_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/input"
	. "mapreduce/mr/internal/data/record"
)

// A logFile is a text, and how it is read.
type logFile struct {
	text string
	flags
	modified string // a date; the default is in June 2026
	mayGrow  bool
	// columns are the names to ask for, with spaces between. With none, the shape is Surveyed.
	columns string
}

func (f logFile) request() (request Request) {
	for _, name := range strings.Fields(f.columns) {
		request.Columns = append(request.Columns, Want{Name: name, Optional: true})
	}
	if request.Columns == nil {
		request.Shape = Surveyed
	}
	return request
}

func (f logFile) file() *input.File {
	modified, err := time.Parse(time.DateOnly, f.modified)
	if err != nil {
		modified = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	}
	return &input.File{Name: "in", Size: int64(len(f.text)), ModTime: modified.UnixNano(), MayGrow: f.mayGrow}
}

func (f logFile) layout() (*Layout, error) {
	return Prepare(f.file(), memory{strings.NewReader(f.text)}, with(f.flags), f.request())
}

// records returns the file's records and faults, from pieces of some size, and then what is told of it.
func (f logFile) records(split int) (records []string) {
	file, store, request := f.file(), memory{strings.NewReader(f.text)}, f.request()
	_, err := Prepare(file, store, with(f.flags), request)
	var told []string
	for start := 0; start < len(f.text) && err == nil; start += split {
		in := input.Reader{
			Piece: input.Piece{File: file, Start: int64(start), End: int64(min(start+split, len(f.text)))},
			Store: store, Meter: progress.NewMeter(), Options: with(f.flags), Transient: true,
		}
		in.Note = func(n input.Note) {
			if n.Caution {
				told = append(told, slices.Repeat([]string{"TOLD " + n.Text}, max(int(n.Rows), 1))...)
			}
		}
		err = Read(in, request, Visitor{
			Bad: func(at *input.Position, cause error) error {
				records = append(records, fmt.Sprintf("BAD %v: %v", at, cause))
				return nil
			},
			Rows: func(b *Batch) error {
				for row := range b.Rows {
					records = append(records, showRow(b, row))
				}
				return nil
			},
		})
	}
	if err != nil {
		return append(records, "FAILED "+err.Error())
	}
	slices.Sort(told)
	return append(records, told...)
}

func showRow(b *Batch, row int) string {
	var cells []string
	for _, column := range b.Columns {
		cells = append(cells, map[Kind]string{Missing: "<none>", Null: "<null>"}[column.Kinds[row]]+column.Text[row])
	}
	if b.Columns == nil {
		for _, field := range b.Fields(row) {
			cells = append(cells, field.Name+"="+map[Kind]string{Null: "<null>"}[field.Kind]+field.Text)
		}
	}
	return strings.Clone(strings.Join(cells, ";"))
}

// check reads the file at every size of piece. In want, "…" stands for any text.
func (f logFile) check(t *testing.T, want ...string) {
	t.Helper()
	pattern := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(want, "\x1e")), "…", "[^\x1e]*") + "$")
	for split := len(f.text); split > len(f.text)/100; split -= 1 + split/4 {
		if got := f.records(split); !pattern.MatchString(strings.Join(got, "\x1e")) {
			t.Errorf("%.300q in pieces of %d\n got %.300q\nwant %q", f.text, split, got, want)
			return
		}
	}
}

const (
	hit       = `192.0.2.1 - - [05/Jan/2026:10:00:00 +0100] "GET /a HTTP/1.1" 200 5`
	appLayout = `$day $clock $level [$thread] $logger: $message`
	albLine   = `h2 2026-01-05T10:00:00.186641Z app/shop/50dc 192.0.2.1:2817 - 0.000 -1 -1 503 - 34 366 ` +
		`"GET https://shop.test:443/a b HTTP/2.0" "say \x22hi\x22" TLS_AES_128 TLSv1.3 arn:group "Root=1-5" "shop.test" "-" 0 ` +
		`2026-01-05T10:00:00.100000Z "forward" "-" "-" "-" "-" "-" "-" TID_1 "-" "-" "-"`
	s3Line = `79a5 photos [05/Jan/2026:10:00:00 +0000] 192.0.2.3 - 3E57 REST.GET.OBJECT a.jpg "GET /a.jpg HTTP/1.1" 404 ` +
		`NoSuchKey 243 - 42 - "-" "a "quoted"agent" - s9lz= SigV4 ECDHE AuthHeader photos.s3.test TLSv1.2 - Yes`
)

func TestEachFormatIsFoundFromItsFirstLines(t *testing.T) {
	for text, want := range map[string]string{
		hit + "\n":                       "an access log",
		albLine + "\n":                   "a load balancer's log",
		s3Line + "\n":                    "a bucket's log",
		"level=info msg=\"a, b\" done\n": "logfmt",
		"<34>1 - h app - - - a, b\n":     "syslog",
		"2026-01-05T10:00:00.5+01:00 h sshd[7]: a, b\n":                      "syslog",
		"#Version: 1.0\n#Fields: date time\n":                                "a W3C log",
		"[\n]\n":                                                             "JSON",
		"{\n \"a\": 1\n}\n":                                                  "JSON",
		`{"log":"a","other":1}` + "\n":                                       "JSON Lines",
		cri("stdout F", `{"a":1}`):                                           "JSON Lines from Kubernetes",
		docker("stdout", "a=1 b=2\n"):                                        "logfmt from Docker",
		"web-1  | listening on 80\n":                                         "lines from Compose",
		"db  | 2026-01-05 10:00:00 UTC up\n":                                 "lines from Compose",
		"2026-01-05T10:00:00Z INFO main: a\n":                                "lines",
		"Jan  5 10:00:00 ERROR db: down\n":                                   "lines",
		"HOME=/root\nSHELL=/bin/sh\n":                                        "lines",
		"retrying with a=1 and b=2\n":                                        "lines",
		"[2026-01-05 10:00:00] a, b\n":                                       "lines",
		"[1] started, at last\n[2] stopped\n":                                "lines",
		"sku-1  | 5\nsku-2  | 6\n":                                           "CSV with '|'",
		"name  | note\nbox-1 | very big\nbox-2 | too small\nbox-3 | so so\n": "CSV with '|'",
	} {
		layout, err := logFile{text: text}.layout()
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got, _, _ := strings.Cut(layout.String(), ", "); got != "read as "+want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
}

func TestProseAndUnknownLogsAreLines(t *testing.T) {
	for _, text := range []string{
		"The tide was out, and the boats lay on the mud.\nNobody came, so we went home.\n",
		"\n\nThe Harbour\n\nIt rained all day.\n\n\nIt rained all night.",
		"Dear all,\nthe mast cost 1,200 pounds, or so\nand the sail 3,400 more; sorry\n",
		"\"Wait,\" she said, and left\nHe waited, and waited\n",
		"\"Wait for me\nshe said.\n",
		"One long day, then another one\nwent by without wind, or any rain at all\nand so, we rowed all the way home\n",
		"2026-01-05 10:00:00,123 INFO started\n2026-01-05 10:00:01,456 WARN slow\n",
		"2026-01-05 10:00:00,123 - app - ERROR - failed\nTraceback (most recent call last):\n  File \"a.py\", line 1, in f\n    f(a,b)\nValueError: no\n",
		"2026-01-05 10:00:00, Info    CBS    Loaded the stack from its folder\n2026-01-05 10:00:01, Info    CSI    Began to do the work now\n",
		"2026/01/05 10:00:00 [error] 7#7: *1 open() failed, client: 192.0.2.1, server: a\n",
		"2026-01-05 10:00:00.123 | INFO | main:run:5 - started\n2026-01-05 10:00:01.123 | INFO | main:run:9 - done\n",
		"[Mon Jan 05 10:00:00.123456 2026] [core:notice] [pid 7] started, at last\n",
		"I0105 10:00:00.123456       1 main.go:5] ports 80,443\nI0105 10:00:01.123456       1 main.go:9] hosts a,b\n",
		"260105 100000 148 INFO dfs.Node: block 1 ends\n260105 100001 149 INFO dfs.Node: sent to a,b\n260105 100002 150 INFO dfs.Node: idle\n",
		"INFO [web,7f3a] started\nWARN [web,8e2b] slow\n",
		"INFO started\nWARN slow\n",
		"Exception in thread main: no\n\tat a.B.c(B.java:1)\n\tat a.B.d(B.java:2)\n",
		"# Sizes\n\nThese are ours.\n\n| name | size |\n| a | 1 |\n| b | 2 |\n",
		"#!/bin/sh\nfor i in 1 2; do\n\techo $i | cat\ndone\n",
	} {
		f := logFile{text: text, columns: "other"}
		count := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
		if layout, err := f.layout(); err != nil || layout.Format != Lines {
			t.Errorf("%q is %v (%v)", text, layout, err)
			continue
		}
		f.check(t, slices.Repeat([]string{"<none>"}, count)...)
	}
}

func TestATableIsNeverLines(t *testing.T) {
	for _, text := range []string{
		"id,name\n", "id, name\n", "a,b\nc\nd\ne\n", ",a,b\n0,1,2\n", "\ta\n1\t2\n", "a,\nb,\n",
		"When did you first hear of us?,What did you think of it all?\nLast week.,It was good.\n",
		"id,comment\n1,It broke, sadly.\n2,Fine.\n",
		"name, note\nann, She likes to sail on Sundays.\nbo, He would rather stay at home.\n",
		"first name, last name\nAnn Marie, Lee\nBo, de la Roy\n",
		"2026-01-05 10:00:00,5,6\n2026-01-05 10:00:01,7,8\n",
		"2026-01-05 10:00:00,123,6\n2026-01-05 10:00:01,456,8\n",
		"2026-01-05 10:00:00, 5, 6\n2026-01-05 10:00:01, 7, 8\n",
		"2026-01-05 10:00:00 +01,5\n2026-01-05 10:00:01 +01,7\n",
		"2026-01-05 10:00:00\tINFO\tThe server has started at last.\n2026-01-05 10:00:01\tWARN\tIt is slow.\n",
		"time,message\n2026-01-05 10:00:00 CET,The server has started.\n2026-01-05 10:00:01 CET,It is slow.\n",
		"when and what,n\n2026-01-05 10:00:00 launch of it,5\n2026-01-05 11:00:00 landing of it,6\n",
		"Exported by the shop on Monday, as you asked.\nIt may be incomplete.\nid,total\n1,5\n",
		"\"It was a long day, and wet.\",\"So was the next.\"\n\"Then it cleared.\",\"At last.\"\n",
		"text\tlabel\nThe soup was cold, and late.\tbad\nAll was well.\tgood\n",
	} {
		if layout, err := (logFile{text: text}).layout(); err == nil && !layout.Format.IsTable() ||
			err != nil && strings.Contains(err.Error(), "-in lines") {
			t.Errorf("%q is %v (%v)", text, layout, err)
		}
	}
}

func TestALoneCREndsNoLineOfALog(t *testing.T) {
	forged := hit + ` "-" "x` + "\r" + hit + `"` + "\r\n"
	logFile{text: forged + hit + "\r\n", columns: "bytes agent"}.check(t, "5;x\r"+strings.ReplaceAll(hit, `"`, "…"), "5;<null>")
	logFile{text: "a=1 b=\"x\ra=2\"\n", columns: "a"}.check(t, "1")
	logFile{text: "10:00:00 got a\r10:00:01 b\r\n\r\n", columns: "line"}.check(t, "10:00:00 got a\r10:00:01 b", "")
	logFile{text: "<13>Jan  5 10:00:00 h a: x\r<13>Jan  5 10:00:00 h b: y\n", columns: "program"}.check(t, "a", "TOLD…")
}

func TestLogfmt(t *testing.T) {
	logFile{text: `a=1 msg="x \"y\"\n\u00e9" empty= ok` + "\t" + `url=/p?q=1 a.b=2` + "\n\na=1 b=2\n"}.
		check(t, "a=1;msg=x \"y\"\né;empty=;ok=true;url=/p?q=1;a.b=2", "a=1;b=2")
	logFile{text: "a=1 b=2\nb=3 a=4 a=5\nc=6 d=7\npanic: no\na=\"open\n", columns: "a line"}.check(t,
		"1;a=1 b=2", "5;b=3 a=4 a=5", "<none>;c=6 d=7", "BAD in:4…no key=value…-multiline…", "BAD in:5…never closed…")
	logFile{text: "a=1 line=7\na=2 b=3\n", columns: "line"}.check(t, "7", "<none>")
	logFile{text: "a=1 msg=no\n\tat x=1\n\na=2 b=3\n", flags: flags{Multiline: true}}.check(t, "a=1;msg=no\n\tat x=1", "a=2;b=3")
}

func TestLogfmtWithABackslashInAKeyOrAHugeLine(t *testing.T) {
	logFile{text: strings.Repeat(`a\b=1 c="2 3"`+"\n", 5), columns: "c"}.check(t, slices.Repeat([]string{"2 3"}, 5)...)
	huge := logFile{text: "a=1 b=2\n" + `a=2 b="` + strings.Repeat(" ", 2<<20) + "\"\n" + strings.Repeat("a=3 b=4\n", 4)}
	huge.columns = "a"
	if got := strings.Join(huge.records(len(huge.text)), ""); got != "123333" {
		t.Errorf("got %.300q", got)
	}
}

func TestSyslog(t *testing.T) {
	for line, want := range map[string]string{
		`<165>1 2026-01-05T10:00:00.003-07:00 h.test app 87 ID1 [a@1 k="]\""][b@1] ` + "\ufeffup": "2026-01-05T17:00:00.003Z;h.test;app;87;local4;notice;up",
		`<0>1 - - - - - -`: "<null>;<null>;<null>;<null>;kern;emerg;",
		`2026-01-05T10:00:00.5+01:00 h kernel: [1.5] a`: "2026-01-05T09:00:00.5Z;h;kernel;<null>;<null>;<null>;[1.5] a",
	} {
		logFile{text: line + "\n", columns: "time host program pid facility severity message"}.check(t, want)
	}
	logFile{text: "<34>Jan  5 10:00:00 h su[9]: no\nFeb 30 10:00:00 h a: b\nJan 15 10:00:00 h -- MARK --\n"}.check(t,
		"time=2026-01-05T10:00:00;host=h;program=su;pid=9;facility=auth;severity=crit;message=no;line=<34>Jan…",
		"BAD in:2…does not exist…", "time=…;program=<null>;…message=-- MARK --;…", "TOLD…start in 2026…")
}

func TestSyslogTakesItsYearFromTheFile(t *testing.T) {
	const text = "Dec 31 23:59:59 h a: x\nDec 30 10:00:00 h a: late\nJan  1 00:00:00 h a: y\n"
	fingerprints := map[string]bool{}
	for _, modified := range []string{"2026-01-01", "2026-01-02", "2026-05-20", "2026-12-28"} {
		f := logFile{text: text, modified: modified, columns: "time"}
		f.check(t, "2025-12-31T23:59:59", "2025-12-30T10:00:00", "2026-01-01T00:00:00", "TOLD…2025…")
		layout, _ := f.layout()
		fingerprints[layout.Fingerprint()] = true
	}
	if len(fingerprints) != 2 {
		t.Errorf("the layout must stay the same for months, for the sake of updates, but there are %d", len(fingerprints))
	}
	logFile{text: "Feb  1 10:00:00 h a: x\nJan 20 10:00:00 h a: y\n", modified: "2026-01-20", columns: "time"}.
		check(t, "2025-02-01T10:00:00", "2026-01-20T10:00:00", "TOLD…")
}

func TestFieldsWithNoNameAreExtra(t *testing.T) {
	logFile{text: hit + ` 0.1 "r" "a" "x \"y\"" - rt="1 2"` + "\n" + hit + "\n", columns: "agent extra"}.
		check(t, `a;["0.1","x \"y\"",null,"rt=\"1 2\""]`, "<null>;[]")
	logFile{text: albLine + " new\n", columns: "time client_ip client_port target_ip request_url user_agent conn_trace_id extra"}.
		check(t, `2026-01-05T10:00:00.186641Z;192.0.2.1;2817;<null>;https://shop.test:443/a b;say "hi";TID_1;["new"]`)
	logFile{text: s3Line + "\n79a5 photos\n", columns: "time requester key http_status user_agent acl_required extra"}.
		check(t, `2026-01-05T10:00:00Z;<null>;a.jpg;404;a "quoted"agent;Yes;[]`, "BAD in:2…ends before the field time…")
}

func TestWhatAStarShows(t *testing.T) {
	for text, want := range map[string]string{
		cri("stdout F", hit):       "agent log_time stream / extra line",
		cri("stdout F", "a b"):     "log_time stream line / ",
		cri("stdout F", "a=1 b=2"): "log_time stream / line",
		"It is prose.\n":           "line / ",
		`{"line":5}` + "\n":        " / ",
		`{"at":{"line":5}}` + "\n": " / line",
	} {
		l, err := logFile{text: text}.layout()
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(l.Starred(), " ") + " / " + strings.Join(l.Names[len(l.Starred()):], " ")
		if !strings.HasSuffix(got, want) {
			t.Errorf("%q has %s, want %s", text, got, want)
		}
	}
	check[map[string]string](t, "It is prose.\n", input.Options{}, `map["line":"It is prose."]`)
	check[map[string]string](t, cri("stderr F", "a=1 stream=own"), input.Options{},
		`map["a":"1" "log_time":"2026-01-05T10:00:00Z" "stream":"own"]`)
}

func TestAClosedRequestMeetsNewFieldsInEveryOpenFormat(t *testing.T) {
	for _, text := range []string{
		"a=1 b=2\na=1 c=2\n", `[{"a":1},{"c":2}]`, "#Fields: a\n1\n#Fields: a c\n1 2\n",
		cri("stdout F", `{"a":1}`) + cri("stdout F", `{"c":1}`),
	} {
		file := logFile{text: text}.file()
		in := input.Reader{Piece: input.Piece{File: file, End: file.Size}, Store: memory{strings.NewReader(text)}, Meter: progress.NewMeter()}
		rows := 0
		err := Read(in, Request{Columns: []Want{{Name: "a"}, {Name: "b"}}, Closed: true},
			Visitor{Bad: Fault, Rows: func(b *Batch) error { rows += b.Rows; return nil }})
		if rows != 1 || !errors.Is(err, ErrNewField) {
			t.Errorf("%q gave %d rows and %v", text, rows, err)
		}
	}
}

func TestW3C(t *testing.T) {
	logFile{text: "#Software: a server\r\n#Fields: date cs(User-Agent) sc-bytes\r\n2026-01-05 a+b 5\r\n" +
		"2026-01-06  \"say \"\"a b\"\"\" -\r\n2026-01-07 short\r\n#Fields: sc-bytes x-new\r\n7 y\r\n"}.check(t,
		"date=2026-01-05;cs(User-Agent)=a+b;sc-bytes=5", `date=2026-01-06;cs(User-Agent)=say "a b";sc-bytes=<null>`,
		"BAD in:5…2 fields…names 3", "sc-bytes=7;x-new=y")
	logFile{text: "#Version: 1.0\n#Fields: a b c\n1\t\tx y\n"}.check(t, "a=1;b=;c=x y")
	logFile{text: "1 2\n", flags: flags{Format: "w3c"}}.check(t, "FAILED…no line #Fields:…")
}

func TestLayoutsAndPatterns(t *testing.T) {
	const text = "2026-01-05 10:00:00,123 INFO  [main] a.B: up: now\n2026-01-05 10:00:01,456 ERROR [pool 1] a.C: failed\n" +
		"Caused by: it was [not] so: sadly\n\tat a.C.run\n\n2026-01-05 10:00:02,789 INFO  [main] a.B: down\n"
	const trace = "failed\nCaused by: it was [not] so: sadly\n\tat a.C.run"
	logFile{text: text, flags: flags{Template: appLayout, Multiline: true}, columns: "level thread message"}.
		check(t, "INFO;main;up: now", "ERROR;pool 1;"+trace, "INFO;main;down")
	pattern := flags{Pattern: `^\d\S+ \S+ (?P<level>\w+) +\[.*?\] \S+: (?P<message>.*)`}
	logFile{text: text, flags: pattern, columns: "level"}.
		check(t, "INFO", "ERROR", "BAD in:3…not match -pattern at byte 1…-multiline…", "BAD in:4…", "INFO")
	pattern.Multiline = true
	logFile{text: "\tat the.end\n\tat of.one\n" + text, flags: pattern, columns: "message"}.
		check(t, "up: now", trace, "down", "TOLD lines passed over…", "TOLD lines passed over…")
	const misfit = "2026-01-05 10:00:03,000 ERROR no thread"
	logFile{text: misfit + "\n" + text + misfit + "\n", flags: pattern, columns: "message"}.
		check(t, "BAD in:1…", "up: now", trace, "down\n"+misfit, "TOLD lines that begin with a time…")
	logFile{text: "\nbanner\n" + text, flags: flags{Multiline: true}, columns: "line"}.
		check(t, "banner", "2026…now", "2026…"+trace, "2026…down")
	logFile{text: "a,1\n", flags: flags{Template: "$line,$n"}}.check(t, "line=a;n=1")
}

func TestADescriptionThatFitsNoLineSaysWhereTheFirstStops(t *testing.T) {
	const text = "2026-01-05 10:00:00 INFO (main) up\nmore\n"
	logFile{text: text, flags: flags{Template: "$day $clock $level ($thread): $message"}}.check(t,
		"FAILED input in: none of its lines matches -layout. The first stops matching at byte 27:\n"+
			"  2026-01-05 10:00:00 INFO (main) up\n"+
			"                            ^ want thread and then \"): \"")
	logFile{text: text, flags: flags{Pattern: `^\S+ \S+ (?P<n>\d+)`}}.check(t, "FAILED…-pattern…byte 21:…^ want the group n")
	_, err := logFile{text: strings.Repeat(text, 100_000), flags: flags{Template: "<$a>"}}.layout()
	if err == nil || !strings.Contains(err.Error(), "none of its first 104,856 lines") {
		t.Errorf("a long file gave %v", err)
	}
	logFile{text: "2026-01-05 10:", flags: flags{Template: appLayout}, mayGrow: true}.check(t, "TOLD left…")
	logFile{text: text, flags: flags{Template: "$a", Format: "csv"}}.check(t, "FAILED…give one of them")
}

func cri(tags, text string) string { return "2026-01-05T10:00:00Z " + tags + " " + text + "\n" }

func docker(stream, text string) string {
	return fmt.Sprintf(`{"log":%q,"stream":%q,"time":"2026-01-05T10:00:00.5Z"}`+"\n", text, stream)
}

func TestWrappers(t *testing.T) {
	logFile{text: cri("stdout P", `{"a":`) + cri("stderr F", `{"a":2}`) + cri("stdout P", "1") + "junk\n" + cri("stdout F", "}")}.check(t,
		"a=1;log_time=2026-01-05T10:00:00Z;stream=stdout", "a=2;log_time=2026-01-05T10:00:00Z;stream=stderr", "BAD in:4…Kubernetes…")
	logFile{text: docker("stdout", hit[:9]) + docker("stdout", hit[9:]+"\r\n"), columns: "client log_time line"}.
		check(t, "192.0.2.1;2026-01-05T10:00:00.5Z;"+hit)
	logFile{text: docker("stdout", "a b\n"), flags: flags{Format: "json"}, columns: "log"}.check(t, "a b\n")
	logFile{
		text: "Attaching to web-1, db-1\nweb-1  | 10:00:00 failed\ndb-1   | 10:00:00 ready\nweb-1  | \tat a\ndb-1   | more\n" +
			"web-1  | 10:00:01 next\nweb-1 exited with code 1\n",
		flags: flags{Multiline: true},
	}.check(t, "service=web-1;line=10:00:00 failed\n\tat a", "service=db-1;line=10:00:00 ready\nmore",
		"service=web-1;line=10:00:01 next", "TOLD remarks…", "TOLD remarks…")

	unfinished := logFile{text: cri("stdout P", "hal") + cri("stderr F", "whole"), columns: "line"}
	unfinished.check(t, "hal", "whole", "TOLD read its last line…")
	unfinished.mayGrow = true
	unfinished.check(t, "whole", "TOLD left its last line…")
}

func TestRecordsOfManyLinesHaveLimits(t *testing.T) {
	long := strings.Repeat(" "+strings.Repeat("x", 1022)+"\n", MaxJoined/1024+1)
	f := logFile{text: "10:00:00 a\n" + long + "10:00:01 b\n", flags: flags{Multiline: true}, columns: "line"}
	for _, split := range []int{len(f.text), 3 << 20} {
		if got := f.records(split); len(got) != 2 || !strings.HasSuffix(got[0], "16 MiB") || got[1] != "10:00:01 b" {
			t.Errorf("in pieces of %d: %.200q", split, got)
		}
	}
	// Lines of one source are joined across 1 MiB of another's, and no further.
	filler := cri("stdout F", "10:00:00 "+strings.Repeat("x", 984))
	for fillers, want := range map[int]int{1023: 1, 1024: 2} {
		f.text = cri("stderr F", "10:00:00 a") + strings.Repeat(filler, fillers) + cri("stderr F", "more")
		f.columns = "stream"
		for _, split := range []int{len(f.text), 1 << 19, 100_000} {
			if got := strings.Count(strings.Join(f.records(split), " "), "stderr"); got != want || len(filler) != 1024 {
				t.Errorf("across %d lines of %d, in pieces of %d: %d records", fillers, len(filler), split, got)
			}
		}
	}
}

func TestALogsLastLineMayStillBeWritten(t *testing.T) {
	for _, f := range []logFile{
		{text: "n=1 a=b\nn=2"}, {text: "#Fields: n\n1\n2"}, {text: "n 1\nn 2", flags: flags{Template: "n $n"}},
		{text: "n 1\nn 2", flags: flags{Pattern: `n (?P<n>\d)`, Multiline: true}},
		{text: cri("stdout F", "n=1 a=b") + strings.TrimSuffix(cri("stdout F", "n=2 a=b"), "\n")},
	} {
		f.columns = "n"
		f.check(t, "1", "2", "TOLD read its last line…")
		f.mayGrow = true
		f.check(t, "1", "TOLD left its last line…")
	}
	logFile{text: "It is prose.\nIt en", columns: "line", mayGrow: true}.check(t, "It is prose.", "It en")
}

func TestEveryFormatThatCanBeNamedIsRead(t *testing.T) {
	for _, format := range input.Formats {
		if title := (&Layout{Format: Format(format)}).String(); title == "read as " {
			t.Errorf("-in %s has no driver", format)
		}
	}
}
