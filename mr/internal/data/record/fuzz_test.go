package record_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mapreduce/mr/internal/data/input"
	. "mapreduce/mr/internal/data/record"
)

// seed adds random texts of some pieces, which go test tries without -fuzz too.
func seed(f *testing.F, pieces ...string) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 600 {
		var text string
		for range r.IntN(24) {
			text += pieces[r.IntN(len(pieces))]
		}
		f.Add(text, uint8(r.Uint32()))
	}
}

// isSpecial is true of the starts that say something of a whole file, such as a byte order mark.
func isSpecial(text string) bool {
	return text != "" && (text[0] >= 0x80 || text[0] == 0) || strings.Contains(text, "ustar") || slices.ContainsFunc([]string{"PK", "7z", "Rar", "SQL", "Obj", "ARROW", "SEQ", "PAR", "ORC", "\x1f"},
		func(magic string) bool { return strings.HasPrefix(text, magic) })
}

func FuzzCSV(f *testing.F) {
	seed(f, "a", "bc", ",", ",", "\n", "\n", "\r\n", " ", `"`, `""`, `"x,y"`, "\"p\nq\"", ",\"\"\"\",", "\t")
	f.Add("\f", uint8(0))
	f.Fuzz(func(t *testing.T, text string, _ uint8) {
		// Go takes a lone CR for text, and drops the CR of a CRLF within quotes.
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord = -1
		rows, err := reader.ReadAll()
		if err != nil || isSpecial(text) || strings.Count(text, "\r") != strings.Count(text, "\r\n") {
			return
		}
		blank := func(row string) bool { return strings.Trim(strings.ReplaceAll(row, `\t`, ""), `[]" `) == "" }
		var want []string
		for _, row := range rows {
			want = append(want, fmt.Sprintf("%q", row))
		}
		options := with(flags{Format: "csv", Delimiter: ','})
		got := read[[]string](text, options, len(text))
		if got = slices.DeleteFunc(got, blank); strings.ReplaceAll(strings.Join(got, "|"), `\r\n`, `\n`) != strings.ReplaceAll(strings.Join(slices.DeleteFunc(want, blank), "|"), `\r\n`, `\n`) {
			t.Fatalf("%q\n got %s\nwant %s", text, got, want)
		}
		// Reading by name has a quick way of its own, which must agree with reading every field.
		options.Columns = []string{"first", "second"}
		named, all := read[struct{ First, Second string }](text, options, len(text)), read[map[string]string](text, options, len(text))
		for i := range max(len(named), len(all)) {
			var first, second string
			if _, err := fmt.Sscanf(all[i], `map["first":%q "second":%q]`, &first, &second); named[i] != all[i] && (err != nil || named[i] != first+" "+second) {
				t.Fatalf("%q: by name %q, but in all %s", text, named[i], all[i])
			}
		}
	})
}

func FuzzJSON(f *testing.F) {
	seed(f, `{"a":`, `{"a":`, `,"b":`, `,"a":`, `}`, `}`, `[`, `]`, `,`, " ", `"x"`, `"\u00e9\n"`, `"\q"`, `0`, `-1.5e+3`, `01`, `true`, `null`, `{}`, `"`)
	for _, value := range []string{`"x\"y"`, `"\ud83d\ude00"`, `-0.1E5`, `[1,[],{"a":2}]`, `{"a":1}`, `null`, "\"\t\"", `1.`, `tru`, `12`, `012`, `12a`, `12345678`, `123456789012.5`, `["a","b\\"]`, `["a]`} {
		f.Add(`{"z":`+value+` , "a":`+value+`}`, uint8(0))
		f.Add(`{"z":`+value+`,"a key of over sixteen bytes":1,"a":`+value+`}`, uint8(0))
	}
	f.Fuzz(func(t *testing.T, line string, _ uint8) {
		if strings.ContainsAny(line, "\r\n") || strings.Trim(line, " \t") == "" {
			return
		}
		type record struct {
			A *string `mr:"a"`
		}
		// The second time, its keys are expected, and the scanner takes its short cuts. The third time, the block ends with it.
		rows := read[record]("{}\n"+line+"\n"+line+"\n{\"a\":\"some more text\"}\n"+line, with(flags{Format: "jsonl"}), 1<<30)
		got := rows[1]
		for _, again := range []string{rows[2], rows[4]} {
			if again != got && !(strings.HasPrefix(again, "BAD") && strings.HasPrefix(got, "BAD")) {
				t.Fatalf("%q gave %q, and then %q", line, got, again)
			}
		}
		var members map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &members); err != nil || members == nil {
			if !strings.HasPrefix(got, "BAD") {
				t.Fatalf("%q is no JSON object (%v), but gave %q", line, err, got)
			}
			return
		}
		for name := range members {
			if name != "a" && SameName(name, "a") {
				return // Go matches names by other rules.
			}
		}
		want := string(members["a"])
		switch {
		case want == "" || want == "null":
			want = "<nil>"
		case want[0] == '"' && (!utf8.ValidString(want) || strings.Contains(strings.ToLower(want), `\udc`)):
			return // Go replaces bytes that are not UTF-8.
		case want[0] == '"':
			_ = json.Unmarshal(members["a"], &want)
		}
		if got != want {
			t.Fatalf("%q gave %q, want %q", line, got, want)
		}
	})
}

func FuzzSplitting(f *testing.F) {
	seed(f, "k", "n", "k,n\n", "a,1\n", ",", ";", "\t", "\n", "\n", "\r", "\r\n", `"`, `"`, `""`, ",\"", "\",", "k, n\n", " ", "#", `\`, "\ufeff", `{"k":"a"}`, "\x00\x00\x00\x00", "c - - [02/Jan/2026:10:00:00 +0100] \"-\" 200 1\n")
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		options := input.Options{Header: choice&2 != 0, Ends: choice&12 == 0}
		if choice&16 != 0 {
			options.Comment, options.Escape = '#', '\\'
		}
		readAs := read[[]string]
		if choice&1 != 0 {
			readAs = read[struct{ K, N *string }]
		}
		whole := readAs(text, options, len(text))
		for _, split := range []int{1 + len(text)/64, 2 + int(choice>>4) + len(text)/64} {
			if cut := readAs(text, options, split); !slices.Equal(cut, whole) {
				t.Fatalf("%q, with %+v, in pieces of %d\n got %q\nwant %q", text, options, split, cut, whole)
			}
		}
	})
}
