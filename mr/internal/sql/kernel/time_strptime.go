package kernel

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/sql/vector"
)

// makeStrptime reads times by a format. With orNull, a text that does not fit gives NULL instead of failing its row.
func makeStrptime(orNull bool) func(Call) (Kernel, error) {
	return func(c Call) (Kernel, error) {
		return withTimeConstant(c, 1, "format", func(text string) (Kernel, error) {
			format, err := parseTimeFormat(text)
			for _, d := range format {
				if strings.IndexByte("GVUW", d.letter) >= 0 {
					return nil, fmt.Errorf("%%%c is for weeks, which can be printed but not read", d.letter)
				}
			}
			r := &timeReader{format: format, zone: datetime.NewZone(c.Zone), named: map[string]*datetime.Zone{}}
			cal := calendar{r.zone}
			misfit := fmt.Errorf("is not a time of the format %q", text)
			return func(f *Frame) {
				out := f.Out.MakeInts(f.Rows, 0)
				for row, text := range f.Args[0].Texts[:f.Rows] {
					t, fits := r.read(text)
					out[row] = t
					if !fits {
						f.Fail(row, 0, misfit)
					}
				}
				cal.checkRange(f)
				if orNull {
					for _, failure := range f.Failures {
						f.Out.SetNull(failure.Row)
					}
					f.Failures = f.Failures[:0]
				}
			}, err
		})
	}
}

// A timeReader reads texts by one format. What the format leaves out is taken from 1900-01-01 00:00:00.
type timeReader struct {
	format []timeDirective
	zone   *datetime.Zone
	named  map[string]*datetime.Zone // the zones that %Z has met

	rest string // what has not been read of the current text
}

// timeFields holds what has been read of one text.
type timeFields struct {
	year, month, day, dayOfYear int
	hour, minute, second, nanos int
	half                        int // 0 for AM, 1 for PM, or -1
	offset                      int64
	zone                        *datetime.Zone // nil if the offset is given
}

func (r *timeReader) read(text string) (instant int64, fits bool) {
	t := timeFields{year: 1900, month: 1, day: 1, half: -1, zone: r.zone}
	r.rest = text
	r.skipSpaces()
	for _, d := range r.format {
		if !r.directive(d, &t) {
			return 0, false
		}
	}
	r.skipSpaces()
	if r.rest != "" || !datetime.IsDate(t.year, t.month, t.day) || t.half >= 0 && t.hour > 12 {
		return 0, false
	}
	if t.half >= 0 {
		t.hour = t.hour%12 + 12*t.half
	}
	days := datetime.Days(t.year, t.month, t.day)
	if t.dayOfYear != 0 {
		days = datetime.Days(t.year, 1, t.dayOfYear)
		if days > datetime.Days(t.year, 12, 31) {
			return 0, false
		}
	}
	local := days*datetime.Day + int64(t.hour*3600+t.minute*60+t.second)*datetime.Second + int64(t.nanos/1000)
	if t.zone == nil {
		return local - t.offset, true
	}
	return t.zone.Instant(local), true
}

func (r *timeReader) directive(d timeDirective, t *timeFields) bool {
	width := timeDigits[d.letter]
	var weekday int // is checked, but says nothing that the date does not
	switch d.letter {
	case 'Y':
		return r.number(&t.year, width, 0, 9999)
	case 'y':
		fits := r.number(&t.year, width, 0, 99)
		t.year = 1969 + (t.year+31)%100
		return fits
	case 'm':
		return r.number(&t.month, width, 1, 12)
	case 'd':
		return r.number(&t.day, width, 1, 31)
	case 'j':
		return r.number(&t.dayOfYear, width, 1, 366)
	case 'H':
		return r.number(&t.hour, width, 0, 23)
	case 'I':
		return r.number(&t.hour, width, 1, 12)
	case 'M':
		return r.number(&t.minute, width, 0, 59)
	case 'S':
		return r.number(&t.second, width, 0, 59)
	case 'g', 'f', 'n':
		before := len(r.rest)
		fits := r.number(&t.nanos, width, 0, 1e9)
		t.nanos *= int(vector.PowersOfTen[9-(before-len(r.rest))])
		return fits
	case 'w':
		return r.number(&weekday, width, 0, 6)
	case 'u':
		return r.number(&weekday, width, 1, 7)
	case 'a', 'A':
		return r.name(7, d.letter == 'a', func(i int) string { return time.Weekday(i).String() }) >= 0
	case 'b', 'B':
		t.month = 1 + r.name(12, d.letter == 'b', func(i int) string { return time.Month(i + 1).String() })
		return t.month > 0
	case 'p':
		t.half = r.name(2, false, func(i int) string { return [...]string{"AM", "PM"}[i] })
		return t.half >= 0
	case 'z':
		return r.offset(t)
	case 'Z':
		return r.zoneName(t)
	}
	return r.literal(d.literal)
}

// literal reads a format's own text, in which any run of spaces matches any other.
func (r *timeReader) literal(want string) bool {
	for i := range len(want) {
		switch {
		case !isTimeSpace(want[i]):
			if !r.skip(want[i]) {
				return false
			}
		case i > 0 && isTimeSpace(want[i-1]):
		case !r.skipSpaces():
			return false
		}
	}
	return true
}

func isTimeSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func (r *timeReader) skipSpaces() (found bool) {
	for r.rest != "" && isTimeSpace(r.rest[0]) {
		r.rest = r.rest[1:]
		found = true
	}
	return found
}

func (r *timeReader) skip(c byte) bool {
	if r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

// number reads from one to width digits.
func (r *timeReader) number(into *int, width, least, most int) bool {
	n, digits := 0, 0
	for ; digits < min(width, len(r.rest)) && r.rest[digits]-'0' <= 9; digits++ {
		n = n*10 + int(r.rest[digits]-'0')
	}
	r.rest = r.rest[digits:]
	*into = n
	return digits > 0 && n >= least && n <= most
}

// name reads one of count names, or its first three letters, in either case. It returns which, or -1.
func (r *timeReader) name(count int, isShort bool, nameOf func(i int) string) int {
	for i := range count {
		name := nameOf(i)
		if isShort {
			name = name[:3]
		}
		if len(r.rest) >= len(name) && strings.EqualFold(r.rest[:len(name)], name) {
			r.rest = r.rest[len(name):]
			return i
		}
	}
	return -1
}

// offset reads Z, +01, +0100 or +01:00.
func (r *timeReader) offset(t *timeFields) bool {
	t.zone = nil
	if r.skip('Z') {
		return true
	}
	isWest := r.skip('-')
	var hours, minutes int
	if !isWest && !r.skip('+') || !r.number(&hours, 2, 0, 23) {
		return false
	}
	hasMinutes := r.skip(':') || r.rest != "" && r.rest[0]-'0' <= 9
	if hasMinutes && !r.number(&minutes, 2, 0, 59) {
		return false
	}
	t.offset = int64(hours*60+minutes) * datetime.Minute
	if isWest {
		t.offset = -t.offset
	}
	return true
}

// zoneName reads a name such as UTC or Europe/Berlin. An offset that came before it takes precedence.
func (r *timeReader) zoneName(t *timeFields) bool {
	rest := strings.TrimLeftFunc(r.rest, func(c rune) bool {
		return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("/_+-", c)
	})
	name := r.rest[:len(r.rest)-len(rest)]
	r.rest = rest
	if t.zone == nil {
		return name != ""
	}
	zone, isKnown := r.named[name]
	if !isKnown {
		location, err := time.LoadLocation(name)
		// These three would give a zone that the text does not name, and the last two would differ between machines.
		if err == nil && name != "" && name != "Local" && name != "localtime" {
			zone = datetime.NewZone(location)
		}
		const mostNames = 1000
		if len(r.named) == mostNames {
			clear(r.named)
		}
		r.named[strings.Clone(name)] = zone
	}
	t.zone = zone
	return zone != nil
}
