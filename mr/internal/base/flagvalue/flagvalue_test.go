package flagvalue

import "testing"

func TestSizes(t *testing.T) {
	const refused = 0
	for text, want := range map[string]int64{
		"1": 1, "12B": 12, "4k": 4096, "4KiB": 4096, "4kB": 4000, "64 MiB": 64 << 20, "1.5G": 3 << 29, "2Ti": 2 << 40,
		"": refused, "0": refused, "-1K": refused, "M": refused, "1,5G": refused,
		"1e3": refused, "4KK": refused, "9999999T": refused,
	} {
		if got, err := Size(1)(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
}
