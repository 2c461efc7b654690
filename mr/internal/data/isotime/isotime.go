// Package isotime reads the dates and times of ISO 8601.
package isotime

import (
	"errors"
	"strings"
	"time"

	"mapreduce/mr/internal/data/number"
)

// ErrNotTime is returned for a text that is not a time. It is worded to complete a message such as `the column t is
// "x", which ...`.
var ErrNotTime = errors.New("is not an ISO 8601 time, such as 2026-01-02 or 2026-01-02T10:00:00Z")

// Parse reads ISO 8601: a date, and perhaps a time after a T or a space. With no offset it is in UTC.
func Parse(text string) (time.Time, error) {
	const date = len(time.DateOnly)
	text = strings.Trim(text, " \t")
	if text == "" {
		return time.Time{}, number.ErrBlank
	}
	if len(text) > date+len("T15:04:05") && text[date] == 'T' { // Go is quickest at this form.
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return t.UTC(), nil
		}
	}
	if len(text) == date {
		return ParseLayout(text, time.DateOnly)
	}
	if len(text) < date+len("T15:04") || text[date] != 'T' && text[date] != ' ' {
		return time.Time{}, ErrNotTime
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
		layout = layout + " "
		zone = zone[1:]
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
	return ParseLayout(text, layout)
}

// ParseLayout reads a time in one of package time's layouts, and returns it in UTC.
func ParseLayout(text, layout string) (time.Time, error) {
	t, err := time.Parse(layout, text)
	if err != nil {
		return t, ErrNotTime
	}
	return t.UTC(), nil
}
