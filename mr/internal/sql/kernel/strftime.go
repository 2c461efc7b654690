package kernel

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"mapreduce/mr/internal/data/datetime"
)

// A timeDirective is one piece of a format of strftime or strptime: some literal text, or a % and its letter.
type timeDirective struct {
	literal  string
	letter   byte
	unpadded bool // as in %-d
}

// timeDigits has the width of each directive that stands for a number.
var timeDigits = [256]int{
	'Y': 4, 'G': 4, 'y': 2, 'm': 2, 'd': 2, 'j': 3, 'U': 2, 'W': 2, 'V': 2, 'u': 1, 'w': 1,
	'H': 2, 'I': 2, 'M': 2, 'S': 2, 'g': 3, 'f': 6, 'n': 9,
}

// timeShorthands has the directives that stand for several others.
var timeShorthands = map[byte]string{
	'c': "%Y-%m-%d %H:%M:%S", 'x': "%Y-%m-%d", 'F': "%Y-%m-%d", 'X': "%H:%M:%S", 'T': "%H:%M:%S", 'h': "%b",
}

func parseTimeFormat(format string) ([]timeDirective, error) {
	var directives []timeDirective
	for {
		literal, rest, hasDirective := strings.Cut(format, "%")
		if literal != "" {
			directives = append(directives, timeDirective{literal: literal})
		}
		if !hasDirective {
			return directives, nil
		}
		rest, unpadded := strings.CutPrefix(rest, "-")
		if rest == "" {
			return nil, errors.New("the format ends in the middle of a directive; write %% for a percent sign")
		}
		letter := rest[0]
		format = rest[1:]
		switch {
		case unpadded && strings.IndexByte("dmyHIMSj", letter) < 0:
			return nil, fmt.Errorf("%%-%.1s is not a directive of a time's format", rest)
		case letter == '%':
			directives = append(directives, timeDirective{literal: "%"})
		case timeShorthands[letter] != "":
			expansion, _ := parseTimeFormat(timeShorthands[letter]) // The shorthands are valid.
			directives = append(directives, expansion...)
		case timeDigits[letter] != 0 || strings.IndexByte("aAbBpzZ", letter) >= 0:
			directives = append(directives, timeDirective{letter: letter, unpadded: unpadded})
		default:
			return nil, fmt.Errorf("%%%.1s is not a directive of a time's format, as %%Y and %%d are", rest)
		}
	}
}

// timeResolution returns the period of local time within which a format's text cannot change.
func timeResolution(format []timeDirective) int64 {
	resolution := datetime.Day
	for _, d := range format {
		switch d.letter {
		case 'H', 'I', 'p':
			resolution = min(resolution, datetime.Hour)
		case 'M':
			resolution = min(resolution, datetime.Minute)
		case 'S':
			resolution = min(resolution, datetime.Second)
		case 'g', 'f', 'n':
			resolution = 1
		}
	}
	return resolution
}

func makeStrftime(c Call) (Kernel, error) {
	return withTimeConstant(c, 1, "format", func(text string) (Kernel, error) {
		format, err := parseTimeFormat(text)
		resolution := timeResolution(format)
		zone := datetime.NewZone(c.Zone)
		zoneName := c.Zone.String()
		return func(f *Frame) {
			out := f.Out.MakeTexts(f.Rows)
			// A log's rows come in order, so most can share the text of the row before.
			var start, end, lastOffset int64
			for row, t := range f.Args[0].Ints[:f.Rows] {
				offset := zone.Offset(t)
				local := t + offset
				if local >= start && local < end && offset == lastOffset {
					out[row] = out[row-1]
					continue
				}
				out[row] = f.Out.Keep(appendFormattedTime(f.Out.Room(), format, local, offset, zoneName))
				start = local - timeSince(local, resolution)
				end = start + resolution
				lastOffset = offset
			}
		}, err
	})
}

func appendFormattedTime(dst []byte, format []timeDirective, local, offset int64, zoneName string) []byte {
	days := datetime.DayOf(local)
	year, month, day := datetime.Civil(days)
	clock := timeSince(local, datetime.Day)
	hour := int(clock / datetime.Hour)
	for _, d := range format {
		n := 0
		switch d.letter {
		case 0:
			dst = append(dst, d.literal...)
		case 'Y':
			n = year
		case 'y':
			n = year % 100
		case 'm':
			n = month
		case 'd':
			n = day
		case 'H':
			n = hour
		case 'I':
			n = (hour+11)%12 + 1
		case 'M':
			n = int(clock / datetime.Minute % 60)
		case 'S':
			n = int(clock / datetime.Second % 60)
		case 'g':
			n = int(clock / datetime.Millisecond % 1000)
		case 'f':
			n = int(clock % datetime.Second)
		case 'n':
			n = int(clock % datetime.Second * 1000)
		case 'j':
			n = int(days - datetime.Days(year, 1, 0))
		case 'w':
			n = datetime.Weekday(days)
		case 'u':
			n = datetime.Weekday(days-1) + 1
		case 'U': // Week 1 starts on the year's first Sunday.
			n = (int(days-datetime.Days(year, 1, 1)) + 7 - datetime.Weekday(days)) / 7
		case 'W': // Week 1 starts on the year's first Monday.
			n = int(datetime.Monday(days)-datetime.Days(year, 1, 1)+7) / 7
		case 'G':
			n, _ = datetime.ISOWeek(days)
		case 'V':
			_, n = datetime.ISOWeek(days)
		case 'a':
			dst = append(dst, weekdayNameOf(local)[:3]...)
		case 'A':
			dst = append(dst, weekdayNameOf(local)...)
		case 'b':
			dst = append(dst, time.Month(month).String()[:3]...)
		case 'B':
			dst = append(dst, time.Month(month).String()...)
		case 'p':
			dst = append(dst, "AP"[hour/12], 'M')
		case 'z':
			dst = appendZoneOffset(dst, int(offset/datetime.Minute))
		case 'Z':
			dst = append(dst, zoneName...)
		}
		if d.unpadded {
			dst = strconv.AppendInt(dst, int64(n), 10)
		} else if width := timeDigits[d.letter]; width != 0 {
			dst = appendTimeDigits(dst, n, width)
		}
	}
	return dst
}

// appendTimeDigits appends a number with zeros before it, up to a width of at most 9.
func appendTimeDigits(dst []byte, n, width int) []byte {
	if width == 2 && uint(n) < 100 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	var room [20]byte
	digits := strconv.AppendInt(room[:0], int64(n), 10)
	dst = append(dst, "00000000"[:max(width-len(digits), 0)]...)
	return append(dst, digits...)
}

// appendZoneOffset appends an offset as DuckDB does: +01, or +05:30.
func appendZoneOffset(dst []byte, minutes int) []byte {
	sign := byte('+')
	if minutes < 0 {
		sign = '-'
		minutes = -minutes
	}
	dst = appendTimeDigits(append(dst, sign), minutes/60, 2)
	if minutes%60 != 0 {
		dst = appendTimeDigits(append(dst, ':'), minutes%60, 2)
	}
	return dst
}
