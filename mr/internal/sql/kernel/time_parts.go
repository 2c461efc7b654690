package kernel

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A timePart is a number that can be taken out of a time. It is a function, and also a part for date_part.
type timePart struct {
	names      []string
	about      string
	ofLocal    func(local int64) int64
	ofInterval func(v value.Interval) int64 // nil if intervals have no such part
}

var timeParts = []timePart{
	{[]string{"year"}, "the year", yearOfLocal,
		func(v value.Interval) int64 { return int64(v.Months / 12) }},
	{[]string{"quarter"}, "the quarter, from 1 to 4",
		func(t int64) int64 { return (monthOfLocal(t) + 2) / 3 },
		func(v value.Interval) int64 { return int64(v.Months%12/3 + 1) }},
	{[]string{"month"}, "the month, from 1 to 12", monthOfLocal,
		func(v value.Interval) int64 { return int64(v.Months % 12) }},
	{[]string{"day", "dayofmonth"}, "the day of the month",
		func(t int64) int64 { _, _, day := datetime.Civil(datetime.DayOf(t)); return int64(day) },
		func(v value.Interval) int64 { return int64(v.Days) }},
	{[]string{"hour"}, "the hour, from 0 to 23",
		func(t int64) int64 { return timeSince(t, datetime.Day) / datetime.Hour },
		func(v value.Interval) int64 { return v.Micros / datetime.Hour }},
	{[]string{"minute"}, "the minute of the hour",
		func(t int64) int64 { return timeSince(t, datetime.Hour) / datetime.Minute },
		func(v value.Interval) int64 { return v.Micros % datetime.Hour / datetime.Minute }},
	{[]string{"second"}, "the whole seconds of the minute",
		func(t int64) int64 { return timeSince(t, datetime.Minute) / datetime.Second },
		func(v value.Interval) int64 { return v.Micros % datetime.Minute / datetime.Second }},
	{[]string{"millisecond"}, "the milliseconds of the minute",
		func(t int64) int64 { return timeSince(t, datetime.Minute) / datetime.Millisecond },
		func(v value.Interval) int64 { return v.Micros % datetime.Minute / datetime.Millisecond }},
	{[]string{"microsecond"}, "the microseconds of the minute",
		func(t int64) int64 { return timeSince(t, datetime.Minute) },
		func(v value.Interval) int64 { return v.Micros % datetime.Minute }},
	{[]string{"dayofweek", "weekday"}, "the day of the week, from 0 for Sunday to 6",
		func(t int64) int64 { return int64(datetime.Weekday(datetime.DayOf(t))) }, nil},
	{[]string{"isodow"}, "the day of the week, from 1 for Monday to 7",
		func(t int64) int64 { return int64(datetime.Weekday(datetime.DayOf(t)-1) + 1) }, nil},
	{[]string{"dayofyear"}, "the day of the year, from 1",
		func(t int64) int64 { return datetime.DayOf(t) - datetime.Days(int(yearOfLocal(t)), 1, 0) }, nil},
	{[]string{"week", "weekofyear"}, "the week of the year by ISO 8601",
		func(t int64) int64 { _, week := datetime.ISOWeek(datetime.DayOf(t)); return int64(week) }, nil},
	{[]string{"isoyear"}, "the year to which that week belongs",
		func(t int64) int64 { year, _ := datetime.ISOWeek(datetime.DayOf(t)); return int64(year) }, nil},
	{[]string{"yearweek"}, "that year and week as one number, such as 202602",
		func(t int64) int64 { year, week := datetime.ISOWeek(datetime.DayOf(t)); return int64(year*100 + week) }, nil},
	{[]string{"decade"}, "the year divided by 10",
		func(t int64) int64 { return yearOfLocal(t) / 10 },
		func(v value.Interval) int64 { return int64(v.Months / 120) }},
	{[]string{"century"}, "the century, which is 21 from the year 2001",
		func(t int64) int64 { return (yearOfLocal(t) + 99) / 100 },
		func(v value.Interval) int64 { return int64(v.Months / 1200) }},
	{[]string{"millennium"}, "the millennium, which is 3 from the year 2001",
		func(t int64) int64 { return (yearOfLocal(t) + 999) / 1000 },
		func(v value.Interval) int64 { return int64(v.Months / 12000) }},
}

// timeSince returns the microseconds since the last multiple of a period.
func timeSince(t, period int64) int64 { return t - datetime.FloorDiv(t, period)*period }

func yearOfLocal(local int64) int64 {
	year, _, _ := datetime.Civil(datetime.DayOf(local))
	return int64(year)
}

func monthOfLocal(local int64) int64 {
	_, month, _ := datetime.Civil(datetime.DayOf(local))
	return int64(month)
}

func timePartFunctions() []Function {
	var functions []Function
	for _, part := range timeParts {
		makeKernel := func(c Call) (Kernel, error) { return part.kernel(c, 0), nil }
		overloads := []Overload{timeOverload(vector.Number, makeKernel, vector.Timestamp)}
		if part.ofInterval != nil {
			overloads = append(overloads, timeOverload(vector.Number, makeKernel, vector.Interval))
		}
		functions = append(functions,
			Function{Names: part.names, Usage: "time", About: part.about, Topic: Times, Overloads: overloads})
	}
	return functions
}

func (p timePart) kernel(c Call, argument int) Kernel {
	if c.Types[argument].Kind == vector.Interval {
		intervals := newIntervalArgument(c, argument)
		return func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for row, v := range intervals.read(f) {
				out[row] = p.ofInterval(v)
			}
		}
	}
	zone := datetime.NewZone(c.Zone)
	return func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		for row, t := range f.Args[argument].Ints[:f.Rows] {
			out[row] = p.ofLocal(zone.Local(t))
		}
	}
}

// findTimePart returns the part that has a name, in any spelling: "dow", "YEARS" or "hr".
func findTimePart(name string) (timePart, bool) {
	name = strings.ToLower(name)
	switch name {
	case "dow":
		name = "dayofweek"
	case "doy":
		name = "dayofyear"
	}
	unit, isUnit := value.IntervalUnit(name)
	for _, part := range timeParts {
		partUnit, _ := value.IntervalUnit(part.names[0])
		if slices.Contains(part.names, name) || isUnit && partUnit == unit {
			return part, true
		}
	}
	return timePart{}, false
}

func makeDatePart(c Call) (Kernel, error) {
	return withTimeConstant(c, 0, "part", func(name string) (Kernel, error) {
		if strings.EqualFold(name, "epoch") {
			return makeEpoch(1, datetime.Second)(c)
		}
		part, isKnown := findTimePart(name)
		if !isKnown {
			return nil, fmt.Errorf("%q is not a part of a time, such as year, month, day, hour, dow or epoch", name)
		}
		if c.Types[1].Kind == vector.Interval && part.ofInterval == nil {
			return nil, fmt.Errorf("an interval has no %s", name)
		}
		return part.kernel(c, 1), nil
	})
}

// makeEpoch counts the units since 1970 began, or in an interval. Seconds keep their fraction, and other units are
// rounded toward 0. As in DuckDB, a date counts from its start in UTC, whatever the zone.
func makeEpoch(argument int, unit int64) func(Call) (Kernel, error) {
	return func(c Call) (Kernel, error) {
		kind := c.Types[argument].Kind
		if kind == vector.Interval {
			return intervalEpoch(newIntervalArgument(c, argument), unit), nil
		}
		zone := datetime.NewZone(c.Zone)
		return func(f *Frame) {
			micros := f.Out.MakeInts(f.Rows, 0)
			copy(micros, f.Args[argument].Ints)
			for row := 0; kind == vector.Date && row < f.Rows; row++ {
				micros[row] = datetime.DayOf(zone.Local(micros[row])) * datetime.Day
			}
			divideEpoch(f.Out, unit)
		}, nil
	}
}

func intervalEpoch(intervals *intervalArgument, unit int64) Kernel {
	return func(f *Frame) {
		micros := f.Out.MakeInts(f.Rows, 0)
		for row, v := range intervals.read(f) {
			micros[row] = v.TotalMicros()
		}
		divideEpoch(f.Out, unit)
		for row := 0; unit == datetime.Second && row < f.Rows; row++ {
			// In seconds alone, DuckDB gives a year 365.25 days rather than 12 months of 30.
			f.Out.Floats[row] += float64(intervals.parsed[row].Months/12) * (365.25 - 360) * 24 * 3600
		}
	}
}

// divideEpoch changes a vector of microseconds to another unit.
func divideEpoch(v *vector.Vector, unit int64) {
	micros := v.Ints
	switch unit {
	case datetime.Second:
		seconds := v.MakeFloats(len(micros))
		for row, n := range micros {
			seconds[row] = float64(n) / 1e6
		}
	case datetime.Millisecond:
		for row := range micros {
			micros[row] /= datetime.Millisecond
		}
	}
}

func weekdayNameOf(local int64) string {
	return time.Weekday(datetime.Weekday(datetime.DayOf(local))).String()
}

func monthNameOf(local int64) string { return time.Month(monthOfLocal(local)).String() }

func makeCalendarName(nameOf func(local int64) string) func(Call) (Kernel, error) {
	return func(c Call) (Kernel, error) {
		zone := datetime.NewZone(c.Zone)
		return func(f *Frame) {
			out := f.Out.MakeTexts(f.Rows)
			for row, t := range f.Args[0].Ints[:f.Rows] {
				out[row] = nameOf(zone.Local(t))
			}
		}, nil
	}
}
