package record_test

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// A logKind is some ways to read a log, and pieces from which to make one. The first two pieces may start it.
type logKind struct {
	ways   []flags
	pieces []string
}

// fuzzLogs holds logs to their unsplit results. Beside the kind, the choice picks one of its ways, and whether the
// log may grow, has -multiline, has comments, and is read by name.
func fuzzLogs(f *testing.F, kinds ...logKind) {
	r := rand.New(rand.NewPCG(2, 2))
	for kind := range kinds {
		pieces := append(kinds[kind].pieces, "\n", "\n", "\r\n", "\r", " ", `"`, `\`, "#", "\ufeff", "\tat a\n")
		for range *logSeeds {
			text := pieces[r.IntN(2)]
			for range r.IntN(10) {
				text += pieces[r.IntN(len(pieces))]
			}
			f.Add(text, uint8(kind), uint8(r.Uint32()))
		}
	}
	f.Fuzz(func(t *testing.T, text string, kind, choice uint8) {
		ways := kinds[int(kind)%len(kinds)].ways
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
		// Pieces of one byte are cut everywhere at once. The larger ones hold several records.
		for _, split := range []int{1, size/3 + 1, size/2 + 1} {
			if cut := file.records(split); !slices.Equal(cut, whole) {
				t.Fatalf("%+v in pieces of %d\n got %q\nwant %q", file, split, cut, whole)
			}
		}
	})
}

var logSeeds = flag.Int("logs", 25, "how many random logs of each kind are read at every splitting")

func formats(names ...string) (ways []flags) {
	for _, name := range names {
		ways = append(ways, flags{Format: name})
	}
	return ways
}

func FuzzLogs(f *testing.F) {
	described := []flags{
		{Template: `$time [$a] "$b" $message`}, {Template: `%h %t "%r" %b`},
		{Template: `$host$uri$is_args$args $upstream_addr x`}, {Pattern: `^(?P<time>\S+) \[(?P<a>.*?)\](?P<message> .*)?`},
	}
	fuzzLogs(f,
		logKind{append(formats("", "lines"), flags{Format: "lines", Skip: 2}),
			[]string{"10:00:00 a\n", "It is so, they say.\n", "a,b\n", ","}},
		logKind{formats("", "logfmt"), []string{"a=1 b=2\n", `a="x \"y" line=3` + "\n", "a=", "bare", "="}},
		logKind{formats("", "syslog"),
			[]string{"Dec 31 10:00:00 h a[1]: x\n", `<13>1 2026-01-05T10:00:00Z h a - - [i k="]"] x` + "\n", "<13>", "Jan  1 "}},
		logKind{formats("", "access", "alb", "s3"),
			[]string{hit + ` "r" "a" 1` + "\n", albLine + "\n", s3Line + "\n", hit, `\x22`}},
		logKind{formats("", "w3c"),
			[]string{"#Fields: a b\n", "#Version: 1.0\n#Fields: time\n", "1 2\n", "1\t-\n", `"x ""y"`}},
		logKind{described,
			[]string{`10:00:00 [a] "b" c` + "\n", `h [05/Jan/2026:10:00:00 +0100] "GET" -` + "\n", "h/p?q a, b x\n", "[", "] "}},
	)
}

func FuzzWrappers(f *testing.F) {
	ways := append(formats("", "lines", "jsonl", "logfmt"), flags{Template: "$time $message"})
	fuzzLogs(f,
		logKind{ways, []string{
			cri("stdout P", "10:00:00 a"), cri("stderr F", "10:00:00 b"), cri("stdout F", "c"), cri("stderr P", "a=1"),
			cri("stdout F", ""), cri("stderr F", `{"a":1}`), cri("stdout F", "#"),
		}},
		logKind{ways, []string{
			docker("stdout", `{"a":`), docker("stderr", "10:00:00 d\n"), docker("stdout", "1}\n"), docker("stderr", "e"),
			docker("stderr", "\n"),
		}},
		logKind{ways, []string{"a-1  | 10:00:00 x\n", "b-1  | 10:00:00 y\n", "a-1  | more\n", "b-1  |\n", "Attaching to a-1\n"}},
	)
}

// FuzzLogfmt holds the quick way through usual lines, which is never taken with -comment, to the general one.
func FuzzLogfmt(f *testing.F) {
	seed(f, "a=1 b=2\n", `a="x y" b=2`+"\n", "a=1", " b=", `"`, `"x"`, `\`, " ", "\t", "\r", "\n", "\n", " A=3", `a\=1 b=2`+"\n", "=", "\ufeff")
	f.Fuzz(func(t *testing.T, text string, _ uint8) {
		file := logFile{text: "a=1 b=2\n" + text + "\n" + text + "\n" + strings.Repeat(" ", 16), flags: flags{Format: "logfmt"}}
		file.columns = "a b"
		quick := file.records(len(file.text))
		file.Comment = 1
		if general := file.records(len(file.text)); !slices.Equal(quick, general) && !strings.Contains(text, "\x01") {
			t.Fatalf("%q\n got %q\nwant %q", text, quick, general)
		}
	})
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
