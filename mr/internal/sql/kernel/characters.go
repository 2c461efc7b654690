package kernel

import (
	"unicode"
	"unicode/utf8"
)

// This file counts and changes the characters of a text. A byte that is not part of valid UTF-8 counts as one
// character, and is never changed.

// asciiPrefix returns how many bytes at the start of text are ASCII.
func asciiPrefix(text string) int {
	n := 0
	for ; len(text)-n >= 8; n += 8 {
		s := text[n : n+8]
		word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		if word&0x8080808080808080 != 0 {
			break
		}
	}
	for n < len(text) && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}

func countCharacters(text string) int {
	n := asciiPrefix(text)
	for range text[n:] {
		n++
	}
	return n
}

// characterOffset returns the offset just past the first count characters, within the bounds of text.
func characterOffset(text string, count int) int {
	count = min(max(count, 0), len(text))
	ascii := asciiPrefix(text[:count])
	if ascii == count {
		return count
	}
	count -= ascii
	for offset := range text[ascii:] {
		if count == 0 {
			return ascii + offset
		}
		count--
	}
	return len(text)
}

// characterRange returns the characters from one index up to another. They count from 0, and may lie outside text.
func characterRange(text string, from, to int) string {
	from = max(from, 0)
	text = text[characterOffset(text, from):]
	if to-from >= len(text) {
		return text
	}
	return text[:characterOffset(text, to-from)]
}

// A letterCase is lower or upper case.
type letterCase struct {
	otherA byte // the first ASCII letter of the other case
	change func(rune) rune
}

var (
	lowerCase = letterCase{'A', unicode.ToLower}
	upperCase = letterCase{'a', func(r rune) rune {
		if r == 'ß' { // Unicode's simple mapping leaves it out, but DuckDB has it.
			return 'ẞ'
		}
		return unicode.ToUpper(r)
	}}
)

// covers reports whether text is sure to be in this case already.
func (c letterCase) covers(text string) bool {
	for i := range len(text) {
		if text[i]-c.otherA < 26 || text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// append appends text in this case.
func (c letterCase) append(dst []byte, text string) []byte {
	ascii := asciiPrefix(text)
	dst = append(dst, text[:ascii]...)
	letters := dst[len(dst)-ascii:]
	for i, b := range letters {
		if b-c.otherA < 26 {
			b ^= 'a' - 'A'
		}
		letters[i] = b
	}
	for text = text[ascii:]; text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError {
			dst = append(dst, text[:size]...)
		} else {
			dst = utf8.AppendRune(dst, c.change(r))
		}
		text = text[size:]
	}
	return dst
}

// clusterLength returns the size in bytes of what a reader sees as the first character of a text that is not empty:
// a letter with its accents, a flag, or an emoji with its modifiers. It is a subset of Unicode's rules for grapheme
// clusters.
func clusterLength(text string) int {
	const joiner, nonJoiner = '\u200d', '\u200c'
	last, end := utf8.DecodeRuneInString(text)
	if last == '\r' && len(text) > 1 && text[1] == '\n' {
		return 2
	}
	first := last
	for end < len(text) && !unicode.IsControl(first) {
		r, size := utf8.DecodeRuneInString(text[end:])
		isSkinTone := 0x1f3fb <= r && r <= 0x1f3ff
		extends := unicode.IsMark(r) || r == joiner || r == nonJoiner || isSkinTone
		isJoined := last == joiner && unicode.Is(unicode.So, first) && unicode.Is(unicode.So, r)
		endsFlag := end == 4 && unicode.Is(unicode.Regional_Indicator, first) &&
			unicode.Is(unicode.Regional_Indicator, r)
		if !extends && !isJoined && !endsFlag {
			break
		}
		last = r
		end += size
	}
	return end
}
