package kernel

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// textArgument makes a vector of some equal rows from a test's notation: NULL, #5 for a number, json:[1] for a list
// or an object, literal:5 for a Dynamic value that is no string, field:5 for a field of a number column, and
// anything else for a text.
func textArgument(notation string, rows int) (*vector.Vector, vector.Type) {
	var one, all vector.Vector
	t := vector.Computed(vector.Text)
	one.MakeTexts(1)[0] = notation
	if digits, ok := strings.CutPrefix(notation, "#"); ok {
		t.Kind = vector.Number
		one.MakeWides(1)[0], _ = value.Parse(digits, number.Point)
		one.Narrow()
	} else if raw, ok := strings.CutPrefix(notation, "json:"); ok {
		t.Kind = vector.JSON
		one.Texts[0] = raw
	} else if raw, ok := strings.CutPrefix(notation, "literal:"); ok {
		t = vector.Dynamic
		one.Texts[0] = raw
		one.SetMark(0, vector.Literal)
	} else if typed, ok := strings.CutPrefix(notation, "field:"); ok {
		t = vector.Type{Kind: vector.Number, Field: true}
		one.Texts[0] = typed
	} else if notation == "NULL" {
		one.SetNull(0)
	}
	all.Repeat(&one, rows)
	return &all, t
}

// callOnTexts returns the last of three equal rows, in the notation of textArgument, or "fails: " or "refused: "
// and a cause. It returns false if no overload fits.
func callOnTexts(name string, args []string, areConstant bool) (string, bool) {
	const rows = 3
	call := Call{Env: Env{Zone: time.UTC}, Constants: make([]*vector.Vector, len(args))}
	f := Frame{Rows: rows, Out: &vector.Vector{}}
	for i, arg := range args {
		v, t := textArgument(arg, rows)
		f.Args = append(f.Args, v)
		call.Types = append(call.Types, t)
		if areConstant {
			call.Constants[i], _ = textArgument(arg, 1)
		}
	}
	at := slices.IndexFunc(Overloads(name), func(o Overload) bool {
		fits := len(args) >= len(o.Takes)-o.Optional && (o.Variadic || len(args) <= len(o.Takes))
		for i := 0; fits && i < len(args); i++ {
			kind := o.Takes[min(i, len(o.Takes)-1)]
			fits = kind == Any || kind == call.Types[i].Kind
		}
		return fits
	})
	if at < 0 {
		return "", false
	}
	overload := Overloads(name)[at]
	k, err := overload.Make(call)
	if err != nil {
		return "refused: " + err.Error(), true
	}
	k(&f)
	const row = rows - 1
	switch {
	case !overload.SeesNulls && slices.Contains(args, "NULL"):
		return "NULL", true
	case len(f.Failures) > 0:
		return "fails: " + f.Failures[0].Cause.Error(), true
	case f.Out.IsNull(row):
		return "NULL", true
	case f.Out.Form == vector.Ints:
		return "#" + strconv.FormatInt(f.Out.Ints[row], 10), true
	case f.Out.Mark(row) == vector.Literal:
		return "literal:" + f.Out.Texts[row], true
	}
	return f.Out.Texts[row], true
}

// checkTextCases takes cases that are each a function's name, its arguments and the result. For an error, the start
// of the result is enough.
func checkTextCases(t *testing.T, cases [][]string) {
	t.Helper()
	for _, c := range cases {
		name, args, want := c[0], c[1:len(c)-1], c[len(c)-1]
		isError := strings.HasPrefix(want, "fails: ") || strings.HasPrefix(want, "refused: ")
		got, fits := callOnTexts(name, args, true)
		if !fits || got != want && !(isError && strings.HasPrefix(got, want)) {
			t.Errorf("%s%q = %q (an overload fits: %v), want %q", name, args, got, fits, want)
		}
		// Only options and escapes have to be constants.
		varying, _ := callOnTexts(name, args, false)
		if !isError && varying != want && !strings.HasSuffix(varying, "must be a text in single quotes") {
			t.Errorf("%s%q of columns = %q, want %q", name, args, varying, want)
		}
	}
}

func TestTextFunctions(t *testing.T) {
	checkTextCases(t, [][]string{
		{"||", "a", "é", "aé"}, {"concat", "NULL", "a", "b", "ab"},
		{"concat_ws", ",", "NULL", "a", "", "NULL", "b", "a,,b"}, {"concat_ws", "NULL", "a", "NULL"},
		{"lower", "@AZ[İ\xffΣ", "@az[i\xffσ"}, {"upper", "`az{ßǆ\xff", "`AZ{ẞǄ\xff"},
		{"length", "12345678é\xff", "#10"}, {"length", "#1.25", "#4"},
		{"length", "field:+1.50", "#5"}, {"list_value", "field:+5", "[5]"}, {"strlen", "é", "#2"},
		{"substr", "hello", "#0", "#2", "h"}, {"substr", "héllo", "#-7", "#4", "hé"},
		{"substr", "hello", "#3", "#-2", "he"}, {"substr", "héllo", "#9", "#-6", "llo"},
		{"substr", "héllo", "#-4", "éllo"}, {"substr", "héllo", "#2.0", "éllo"},
		{"substr", "a", "#1.5", "fails: is not a whole"}, {"substr", "a", "#4294967297", "fails: is not a whole"},
		{"left", "héllo", "#-2", "hél"}, {"left", "é", "#9", "é"}, {"right", "héllo", "#-2", "llo"},
		{"right", "héllo", "#4", "éllo"}, {"right", "abc", "#0", ""}, {"right", "abc", "#9", "abc"},
		{"trim", "\u00a0 a\t\u3000", "a\t"}, {"ltrim", "éxaé", "xé", "aé"}, {"rtrim", " a ", " a"},
		{"lpad", "a", "#6", "éy", "éyéyéa"}, {"rpad", "a", "#4", "éy", "aéyé"}, {"lpad", "héllo", "#3", "", "hél"},
		{"rpad", "a", "#-1", "x", ""}, {"lpad", "a", "#3", "", "fails: cannot pad"},
		{"lpad", "a", "#2000000000", "x", "fails: would be longer"},
		{"repeat", "ab", "#2", "abab"}, {"repeat", "a", "#-1", ""}, {"repeat", "", "#2000000000", ""},
		{"repeat", "ab", "#524289", "fails: would be longer"},
		{"reverse", "abc", "cba"}, {"reverse", "ae\u0301🇩🇪🇫🇷\xff", "\xff🇫🇷🇩🇪e\u0301a"},
		{"replace", "aaa", "aa", "b", "ba"}, {"replace", "abc", "", "x", "abc"},
		{"replace", strings.Repeat("a", 1<<15), "a", strings.Repeat("b", 1<<15), "fails: would be longer"},
		{"prefix", "abc", "ab", "#1"}, {"suffix", "abc", "ab", "#0"}, {"contains", "[12]", "2]", "#1"},
		{"strpos", "héllo", "l", "#3"}, {"instr", "a", "", "#1"}, {"instr", "a", "b", "#0"},
		{"split_part", "a,b", ",", "#0", ""}, {"split_part", "a,b", ",", "#-2", "a"},
		{"split_part", "a,b", ",", "#3", ""},
		{"split_part", "héj", "", "#-2", "é"}, {"split_part", "aaa", "aa", "#-1", "a"},
		{"split", `a,",`, ",", `["a","\"",""]`}, {"split", "hé", "", `["h","é"]`}, {"split", "", "", `[""]`},
		{"split", "a,b", "NULL", `["a,b"]`}, {"split", "NULL", ",", "NULL"},
		{"md5", "abc", "900150983cd24fb0d6963f7d28e17f72"},
		{"sha256", "abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
		{"ascii", "éa", "#233"}, {"ascii", "", "#0"}, {"chr", "#233", "é"}, {"chr", "#55296", "fails: is not the code"},
	})
}

func TestPrintf(t *testing.T) {
	checkTextCases(t, [][]string{
		{"printf", "100%%", "100%"}, {"printf", "%3s|%-3s|%.2s", "é", "#1", "héllo", "  é|1  |hé"},
		{"printf", "%05d|%+d|% d|%.3ld|%,d", "#-42", "#1", "#5", "#5", "#-1234567", "-0042|+1| 5|005|-1,234,567"},
		{"printf", "%x|%#X|%o|%b|%c", "#-1", "#255", "#8", "#5", "#233", "ffffffffffffffff|0XFF|10|101|é"},
		{"printf", "%f|%.2f|%,.2f|%08.2f", "#1", "#2.675", "#1234.891", "#-1.5", "1.000000|2.67|1,234.89|-0001.50"},
		{"printf", "%e|%g|%G", "#12345.678", "#1234567", "#1e-10", "1.234568e+04|1.23457e+06|1E-10"},
		{"printf", "%2$s %1$d", "12", "b", "b 12"},
		{"printf", "%d", "#1.5", "fails: is not a whole"}, {"printf", "%d", "abc", "fails: is not a number"},
		{"printf", "%d %d", "#1", "refused: the format has more"},
		{"printf", "%99999d", "#1", "refused: the format has an unknown"},
	})
}

func randomJoin(r *rand.Rand, most int, parts ...string) string {
	var joined strings.Builder
	for range r.IntN(most + 1) {
		joined.WriteString(parts[r.IntN(len(parts))])
	}
	return joined.String()
}

// A kernel may meet any value, even damaged JSON under a mark that promises better, in a row that is NULL.
func TestTextKernelsBearWithAnyArguments(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	argument := func() string {
		if r.IntN(3) == 0 {
			return "#" + strconv.Itoa(r.IntN(9)-4)
		}
		return randomJoin(r, 1, "json:", "literal:", "literal:{", "$", "", "", "") + randomJoin(r, 6,
			"[", "]", "{", "}", `"`, `"a"`, ":", ",", `\`, `\ud83d`, "1", "é", "\xff",
			"%", "%d", ".", "*", " ", "/", "(a)")
	}
	for _, function := range slices.Concat(textFunctions, listFunctions, logFunctions) {
		calls := 0
		for range 1000 {
			args := []string{argument(), argument(), argument(), argument()}[:1+r.IntN(4)]
			if _, fits := callOnTexts(function.Names[0], args, r.IntN(2) == 0); fits {
				calls++
			}
		}
		if calls == 0 && function.Overloads != nil {
			t.Errorf("%s was never called", function.Names[0])
		}
	}
}
