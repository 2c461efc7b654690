package output

import (
	"strings"
	"testing"

	"mapreduce/mr/internal/data/shuffle"
)

func TestFormats(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct {
		layout           Layout
		key, value, want string
	}{
		{Layout{Format: Text}, "k", "a b", "k a b\n"},
		{Layout{Format: Text}, "k", "", "k\n"},
		{Layout{Format: Text, Lab: true}, "k", "", "k \n"},
		{Layout{Format: Text, Lab: true}, "k\n", "a\nb", "k\n a\nb\n"},
		{Layout{Format: Text}, "k\n", "v", refused},
		{Layout{Format: Text}, "k", "a\nb", refused},
		{Layout{Format: TSV}, "k k", "a\tb", "k k\ta\tb\n"},
		{Layout{Format: TSV}, "k\tk", "v", refused},
		{Layout{Format: TSV, Lab: true}, "k", "a\nb", refused},
		{Layout{Format: ValueOnly}, "k\n", "v", "v\n"},
		{Layout{Format: JSONL}, "k\n\xff", "12", `{"Key":"k\n\udcff","Value":"12"}` + "\n"},
		{Layout{Format: JSONL, Values: shuffle.Int64}, "k", "12", `{"Key":"k","Value":12}` + "\n"},
		{Layout{Format: JSONL, Values: shuffle.Float64}, "k", "+Inf", `{"Key":"k","Value":"+Inf"}` + "\n"},
	} {
		line, err := c.layout.appendLine(nil, c.key, c.value)
		if err != nil && strings.Contains(err.Error(), "-format jsonl") {
			line = []byte(refused)
		}
		if string(line) != c.want {
			t.Errorf("%+v of %q and %q is %q (%v), want %q", c.layout, c.key, c.value, line, err, c.want)
		}
	}
}
