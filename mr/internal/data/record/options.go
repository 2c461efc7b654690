package record

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// These read the text of the flags that override detection.

// ParseFormat reads -in.
func ParseFormat(text string) (string, error) {
	if !slices.Contains(Formats, Format(text)) {
		return "", fmt.Errorf("want one of %v", Formats)
	}
	return text, nil
}

// ParseDelimiter reads -delim.
func ParseDelimiter(text string) (byte, error) {
	if text == `\t` || text == "tab" {
		return '\t', nil
	}
	if _, err := ParseCharacter(text); err != nil {
		return 0, errors.New("want tab, or one ASCII character that is no quote and no line end")
	}
	return text[0], nil
}

// ParseCharacter reads -comment.
func ParseCharacter(text string) (byte, error) {
	if len(text) != 1 || text[0] == 0 || text[0] >= 0x80 || text == `"` || text == "\n" || text == "\r" {
		return 0, errors.New("want one ASCII character that is no quote and no line end")
	}
	return text[0], nil
}

// ParseEscape reads -escape. A quote is no escape of its own, since a doubled quote is always read as one.
func ParseEscape(text string) (byte, error) {
	if text == `"` {
		return 0, nil
	}
	return ParseCharacter(text)
}

// ParseSkip reads -skip, as [input.RecordOptions] holds it.
func ParseSkip(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return 0, errors.New("want a number of lines")
	}
	return int(n) + 1, nil
}

// ParseZone reads -tz.
func ParseZone(text string) (string, error) {
	if _, err := time.LoadLocation(text); err != nil || text == "" || text == "Local" {
		return "", errors.New("want the name of a time zone, such as Europe/Berlin or UTC")
	}
	return text, nil
}

// ParseDates reads -dates.
func ParseDates(text string) (string, error) {
	if text != "dmy" && text != "mdy" {
		return "", errors.New("want dmy or mdy")
	}
	return text, nil
}

// ParseDecimal reads -decimal.
func ParseDecimal(text string) (byte, error) {
	if text != "." && text != "," {
		return 0, errors.New("want . or ,")
	}
	return text[0], nil
}
