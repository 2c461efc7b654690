// Package datetime reads and prints dates and times, and has the calendar's arithmetic.
//
// An instant is a count of microseconds since 1970 began in UTC. A local time is the same count as a zone's clocks
// show it, so that each of its days has 24 hours. A [Zone] converts between the two.
//
// A text is a time if its spelling has one meaning:
//
//	2026-01-05  2026/01/05  2026-W02-1  2026-005  20260105T093000Z
//	5 Jan 2026  5-Jan-2026  January 5, 2026  05.01.2026
//	Mon, 05 Jan 2026 09:30:00 GMT  05/Jan/2026:09:30:00 +0100  Mon Jan 5 09:30:00 2026
//
// A date may be followed by a clock, as in 9:30, 09:30:00.5, 09:30:00,5 or 9:30 PM, and the clock by Z, UTC, GMT or an
// offset. 05/01/2026 has two meanings, so a [Parser] must be told which is meant.
package datetime

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"mapreduce/mr/internal/data/number"
)

// The errors are worded to complete a message such as `the column t is "x", which ...`.
var (
	// ErrNotTime is returned for a text that is not a time.
	ErrNotTime = errors.New("is not a time, such as 2026-01-02 or 2026-01-02T10:00:00Z")
	// ErrAmbiguous is returned for a date such as 05/01/2026 when no order is given.
	ErrAmbiguous = errors.New("is ambiguous, since either the day or the month may come first; " +
		"name the order with -dates dmy or -dates mdy")

	errNotDayFirst   = errors.New("is not a date with the day first")
	errNotMonthFirst = errors.New("is not a date with the month first")
)

// A Shape is what a text's spelling tells of it. The shapes of a column's values can be combined with |.
type Shape uint8

// The bits of a Shape. A date such as 05/05/2026, to which the order makes no difference, has none of the last three.
const (
	IsTime         Shape = 1 << iota
	HasClock             // more than a date
	OnlyDayFirst         // 13/01/2026
	OnlyMonthFirst       // 01/13/2026
	EitherOrder          // 05/01/2026
)

// ShapeOf returns the shape of a text, or 0 if it is no time. A plain number is never a time.
func ShapeOf(text string) Shape {
	if _, isCommon := readCommon(text); isCommon {
		if len(text) == len(time.DateOnly) {
			return IsTime
		}
		return IsTime | HasClock
	}
	if len(text) < len("1/1/2026") {
		return 0
	}
	s := scanner{rest: trim(text)}
	if !s.scan() {
		return 0
	}
	return s.shape
}

// A Parser reads times. It is for one goroutine at a time. The zero Parser is ready for use.
type Parser struct {
	// Zone is the zone of times that name none. Nil is UTC.
	Zone *time.Location
	// MonthFirst and DayFirst give the order of a date such as 05/01/2026. A date that fits only the other order is
	// then refused.
	MonthFirst, DayFirst bool

	offsets Zone // the cache for Zone
}

// Micros returns the instant that a text names. It drops any digits past the microseconds. A blank text gives
// [number.ErrBlank].
func (p *Parser) Micros(text string) (int64, error) {
	if local, isCommon := readCommon(text); isCommon {
		if text[len(text)-1] == 'Z' {
			return local, nil
		}
		return p.instant(local), nil
	}
	s := scanner{rest: trim(text)}
	return p.read(&s)
}

// Time is like Micros, but keeps nanoseconds. Its result is in UTC.
func (p *Parser) Time(text string) (time.Time, error) {
	s := scanner{rest: trim(text)}
	micros, err := p.read(&s)
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMicro(micros).Add(time.Duration(s.nanos % 1000)).UTC(), nil
}

// Literal is like Micros, for a literal in a query. That may also stop early, as 2026, 2026-01 and 2026-03-01 09 do,
// and then means the start of that year, month or hour. isDate reports that it has no clock.
func (p *Parser) Literal(text string) (micros int64, isDate bool, err error) {
	s := scanner{rest: trim(text), mayStopEarly: true}
	micros, err = p.read(&s)
	return micros, err == nil && s.shape&HasClock == 0, err
}

func (p *Parser) read(s *scanner) (int64, error) {
	switch {
	case s.rest == "":
		return 0, number.ErrBlank
	case !s.scan():
		return 0, ErrNotTime
	case s.shape&OnlyDayFirst != 0 && p.MonthFirst:
		return 0, errNotMonthFirst
	case s.shape&OnlyMonthFirst != 0 && p.DayFirst:
		return 0, errNotDayFirst
	case s.shape&EitherOrder != 0 && p.MonthFirst:
		s.day, s.month = s.month, s.day
	case s.shape&EitherOrder != 0 && !p.DayFirst:
		return 0, ErrAmbiguous
	}
	local := Days(s.year, s.month, s.day)*Day + int64(s.seconds)*Second + int64(s.nanos/1000)
	if s.hasOffset {
		return local - int64(s.offset)*Second, nil
	}
	return p.instant(local), nil
}

func (p *Parser) instant(local int64) int64 {
	if p.Zone == nil || p.Zone == time.UTC {
		return local
	}
	if p.offsets.location != p.Zone {
		p.offsets = *NewZone(p.Zone)
	}
	return p.offsets.Instant(local)
}

func trim(text string) string {
	if text != "" && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return strings.Trim(text, " \t")
}

// readCommon is a shortcut past the scanner for the commonest spellings: 2026-01-05, perhaps followed by T09:30:00,
// a fraction and Z. It returns the local time.
func readCommon(text string) (local int64, isCommon bool) {
	year, month, day, isDate := readCommonDate(text)
	if !isDate {
		return 0, false
	}
	local = Days(year, month, day) * Day
	if len(text) == len(time.DateOnly) {
		return local, true
	}
	if len(text) < len(time.DateTime) || text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return 0, false
	}
	hour, minute, second := twoDigits(text[11], text[12]), twoDigits(text[14], text[15]), twoDigits(text[17], text[18])
	if uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 {
		return 0, false
	}
	local += int64(hour*3600+minute*60+second) * Second
	rest := text[len(time.DateTime):]
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		nanos, digits := readFraction(rest[1:])
		local += int64(nanos / 1000)
		rest = rest[1+digits:]
	}
	return local, rest == "" || rest == "Z"
}

// longestMonths has the most days that each month can have, and 0 for a month that there is not.
var longestMonths = [128]uint8{1: 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// readCommonDate reads a date such as 2026-01-02 at the start of a text. It checks eight bytes at once.
func readCommonDate(text string) (year, month, day int, isDate bool) {
	const (
		ones    = 0x0101010101010101
		pattern = 0x2d30302d30303030 // 0000-00-
		hyphens = 0xff0000ff00000000
	)
	if len(text) < len(time.DateOnly) {
		return 0, 0, 0, false
	}
	digits := binary.LittleEndian.Uint64([]byte(text[:8])) ^ pattern
	tens, units := uint64(text[8]^'0'), uint64(text[9]^'0')
	pairs := 10*digits + digits>>8
	year, month, day = int(uint8(pairs))*100+int(uint8(pairs>>16)), int(pairs>>40&127), int(10*tens+units)
	isDate = (digits|(digits+0x76*ones))&(0x80*ones)|digits&hyphens == 0 && units <= 9 && uint(day-1) < uint(longestMonths[month])
	return year, month, day, isDate && (month<<8|day != 2<<8|29 || DaysInMonth(year, month) == 29)
}

// CommonShapes returns how many texts at the start of a list are times in the commonest spellings, and their shapes.
func CommonShapes(texts []string) (count int, shapes Shape) {
	for i, text := range texts {
		isCommon := false
		if len(text) == len(time.DateOnly) {
			_, _, _, isCommon = readCommonDate(text)
		} else if _, isCommon = readCommon(text); isCommon {
			shapes |= HasClock
		}
		if !isCommon {
			return i, shapes | IsTime
		}
	}
	return len(texts), shapes | IsTime
}

// twoDigits returns the number that two bytes spell, or -1.
func twoDigits(tens, ones byte) int {
	if !isDigit(tens) || !isDigit(ones) {
		return -1
	}
	return int(tens-'0')*10 + int(ones-'0')
}

// readFraction reads the digits that follow a second's point, and returns how many there were.
func readFraction(text string) (nanos, digits int) {
	worth := [...]int{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}
	for ; digits < len(text) && isDigit(text[digits]); digits++ {
		if digits < len(worth) {
			nanos += int(text[digits]-'0') * worth[digits]
		}
	}
	return nanos, digits
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
