package hadoop

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/display"
)

// A part is the range of a key that one -k option selects. Fields and bytes count from 1,
// so -k2.3,4.5 runs from byte 3 of field 2 to byte 5 of field 4.
type part struct {
	field, char int
	// A lastField of 0 means the end of the key, and a lastChar of 0 the end of that field.
	lastField, lastChar int
	numeric, reversed   bool
}

// partOption captures the field, byte and flags of a -k option's start, and then those of its end.
var partOption = regexp.MustCompile(
	`^-k([1-9]\d{0,5})(?:\.([1-9]\d{0,5}))?([nr]*)(?:,([1-9]\d{0,5})(?:\.(\d{1,6}))?([nr]*))?$`)

// parseParts parses options such as "-k1,1 -k2,2nr". A bare -n or -r applies to each part that has no flags.
func parseParts(options string) (parts []part, err error) {
	var common string
	for word := range strings.FieldsSeq(regexp.MustCompile(`-k\s+`).ReplaceAllString(options, "-k")) {
		m := partOption.FindStringSubmatch(word)
		number := func(i int) int { n, _ := strconv.Atoi(m[i]); return n } // One that is left out is 0.
		switch {
		case word == "-n" || word == "-r" || word == "-nr":
			common += word
		case m == nil:
			return nil, fmt.Errorf("%s is no option; want such as -k1,1, -k2,2nr, -k3.1,3.4, -n, -r or -nr",
				display.Excerpt(word))
		default:
			p := part{field: number(1), char: max(number(2), 1), lastField: number(4), lastChar: number(5)}
			parts = append(parts, p.withFlags(m[3]+m[6]))
		}
	}
	if parts == nil && common != "" {
		parts = []part{{field: 1, char: 1}}
	}
	for i, p := range parts {
		if !p.numeric && !p.reversed {
			parts[i] = p.withFlags(common)
		}
	}
	return parts, nil
}

func (p part) withFlags(letters string) part {
	p.numeric, p.reversed = strings.Contains(letters, "n"), strings.Contains(letters, "r")
	return p
}

// fieldStart returns the offset of a field, counted from 1, or -1 if the text has too few fields.
func fieldStart(text, separator string, field int) (start int) {
	for range field - 1 {
		length := strings.Index(text[start:], separator)
		if length < 0 {
			return -1
		}
		start += length + len(separator)
	}
	return start
}

// extract returns this part of a key. found is false if the key ends before the part starts.
func (p part) extract(key, separator string) (text string, found bool) {
	start, end := fieldStart(key, separator, p.field), len(key)
	if start < 0 || start+p.char > len(key) {
		return "", false
	}
	start += p.char - 1
	if last := fieldStart(key, separator, p.lastField); p.lastField > 0 && last >= 0 {
		field, _, _ := strings.Cut(key[last:], separator)
		end = min(last+cmp.Or(p.lastChar, len(field)), end)
	}
	return key[start:max(start, end)], true
}
