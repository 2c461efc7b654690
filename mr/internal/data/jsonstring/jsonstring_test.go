package jsonstring

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzString(f *testing.F) {
	for _, s := range []string{"", "plain", "eight by", `"`, `\`, `a\"b\\`, "\x00\x1f\x7f", "\t\r\n", "\xff", "\xed\xb2\x80", "é\u2028😀\ufffd", `\udc80`, "sixteen bytes..\"", "seventeen bytes.\\"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		text := string(Append(nil, s))
		var decoded string
		// encoding/json gives U+FFFD for each byte that is not text, and so does a conversion to runes.
		if err := json.Unmarshal([]byte(text), &decoded); err != nil || decoded != string([]rune(s)) || strings.ContainsAny(text, "\r\n") {
			t.Fatalf("%q is written as %s, which encoding/json reads as %q (%v)", s, text, decoded, err)
		}
		if got, rest, ok := Cut(text+`,"x"`, strings.Contains(text, `\`)); !ok || got != s || rest != `,"x"` {
			t.Fatalf("%q is written as %s, and read as %q before %q", s, text, got, rest)
		}
		// As damaged data, it must not crash the reader.
		if _, rest, ok := Cut(`"`+s, true); ok && !strings.HasSuffix(s, rest) {
			t.Fatalf("%q left %q", s, rest)
		}
	})
}
