package value

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/number"
)

// An Interval is a length of time. Its three parts are kept apart, since months and days vary in length.
type Interval struct {
	Months, Days int32
	Micros       int64
}

// The errors are worded to complete a message such as `x is "abc", which ...`.
var (
	// ErrNotInterval is returned for a text that is not an interval.
	ErrNotInterval = errors.New("is not an interval, such as '90 minutes', '1 year 2 days' or '01:30:00'")
	// ErrLongInterval is returned when a part of an interval overflows.
	ErrLongInterval = errors.New("is too long for an interval")
)

// DaysInMonth is the length of a month wherever an interval has no date to start from.
const DaysInMonth = 30

// IntervalUnit returns the length of a unit such as "hours", "hr" or "H".
func IntervalUnit(name string) (unit Interval, isKnown bool) {
	switch strings.ToLower(name) {
	case "microsecond", "microseconds", "us", "usec", "usecs", "usecond", "useconds":
		return Interval{Micros: 1}, true
	case "millisecond", "milliseconds", "ms", "msec", "msecs", "msecond", "mseconds":
		return Interval{Micros: datetime.Millisecond}, true
	case "second", "seconds", "s", "sec", "secs":
		return Interval{Micros: datetime.Second}, true
	case "minute", "minutes", "m", "min", "mins":
		return Interval{Micros: datetime.Minute}, true
	case "hour", "hours", "h", "hr", "hrs":
		return Interval{Micros: datetime.Hour}, true
	case "day", "days", "d", "dayofmonth":
		return Interval{Days: 1}, true
	case "week", "weeks", "w", "weekofyear":
		return Interval{Days: 7}, true
	case "month", "months", "mon", "mons":
		return Interval{Months: 1}, true
	case "quarter", "quarters":
		return Interval{Months: 3}, true
	case "year", "years", "y", "yr", "yrs":
		return Interval{Months: 12}, true
	case "decade", "decades", "dec", "decs":
		return Interval{Months: 120}, true
	case "century", "centuries", "c", "cent":
		return Interval{Months: 1200}, true
	case "millennium", "millennia", "millenniums", "millenium", "mil", "mils":
		return Interval{Months: 12000}, true
	}
	return Interval{}, false
}

// ParseInterval reads amounts with units, as in "1 year -2.5 days" or "1h30m". A clock such as "-01:30:00.5" may
// follow them, and then "ago". A number that stands alone is seconds.
func ParseInterval(text string) (Interval, error) {
	rest := strings.TrimSpace(text)
	if rest == "" {
		return Interval{}, number.ErrBlank
	}
	rest = skipSpaces(strings.TrimPrefix(rest, "@"))
	var sum Interval
	for isFirst := true; isFirst || rest != ""; isFirst = false {
		if !isFirst && strings.EqualFold(rest, "ago") {
			return sum.Times(-1)
		}
		term, after, err := readTerm(rest, isFirst)
		if err != nil {
			return Interval{}, err
		}
		if sum, err = sum.Add(term); err != nil {
			return Interval{}, err
		}
		rest = skipSpaces(after)
	}
	return sum, nil
}

// readTerm reads a clock, or one amount with its unit.
func readTerm(text string, isFirst bool) (term Interval, rest string, err error) {
	rest, isNegative := strings.CutPrefix(text, "-")
	digits, rest := cutDigits(rest)
	if digits == "" {
		return term, "", ErrNotInterval
	}
	whole, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return term, "", ErrLongInterval
	}
	var unit, extra Interval
	if strings.HasPrefix(rest, ":") {
		unit.Micros = datetime.Hour
		extra.Micros, rest, err = readMinutes(rest[1:])
	} else {
		unit, extra, rest, err = readUnit(rest, isFirst)
	}
	if err == nil {
		term, err = unit.Times(whole)
	}
	if err == nil {
		term, err = term.Add(extra)
	}
	if err == nil && isNegative {
		term, err = term.Times(-1)
	}
	return term, rest, err
}

// readMinutes reads what follows the hours and colon of a clock.
func readMinutes(text string) (micros int64, rest string, err error) {
	minutes, rest := cutDigits(text)
	seconds := "0"
	if strings.HasPrefix(rest, ":") {
		seconds, rest = cutDigits(rest[1:])
		micros, rest = cutMillionths(rest)
	}
	m, minutesErr := strconv.ParseInt(minutes, 10, 64)
	s, secondsErr := strconv.ParseInt(seconds, 10, 64)
	if minutesErr != nil || secondsErr != nil || m > 59 || s > 59 {
		return 0, "", ErrNotInterval
	}
	return m*datetime.Minute + s*datetime.Second + micros, rest, nil
}

// readUnit reads what follows the whole part of an amount. It returns the unit, and what the fraction is worth.
func readUnit(text string, isFirst bool) (unit, fraction Interval, rest string, err error) {
	millionths, rest := cutMillionths(text)
	rest = skipSpaces(rest)
	n := 0
	for n < len(rest) && (rest[n]|0x20)-'a' < 26 {
		n++
	}
	name := rest[:n]
	if isFirst && rest == "" {
		name = "seconds"
	}
	unit, isKnown := IntervalUnit(name)
	if !isKnown {
		return unit, fraction, "", ErrNotInterval
	}
	// As in DuckDB, a fraction of a year stops at months, and a fraction of a month at days.
	const million = 1_000_000
	months, days := int64(unit.Months)*millionths, int64(unit.Days)*millionths
	fraction.Months = int32(months / million)
	fraction.Days = int32(days / million)
	if unit.Months < 12 {
		fraction.Days += int32(months % million * DaysInMonth / million)
	}
	fraction.Micros = days%million*(datetime.Day/million) + (unit.Micros*millionths+million/2)/million
	return unit, fraction, rest[n:], nil
}

func skipSpaces(text string) string {
	for text != "" && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

// cutMillionths reads a point and its digits, if the text starts with a point.
func cutMillionths(text string) (millionths int64, rest string) {
	if !strings.HasPrefix(text, ".") {
		return 0, text
	}
	digits, rest := cutDigits(text[1:])
	for i := range 6 {
		millionths *= 10
		if i < len(digits) {
			millionths += int64(digits[i] - '0')
		}
	}
	return millionths, rest
}

// makeInterval checks that the parts fit. Micros may not be the lowest int64, so that they can always be negated.
func makeInterval(months, days, micros int64) (Interval, error) {
	if months != int64(int32(months)) || days != int64(int32(days)) || micros == math.MinInt64 {
		return Interval{}, ErrLongInterval
	}
	return Interval{int32(months), int32(days), micros}, nil
}

// Add adds two intervals part by part.
func (v Interval) Add(w Interval) (Interval, error) {
	micros := v.Micros + w.Micros
	if (micros > v.Micros) != (w.Micros > 0) {
		return Interval{}, ErrLongInterval
	}
	return makeInterval(int64(v.Months)+int64(w.Months), int64(v.Days)+int64(w.Days), micros)
}

// Times multiplies each part of an interval.
func (v Interval) Times(n int64) (Interval, error) {
	micros := v.Micros * n
	isSmall := n == int64(int32(n))
	fitsAnyway := isSmall && v.Micros >= -math.MaxUint32 && v.Micros <= math.MaxUint32
	if !isSmall && v.Months|v.Days != 0 || !fitsAnyway && n != 0 && micros/n != v.Micros {
		return Interval{}, ErrLongInterval
	}
	return makeInterval(int64(v.Months)*n, int64(v.Days)*n, micros)
}

// TotalMicros returns the length by which intervals are ordered, with 30 days to a month. Lengths that an int64
// cannot hold, of about 292,000 years or more, give its limit.
func (v Interval) TotalMicros() int64 {
	const mostDays = math.MaxInt64/datetime.Day - 1
	days := int64(v.Months)*DaysInMonth + int64(v.Days) + v.Micros/datetime.Day
	switch {
	case days > mostDays:
		return math.MaxInt64
	case days < -mostDays:
		return -math.MaxInt64
	}
	return days*datetime.Day + v.Micros%datetime.Day
}

// Append appends an interval as DuckDB prints it: 1 year 2 months 3 days 04:05:06.5.
func (v Interval) Append(dst []byte) []byte {
	start := len(dst)
	dst = appendAmount(dst, v.Months/12, " year")
	dst = appendAmount(dst, v.Months%12, " month")
	dst = appendAmount(dst, v.Days, " day")
	if v.Micros == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	micros := uint64(v.Micros)
	if v.Micros < 0 {
		dst = append(dst, '-')
		micros = -micros
	}
	seconds := micros / 1e6
	if seconds < 10*3600 {
		dst = append(dst, '0')
	}
	dst = strconv.AppendUint(dst, seconds/3600, 10)
	m, s := byte(seconds/60%60), byte(seconds%60)
	dst = append(dst, ':', '0'+m/10, '0'+m%10, ':', '0'+s/10, '0'+s%10)
	return datetime.AppendFraction(dst, int64(micros%1e6))
}

// appendAmount appends an amount, its unit and a space, unless the amount is 0.
func appendAmount(dst []byte, n int32, unit string) []byte {
	if n == 0 {
		return dst
	}
	dst = append(strconv.AppendInt(dst, int64(n), 10), unit...)
	if n != 1 && n != -1 {
		dst = append(dst, 's')
	}
	return append(dst, ' ')
}
