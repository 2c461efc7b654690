package kernel

import (
	"errors"
	"math"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// makeDateShift adds or, with a sign of -1, subtracts days. date is the position of the date among the two arguments.
func makeDateShift(date int, sign int64) func(Call) (Kernel, error) {
	return func(c Call) (Kernel, error) {
		cal := newCalendar(c.Zone)
		return func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for row, t := range f.Args[date].Ints[:f.Rows] {
				out[row] = cal.startOfDay(cal.day(t) + sign*timeCount(f, 1-date, row, mostTimeSpan/datetime.Day))
			}
			cal.checkRange(f)
		}, nil
	}
}

// makeTimeShift is makeDateShift for a time and an interval.
func makeTimeShift(time int, sign int32) func(Call) (Kernel, error) {
	return func(c Call) (Kernel, error) {
		cal := newCalendar(c.Zone)
		intervals := newIntervalArgument(c, 1-time)
		return func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for row, v := range intervals.read(f) {
				out[row] = cal.add(f.Args[time].Ints[row], signedInterval(v, sign))
			}
			cal.checkRange(f)
		}, nil
	}
}

// signedInterval multiplies an interval by 1 or -1. The lowest int32 keeps its sign, but is too long to add anyway.
func signedInterval(v value.Interval, sign int32) value.Interval {
	return value.Interval{Months: v.Months * sign, Days: v.Days * sign, Micros: v.Micros * int64(sign)}
}

func makeDaysBetween(c Call) (Kernel, error) {
	cal := newCalendar(c.Zone)
	return func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		for row := range out {
			out[row] = cal.day(f.Args[0].Ints[row]) - cal.day(f.Args[1].Ints[row])
		}
	}, nil
}

// makeTimeBetween subtracts times. The result has whole days of the calendar, and then the time that is left.
func makeTimeBetween(c Call) (Kernel, error) {
	cal := newCalendar(c.Zone)
	return func(f *Frame) {
		f.Out.MakeTexts(f.Rows)
		for row := range f.Rows {
			a, b := f.Args[0].Ints[row], f.Args[1].Ints[row]
			start, end := min(a, b), max(a, b)
			days := cal.wholeDays(start, end)
			between := value.Interval{Days: int32(days), Micros: end - cal.addDays(start, days)}
			if a < b {
				between = signedInterval(between, -1)
			}
			putInterval(f, row, between, nil)
		}
	}, nil
}

// putInterval sets a row of f.Out, and fails the row if there is an error.
func putInterval(f *Frame, row int, v value.Interval, err error) {
	f.Out.Texts[row] = f.Out.Keep(v.Append(f.Out.Room()))
	if err != nil {
		f.Fail(row, Result, err)
	}
}

func makeIntervalSum(sign int64) func(Call) (Kernel, error) {
	return func(c Call) (Kernel, error) {
		left, right := newIntervalArgument(c, 0), newIntervalArgument(c, 1)
		return func(f *Frame) {
			f.Out.MakeTexts(f.Rows)
			terms := right.read(f)
			for row, v := range left.read(f) {
				term, err := terms[row].Times(sign)
				if err == nil {
					v, err = v.Add(term)
				}
				putInterval(f, row, v, err)
			}
		}, nil
	}
}

func makeIntervalNegation(c Call) (Kernel, error) {
	intervals := newIntervalArgument(c, 0)
	return func(f *Frame) {
		f.Out.MakeTexts(f.Rows)
		for row, v := range intervals.read(f) {
			v, err := v.Times(-1)
			putInterval(f, row, v, err)
		}
	}, nil
}

// makeIntervalProduct multiplies. interval is the position of the interval among the two arguments.
func makeIntervalProduct(interval int) func(Call) (Kernel, error) {
	return func(c Call) (Kernel, error) {
		intervals := newIntervalArgument(c, interval)
		return func(f *Frame) {
			f.Out.MakeTexts(f.Rows)
			for row, v := range intervals.read(f) {
				var err error
				if n := f.Args[1-interval].Number(row); n.IsSmall() && n.Scale == 0 {
					v, err = v.Times(int64(n.Lo))
				} else if !n.IsNull() {
					v, err = scaleInterval(v, n.Float())
				}
				putInterval(f, row, v, err)
			}
		}, nil
	}
}

// makeIntervalQuotient divides. Dividing by 0 gives NULL.
func makeIntervalQuotient(c Call) (Kernel, error) {
	intervals := newIntervalArgument(c, 0)
	return func(f *Frame) {
		f.Out.MakeTexts(f.Rows)
		for row, v := range intervals.read(f) {
			n := f.Args[1].Number(row)
			if n.IsNull() || n.Float() == 0 {
				f.Out.SetNull(row)
				continue
			}
			v, err := scaleInterval(v, 1/n.Float())
			putInterval(f, row, v, err)
		}
	}, nil
}

// scaleInterval multiplies each part, and carries the fraction of the months into days and that of the days into
// microseconds. As in DuckDB, each carry is rounded to six places.
func scaleInterval(v value.Interval, factor float64) (value.Interval, error) {
	const secondsInDay = 24 * 3600
	round := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	months, monthFraction := math.Modf(float64(v.Months) * factor)
	days, dayFraction := math.Modf(float64(v.Days) * factor)
	carriedDays, carriedFraction := math.Modf(round(monthFraction * value.DaysInMonth))
	seconds := round((dayFraction + carriedFraction) * secondsInDay)
	days += carriedDays + math.Trunc(seconds/secondsInDay)
	// The conversions keep the compiler from fusing the operations, which would round differently on some machines.
	micros := math.RoundToEven(float64(float64(v.Micros)*factor) + float64(math.Mod(seconds, secondsInDay)*1e6))
	if math.Abs(months) <= math.MaxInt32 && math.Abs(days) <= math.MaxInt32 && math.Abs(micros) < math.MaxInt64 {
		return value.Interval{Months: int32(months), Days: int32(days), Micros: int64(micros)}, nil
	}
	return value.Interval{}, value.ErrLongInterval
}

// toIntervalFunctions returns to_years, to_days and their kind, of which INTERVAL (n) DAY is another spelling.
func toIntervalFunctions() []Function {
	var functions []Function
	for _, name := range []string{"millennia", "centuries", "decades", "years", "quarters", "months", "weeks", "days",
		"hours", "minutes", "seconds", "milliseconds", "microseconds"} {
		unit, _ := value.IntervalUnit(name)
		functions = append(functions, Function{
			Names: []string{"to_" + name}, Usage: "n", About: "an interval of n " + name, Topic: Times,
			Overloads: []Overload{timeOverload(vector.Interval, plain(toInterval(unit)), vector.Number)},
		})
	}
	return functions
}

// toInterval keeps a fraction of seconds or milliseconds. As in DuckDB, it drops that of any other unit.
func toInterval(unit value.Interval) Kernel {
	keepsFraction := unit.Micros == datetime.Second || unit.Micros == datetime.Millisecond
	return func(f *Frame) {
		f.Out.MakeTexts(f.Rows)
		for row := range f.Rows {
			var v value.Interval
			var err error
			switch n := f.Args[0].Number(row); {
			case n.IsNull():
			case keepsFraction:
				v.Micros = timeAmount(f, 0, row, unit.Micros)
			case n.IsSmall() && n.Scale == 0:
				v, err = unit.Times(int64(n.Lo))
			case math.Abs(n.Float()) < math.MaxInt64:
				v, err = unit.Times(int64(n.Float()))
			default:
				err = value.ErrLongInterval
			}
			putInterval(f, row, v, err)
		}
	}
}

// makeFromEpoch gives the time that is a number of units after 1970 began.
func makeFromEpoch(unit int64) func(Call) (Kernel, error) {
	return func(c Call) (Kernel, error) {
		cal := newCalendar(c.Zone)
		return func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for row := range out {
				out[row] = timeAmount(f, 0, row, unit)
			}
			cal.checkRange(f)
		}, nil
	}
}

var (
	errNoSuchDate  = errors.New("is not a day of the calendar")
	errNoSuchClock = errors.New("is not a time of day")
)

// makeTimeFromParts serves make_date, which has three arguments, and make_timestamp, which has six.
func makeTimeFromParts(c Call) (Kernel, error) {
	cal := newCalendar(c.Zone)
	return func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		clear(out)
		for row := range out {
			failures := len(f.Failures)
			var parts [5]int // from the year to the minute
			for i := range min(len(f.Args), len(parts)) {
				parts[i] = int(timeCount(f, i, row, 9999))
			}
			hour, minute, micros := int64(parts[3]), int64(parts[4]), int64(0)
			if len(f.Args) > len(parts) {
				micros = timeAmount(f, len(parts), row, datetime.Second)
			}
			clock := hour*datetime.Hour + minute*datetime.Minute + micros
			switch {
			case len(f.Failures) > failures:
				f.Failures = f.Failures[:failures+1]
			case !datetime.IsDate(parts[0], parts[1], parts[2]):
				f.Fail(row, Result, errNoSuchDate)
			case min(hour, minute, micros) < 0 || minute > 59 || micros > datetime.Minute || clock > datetime.Day:
				f.Fail(row, Result, errNoSuchClock)
			default:
				out[row] = cal.Instant(datetime.Days(parts[0], parts[1], parts[2])*datetime.Day + clock)
			}
		}
		cal.checkRange(f)
	}, nil
}
