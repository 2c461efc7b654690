package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// isoYearUnit stands for the years of ISO 8601's weeks, which are the one unit that no interval describes.
var isoYearUnit = value.Interval{Days: 364}

// parseTimeUnit reads the unit of date_trunc, date_diff or date_sub. Exactly one part of the result is set.
func parseTimeUnit(name string) (value.Interval, error) {
	switch strings.ToLower(name) {
	case "dow", "dayofweek", "weekday", "isodow", "doy", "dayofyear":
		name = "day"
	case "yearweek":
		name = "week"
	case "epoch":
		name = "second"
	case "isoyear":
		return isoYearUnit, nil
	}
	unit, isKnown := value.IntervalUnit(name)
	if !isKnown {
		return unit, fmt.Errorf("%q is not a unit of time, such as year, month, week, day, hour or minute", name)
	}
	return unit, nil
}

// truncator returns a function that gives the start of the unit that holds an instant.
func (c calendar) truncator(unit value.Interval) func(t int64) int64 {
	switch {
	case unit.Micros != 0 && c.IsUTC():
		return func(t int64) int64 { return t - timeSince(t, unit.Micros) }
	case unit.Micros != 0:
		return func(t int64) int64 { return c.moveClock(t, -timeSince(c.Local(t), unit.Micros)) }
	}
	// A log's rows come in order, so most are of the same day as the row before.
	lastDay, start := int64(math.MinInt64), int64(0)
	return func(t int64) int64 {
		if day := c.day(t); day != lastDay {
			lastDay = day
			start = c.startOfDay(firstDayOfUnit(unit, day))
		}
		return start
	}
}

// firstDayOfUnit truncates a day to a unit that is a day or longer.
func firstDayOfUnit(unit value.Interval, day int64) int64 {
	switch {
	case unit == isoYearUnit:
		year, _ := datetime.ISOWeek(day)
		return datetime.FirstISOMonday(year)
	case unit.Months != 0:
		year, month, _ := datetime.Civil(day)
		months := int64(year*12 + month - 1)
		year, month = splitMonths(months - months%int64(unit.Months))
		return datetime.Days(year, month, 1)
	case unit.Days == 7:
		return datetime.Monday(day)
	}
	return day
}

func (c calendar) isoYear(t int64) int {
	year, _ := datetime.ISOWeek(c.day(t))
	return year
}

func makeDateTrunc(c Call) (Kernel, error) {
	return withTimeConstant(c, 0, "unit", func(name string) (Kernel, error) {
		unit, err := parseTimeUnit(name)
		cal := newCalendar(c.Zone)
		truncate := cal.truncator(unit)
		return func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for row, t := range f.Args[1].Ints[:f.Rows] {
				out[row] = truncate(t)
			}
			cal.checkRange(f)
		}, err
	})
}

func makeDateDiff(c Call) (Kernel, error) {
	cal := newCalendar(c.Zone)
	return makeUnitCount(c, func(unit value.Interval) func(start, end int64) int64 {
		months := int64(unit.Months)
		switch {
		case unit == isoYearUnit:
			return func(start, end int64) int64 { return int64(cal.isoYear(end) - cal.isoYear(start)) }
		case months != 0:
			return func(start, end int64) int64 { return cal.month(end)/months - cal.month(start)/months }
		case unit.Days != 0:
			return func(start, end int64) int64 { return (cal.day(end) - cal.day(start)) / int64(unit.Days) }
		}
		truncate := cal.truncator(unit)
		return func(start, end int64) int64 { return (truncate(end) - truncate(start)) / unit.Micros }
	})
}

func makeDateSub(c Call) (Kernel, error) {
	cal := newCalendar(c.Zone)
	return makeUnitCount(c, func(unit value.Interval) func(start, end int64) int64 {
		if unit == isoYearUnit {
			unit = value.Interval{Months: 12}
		}
		switch {
		case unit.Months != 0 && c.Types[1].Kind == vector.Date:
			// As in DuckDB, the months between dates are always counted from the earlier one.
			return func(start, end int64) int64 {
				return int64(cmp.Compare(end, start)) * cal.wholeMonths(min(start, end), max(start, end)) / int64(unit.Months)
			}
		case unit.Months != 0:
			return func(start, end int64) int64 { return cal.wholeMonths(start, end) / int64(unit.Months) }
		case unit.Days != 0:
			return func(start, end int64) int64 { return cal.wholeDays(start, end) / int64(unit.Days) }
		}
		return func(start, end int64) int64 { return (end - start) / unit.Micros }
	})
}

// makeUnitCount makes the kernel of a function of a unit, a start and an end.
func makeUnitCount(c Call, counter func(unit value.Interval) func(start, end int64) int64) (Kernel, error) {
	return withTimeConstant(c, 0, "unit", func(name string) (Kernel, error) {
		unit, err := parseTimeUnit(name)
		count := counter(unit)
		return func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for row := range out {
				out[row] = count(f.Args[1].Ints[row], f.Args[2].Ints[row])
			}
		}, err
	})
}

var errBucketWidth = errors.New("is no width for a bucket, which must be positive and hold only months, " +
	"only days, or only hours and less")

func isBucketWidth(v value.Interval) bool {
	return v == value.Interval{Months: v.Months} && v.Months > 0 && v.Months <= 12*10000 ||
		v == value.Interval{Days: v.Days} && v.Days > 0 && v.Days <= 366*10000 ||
		v == value.Interval{Micros: v.Micros} && v.Micros > 0
}

// bucket returns the start of the period that holds t. Periods of months start on the first of a month.
func (c calendar) bucket(width value.Interval, t, origin int64) int64 {
	switch {
	case width.Months != 0:
		month := c.month(t)
		return c.startOfMonth(month - timeSince(month-c.month(origin), int64(width.Months)))
	case width.Days != 0:
		local := c.Local(t)
		return c.Instant(local - timeSince(local-c.Local(origin), int64(width.Days)*datetime.Day))
	}
	return t - timeSince(t-origin, width.Micros)
}

func makeTimeBucket(c Call) (Kernel, error) {
	if constant := c.Constants[0]; constant != nil && !constant.IsNull(0) {
		if width, err := value.ParseInterval(constant.Texts[0]); err != nil || !isBucketWidth(width) {
			return nil, &ArgumentError{0, fmt.Errorf("%s %w", constant.Texts[0], errBucketWidth)}
		}
	}
	cal := newCalendar(c.Zone)
	widths := newIntervalArgument(c, 0)
	monday := cal.startOfDay(datetime.Days(2000, 1, 3))
	isDate := c.Types[1].Kind == vector.Date
	hasOrigin := len(c.Types) == 3 && c.Types[2].Kind.IsTime()
	var offsetArgument *intervalArgument
	if len(c.Types) == 3 && !hasOrigin {
		offsetArgument = newIntervalArgument(c, 2)
	}
	return func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		var offsets []value.Interval
		if offsetArgument != nil {
			offsets = offsetArgument.read(f)
		}
		for row, width := range widths.read(f) {
			switch t := f.Args[1].Ints[row]; {
			case !isBucketWidth(width):
				out[row] = 0
				f.Fail(row, 0, errBucketWidth)
			case hasOrigin:
				out[row] = cal.bucket(width, t, f.Args[2].Ints[row])
			case offsets != nil:
				start := cal.bucket(width, cal.add(t, signedInterval(offsets[row], -1)), monday)
				out[row] = cal.add(start, offsets[row])
			default:
				out[row] = cal.bucket(width, t, monday)
			}
			if isDate {
				out[row] = cal.startOfDay(cal.day(out[row]))
			}
		}
		cal.checkRange(f)
	}, nil
}

func makeLastDay(c Call) (Kernel, error) {
	cal := newCalendar(c.Zone)
	return func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		for row, t := range f.Args[0].Ints[:f.Rows] {
			year, month, _ := datetime.Civil(cal.day(t))
			out[row] = cal.startOfDay(datetime.Days(year, month, datetime.DaysInMonth(year, month)))
		}
	}, nil
}
