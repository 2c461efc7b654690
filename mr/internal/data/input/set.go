package input

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/data/logline"
)

// Formats lists the values of -in. Package record has a driver for each.
var Formats = []string{
	"csv", "tsv", "jsonl", "json", "parquet", "lines", "logfmt", "syslog", "access", "w3c", "alb", "s3",
}

// setters has a function for each flag that says how files are read.
var setters = map[string]func(o *Options, text string) error{
	"header":    func(o *Options, text string) error { return set(&o.Header, text, parseSwitch) },
	"newline":   func(o *Options, text string) error { return set(&o.Ends, text, parseEnds) },
	"encoding":  func(o *Options, text string) error { return set(&o.Encoding, text, parseEncoding) },
	"in":        func(o *Options, text string) error { return set(&o.Format, text, parseFormat) },
	"delim":     func(o *Options, text string) error { return set(&o.Delimiter, text, parseDelimiter) },
	"columns":   func(o *Options, text string) error { return set(&o.Columns, text, parseColumns) },
	"decimal":   func(o *Options, text string) error { return set(&o.Decimal, text, parseDecimal) },
	"tz":        func(o *Options, text string) error { return set(&o.Zone, text, parseZone) },
	"dates":     func(o *Options, text string) error { return set(&o.Dates, text, parseDates) },
	"comment":   func(o *Options, text string) error { return set(&o.Comment, text, parseCharacter) },
	"escape":    func(o *Options, text string) error { return set(&o.Escape, text, parseEscape) },
	"skip":      func(o *Options, text string) error { return set(&o.Skip, text, parseSkip) },
	"layout":    func(o *Options, text string) error { return set(&o.Template, text, parseTemplate) },
	"pattern":   func(o *Options, text string) error { return set(&o.Pattern, text, parsePattern) },
	"multiline": func(o *Options, text string) error { return set(&o.Multiline, text, parseSwitch) },
	"null": func(o *Options, text string) error {
		o.Nulls = append(slices.Clip(o.Nulls), text) // A copy of the options must not see it.
		return nil
	},
}

// OptionNames returns the names that [Options.Set] knows, in order.
func OptionNames() []string { return slices.Sorted(maps.Keys(setters)) }

// Set sets an option, given its flag's name without the dash and its value as the user typed it. A switch such as
// header takes true or false, and null adds to a list. The error for a bad value says only what is wanted, so the
// caller must name the option and the value.
func (o *Options) Set(name, value string) error {
	setter, isKnown := setters[name]
	if !isKnown {
		names := OptionNames()
		return fmt.Errorf("there is no option %s%s; the options are %s", display.Line(name),
			display.Suggestion(name, names), strings.Join(names, ", "))
	}
	return setter(o, value)
}

func set[T any](option *T, text string, parse func(string) (T, error)) error {
	value, err := parse(text)
	if err == nil {
		*option = value
	}
	return err
}

func parseSwitch(text string) (bool, error) {
	isOn, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("want true or false")
	}
	return isOn, nil
}

func parseEnds(text string) (lines.Ends, error) {
	if text != "any" && text != "lf" {
		return lines.AnyEnd, errors.New("want any or lf")
	}
	return text == "lf", nil
}

func parseColumns(text string) ([]string, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("it is empty")
	}
	return strings.Split(text, ","), nil
}

func parseFormat(text string) (string, error) {
	if !slices.Contains(Formats, text) {
		return "", fmt.Errorf("want one of %v", Formats)
	}
	return text, nil
}

func parseDelimiter(text string) (byte, error) {
	if text == `\t` || text == "tab" {
		return '\t', nil
	}
	if _, err := parseCharacter(text); err != nil {
		return 0, errors.New("want tab, or one ASCII character that is no quote and no line end")
	}
	return text[0], nil
}

func parseCharacter(text string) (byte, error) {
	if len(text) != 1 || text[0] == 0 || text[0] >= 0x80 || text == `"` || text == "\n" || text == "\r" {
		return 0, errors.New("want one ASCII character that is no quote and no line end")
	}
	return text[0], nil
}

// parseEscape reads -escape. A quote is no escape of its own, since a doubled quote is always read as one.
func parseEscape(text string) (byte, error) {
	if text == `"` {
		return 0, nil
	}
	return parseCharacter(text)
}

// parseSkip reads -skip, as [RecordOptions] holds it.
func parseSkip(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return 0, errors.New("want a number of lines")
	}
	return int(n) + 1, nil
}

func parseZone(text string) (string, error) {
	if _, err := time.LoadLocation(text); err != nil || text == "" || text == "Local" {
		return "", errors.New("want the name of a time zone, such as Europe/Berlin or UTC")
	}
	return text, nil
}

func parseDates(text string) (string, error) {
	if text != "dmy" && text != "mdy" {
		return "", errors.New("want dmy or mdy")
	}
	return text, nil
}

func parseDecimal(text string) (byte, error) {
	if text != "." && text != "," {
		return 0, errors.New("want . or ,")
	}
	return text[0], nil
}

func parseTemplate(text string) (string, error) {
	_, err := logline.NewTemplate(text)
	return text, err
}

func parsePattern(text string) (string, error) {
	_, err := logline.NewPattern(text)
	return text, err
}
