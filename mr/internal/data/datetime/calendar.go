package datetime

// Lengths of time, in microseconds.
const (
	Millisecond int64 = 1000
	Second            = 1000 * Millisecond
	Minute            = 60 * Second
	Hour              = 60 * Minute
	Day               = 24 * Hour
)

// The Gregorian calendar repeats every 400 years, which is called an era. Days and Civil count from a 1 March, so
// that a leap day is the last of its year, and from so many eras back that no count is negative.
const (
	daysInEra  = 146097
	erasBack   = 1000
	daysTo1970 = erasBack*daysInEra + 719468
)

// Days returns the days from 1 January 1970 to a date. The month must be from 1 to 12, but the day may lie outside it.
func Days(year, month, day int) int64 {
	isEarly := uint32(month-3) >> 31 // 1 for January and February, with no branch that random dates would mislead
	y := uint32(year+erasBack*400) - isEarly
	m := uint32(month-3) + 12*isEarly
	return int64(y*365+y/4-y/100+y/400+(153*m+2)/5) + int64(day) - 1 - daysTo1970
}

// Civil is the inverse of [Days]. The month is from 1 to 12 whatever it is given.
func Civil(days int64) (year, month, day int) {
	quarterDays := 4*uint32(days+daysTo1970) + 3
	century := quarterDays / daysInEra
	quarterDays = quarterDays%daysInEra | 3
	year = int(century*100+quarterDays/1461) - erasBack*400
	sinceMarch := quarterDays % 1461 / 4
	m := (5*sinceMarch + 2) / 153
	day = int(sinceMarch-(153*m+2)/5) + 1
	if m >= 10 {
		return year + 1, int(m) - 9, day
	}
	return year, int(m) + 3, day
}

// DaysInMonth returns the length of a month, which must be from 1 to 12.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month/8)%2
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// IsDate reports whether a year has such a month and day.
func IsDate(year, month, day int) bool {
	return uint(month-1) < 12 && day >= 1 && (day <= 28 || day <= DaysInMonth(year, month))
}

// DayOf returns the days from 1 January 1970 to the day of a local time.
func DayOf(local int64) int64 { return FloorDiv(local, Day) }

// FloorDiv divides by a positive number and rounds down, as times before 1970 need.
func FloorDiv(a, b int64) int64 { return a/b + a%b>>63 }

// Weekday returns the day of the week, from 0 for Sunday to 6, of a result of [Days].
func Weekday(days int64) int { return int((days%7 + 11) % 7) }

// Monday returns the last Monday that is not after a day.
func Monday(days int64) int64 { return days - (days%7+10)%7 }

// FirstISOMonday returns the day on which a year's first week starts by ISO 8601.
func FirstISOMonday(year int) int64 { return Monday(Days(year, 1, 4)) }

// ISOWeek returns a day's week by ISO 8601, and the year to which that week belongs.
func ISOWeek(days int64) (year, week int) {
	thursday := Monday(days) + 3
	year, _, _ = Civil(thursday)
	return year, int(thursday-Days(year, 1, 1))/7 + 1
}
