package record

import (
	"errors"
	"fmt"
	"slices"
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
	if len(text) != 1 || text[0] == 0 || text[0] >= 0x80 || text == `"` || text == "\n" || text == "\r" {
		return 0, errors.New("want tab, or one ASCII character that is no quote and no line end")
	}
	return text[0], nil
}

// ParseDecimal reads -decimal.
func ParseDecimal(text string) (byte, error) {
	if text != "." && text != "," {
		return 0, errors.New("want . or ,")
	}
	return text[0], nil
}
