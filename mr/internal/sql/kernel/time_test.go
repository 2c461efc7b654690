package kernel

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A timeCall is a function's name and its arguments. An argument starts with a letter for its kind, as in
// "T 2026-01-05 09:00", "D 2026-01-05", "I 1 day", "N 5" or "S month".
type timeCall []string

var timeKinds = map[byte]vector.Kind{
	'T': vector.Timestamp, 'D': vector.Date, 'I': vector.Interval, 'N': vector.Number, 'S': vector.Text,
}

func timeTestZone(t testing.TB, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Skip("the time zone database is not installed: ", err)
	}
	return zone
}

// bind returns the call's overload, and its arguments as constants.
func (c timeCall) bind(t testing.TB, zone *time.Location) (Overload, Call) {
	call := Call{Env: Env{Zone: zone}}
	var kinds []vector.Kind
	for _, argument := range c[1:] {
		kind, text := timeKinds[argument[0]], argument[2:]
		v := &vector.Vector{}
		var err error
		switch {
		case kind.IsTime():
			v.MakeInts(1, 0)[0], err = (&datetime.Parser{Zone: zone}).Micros(text)
		case kind == vector.Number:
			v.MakeWides(1)[0], err = value.Parse(text, number.Point)
			v.Narrow()
		default:
			v.MakeTexts(1)[0] = text
		}
		if err != nil {
			t.Fatalf("%q: %v", c, err)
		}
		kinds = append(kinds, kind)
		call.Types = append(call.Types, vector.Computed(kind))
		call.Constants = append(call.Constants, v)
	}
	overloads := Overloads(c[0])
	i := slices.IndexFunc(overloads, func(o Overload) bool { return slices.Equal(o.Takes, kinds) })
	if i < 0 {
		t.Fatalf("%q has no overload", c)
	}
	return overloads[i], call
}

// run returns the call's result as text, with a time in UTC, or its error.
func (c timeCall) run(t *testing.T, zone *time.Location) (string, vector.Kind) {
	overload, call := c.bind(t, zone)
	kind := overload.Gives.Kind
	k, err := overload.Make(call)
	if mistake, isMistake := errors.AsType[*ArgumentError](err); isMistake {
		return fmt.Sprintf("argument %d: %v", mistake.Argument, err), kind
	}
	f := &Frame{Rows: 1, Args: call.Constants, Out: &vector.Vector{}}
	k(f)
	switch {
	case len(f.Failures) > 0:
		return f.Failures[0].Cause.Error(), kind
	case f.Out.IsNull(0):
		return "NULL", kind
	case kind == vector.Date:
		return string(datetime.AppendDate(nil, f.Out.Ints[0], zone)), kind
	case kind == vector.Timestamp:
		return string(datetime.AppendTimestamp(nil, f.Out.Ints[0], nil)), kind
	case kind == vector.Number:
		return string(f.Out.Number(0).Append(nil)), kind
	}
	return f.Out.Texts[0], kind
}

func TestTimeEdges(t *testing.T) {
	text, err := os.ReadFile("testdata/time.txt")
	if err != nil {
		t.Fatal(err)
	}
	zone := timeTestZone(t, "America/New_York")
	for line := range strings.Lines(string(text)) {
		call, want, isCase := strings.Cut(strings.TrimSpace(line), " => ")
		if !isCase {
			continue
		}
		got, _ := timeCall(strings.Split(call, " | ")).run(t, zone)
		if start, isCut := strings.CutSuffix(want, "..."); got != want && !(isCut && strings.HasPrefix(got, start)) {
			t.Errorf("%s gives %s; want %s", call, got, want)
		}
	}
}

// A NULL's row holds an arbitrary value, on which no kernel may panic.
func TestTimeKernelsBearWithAnyValue(t *testing.T) {
	ints := []int64{math.MinInt64, math.MaxInt64, -1, 0, 1 << 40, -1 << 60}
	intervals := []string{"", "-2147483647 months", "2147483647 days", "9223372036854775807 us", "1 day", "x"}
	zone := timeTestZone(t, "Europe/Berlin")
	for _, function := range timeFunctions {
		for _, overload := range function.Overloads {
			call := Call{Env: Env{Zone: zone}, Constants: make([]*vector.Vector, len(overload.Takes))}
			f := &Frame{Rows: len(ints) * len(ints), Out: &vector.Vector{}}
			for i, kind := range overload.Takes {
				v := &vector.Vector{}
				for row := range f.Rows {
					pick := (row + i*(row/len(ints))) % len(ints)
					v.Ints = append(v.Ints, ints[pick])
					v.Texts = append(v.Texts, intervals[pick])
				}
				if !vector.Computed(kind).IsHeldAsText() {
					v.Form = vector.Ints
				}
				if kind == vector.Text {
					call.Constants[i] = &vector.Vector{Texts: []string{[]string{"month", "%c %a %B %j %p %z"}[i]}}
				}
				call.Types = append(call.Types, vector.Computed(kind))
				f.Args = append(f.Args, v)
			}
			k, err := overload.Make(call)
			if err != nil {
				t.Fatalf("%s: %v", function.Names[0], err)
			}
			if k(f); f.Out.Len() != f.Rows {
				t.Errorf("%s gives %d rows for %d", function.Names[0], f.Out.Len(), f.Rows)
			}
		}
	}
}

func TestDateTruncSeesEachNewDay(t *testing.T) {
	overload, call := timeCall{"date_trunc", "S month", "T 2026-01-05"}.bind(t, time.UTC)
	k, _ := overload.Make(call)
	f := &Frame{Rows: 4, Args: []*vector.Vector{nil, {Ints: []int64{0, 1, -1, 0}}}, Out: &vector.Vector{}}
	k(f)
	if want := []int64{0, 0, -31 * datetime.Day, 0}; !slices.Equal(f.Out.Ints, want) {
		t.Errorf("got %v; want %v", f.Out.Ints, want)
	}
}

func TestStrftimeSharesOnlyEqualTexts(t *testing.T) {
	overload, call := timeCall{"strftime", "T 2026-11-01 00:40", "S %H%z"}.bind(t, timeTestZone(t, "America/New_York"))
	k, _ := overload.Make(call)
	f := &Frame{Rows: 6, Args: []*vector.Vector{{}}, Out: &vector.Vector{}}
	for row := range f.Args[0].MakeInts(f.Rows, 0) {
		f.Args[0].Ints[row] = call.Constants[0].Ints[0] + int64(row)*30*datetime.Minute
	}
	k(f)
	if got, want := strings.Join(f.Out.Texts, " "), "00-04 01-04 01-04 01-05 01-05 02-05"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

// randomTimeCalls favors the ends of months and the days on which clocks change.
func randomTimeCalls(r *rand.Rand, zone *time.Location) []timeCall {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	instant := func() string {
		at := time.Date(1950+r.IntN(85), time.Month(1+r.IntN(12)), 1, 0, 0, 0, 0, zone)
		if _, change := at.ZoneBounds(); r.IntN(2) == 0 && !change.IsZero() {
			at = change
		}
		at = at.Add(time.Duration(r.IntN(200)-100)*30*time.Minute + time.Duration(r.IntN(2)*r.IntN(1e9))*1000)
		return "T " + at.UTC().Format(time.RFC3339Nano)
	}
	date := func() string { return "D " + instant()[2:12] }
	interval := func() string {
		return fmt.Sprintf("I %d months %d days %d minutes",
			r.IntN(2)*(r.IntN(40)-20), r.IntN(2)*(r.IntN(10)-5), r.IntN(2)*(r.IntN(4000)-2000))
	}
	longUnits := []string{"day", "week", "month", "quarter", "year", "decade", "century"}
	unit := "S " + pick(append(longUnits, "minute", "second", "ms")...)
	part := timeParts[r.IntN(len(timeParts))].names[0]
	return []timeCall{
		{part, instant()}, {"date_part", "S " + part, instant()},
		{"date_part", "S " + pick("year", "hr", "ms"), interval()},
		{"date_trunc", "S " + pick(append(longUnits, "isoyear", "minute")...), instant()},
		{"date_diff", unit, instant(), instant()}, {"date_sub", unit, instant(), instant()},
		{"time_bucket", "I " + pick("5 minutes", "7 hours", "1 day", "2 weeks", "1 month", "5 months"), instant()},
		{pick("+", "-"), instant(), interval()}, {"-", instant(), instant()}, {"-", date(), date()},
		{pick("+", "-"), date(), "N 45"}, {pick("+", "-"), interval(), interval()},
		{pick("*", "/"), interval(), "N " + pick("3", "7", "0.37", "-1.5")},
		{pick("last_day", "dayname", "monthname", "epoch_ms", "epoch_us"), instant()},
		{"epoch_us", date()}, {"epoch_ms", interval()},
		{"strftime", instant(), "S %a %A %w %u %-d %b %B %y %G %V %I %p %f %g %z %Z %j %U %W %c %%"},
	}
}

// sql returns a DuckDB expression for the text that run gives for a result of that kind.
func (c timeCall) sql(kind vector.Kind, zone string) string {
	var arguments []string
	for _, a := range c[1:] {
		form := map[byte]string{'T': "timestamptz '%s'", 'D': "date '%s'", 'I': "interval '%s'", 'N': "%s", 'S': "'%s'"}
		arguments = append(arguments, fmt.Sprintf(form[a[0]], a[2:]))
	}
	if c[0] == "time_bucket" {
		arguments = append(arguments, "'"+zone+"'")
	}
	call := fmt.Sprintf(`"%s"(%s)`, c[0], strings.Join(arguments, ", "))
	if kind == vector.Timestamp {
		return "replace(make_timestamp(epoch_us(" + call + "))::varchar, ' ', 'T') || 'Z'"
	}
	return call
}

func TestTimeAgreesWithDuckDB(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not installed")
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"UTC", "America/New_York", "Europe/Berlin", "Asia/Kolkata"} {
		zone := timeTestZone(t, name)
		script := []string{"set timezone = '" + name + "'"}
		var results []string
		for range 15 {
			for _, call := range randomTimeCalls(r, zone) {
				result, kind := call.run(t, zone)
				results = append(results, result)
				script = append(script, "select "+call.sql(kind, name))
			}
		}
		command := exec.Command("duckdb", "-list", "-noheader", "-bail")
		command.Stdin = strings.NewReader(strings.Join(script, ";\n") + ";\n")
		output, err := command.CombinedOutput()
		wanted := strings.Split(strings.TrimSpace(string(output)), "\n")
		if err != nil || len(wanted) != len(results) {
			t.Fatalf("duckdb: %v: %s", err, output)
		}
		for i, got := range results {
			if got != wanted[i] {
				t.Errorf("in %s, %s gives %s; want %s", name, script[i+1], got, wanted[i])
			}
		}
	}
}

func BenchmarkTimeGrouping(b *testing.B) {
	const at = "T 2026-01-05"
	for _, name := range []string{"UTC", "Europe/Berlin"} {
		for _, c := range []timeCall{{"date_trunc", "S hour", at}, {"date_trunc", "S month", at}, {"hour", at},
			{"time_bucket", "I 5 minutes", at}, {"strftime", at, "S %Y-%m-%d %H:%M"}} {
			overload, call := c.bind(b, timeTestZone(b, name))
			k, _ := overload.Make(call)
			f := &Frame{Rows: vector.MaxRows, Out: &vector.Vector{}}
			for _, constant := range call.Constants {
				v := &vector.Vector{}
				v.Repeat(constant, f.Rows)
				for row := range v.Ints {
					v.Ints[row] += int64(row) * datetime.Second
				}
				f.Args = append(f.Args, v)
			}
			b.Run(name+" "+c[0]+" "+c[1], func(b *testing.B) {
				for b.Loop() {
					k(f)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*f.Rows), "ns/row")
			})
		}
	}
}
