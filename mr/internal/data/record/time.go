package record

import (
	"errors"
	"strings"
	"time"
)

var errNotTime = errors.New("is not an ISO 8601 time, such as 2026-01-02 or 2026-01-02T10:00:00Z")

// ParseTime reads ISO 8601: a date, and perhaps a time after a T or a space. With no offset it is in UTC.
func ParseTime(text string) (time.Time, error) {
	const date = len(time.DateOnly)
	if text = strings.Trim(text, " \t"); text == "" {
		return time.Time{}, ErrBlank
	}
	if len(text) > date+len("T15:04:05") && text[date] == 'T' { // Go is quickest at this form.
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return t.UTC(), nil
		}
	}
	if len(text) == date {
		return parseOne(text, time.DateOnly)
	}
	if len(text) < date+len("T15:04") || text[date] != 'T' && text[date] != ' ' {
		return time.Time{}, errNotTime
	}
	clock, zone := text[date+1:], ""
	if i := strings.IndexAny(clock, "Z+- "); i >= 0 {
		clock, zone = clock[:i], clock[i:]
	}
	layout := time.DateOnly + text[date:date+1] + "15:04"
	if len(clock) > len("15:04") {
		layout += ":05" // Go then takes a fraction too.
	}
	if strings.HasPrefix(zone, " ") {
		layout, zone = layout+" ", zone[1:]
	}
	switch len(zone) {
	case 0:
	case len("+01"):
		layout += "Z07"
	case len("+0100"):
		layout += "Z0700"
	default:
		layout += "Z07:00"
	}
	return parseOne(text, layout)
}

func parseOne(text, layout string) (time.Time, error) {
	t, err := time.Parse(layout, text)
	if err != nil {
		return t, errNotTime
	}
	return t.UTC(), nil
}
