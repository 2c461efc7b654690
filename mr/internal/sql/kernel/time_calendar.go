package kernel

import (
	"errors"
	"time"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/sql/value"
)

var errTimeRange = errors.New("is outside the years 1 to 9999")

// The local times of the years 1 to 9999 run from firstLocalTime up to endLocalTime.
const (
	firstLocalTime = -719162 * datetime.Day
	endLocalTime   = 2932897 * datetime.Day
	mostTimeSpan   = endLocalTime - firstLocalTime
)

// A calendar does arithmetic on instants with the days and months of one zone.
type calendar struct{ *datetime.Zone }

func newCalendar(zone *time.Location) calendar { return calendar{datetime.NewZone(zone)} }

// day returns the days from 1 January 1970 to the day of an instant.
func (c calendar) day(t int64) int64 { return datetime.DayOf(c.Local(t)) }

// month returns the months from the start of the year 0 to the month of an instant.
func (c calendar) month(t int64) int64 {
	year, month, _ := datetime.Civil(c.day(t))
	return int64(year*12 + month - 1)
}

func (c calendar) startOfDay(day int64) int64 { return c.Instant(day * datetime.Day) }

func (c calendar) startOfMonth(months int64) int64 {
	year, month := splitMonths(months)
	return c.startOfDay(datetime.Days(year, month, 1))
}

func splitMonths(months int64) (year, month int) {
	years := datetime.FloorDiv(months, 12)
	return int(years), int(months-years*12) + 1
}

// moveClock returns when the clock shows its time at t plus some microseconds. If it shows that time twice, the
// result has the offset of t.
func (c calendar) moveClock(t, by int64) int64 {
	if offset := c.Offset(t); c.Offset(t+by) != offset {
		return c.Instant(t + offset + by)
	}
	return t + by
}

func (c calendar) addDays(t, days int64) int64 { return c.moveClock(t, days*datetime.Day) }

// addMonths keeps the day of the month, or takes the last day of a month that is too short.
func (c calendar) addMonths(t, months int64) int64 {
	if months == 0 {
		return t
	}
	local := c.Local(t)
	today := datetime.DayOf(local)
	year, month, day := datetime.Civil(today)
	year, month = splitMonths(int64(year*12+month-1) + months)
	then := datetime.Days(year, month, min(day, datetime.DaysInMonth(year, month)))
	return c.Instant(local + (then-today)*datetime.Day)
}

// add adds an interval's months and then its days. As in DuckDB, the microseconds come last, unless any part is
// negative. If a part is so long that it might overflow, the result is merely some instant that is out of range.
func (c calendar) add(t int64, v value.Interval) int64 {
	months, days := int64(v.Months), int64(v.Days)
	switch {
	case max(months, -months) > 12*10000, max(days, -days) > 366*10000, max(v.Micros, -v.Micros) > mostTimeSpan:
		return 2 * endLocalTime
	case months < 0 || days < 0 || v.Micros < 0:
		return c.addDays(c.addMonths(t+v.Micros, months), days)
	}
	return c.addDays(c.addMonths(t, months), days) + v.Micros
}

// wholeMonths returns how many months can be added to start without passing end. It is negative if end is earlier.
func (c calendar) wholeMonths(start, end int64) int64 {
	months := c.month(end) - c.month(start)
	return months - timeOvershoot(start, end, c.addMonths(start, months))
}

// wholeDays is wholeMonths for days.
func (c calendar) wholeDays(start, end int64) int64 {
	days := c.day(end) - c.day(start)
	return days - timeOvershoot(start, end, c.addDays(start, days))
}

// timeOvershoot returns the direction from start to end, 1 or -1, if reached lies beyond end, and otherwise 0.
func timeOvershoot(start, end, reached int64) int64 {
	switch {
	case start < end && reached > end:
		return 1
	case start > end && reached < end:
		return -1
	}
	return 0
}

// checkRange fails each row of f.Out, which holds instants, that is outside the years 1 to 9999.
func (c calendar) checkRange(f *Frame) {
	for row, t := range f.Out.Ints {
		if t > firstLocalTime+datetime.Day && t < endLocalTime-datetime.Day {
			continue
		}
		if local := c.Local(t); local < firstLocalTime || local >= endLocalTime {
			f.Fail(row, Result, errTimeRange)
		}
	}
}
