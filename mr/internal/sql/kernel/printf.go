package kernel

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A printfItem is a literal text of a format, and the conversion that follows it.
type printfItem struct {
	literal   string
	verb      byte // 0 if no conversion follows
	argument  int
	flags     string
	width     int
	precision int // -1 if none is given
}

// printfConversion has groups for the argument's position, the flags, the width, the precision and the verb.
var printfConversion = regexp.MustCompile(
	`^%(?:([1-9]\d{0,3})\$)?([-+ 0#,]*)(\d{0,4})(\.\d{0,4})?(?:hh|ll|[hlLzjt])?([sdiuxXobcfFeEgG])`)

func parsePrintf(format string, values int) (items []printfItem, err error) {
	for next := 1; ; {
		at := strings.IndexByte(format, '%')
		if at < 0 {
			return append(items, printfItem{literal: format}), nil
		}
		if strings.HasPrefix(format[at:], "%%") {
			items = append(items, printfItem{literal: format[:at+1]})
			format = format[at+2:]
			continue
		}
		parts := printfConversion.FindStringSubmatch(format[at:])
		if parts == nil {
			return nil, fmt.Errorf("has an unknown conversion at %s; a width or precision may be up to 9999",
				display.Excerpt(format[at:]))
		}
		// The digits are few, so Atoi fails only where there are none, and then gives 0.
		item := printfItem{literal: format[:at], verb: parts[5][0], flags: parts[2], precision: -1}
		item.width, _ = strconv.Atoi(parts[3])
		if parts[4] != "" {
			item.precision, _ = strconv.Atoi(parts[4][1:])
		}
		item.argument, _ = strconv.Atoi(parts[1])
		if item.argument == 0 {
			item.argument = next
			next++
		}
		if item.argument > values {
			return nil, errors.New("has more conversions than there are values")
		}
		items = append(items, item)
		format = format[at+len(parts[0]):]
	}
}

func makePrintf(c Call) (Kernel, error) {
	formats, err := parseArgument(c, 0, "format", func(format string) ([]printfItem, error) {
		return parsePrintf(format, len(c.Types)-1)
	})
	return func(f *Frame) {
		out := f.Out.MakeTexts(f.Rows)
		for row := range out {
			items, _ := formats.at(f, row)
			text := f.Out.Room()
			for _, item := range items {
				var err error
				text, err = item.append(text, f.Args[item.argument], row, c.Types[item.argument])
				if err != nil {
					f.Fail(row, item.argument, err)
					break
				}
			}
			out[row] = f.Out.Keep(text)
		}
	}, err
}

func (p printfItem) has(flag byte) bool { return strings.IndexByte(p.flags, flag) >= 0 }

// append appends the item for one row of arg, which holds the printed values of type t.
func (p printfItem) append(dst []byte, arg *vector.Vector, row int, t vector.Type) ([]byte, error) {
	dst = append(dst, p.literal...)
	start, text := len(dst), arg.Texts[row]
	if p.verb == 0 || arg.IsNull(row) {
		return dst, nil
	}
	if p.verb == 's' {
		if p.precision >= 0 {
			text = text[:characterOffset(text, p.precision)]
		}
		return p.padWithSpaces(append(dst, text...), start), nil
	}
	n, err := arg.ParseNumber(row, t)
	if t.Kind == vector.Boolean && err != nil {
		n = value.Exact(oneIfTrue(strings.EqualFold(text, "true")), 0)
		err = nil
	}
	switch {
	case err != nil:
		return dst, err
	case n.IsNull():
		return dst, errPrintfBlank
	case strings.IndexByte("fFeEgG", p.verb) >= 0:
		dst = p.appendFloat(dst, n.Float())
	default:
		dst, err = p.appendWhole(dst, n)
	}
	return p.padWithSpaces(dst, start), err
}

var (
	errPrintfBlank    = errors.New("is not a number")
	errPrintfNotWhole = errors.New("is not a whole number of at most 64 bits, as the format needs")
)

func (p printfItem) appendWhole(dst []byte, n value.Number) ([]byte, error) {
	if n.IsFloat() {
		f := n.Float()
		if f != math.Trunc(f) || math.Abs(f) >= 1<<63 {
			return dst, errPrintfNotWhole
		}
		n = value.Exact(int64(f), 0)
	}
	n = n.Trim()
	if !n.IsSmall() || n.Scale != 0 {
		return dst, errPrintfNotWhole
	}
	if p.verb == 'c' {
		if n.Lo > utf8.MaxRune || !utf8.ValidRune(rune(n.Lo)) {
			return dst, errNoCodePoint
		}
		return utf8.AppendRune(dst, rune(n.Lo)), nil
	}
	// As in C, only %d and %i are signed. The others show the bits of a negative number.
	start, magnitude, base, prefix := len(dst), n.Lo, 10, ""
	switch p.verb {
	case 'd', 'i':
		dst = p.appendSign(dst, n.Hi < 0)
		magnitude = n.Abs().Lo
	case 'x', 'X':
		base, prefix = 16, "0x"
	case 'o':
		base, prefix = 8, "0"
	case 'b':
		base, prefix = 2, "0b"
	}
	if p.has('#') && magnitude != 0 {
		dst = append(dst, prefix...)
	}
	digits := len(dst)
	dst = strconv.AppendUint(dst, magnitude, base)
	dst = insertRepeated(dst, digits, '0', p.precision-(len(dst)-digits))
	if p.verb == 'X' {
		copy(dst[start:], bytes.ToUpper(dst[start:]))
	}
	return p.finishNumber(dst, start, digits), nil
}

func (p printfItem) appendFloat(dst []byte, f float64) []byte {
	start, precision, verb := len(dst), p.precision, p.verb
	dst = p.appendSign(dst, math.Signbit(f) && !math.IsNaN(f))
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 0):
		return append(dst, "inf"...)
	case precision < 0:
		precision = 6
	}
	if verb == 'F' {
		verb = 'f'
	}
	digits := len(dst)
	return p.finishNumber(strconv.AppendFloat(dst, math.Abs(f), verb, precision, 64), start, digits)
}

func (p printfItem) appendSign(dst []byte, isNegative bool) []byte {
	switch {
	case isNegative:
		return append(dst, '-')
	case p.has('+'):
		return append(dst, '+')
	case p.has(' '):
		return append(dst, ' ')
	}
	return dst
}

// finishNumber groups and pads with zeros the number that ends dst, given where it and its digits start.
func (p printfItem) finishNumber(dst []byte, start, digits int) []byte {
	if p.has(',') {
		end := len(dst) - len(bytes.TrimLeft(dst[digits:], "0123456789"))
		for at := end - 3; at > digits; at -= 3 {
			dst = slices.Insert(dst, at, ',')
		}
	}
	if p.has('0') && !p.has('-') {
		dst = insertRepeated(dst, digits, '0', p.width-(len(dst)-start))
	}
	return dst
}

// padWithSpaces brings dst[start:] to the item's width.
func (p printfItem) padWithSpaces(dst []byte, start int) []byte {
	missing := p.width - utf8.RuneCount(dst[start:])
	if p.has('-') {
		return appendRepeated(dst, " ", missing)
	}
	return insertRepeated(dst, start, ' ', missing)
}

func insertRepeated(dst []byte, at int, b byte, count int) []byte {
	if count <= 0 {
		return dst
	}
	dst = append(dst, make([]byte, count)...)
	copy(dst[at+count:], dst[at:])
	for i := range count {
		dst[at+i] = b
	}
	return dst
}
