package kernel

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"mapreduce/mr/internal/sql/vector"
)

func TestListFunctions(t *testing.T) {
	const list = `json:[1.0, "a\"]", null, [2, {"k": ","}]]`
	checkTextCases(t, [][]string{
		{"element", list, "#1", "literal:1.0"}, {"element", list, "#2", `a"]`}, {"element", list, "#3", "NULL"},
		{"element", list, "#-1", `literal:[2, {"k": ","}]`}, {"element", list, "#0", "NULL"},
		{"element", list, "#5", "NULL"}, {"element", list, "#-5", "NULL"}, {"element", list, "k", "NULL"},
		{"element", " [7]", "#1", "literal:7"}, {"element", "[é]", "#2", "é"}, {"element", "abc", "#9", ""},
		{"element", `json:{"a":{"b":1},"\u0062" : true}`, "b", "literal:true"},
		{"element", `json:{"a":1}`, "#1", "NULL"},
		{"element", "{a", "a", "NULL"},
		{"slice", list, "#2", "#-2", `literal:["a\"]",null]`}, {"slice", list, "#3", "#1", "literal:[]"},
		{"slice", "héllo", "#0", "#2", "hé"}, {"slice", "héllo", "#-2", "#9", "lo"},
		{"list_value", "[]"}, {"list_value", "#1.5", `"`, "NULL", "json:[1]", `[1.5,"\"",null,[1]]`},
		{"len", list, "#4"}, {"len", `literal:{"a":1}`, "#1"}, {"len", "literal:[ ]", "#0"}, {"len", "[1]", "#3"},
		{"list_contains", list, "#1", "#1"}, {"list_contains", list, "#2", "#0"}, {"list_contains", list, `a"]`, "#1"},
		{"list_contains", `["01"]`, "1", "#0"}, {"list_contains", "abc", "a", "fails: is not a list"},
		{"contains", "json:[12]", "#1", "#0"}, {"contains", `literal:["ab"]`, "ab", "#1"},
		{"array_to_string", `json:[1,null,"a"]`, "-", "1-a"}, {"array_to_string", "json:[]", "-", ""},
		{"array_to_string", "json:[null]", "-", "NULL"},
	})
}

func TestJSONFunctions(t *testing.T) {
	const doc = `{"a": [{"b": "x y"}, {"b": 2}, {}], "n": null, "c.d": -1, "e/": "\ud83d\ude00\n\udcff"}`
	checkTextCases(t, [][]string{
		{"json_extract", doc, "a", `literal:[{"b":"x y"},{"b":2},{}]`}, {"json_extract", doc, "n", "NULL"},
		{"json_extract", doc, "$.a[0].b", `literal:"x y"`}, {"json_extract", doc, "/a/1/b", "literal:2"},
		{"json_extract", doc, "$.a[#-2].b", "literal:2"}, {"json_extract", doc, "c.d", "literal:-1"},
		{"json_extract", doc, `$."c.d"`, "literal:-1"}, {"json_extract", doc, "$.z.y", "NULL"},
		{"json_extract", doc, "$.a[*].b", `literal:["x y",2]`}, {"json_extract", doc, "$.z[*]", "literal:[]"},
		{"json_extract", "[1,2]", "#-1", "literal:2"}, {"json_extract", "[1,2]", "1", "NULL"},
		{"json_extract", `literal:"x"`, "a", "NULL"}, {"json_extract", `{"a":1`, "a", "fails: is not valid JSON"},
		{"json_extract", doc, "$a", "refused: the path is not a JSON path"},
		{"json_extract_string", doc, "/e~1", "😀\n\xff"}, {"json_extract_string", doc, "n", "NULL"},
		{"json_extract_string", doc, "$.a[1]", `{"b":2}`},
		{"json_extract_string", doc, "$.a[*].b", `literal:["x y","2"]`},
		{"json_keys", doc, `["a","n","c.d","e/"]`}, {"json_keys", doc, "a", "[]"}, {"json_keys", doc, "z", "NULL"},
		{"json_keys", doc, "$.*", "refused: the path has a *"},
		{"json_extract_string", "[[1, 2]]", "$[*]", `literal:["[1,2]"]`},
		{"json_array_length", doc, "a", "#3"}, {"json_array_length", doc, "#0"},
		{"json_type", doc, "OBJECT"}, {"json_type", doc, "c.d", "BIGINT"}, {"json_type", "1", "UBIGINT"},
		{"json_type", "1e2", "DOUBLE"}, {"json_type", `literal:"a"`, "VARCHAR"},
		{"json_valid", " 1 ", "#1"}, {"json_valid", "", "#0"}, {"json_valid", "[1,]", "#0"},
	})
}

func TestAppendJSONRespellsLiterals(t *testing.T) {
	for text, want := range map[string]string{
		"+5": "5", ".5": "0.5", "-.5e+3": "-0.5e+3", "1.": "1", "1.E2": "1E2",
		"007": "7", " 0.50 ": "0.50", "True": "true",
		"FALSE": "false",
		"inf":   `"inf"`, "-inf": `"-inf"`, "nan": `"nan"`, "1e": `"1e"`, ".": `"."`, "": `""`, "[1]": "[1]",
	} {
		if got := string(AppendJSON([]byte("x"), text, vector.Literal)); got != "x"+want {
			t.Errorf("%q gives %s, want x%s", text, got, want)
		}
	}
}

func TestElementsReadsWhatAppendJSONWrites(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 1000 {
		list := []byte("[")
		var want, got []string
		for range r.IntN(5) {
			text, mark := "", vector.Mark(r.IntN(3))
			switch mark {
			case vector.Plain:
				text = randomJoin(r, 5, `"`, `\`, ",", "]", "\n", "\x01", "\xff", "😀", "u", " ")
			case vector.Literal:
				text = []string{"-1.5e3", "true", `[ "]", [] ]`, `{"a": "\\"}`}[r.IntN(4)]
			}
			list = append(AppendJSON(appendListComma(list), text, mark), randomJoin(r, 1, " ", "\n")...)
			want = append(want, fmt.Sprint(mark, " ", text))
		}
		list = append(list, ']')
		for text, mark := range Elements(string(list)) {
			got = append(got, fmt.Sprint(mark, " ", text))
		}
		if !json.Valid(list) || !slices.Equal(got, want) {
			t.Fatalf("%s has %q, want %q", list, got, want)
		}
	}
	for _, text := range []string{"", "1", `{"a":1}`, `"[1]"`} {
		for element := range Elements(text) {
			t.Errorf("%q has the element %q", text, element)
		}
	}
}
