package isotime

import (
	"testing"
	"time"
)

func TestTimes(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-02": "00:00:00", "2026-01-02 10:30": "10:30:00", "2026-01-02T10:30:05.25": "10:30:05.25", "2026-01-02 10:30:00+01": "09:30:00",
		"2026-01-02 10:30:00 -0130": "12:00:00", " 2026-01-02T10:30:00+01:00 ": "09:30:00", "2026-01-02T10:30Z": "10:30:00", "02/01/2026": "", "2026-02-30": "", "2026-01-02x10:30": "",
	} {
		if got, err := Parse(text); (err != nil) != (want == "") || err == nil && got.Format(time.RFC3339Nano) != "2026-01-02T"+want+"Z" {
			t.Errorf("%q is %v (%v), want %s", text, got, err, want)
		}
	}
}
