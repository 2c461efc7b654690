package record_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// fuzzLog holds a log to its unsplit result, at every size of piece. The choice picks one of the ways to read it,
// and whether it has -multiline, may grow, has comments, and is read by name.
func fuzzLog(f *testing.F, ways []flags, pieces ...string) {
	r := rand.New(rand.NewPCG(2, 2))
	pieces = append(pieces, "\n", "\n", "\r\n", "\r", " ", `"`, `\`, "#", "\ufeff", "\tat a\n")
	for range 25 {
		var text string
		for range r.IntN(10) {
			text += pieces[r.IntN(len(pieces))]
		}
		f.Add(pieces[r.IntN(2)]+text, uint8(r.Uint32()))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		file := logFile{text: text[:min(len(text), 600)], flags: ways[int(choice>>4)%len(ways)], mayGrow: choice&1 != 0}
		file.Multiline = choice&2 != 0
		if choice&4 != 0 {
			file.Comment = '#'
		}
		if choice&8 != 0 {
			file.columns = "a time message stream extra line"
		}
		size := len(file.text)
		whole := file.records(size)
		// Pieces of one byte are cut everywhere at once. The others start with whole records before them.
		for _, split := range []int{1, 7, size/3 + 1, size/2 + 1} {
			if cut := file.records(split); !slices.Equal(cut, whole) {
				t.Fatalf("%+v in pieces of %d\n got %q\nwant %q", file, split, cut, whole)
			}
		}
	})
}

func in(formats ...string) (ways []flags) {
	for _, format := range formats {
		ways = append(ways, flags{Format: format})
	}
	return ways
}

func FuzzLines(f *testing.F) {
	fuzzLog(f, append(in("", "lines"), flags{Format: "lines", Skip: 2}), "10:00:00 a\n", "It is so, they say.\n", "a,b\n", ",")
}

func FuzzLogfmt(f *testing.F) {
	fuzzLog(f, in("", "logfmt"), "a=1 b=2\n", `a="x \"y" line=3`+"\n", "a=", "bare", "=")
}

func FuzzSyslog(f *testing.F) {
	fuzzLog(f, in("", "syslog"), "Dec 31 10:00:00 h a[1]: x\n", `<13>1 2026-01-05T10:00:00Z h a - - [i k="]"] x`+"\n", "<13>", "Jan  1 ")
}

func FuzzServerLogs(f *testing.F) {
	fuzzLog(f, in("", "access", "alb", "s3"), hit+` "r" "a" 1`+"\n", albLine+"\n", s3Line+"\n", hit, `\x22`)
}

func FuzzW3C(f *testing.F) {
	fuzzLog(f, in("", "w3c"), "#Fields: a b\n", "#Version: 1.0\n#Fields: time\n", "1 2\n", "1\t-\n", `"x ""y"`)
}

func FuzzLayoutsAndPatterns(f *testing.F) {
	ways := []flags{
		{Template: `$time [$a] "$b" $message`}, {Template: `%h %t "%r" %b`}, {Template: `$host$uri$is_args$args $upstream_addr x`},
		{Pattern: `^(?P<time>\S+) \[(?P<a>.*?)\](?P<message> .*)?`},
	}
	fuzzLog(f, ways, `10:00:00 [a] "b" c`+"\n", `h [05/Jan/2026:10:00:00 +0100] "GET" -`+"\n", "h/p?q a, b x\n", "[", "] ")
}

func FuzzWrappers(f *testing.F) {
	fuzzLog(f, append(in("", "lines", "jsonl", "logfmt"), flags{Template: "$time $message"}),
		cri("stdout P", "10:00:00 a"), docker("stdout", `{"a":`), cri("stderr F", "10:00:00 b"), cri("stdout F", "c"),
		cri("stderr P", "a=1"), cri("stdout F", ""), docker("stdout", "1}\n"), docker("stderr", "10:00:00 d\n"))
}

func FuzzCompose(f *testing.F) {
	fuzzLog(f, in("", "lines"), "a-1  | 10:00:00 x\n", "b-1  | 10:00:00 y\n", "a-1  | more\n", "b-1  |\n", "Attaching to a-1\n")
}

func FuzzJSONDocument(f *testing.F) {
	seed(f, `[{"a":1}`, `,{"a":[`, `]}`, `,{"a":"\u00e9"}`, `]`, `]`, "\n", `,`, `{}`, `7`)
	f.Add("[{\"a\":\n{\"a\":1}} ,\n{}]", uint8(0))
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		file := logFile{text: text, flags: flags{Format: "json"}, columns: "line"}
		whole := file.records(len(text))
		if cut := file.records(1 + int(choice)); !slices.Equal(cut, whole) {
			t.Fatalf("%q in pieces\n got %q\nwant %q", text, cut, whole)
		}
		if !strings.HasPrefix(text, "[") || !utf8.ValidString(text) || isSpecial(text) {
			return
		}
		// It fails exactly if package json does, and otherwise finds the same elements.
		var elements []json.RawMessage
		err := json.NewDecoder(strings.NewReader(text)).Decode(&elements)
		hasFailed := len(whole) > 0 && strings.HasPrefix(whole[len(whole)-1], "FAILED")
		if err != nil && !hasFailed || json.Valid([]byte(text)) && (hasFailed || len(whole) != len(elements)) {
			t.Fatalf("%q gave %q, and package json %q (%v)", text, whole, elements, err)
		}
		for i := 0; err == nil && i < len(elements); i++ {
			hasOwnLine := strings.ContainsAny(text, `nN\`)
			if isObject := elements[i][0] == '{'; isObject && !hasOwnLine && whole[i] != string(elements[i]) ||
				!isObject && !strings.HasPrefix(whole[i], "BAD") {
				t.Fatalf("%q gave %q, and package json %q", text, whole, elements)
			}
		}
	})
}
