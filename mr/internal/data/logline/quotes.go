package logline

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mapreduce/mr/internal/base/arena"
	"mapreduce/mr/internal/data/jsonstring"
)

// isEscaped reports whether an odd number of backslashes stands before a place in a text.
func isEscaped(text string, pos int) bool {
	start := pos
	for start > 0 && text[start-1] == '\\' {
		start--
	}
	return (pos-start)%2 == 1
}

// nextBareQuote returns the place of the first quote that no backslash escapes, or -1.
func nextBareQuote(text string) int {
	for pos := 0; ; pos++ {
		distance := strings.IndexByte(text[pos:], '"')
		if distance < 0 {
			return -1
		}
		pos += distance
		if !isEscaped(text, pos) {
			return pos
		}
	}
}

func countBareQuotes(text string) (n int) {
	for quote := nextBareQuote(text); quote >= 0; quote = nextBareQuote(text) {
		n++
		text = text[quote+1:]
	}
	return n
}

// unescape gives one text for what servers log in different ways: a quote is \" for Apache and \x22 for nginx,
// and both write é as two escapes. An escape such as \x16 stays as it was logged, since it stands for no text.
func (row *Row) unescape(inner string) string {
	if strings.IndexByte(inner, '\\') < 0 {
		return inner
	}
	text := row.Room(len(inner))
	for len(inner) > 0 {
		if strings.HasPrefix(inner, `\"`) || strings.HasPrefix(inner, `\\`) {
			text = append(text, inner[1])
			inner = inner[2:]
		} else if r, length := escapedRune(inner); length > 0 {
			text = utf8.AppendRune(text, r)
			inner = inner[length:]
		} else {
			text = append(text, inner[0])
			inner = inner[1:]
		}
	}
	return row.Seal(text)
}

// escapedRune returns the character that a text starts with in escapes such as \xC3\xA9, and their length.
// The length is 0 if there are none, or they stand for a control code or for no character.
func escapedRune(text string) (r rune, length int) {
	const escapeLength = len(`\x00`)
	var encoded [utf8.UTFMax]byte
	n := 0
	for ; n < len(encoded) && len(text) >= escapeLength && strings.HasPrefix(text, `\x`); n++ {
		b, err := strconv.ParseUint(text[2:escapeLength], 16, 8)
		if err != nil {
			break
		}
		encoded[n] = byte(b)
		text = text[escapeLength:]
	}
	r, size := utf8.DecodeRune(encoded[:n])
	if r == utf8.RuneError || unicode.IsControl(r) {
		return 0, 0
	}
	return r, size * escapeLength
}

// Unquote undoes the escapes that JSON and Go write between quotes. Any other backslash stays.
func Unquote(inner string, a *arena.Arena) string {
	slash := strings.IndexByte(inner, '\\')
	if slash < 0 {
		return inner
	}
	text := a.Room(len(inner))
	for ; slash >= 0; slash = strings.IndexByte(inner, '\\') {
		text = append(text, inner[:slash]...)
		inner = inner[slash:]
		if r, isRune, rest, err := strconv.UnquoteChar(inner, '"'); err == nil && isRune {
			text = utf8.AppendRune(text, r)
			inner = rest
		} else if err == nil {
			text = append(text, byte(r))
			inner = rest
		} else if r, rest, found := cutSurrogates(inner); found {
			text = utf8.AppendRune(text, r)
			inner = rest
		} else if strings.HasPrefix(inner, `\/`) {
			text = append(text, '/')
			inner = inner[2:]
		} else {
			text = append(text, '\\')
			inner = inner[1:]
		}
	}
	return a.Seal(append(text, inner...))
}

// cutSurrogates cuts off a pair of escapes such as \ud83d\ude00, which is how JSON writes a character above U+FFFF.
func cutSurrogates(text string) (r rune, rest string, found bool) {
	if len(text) < 12 || text[:2] != `\u` || text[6:8] != `\u` {
		return 0, text, false
	}
	high, highErr := strconv.ParseUint(text[2:6], 16, 16)
	low, lowErr := strconv.ParseUint(text[8:12], 16, 16)
	r = utf16.DecodeRune(rune(high), rune(low))
	return r, text[12:], highErr == nil && lowErr == nil && r != utf8.RuneError
}

// cutField cuts one field off a text that starts with it. A field ends at a space that is not within quotes. If it
// is all in quotes, they are taken off.
func cutField(text string) (field, rest string, isQuoted bool) {
	if strings.HasPrefix(text, `"`) {
		if inner, rest, found := cutInQuotes(text[1:]); found {
			return inner, rest, true
		}
	}
	field, _, _ = strings.Cut(text, " ")
	if quote := strings.Index(field, `="`); quote >= 0 {
		if _, rest, found := cutInQuotes(text[quote+2:]); found {
			return text[:len(text)-len(rest)], rest, false
		}
	}
	return field, text[len(field):], false
}

// cutInQuotes cuts a text after the first quote that is not escaped and that a space or the end follows. Some servers
// do not escape the quotes that a client sent.
func cutInQuotes(text string) (inner, rest string, found bool) {
	for end := 0; ; end++ {
		quote := nextBareQuote(text[end:])
		if quote < 0 {
			return "", text, false
		}
		end += quote
		if end+1 == len(text) || text[end+1] == ' ' {
			return text[:end], text[end+1:], true
		}
	}
}

// extra returns the cell of [ExtraColumn], given the parts of a line that have no names.
func (row *Row) extra(parts ...string) Cell {
	list := append(row.list[:0], '[')
	for _, part := range parts {
		for part = strings.TrimLeft(part, " \t"); part != ""; part = strings.TrimLeft(part, " \t") {
			var field string
			field, part, _ = cutField(part)
			if len(list) > 1 {
				list = append(list, ',')
			}
			if field == absent {
				list = append(list, "null"...)
				continue
			}
			list = jsonstring.Append(list, row.unescape(field))
		}
	}
	row.list = append(list, ']')
	return Cell{Text: row.Seal(append(row.Room(len(row.list)), row.list...))}
}
