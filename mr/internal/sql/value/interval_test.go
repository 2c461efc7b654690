package value

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestParseInterval(t *testing.T) {
	notInterval, tooLong := ErrNotInterval.Error(), ErrLongInterval.Error()
	for text, want := range map[string]string{
		"1.5 months": "1 month 15 days", "1.55 decades": "15 years 6 months", "1.5 weeks": "10 days 12:00:00",
		"1.5 quarters": "4 months 15 days", "1.5 us": "00:00:00.000002", "-1 DAY 2 hours": "-1 day 02:00:00",
		"2 hours ago": "-02:00:00", "@ 1 day": "1 day", "5.5": "00:00:05.5", "1h30m": "01:30:00",
		"100:00": "100:00:00", "-14 months": "-1 year -2 months", "0 days": "00:00:00",
		"P1D": notInterval, "1 day 5": notInterval, "1:60:00": notInterval, "ago": notInterval, "@": notInterval,
		"999999999 years": tooLong, "9999999999999 hours": tooLong, "2147483647 days 1 day": tooLong,
	} {
		v, err := ParseInterval(text)
		got := string(v.Append(nil))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gives %q; want %q", text, got, want)
		}
	}
}

func TestIntervalReadsBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		v := Interval{int32(r.Uint32()) >> r.IntN(40), int32(r.Uint32()) >> r.IntN(40), int64(r.Uint64()) >> r.IntN(70)}
		if back, err := ParseInterval(string(v.Append(nil))); back != v || err != nil {
			t.Fatalf("%+v prints as %s, which reads as %+v, %v", v, v.Append(nil), back, err)
		}
	}
}

func TestIntervalTotalMicros(t *testing.T) {
	for v, want := range map[Interval]int64{{1, -29, -1}: 86400e6 - 1, {Months: math.MaxInt32}: math.MaxInt64} {
		if got := v.TotalMicros(); got != want {
			t.Errorf("%+v is %d; want %d", v, got, want)
		}
	}
}
