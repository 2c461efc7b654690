package kernel

import (
	"slices"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/sql/vector"
)

// timeFunctions count days and hours in the query's zone, as DuckDB does for a TIMESTAMPTZ.
var timeFunctions = slices.Concat(calendarFunctions, timePartFunctions(), toIntervalFunctions(), timeOperators)

var calendarFunctions = []Function{
	// The planner builds the first three.
	{Names: []string{"now", "current_timestamp"}, About: "the time at which the query started", Topic: Times},
	{Names: []string{"current_date", "today"}, About: "the day on which the query started", Topic: Times},
	{Names: []string{"extract"}, Usage: "part FROM time", About: "the same as `date_part`", Topic: Times},
	{
		Names: []string{"date_part", "datepart"}, Usage: "part, time", Topic: Times,
		About: "a part of a time or an interval, such as `'year'`, `'dow'` or `'epoch'`",
		Overloads: []Overload{
			timeOverload(vector.Number, makeDatePart, vector.Text, vector.Timestamp),
			timeOverload(vector.Number, makeDatePart, vector.Text, vector.Date),
			timeOverload(vector.Number, makeDatePart, vector.Text, vector.Interval),
		},
	},
	{
		Names: []string{"date_trunc", "datetrunc"}, Usage: "unit, time", Topic: Times,
		About:     "the start of the `'hour'`, `'day'`, `'week'`, `'month'` or other unit that holds the time",
		Overloads: []Overload{timeOverload(vector.Timestamp, makeDateTrunc, vector.Text, vector.Timestamp)},
	},
	{
		Names: []string{"time_bucket"}, Usage: "width, time[, origin or offset]", Topic: Times,
		About: "the start of the period of that width that holds the time, counted from Monday 2000-01-03, " +
			"or for months from 2000-01-01",
		Overloads: []Overload{
			timeOverload(vector.Timestamp, makeTimeBucket, vector.Interval, vector.Timestamp),
			timeOverload(vector.Timestamp, makeTimeBucket, vector.Interval, vector.Timestamp, vector.Timestamp),
			timeOverload(vector.Timestamp, makeTimeBucket, vector.Interval, vector.Timestamp, vector.Interval),
			timeOverload(vector.Date, makeTimeBucket, vector.Interval, vector.Date),
			timeOverload(vector.Date, makeTimeBucket, vector.Interval, vector.Date, vector.Date),
			timeOverload(vector.Date, makeTimeBucket, vector.Interval, vector.Date, vector.Interval),
		},
	},
	{
		Names: []string{"date_diff", "datediff"}, Usage: "unit, start, end", Topic: Times,
		About: "how many times a new unit begins from start to end; for weeks, the days divided by 7",
		Overloads: []Overload{
			timeOverload(vector.Number, makeDateDiff, vector.Text, vector.Timestamp, vector.Timestamp),
		},
	},
	{
		Names: []string{"date_sub", "datesub"}, Usage: "unit, start, end", Topic: Times,
		About: "how many whole units fit between start and end",
		Overloads: []Overload{
			timeOverload(vector.Number, makeDateSub, vector.Text, vector.Timestamp, vector.Timestamp),
			timeOverload(vector.Number, makeDateSub, vector.Text, vector.Date, vector.Date),
		},
	},
	{
		Names: []string{"date_add"}, Usage: "time, interval", About: "`time + interval`", Topic: Times,
		Overloads: []Overload{
			timeOverload(vector.Timestamp, makeTimeShift(0, 1), vector.Timestamp, vector.Interval),
			timeOverload(vector.Date, makeDateShift(0, 1), vector.Date, vector.Number),
		},
	},
	{
		Names: []string{"last_day"}, Usage: "time", About: "the last day of the time's month", Topic: Times,
		Overloads: []Overload{timeOverload(vector.Date, makeLastDay, vector.Timestamp)},
	},
	{
		Names: []string{"strftime"}, Usage: "time, format", Topic: Times,
		About:     "the time as text, in a format such as `'%Y-%m-%d %H:%M'`",
		Overloads: []Overload{timeOverload(vector.Text, makeStrftime, vector.Timestamp, vector.Text)},
	},
	{
		Names: []string{"strptime"}, Usage: "text, format", Topic: Times,
		About:     "the time that a text in that format names",
		Overloads: []Overload{timeOverload(vector.Timestamp, makeStrptime(false), vector.Text, vector.Text)},
	},
	{
		Names: []string{"try_strptime"}, Usage: "text, format", Topic: Times,
		About:     "as `strptime`, but NULL for a text that does not fit",
		Overloads: []Overload{timeOverload(vector.Timestamp, makeStrptime(true), vector.Text, vector.Text)},
	},
	{
		Names: []string{"make_date"}, Usage: "year, month, day", About: "that date", Topic: Times,
		Overloads: []Overload{
			timeOverload(vector.Date, makeTimeFromParts, vector.Number, vector.Number, vector.Number),
		},
	},
	{
		Names: []string{"make_timestamp"}, Usage: "year, month, day, hour, minute, second", Topic: Times,
		About: "that time; given one number, the time that many microseconds after 1970 began",
		Overloads: []Overload{
			timeOverload(vector.Timestamp, makeTimeFromParts, slices.Repeat(takes(vector.Number), 6)...),
			timeOverload(vector.Timestamp, makeFromEpoch(1), vector.Number),
		},
	},
	{
		Names: []string{"to_timestamp"}, Usage: "seconds", Topic: Times,
		About:     "the time that many seconds after 1970 began",
		Overloads: []Overload{timeOverload(vector.Timestamp, makeFromEpoch(datetime.Second), vector.Number)},
	},
	{
		Names: []string{"epoch"}, Usage: "time", Topic: Times,
		About:     "the seconds since 1970 began, or in an interval, with their fraction",
		Overloads: epochOverloads(datetime.Second),
	},
	{
		Names: []string{"epoch_ms"}, Usage: "time or number", Topic: Times,
		About: "the milliseconds since 1970 began; given a number of them, the time",
		Overloads: append(epochOverloads(datetime.Millisecond),
			timeOverload(vector.Timestamp, makeFromEpoch(datetime.Millisecond), vector.Number)),
	},
	{
		Names: []string{"epoch_us"}, Usage: "time", About: "the microseconds since 1970 began", Topic: Times,
		Overloads: epochOverloads(1),
	},
	{
		Names: []string{"dayname"}, Usage: "time", About: "the day of the week in English", Topic: Times,
		Overloads: []Overload{timeOverload(vector.Text, makeCalendarName(weekdayNameOf), vector.Timestamp)},
	},
	{
		Names: []string{"monthname"}, Usage: "time", About: "the month in English", Topic: Times,
		Overloads: []Overload{timeOverload(vector.Text, makeCalendarName(monthNameOf), vector.Timestamp)},
	},
}

var timeOperators = []Function{
	{Names: []string{"+"}, Overloads: []Overload{
		timeOverload(vector.Date, makeDateShift(0, 1), vector.Date, vector.Number),
		timeOverload(vector.Date, makeDateShift(1, 1), vector.Number, vector.Date),
		timeOverload(vector.Timestamp, makeTimeShift(0, 1), vector.Timestamp, vector.Interval),
		timeOverload(vector.Timestamp, makeTimeShift(1, 1), vector.Interval, vector.Timestamp),
		timeOverload(vector.Interval, makeIntervalSum(1), vector.Interval, vector.Interval),
	}},
	{Names: []string{"-"}, Overloads: []Overload{
		timeOverload(vector.Number, makeDaysBetween, vector.Date, vector.Date),
		timeOverload(vector.Date, makeDateShift(0, -1), vector.Date, vector.Number),
		timeOverload(vector.Interval, makeTimeBetween, vector.Timestamp, vector.Timestamp),
		timeOverload(vector.Timestamp, makeTimeShift(0, -1), vector.Timestamp, vector.Interval),
		timeOverload(vector.Interval, makeIntervalSum(-1), vector.Interval, vector.Interval),
	}},
	{Names: []string{"*"}, Overloads: []Overload{
		timeOverload(vector.Interval, makeIntervalProduct(0), vector.Interval, vector.Number),
		timeOverload(vector.Interval, makeIntervalProduct(1), vector.Number, vector.Interval),
	}},
	{Names: []string{"/"}, Overloads: []Overload{
		timeOverload(vector.Interval, makeIntervalQuotient, vector.Interval, vector.Number),
	}},
	{Names: []string{"sign -"}, Overloads: []Overload{
		timeOverload(vector.Interval, makeIntervalNegation, vector.Interval),
	}},
	// Intervals are ordered by this number.
	{Names: []string{"interval micros"}, Overloads: []Overload{
		timeOverload(vector.Number, makeEpoch(0, 1), vector.Interval),
	}},
}

func timeOverload(gives vector.Kind, makeKernel func(Call) (Kernel, error), kinds ...vector.Kind) Overload {
	return Overload{Takes: kinds, Gives: vector.Computed(gives), Make: makeKernel}
}

func epochOverloads(unit int64) []Overload {
	return []Overload{
		timeOverload(vector.Number, makeEpoch(0, unit), vector.Timestamp),
		timeOverload(vector.Number, makeEpoch(0, unit), vector.Date),
		timeOverload(vector.Number, makeEpoch(0, unit), vector.Interval),
	}
}
