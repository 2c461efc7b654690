package logline

import (
	"encoding/binary"
	"errors"
	"strings"
	"sync"
	"time"
)

const logTimeLayout = "02/Jan/2006:15:04:05 -0700"

var errLogTime = errors.New("its time is not of the form " + logTimeLayout)

// A clock remembers the last line's day and zone, which neighbouring lines mostly share.
type clock struct {
	day, zone string
	midnight  int64 // in seconds since 1970
	// date is the start of the last result, up to its T, and utcDay the time at which that day starts.
	date   []byte
	utcDay int64
}

// inUTC converts a web server's timestamp to RFC 3339 in UTC, and reports whether it was valid.
func (row *Row) inUTC(logged string) (string, bool) {
	if len(logged) != len(logTimeLayout) {
		return "", false
	}
	c := &row.clock
	day := logged[:len("02/Jan/2006:")]
	clock := logged[len("02/Jan/2006:"):len("02/Jan/2006:15:04:05")]
	zone := logged[len("02/Jan/2006:15:04:05"):]
	if day != c.day || zone != c.zone {
		midnight, err := time.Parse(logTimeLayout, day+"00:00:00"+zone)
		if err != nil {
			return "", false
		}
		c.day = strings.Clone(day)
		c.zone = strings.Clone(zone)
		c.midnight = midnight.Unix()
	}
	seconds := 0
	for i, most := range [...]int{23, 59, 60} {
		tens, ones := clock[3*i]-'0', clock[3*i+1]-'0'
		if tens > 9 || ones > 9 || int(10*tens+ones) > most || i < 2 && clock[3*i+2] != ':' {
			return "", false
		}
		seconds = 60*seconds + int(10*tens+ones)
	}
	instant := c.midnight + int64(seconds)
	if c.date == nil || uint64(instant-c.utcDay) >= 24*60*60 {
		start := time.Unix(instant, 0).UTC().Truncate(24 * time.Hour)
		c.date, c.utcDay = start.AppendFormat(c.date[:0], "2006-01-02T"), start.Unix()
	}
	since := uint32(instant - c.utcDay)
	h, m, s := byte(since/3600), byte(since/60%60), byte(since%60)
	text := append(row.Room(len(time.RFC3339)), c.date...)
	return row.Seal(append(text, '0'+h/10, '0'+h%10, ':', '0'+m/10, '0'+m%10, ':', '0'+s/10, '0'+s%10, 'Z')), true
}

// hasShape reports whether a text starts like a shape, in which 9 stands for any digit.
func hasShape(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if shape[i] == '9' && text[i]-'0' > 9 || shape[i] != '9' && text[i] != shape[i] {
			return false
		}
	}
	return true
}

// startsWithClock is hasShape for 99:99:99, on all eight bytes at once.
func startsWithClock(text string) bool {
	if len(text) < 8 {
		return false
	}
	// This leaves 0 to 9 of a digit, and 0 of a colon. Adding the room above those sets the top bit of any other byte.
	const zero, room = 0x30_30_3a_30_30_3a_30_30, 0x76_76_7f_76_76_7f_76_76
	word := binary.LittleEndian.Uint64([]byte(text[:8])) ^ zero
	return (word|(word+room))&0x80_80_80_80_80_80_80_80 == 0
}

// fractionEnd returns the place after the fraction of a second that starts at pos, or pos if there is none.
func fractionEnd(text string, pos int) int {
	if hasShape(text[pos:], ".9") {
		for pos++; pos < len(text) && text[pos]-'0' <= 9; {
			pos++
		}
	}
	return pos
}

// rfc3339Length returns the length of the time with a zone that a text starts with, or 0 if there is none.
// The zone may lack its colon, as in journalctl's output.
func rfc3339Length(text string) int {
	const shape = "9999-99-99T99:99:99"
	if !hasShape(text, "9999-99-99T") || !startsWithClock(text[len("9999-99-99T"):]) {
		return 0
	}
	end := fractionEnd(text, len(shape))
	switch {
	case end == len(text):
	case text[end] == 'Z':
		return end + 1
	case text[end] != '+' && text[end] != '-':
	case hasShape(text[end+1:], "99:99"):
		return end + len("+99:99")
	case hasShape(text[end+1:], "9999"):
		return end + len("+9999")
	}
	return 0
}

// rfc3339InUTC converts a time that rfc3339Length has measured, and reports whether it was valid.
func (row *Row) rfc3339InUTC(logged string) (string, bool) {
	layout := time.RFC3339
	if !strings.HasSuffix(logged, "Z") && logged[len(logged)-3] != ':' {
		layout = "2006-01-02T15:04:05-0700"
	}
	instant, err := time.Parse(layout, logged)
	return row.Seal(instant.UTC().AppendFormat(row.Room(len(time.RFC3339Nano)), time.RFC3339Nano)), err == nil
}

// leadingTime matches the ways in which programs write a time at the start of a line. Each has a clock, since a date
// alone starts many a line of prose.
var leadingTime = sync.OnceValue(func() *Pattern {
	const (
		month   = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*`
		weekday = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? `
		date    = `\d{1,4}[-/.]\d\d?(?:[-/.]\d{1,4})?|\d{8}|[IWEF]\d{4}|\d\d?[-/ ]` + month + `[-/ ]\d{2,4}|` +
			month + ` +\d\d?(?:,? \d{4})?`
		clock = `\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?: ?[AP]M)?(?:Z| ?[-+]\d\d:?\d\d| (?:UTC|GMT|[A-Z]{1,2}[SDE]T)\b)?`
	)
	pattern, err := NewPattern(`^(?P<time>[\[(]?(?:` + weekday + `)?(?:(?:` + date + `)(?:,? +|[T:_-]))?` + clock + `)`)
	if err != nil {
		panic(err) // The expression is a constant.
	}
	return pattern
})

// LeadingTime returns the length of the time that a line begins with, counting a bracket before it, or 0.
func LeadingTime(line string) int {
	const longest = 64
	line = line[:min(len(line), longest)]
	if line == "" || line[0] <= ' ' || strings.Count(line, ":") < 2 {
		return 0
	}
	var places [4]int
	if !leadingTime().find(line, places[:]) {
		return 0
	}
	return places[1]
}

// StartsWithTime reports whether [LeadingTime] finds one. It is quicker for the usual form.
func StartsWithTime(line string) bool {
	isUsual := hasShape(line, "9999-99-99") && len(line) > 10 && (line[10] == ' ' || line[10] == 'T') &&
		startsWithClock(line[11:])
	return isUsual || LeadingTime(line) > 0
}
