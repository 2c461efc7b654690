package datetime

import (
	"strings"
	"time"
)

// A scanner takes any spelling of a time apart. Each method that returns a bool reports whether it found its part.
type scanner struct {
	rest         string // what has not been read
	mayStopEarly bool   // see Parser.Literal

	shape            Shape
	year, month, day int // with EitherOrder, as if the day came first
	seconds, nanos   int // since midnight
	offset           int // seconds east of UTC
	hasOffset        bool
}

func (s *scanner) scan() bool {
	s.shape = IsTime
	if !s.date() || !IsDate(s.year, s.month, s.day) {
		return false
	}
	if s.rest == "" {
		return true
	}
	return s.shape&HasClock == 0 && s.clockAfterDate() && s.zone() && s.rest == ""
}

func (s *scanner) date() bool {
	if s.rest != "" && isLetter(s.rest[0]) {
		name := s.word()
		if !isWeekday(name) {
			return s.dateAfterMonth(name)
		}
		s.skip(',')
		if !s.spaces() {
			return false
		}
		if name = s.word(); name != "" {
			return s.dateAfterMonth(name)
		}
	}
	first, digits := s.number()
	switch digits {
	case 1, 2:
		return s.dateAfterDay(first)
	case len("2026"):
		s.year = first
		return s.dateAfterYear()
	case len("2026005"):
		s.year = first / 1000
		return s.isAt('T') && s.setDayOfYear(first%1000)
	case len("20260105"):
		s.year, s.month, s.day = first/10000, first/100%100, first%100
		return s.isAt('T')
	}
	return false
}

// dateAfterYear reads the rest of 2026-01-05, 2026/1/5, 2026.01.05, 2026-Jan-05, 2026-005 or 2026-W02-1.
func (s *scanner) dateAfterYear() bool {
	s.month, s.day = 1, 1
	if s.rest == "" {
		return s.mayStopEarly
	}
	if s.skip('W') {
		weekAndDay, digits := s.number()
		return digits == 3 && s.setWeek(weekAndDay/10, weekAndDay%10)
	}
	separator := s.rest[0]
	if !s.skip('-') && !s.skip('/') && !s.skip('.') {
		return false
	}
	if separator == '-' && s.skip('W') {
		var week, day int
		return s.field(&week, 2, 2) && s.skip('-') && s.field(&day, 1, 1) && s.setWeek(week, day)
	}
	fewest := 1
	if separator == '.' {
		fewest = 2 // 2026.1.5 is more likely a version.
	}
	month, digits := s.number()
	switch {
	case digits == 0:
		month = monthNamed(s.word())
	case digits == 3 && separator == '-':
		return s.setDayOfYear(month)
	case digits < fewest || digits > 2:
		return false
	}
	s.month = month
	if s.rest == "" {
		return s.mayStopEarly && separator != '.'
	}
	return s.skip(separator) && s.field(&s.day, fewest, 2)
}

// dateAfterDay reads the rest of 5 Jan 2026, 05/Jan/2026, 05.01.2026 or 05/01/2026. In the last, first may turn out
// to be the month.
func (s *scanner) dateAfterDay(first int) bool {
	s.day = first
	if s.spaces() {
		s.month = monthNamed(s.word())
		s.skip(',')
		return s.spaces() && s.field(&s.year, 4, 4)
	}
	if !s.isAt('/') && !s.isAt('-') && !s.isAt('.') {
		return false
	}
	separator := s.rest[0]
	s.skip(separator)
	name := s.word()
	switch {
	case name != "":
		s.month = monthNamed(name)
	case !s.field(&s.month, 1, 2):
		return false
	case separator == '.' || s.day == s.month:
	case s.day > 12:
		s.shape |= OnlyDayFirst
	case s.month > 12:
		s.shape |= OnlyMonthFirst
		s.day, s.month = s.month, s.day
	default:
		s.shape |= EitherOrder
	}
	return s.skip(separator) && s.field(&s.year, 4, 4)
}

// dateAfterMonth reads the rest of Jan 5, 2026, or of Jan 5 09:30:00 UTC 2026 as the command date prints it.
func (s *scanner) dateAfterMonth(name string) bool {
	s.month = monthNamed(name)
	if s.month == 0 || !s.spaces() || !s.field(&s.day, 1, 2) {
		return false
	}
	hasComma := s.skip(',')
	if !s.spaces() && !hasComma {
		return false
	}
	if len(s.rest) < len("09:30 2026") || s.rest[2] != ':' {
		return s.field(&s.year, 4, 4)
	}
	clock, year := s.rest[:len(s.rest)-len(" 2026")], s.rest[len(s.rest)-len(" 2026"):]
	s.rest = clock
	if !s.clock(false) || !s.zone() || s.rest != "" {
		return false
	}
	s.rest = year
	return s.spaces() && s.field(&s.year, 4, 4)
}

func (s *scanner) setDayOfYear(n int) bool {
	year := s.year
	s.year, s.month, s.day = Civil(Days(year, 1, n))
	return s.year == year
}

func (s *scanner) setWeek(week, weekday int) bool {
	days := FirstISOMonday(s.year) + int64(week-1)*7 + int64(weekday-1)
	year, _ := ISOWeek(days)
	isValid := year == s.year && weekday >= 1 && weekday <= 7
	s.year, s.month, s.day = Civil(days)
	return isValid
}

func (s *scanner) clockAfterDate() bool {
	if s.skip('T') || s.skip('t') {
		return s.clock(true)
	}
	if s.skip(':') { // as in an access log
		return s.clock(false)
	}
	s.skip(',')
	return s.spaces() && s.clock(false)
}

// clock reads a time of day. After ISO 8601's T, it needs no colons and no minutes.
func (s *scanner) clock(isAfterT bool) bool {
	s.shape |= HasClock
	var minute, second int
	hour, digits := s.number()
	lastUnit := 3600 // the seconds in the last part that is given, which may have a fraction
	switch {
	case isAfterT && digits == len("093000"):
		hour, minute, second = hour/10000, hour/100%100, hour%100
		lastUnit = 1
	case isAfterT && digits == len("0930"):
		hour, minute = hour/100, hour%100
		lastUnit = 60
	case digits == 0 || digits > 2:
		return false
	case s.skip(':'):
		if !s.field(&minute, 2, 2) {
			return false
		}
		lastUnit = 60
		if s.skip(':') {
			lastUnit = 1
			if !s.field(&second, 2, 2) {
				return false
			}
		}
	}
	nanos := 0
	if (lastUnit == 1 || isAfterT) && (s.skip('.') || s.skip(',')) {
		nanos, digits = readFraction(s.rest)
		if digits == 0 {
			return false
		}
		s.rest = s.rest[digits:]
	}
	isAM := s.keyword("AM")
	isPM := !isAM && s.keyword("PM")
	switch {
	case (isAM || isPM) && (hour < 1 || hour > 12):
		return false
	case isAM:
		hour %= 12
	case isPM:
		hour = hour%12 + 12
	case lastUnit == 3600 && !isAfterT && !s.mayStopEarly:
		return false
	}
	fraction := int64(nanos) * int64(lastUnit)
	s.seconds = hour*3600 + minute*60 + second + int(fraction/1e9)
	s.nanos = int(fraction % 1e9)
	// 24:00 is the end of a day. A leap second is read as the second that follows it.
	isLeapSecond := second == 60 && minute%15 == 14
	return minute < 60 && (second < 60 || isLeapSecond) && (hour < 24 || s.seconds == 24*3600 && nanos == 0)
}

// zone reads what follows a clock, if anything does. A name such as CST is not read, since it has several meanings.
func (s *scanner) zone() bool {
	if s.rest == "" {
		return true
	}
	s.hasOffset = true
	if s.keyword("Z") {
		return true
	}
	if (s.keyword("UTC") || s.keyword("GMT") || s.keyword("UT")) && s.rest == "" {
		return true
	}
	s.spaces()
	isWest := s.skip('-')
	if !isWest && !s.skip('+') {
		return false
	}
	var minutes, seconds int
	hours, digits := s.number()
	switch {
	case digits == len("0100"):
		hours, minutes = hours/100, hours%100
	case digits != 2:
		return false
	case s.skip(':') && (!s.field(&minutes, 2, 2) || s.skip(':') && !s.field(&seconds, 2, 2)):
		return false
	}
	s.offset = hours*3600 + minutes*60 + seconds
	if isWest {
		s.offset = -s.offset
	}
	if s.spaces() && !isZoneName(s.word()) { // Go prints a name after the offset: +0100 CET.
		return false
	}
	return hours < 24 && minutes < 60 && seconds < 60
}

func isZoneName(word string) bool {
	return len(word) >= 3 && len(word) <= 5 && !strings.ContainsFunc(word, func(c rune) bool { return c > 'Z' })
}

func (s *scanner) isAt(c byte) bool { return s.rest != "" && s.rest[0] == c }

func (s *scanner) skip(c byte) bool {
	if !s.isAt(c) {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) spaces() bool {
	found := false
	for s.skip(' ') {
		found = true
	}
	return found
}

// number reads digits. The value is meaningless if there are more than 9.
func (s *scanner) number() (value, digits int) {
	rest := s.rest
	for ; digits < len(rest) && isDigit(rest[digits]); digits++ {
		value = value*10 + int(rest[digits]-'0')
	}
	s.rest = rest[digits:]
	return value, digits
}

// field reads a number that must have from fewest to most digits.
func (s *scanner) field(into *int, fewest, most int) bool {
	value, digits := s.number()
	*into = value
	return digits >= fewest && digits <= most
}

func (s *scanner) word() string {
	rest := s.rest
	n := 0
	for n < len(rest) && isLetter(rest[n]) {
		n++
	}
	s.rest = rest[n:]
	return rest[:n]
}

// keyword reads a word in either case, and any spaces before it. It reads nothing if something else comes next.
func (s *scanner) keyword(want string) bool {
	before := s.rest
	s.spaces()
	word := s.word()
	if len(word) == len(want) && strings.EqualFold(word, want) {
		return true
	}
	s.rest = before
	return false
}

// monthNamed returns the number of the month that has an English name or abbreviation, or 0.
func monthNamed(word string) int {
	month := indexOfAbbreviation("janfebmaraprmayjunjulaugsepoctnovdec", word) + 1
	if month == 0 || len(word) == 3 {
		return month
	}
	if strings.EqualFold(word, time.Month(month).String()) || strings.EqualFold(word, "Sept") {
		return month
	}
	return 0
}

func isWeekday(word string) bool {
	day := indexOfAbbreviation("sunmontuewedthufrisat", word)
	return day >= 0 && (len(word) == 3 || strings.EqualFold(word, time.Weekday(day).String()))
}

// indexOfAbbreviation returns which of a run of three-letter abbreviations starts a word, or -1.
func indexOfAbbreviation(list, word string) int {
	for i := 0; len(word) >= 3 && i+2 < len(list); i += 3 {
		if word[0]|0x20 == list[i] && word[1]|0x20 == list[i+1] && word[2]|0x20 == list[i+2] {
			return i / 3
		}
	}
	return -1
}
