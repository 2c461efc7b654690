package datetime

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"mapreduce/mr/internal/data/number"
)

var spellings = map[string][]string{
	"2026-01-05T00:00:00Z": {"2026-01-05", " 2026-1-5\t", "2026/01/05", "2026.01.05", "2026-W02-1", "2026W021",
		"2026-005", "5 Jan 2026", "5-JAN-2026", "Jan 5, 2026", "Monday, January 5 2026", "05.01.2026", "5.1.2026",
		"2026-01-04T24:00", "2026-01-04T23:59:60Z", "Jan 5, 2026, 12:00 AM"},
	"2026-01-05T21:30:00Z": {"2026-01-05T21:30:00Z", "2026-01-05t21:30:00z", "2026-01-05 21:30", "20260105T213000Z",
		"2026-01-05T21.5", "2026-01-05 21:30:00 UTC", "2026-01-05T22:30:00+01", "2026-01-05 16:00:00 -0530",
		"2026-01-05 22:30:00 +0100 CET", "Mon, 05 Jan 2026 21:30:00 GMT", "05/Jan/2026:22:30:00 +0100",
		"5 Jan 2026 9:30pm", "Mon Jan  5 21:30:00 UTC 2026", "05.01.2026 21:30", "2026-01-05T21:30:30+00:00:30"},
	"1969-12-31T23:59:59.5Z": {"1969-12-31T23:59:59.5Z", "1969-12-31 23:59:59,500", "31/12/1969 23:59:59.5",
		"12/31/1969 11:59:59.5 PM", "1969-12-31T23:59:59.5000009999Z"},
	"2026-05-05T00:00:00Z": {"05/05/2026"},
}

func TestSpellings(t *testing.T) {
	var p Parser
	for want, texts := range spellings {
		for _, text := range texts {
			micros, err := p.Micros(text)
			if got := string(AppendTimestamp(nil, micros, nil)); err != nil || got != want {
				t.Errorf("%q is %s, %v; want %s", text, got, err, want)
			}
		}
	}
	got, err := p.Time("2026-01-05T00:00:00.123456789Z")
	if err != nil || got.Nanosecond() != 123456789 {
		t.Errorf("nanoseconds: %v, %v", got, err)
	}
}

func TestWhatIsNoTime(t *testing.T) {
	var p Parser
	for _, text := range []string{"monday", "20260105", "2026", "2026-01", "2026.005", "2026-02-29", "2026-13-01",
		"2026-01-05 09", "2026-01-05T", "2026-01-05T24:01", "2026-01-05 13:00 PM", "2026-01-05 09:00 CST", "1.2.3.4",
		"2026-01-05T09:00:00.Z", "2026-01-05T09:00:61", "2025-W53-1", "2026-366", "13/13/2026", "00/05/2026",
		"5/1/26", "Janet 5, 2026", "2026-01/05", "2026-01-05 09:00+25:00", "2026.1.5"} {
		if _, err := p.Micros(text); err != ErrNotTime || ShapeOf(text) != 0 {
			t.Errorf("%q gives %v, and the shape %b", text, err, ShapeOf(text))
		}
	}
	if _, err := p.Micros(" "); err != number.ErrBlank {
		t.Errorf("a blank gives %v", err)
	}
}

func TestOrderOfDayAndMonth(t *testing.T) {
	for _, c := range []struct {
		text   string
		parser Parser
		shape  Shape
		want   string
	}{
		{"05/01/2026", Parser{}, EitherOrder, ErrAmbiguous.Error()},
		{"05/01/2026", Parser{DayFirst: true}, EitherOrder, "2026-01-05"},
		{"5-1-2026 9:00", Parser{MonthFirst: true}, EitherOrder | HasClock, "2026-05-01"},
		{"13/01/2026", Parser{MonthFirst: true}, OnlyDayFirst, errNotMonthFirst.Error()},
		{"01/13/2026", Parser{DayFirst: true}, OnlyMonthFirst, errNotDayFirst.Error()},
		{"05.01.2026", Parser{MonthFirst: true}, 0, "2026-01-05"},
	} {
		micros, err := c.parser.Micros(c.text)
		got := string(AppendDate(nil, micros, nil))
		if err != nil {
			got = err.Error()
		}
		if got != c.want || ShapeOf(c.text) != IsTime|c.shape {
			t.Errorf("%q is %s with the shape %b; want %s", c.text, got, ShapeOf(c.text), c.want)
		}
	}
}

func TestLiteralsInAZone(t *testing.T) {
	p := Parser{Zone: load(t, "America/New_York")}
	for text, want := range map[string]string{
		"2026":             "2026-01-01",
		"2026-07":          "2026-07-01",
		"2026-03-01 09":    "2026-03-01T09:00:00-05:00",
		"2026-03-08 2:30":  "2026-03-08T03:30:00-04:00",
		"2026-11-01 01:30": "2026-11-01T01:30:00-05:00",
		"1800-01-01 00:00": "1800-01-01T00:00:00-04:56:02",
	} {
		micros, isDate, err := p.Literal(text)
		got := AppendTimestamp(nil, micros, p.Zone)
		if isDate {
			got = AppendDate(nil, micros, p.Zone)
		}
		if err != nil || string(got) != want {
			t.Errorf("%q is %s, %v; want %s", text, got, err, want)
		}
	}
}

func load(t *testing.T, name string) *time.Location {
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func TestAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"UTC", "Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo"} {
		location := load(t, name)
		zone := NewZone(location)
		for i := range 20000 {
			micros := r.Int64N(150*365*Day) - 50*365*Day
			if name == "UTC" && i%2 == 0 {
				micros = r.Int64N(9990*365*Day) - 1968*365*Day
			}
			want := time.UnixMicro(micros).In(location)
			text := string(AppendTimestamp(nil, micros, location))
			back, err := new(Parser).Micros(text)
			if text != want.Format(time.RFC3339Nano) || back != micros || err != nil {
				t.Fatalf("%v prints as %s, which reads as %d, %v", want, text, back, err)
			}
			local := zone.Local(micros)
			days := DayOf(local)
			year, week := ISOWeek(days)
			wantYear, wantWeek := want.ISOWeek()
			if year != wantYear || week != wantWeek || Weekday(days) != int(want.Weekday()) {
				t.Fatalf("%v is day %d of week %d of %d", want, Weekday(days), week, year)
			}
			if instant := zone.Instant(local); instant < micros || zone.Local(instant) != local {
				t.Fatalf("the clock of %v resolves to %v", want, time.UnixMicro(instant))
			}
		}
	}
}

// FuzzShortcut holds Micros and ShapeOf, which have a shortcut, to Time, which has none.
func FuzzShortcut(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		var p Parser
		micros, err := p.Micros(text)
		want, wantErr := p.Time(text)
		isTime := err == nil || err == ErrAmbiguous
		if err != wantErr || err == nil && micros != want.UnixMicro() || isTime != (ShapeOf(text) != 0) {
			t.Errorf("%q: Micros gives %d, %v; Time %v, %v; ShapeOf %b",
				text, micros, err, want, wantErr, ShapeOf(text))
		}
	})
}

func BenchmarkMicros(b *testing.B) {
	for _, text := range []string{"2026-01-05", "2026-01-05T09:30:00.123Z", "05/Jan/2026:22:30:00 +0100"} {
		b.Run(text, func(b *testing.B) {
			var p Parser
			for b.Loop() {
				if _, err := p.Micros(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestCommonDatesAreThoseOfPackageTime(t *testing.T) {
	check := func(text string) {
		_, err := time.Parse(time.DateOnly, text)
		if count, _ := CommonShapes([]string{text}); (count == 1) != (err == nil) {
			t.Errorf("%q counts as %d dates, but package time says %v", text, count, err)
		}
	}
	for _, year := range []string{"1900", "2000", "2024", "2026"} {
		for day := range 1440 {
			check(fmt.Sprintf("%s-%02d-%02d", year, day/100, day%100))
		}
	}
	for place := range len(time.DateOnly) {
		for b := range 256 {
			text := []byte("2024-01-15")
			text[place] = byte(b)
			check(string(text))
		}
	}
}
