package kernel

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/jsonstring"
	"mapreduce/mr/internal/sql/vector"
)

var textFunctions = []Function{
	{Names: []string{"||"}, Topic: Texts, Overloads: ofTexts(2, vector.Text, concatTexts)},
	{Names: []string{"like"}, Topic: Texts, Overloads: likeOverloads(2, false)},
	{Names: []string{"ilike"}, Topic: Texts, Overloads: likeOverloads(2, true)},
	{
		Names: []string{"lower", "lcase"}, Usage: "text", Topic: Texts,
		About: "the text in lower case", Overloads: textToText(lowerCase.keep),
	},
	{
		Names: []string{"upper", "ucase"}, Usage: "text", Topic: Texts,
		About: "the text in upper case", Overloads: textToText(upperCase.keep),
	},
	{
		Names: []string{"length", "len", "char_length", "character_length"}, Usage: "value", Topic: Texts,
		About:     "the number of characters in a text, or of elements in a list or an object",
		Overloads: ofValues(takes(Any), vector.Computed(vector.Number), lengthOfValue),
	},
	{
		Names: []string{"strlen"}, Usage: "text", Topic: Texts,
		About: "the number of bytes", Overloads: textToInt(func(text string) int { return len(text) }),
	},
	{
		Names: []string{"concat"}, Usage: "value, ...", Topic: Texts,
		About: "the values that are not NULL, joined",
		Overloads: []Overload{{
			Takes: takes(vector.Text), Variadic: true, SeesNulls: true,
			Gives: vector.Computed(vector.Text), Make: plain(concatTexts),
		}},
	},
	{
		Names: []string{"concat_ws"}, Usage: "separator, value, ...", Topic: Texts,
		About: "the values that are not NULL, with the separator between them",
		Overloads: []Overload{{
			Takes: takes(vector.Text, vector.Text), Variadic: true, SeesNulls: true,
			Gives: vector.Computed(vector.Text), Make: plain(concatWithSeparator),
		}},
	},
	{
		Names: []string{"substr", "substring"}, Usage: "text, start[, length]", Topic: Texts,
		About:     "the characters from start, which counts from 1, or from the end if it is negative",
		Overloads: givesText(takes(vector.Text, vector.Number, vector.Number), 1, substrings),
	},
	{
		Names: []string{"left"}, Usage: "text, count", Topic: Texts,
		About: "the first characters; for a negative count, all but the last", Overloads: textAndCount(leftCharacters),
	},
	{
		Names: []string{"right"}, Usage: "text, count", Topic: Texts,
		About: "the last characters; for a negative count, all but the first", Overloads: textAndCount(rightCharacters),
	},
	{
		Names: []string{"trim"}, Usage: "text[, characters]", Topic: Texts,
		About:     "the text without spaces, or the given characters, at either end",
		Overloads: trimOverloads(strings.Trim, strings.TrimFunc),
	},
	{
		Names: []string{"ltrim"}, Usage: "text[, characters]", Topic: Texts,
		About: "`trim` at the start only", Overloads: trimOverloads(strings.TrimLeft, strings.TrimLeftFunc),
	},
	{
		Names: []string{"rtrim"}, Usage: "text[, characters]", Topic: Texts,
		About: "`trim` at the end only", Overloads: trimOverloads(strings.TrimRight, strings.TrimRightFunc),
	},
	{
		Names: []string{"lpad"}, Usage: "text, length, padding", Topic: Texts,
		About: "the text cut to the length, or padded to it at the start, up to 1 MiB", Overloads: padOverloads(true),
	},
	{
		Names: []string{"rpad"}, Usage: "text, length, padding", Topic: Texts,
		About: "the text cut to the length, or padded to it at the end, up to 1 MiB", Overloads: padOverloads(false),
	},
	{
		Names: []string{"repeat"}, Usage: "text, count", Topic: Texts,
		About:     "the text count times over, up to 1 MiB",
		Overloads: givesText(takes(vector.Text, vector.Number), 0, repeatTexts),
	},
	{
		Names: []string{"reverse"}, Usage: "text", Topic: Texts,
		About: "the text backwards, with each accent still on its letter", Overloads: textToText(reverseText),
	},
	{
		Names: []string{"replace"}, Usage: "text, old, new", Topic: Texts,
		About: "the text with new in place of each old", Overloads: ofTexts(3, vector.Text, replaceTexts),
	},
	{
		Names: []string{"starts_with", "prefix"}, Usage: "text, start", Topic: Texts,
		About: "whether the text starts so", Overloads: textsToBoolean(strings.HasPrefix),
	},
	{
		Names: []string{"ends_with", "suffix"}, Usage: "text, end", Topic: Texts,
		About: "whether the text ends so", Overloads: textsToBoolean(strings.HasSuffix),
	},
	{
		Names: []string{"contains"}, Usage: "text, part", Topic: Texts,
		About:     "whether the part is in the text; on a list, `list_contains`",
		Overloads: ofValues(takes(Any, Any), vector.Computed(vector.Boolean), containsPartOrElement),
	},
	{
		Names: []string{"strpos", "instr", "position"}, Usage: "text, part", Topic: Texts,
		About: "where the part first is, from 1, or else 0", Overloads: ofTexts(2, vector.Number, positionsOfParts),
	},
	{
		Names: []string{"split_part"}, Usage: "text, separator, index", Topic: Texts,
		About:     "one part, counted from 1, or from the end if the index is negative",
		Overloads: givesText(takes(vector.Text, vector.Text, vector.Number), 0, splitParts),
	},
	{
		Names: []string{"string_split", "str_split", "split", "string_to_array"}, Usage: "text, separator",
		Topic: Texts, About: "the list of the parts",
		Overloads: []Overload{{
			Takes: takes(vector.Text, vector.Text), SeesNulls: true,
			Gives: vector.Computed(vector.JSON), Make: plain(splitToLists),
		}},
	},
	{
		Names: []string{"like_escape"}, Usage: "text, pattern, 'escape'", Topic: Texts,
		About: "`LIKE`, where the escape makes the next character stand for itself", Overloads: likeOverloads(3, false),
	},
	{
		Names: []string{"ilike_escape"}, Usage: "text, pattern, 'escape'", Topic: Texts,
		About: "`like_escape` that ignores case", Overloads: likeOverloads(3, true),
	},
	{
		Names: []string{"regexp_matches"}, Usage: "text, pattern[, 'options']", Topic: Texts,
		About: "whether the pattern, in RE2's syntax, matches anywhere. The options are `i` to ignore case, " +
			"`s` for a `.` that matches a newline, and `l` for a literal pattern",
		Overloads: regexpTestOverloads(false),
	},
	{
		Names: []string{"regexp_full_match"}, Usage: "text, pattern[, 'options']", Topic: Texts,
		About: "whether the pattern matches the whole text", Overloads: regexpTestOverloads(true),
	},
	{
		Names: []string{"regexp_extract"}, Usage: "text, pattern[, group[, 'options']]", Topic: Texts,
		About:     "the first match or one of its groups, or else an empty text",
		Overloads: regexpExtractOverloads(vector.Text, extractFirstMatch),
	},
	{
		Names: []string{"regexp_extract_all"}, Usage: "text, pattern[, group[, 'options']]", Topic: Texts,
		About:     "the list of all matches, or of one group of each",
		Overloads: regexpExtractOverloads(vector.JSON, extractAllMatches),
	},
	{
		Names: []string{"regexp_replace"}, Usage: "text, pattern, new[, 'options']", Topic: Texts,
		About: "the text with new in place of the first match, or of all with the option `g`; `\\1` in new is a group",
		Overloads: []Overload{{
			Takes: takes(vector.Text, vector.Text, vector.Text, vector.Text), Optional: 1,
			Gives: vector.Computed(vector.Text), Make: makeRegexpReplace,
		}},
	},
	{
		Names: []string{"printf"}, Usage: "format, value, ...", Topic: Texts,
		About: "the values formatted as in C, such as by `%s`, `%05d` and `%.2f`; `%,d` groups thousands",
		Overloads: []Overload{withPrintedArguments(Overload{
			Takes: takes(vector.Text, Any), Optional: 1, Variadic: true,
			Gives: vector.Computed(vector.Text), Make: makePrintf,
		})},
	},
	{
		Names: []string{"md5"}, Usage: "text", Topic: Texts,
		About: "the MD5 hash, in hexadecimal", Overloads: textToText(md5OfText),
	},
	{
		Names: []string{"sha256"}, Usage: "text", Topic: Texts,
		About: "the SHA-256 hash, in hexadecimal", Overloads: textToText(sha256OfText),
	},
	{
		Names: []string{"ascii"}, Usage: "text", Topic: Texts,
		About: "the code point of the first character, or else 0", Overloads: textToInt(firstCodePoint),
	},
	{
		Names: []string{"chr"}, Usage: "code", Topic: Texts,
		About: "the character with a code point", Overloads: givesText(takes(vector.Number), 0, charactersOfCodes),
	},
}

const (
	// maxFilledText bounds a text whose size is given by a number, as in repeat.
	maxFilledText = 1 << 20
	// maxGrownText bounds a text whose size is the product of two others, as in replace.
	maxGrownText = 256 << 20
)

var (
	errFilledTooLong = errors.New("would be longer than the limit of 1 MiB")
	errGrownTooLong  = errors.New("would be longer than the limit of 256 MiB")
	errEmptyPadding  = errors.New("cannot pad a text")
	errNoCodePoint   = errors.New("is not the code point of a character")
)

func givesText(kinds []vector.Kind, optional int, k Kernel) []Overload {
	return []Overload{{Takes: kinds, Optional: optional, Gives: vector.Computed(vector.Text), Make: plain(k)}}
}

// keep returns text in this case, using out's memory if it changes.
func (c letterCase) keep(out *vector.Vector, text string) string {
	if c.covers(text) {
		return text
	}
	return out.Keep(c.append(out.Room(), text))
}

func concatTexts(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row := range out {
		joined := f.Out.Room()
		for _, arg := range f.Args {
			if !arg.IsNull(row) {
				joined = sys.Append(joined, arg.Texts[row])
			}
		}
		out[row] = f.Out.Keep(joined)
	}
}

func concatWithSeparator(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row := range out {
		joined, separator := f.Out.Room(), ""
		for _, arg := range f.Args[1:] {
			if !arg.IsNull(row) {
				joined = append(append(joined, separator...), arg.Texts[row]...)
				separator = f.Args[0].Texts[row]
			}
		}
		out[row] = f.Out.Keep(joined)
	}
	f.Out.AddNulls(f.Args[0])
}

// substrings takes the characters before the start if the length is negative. A start before the text counts the
// missing characters in the length.
func substrings(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		from, to := f.indexAt(row, 1)-1, math.MaxInt
		if from < -1 {
			from += countCharacters(text) + 1
		}
		if len(f.Args) > 2 {
			length := f.indexAt(row, 2)
			to = from + max(length, 0)
			from += min(length, 0)
		}
		out[row] = characterRange(text, from, to)
	}
}

func textAndCount(cut func(text string, count int) string) []Overload {
	return givesText(takes(vector.Text, vector.Number), 0, func(f *Frame) {
		out := f.Out.MakeTexts(f.Rows)
		for row, text := range f.Args[0].Texts[:f.Rows] {
			out[row] = cut(text, f.indexAt(row, 1))
		}
	})
}

func leftCharacters(text string, count int) string {
	if count < 0 {
		count += countCharacters(text)
	}
	return text[:characterOffset(text, count)]
}

func rightCharacters(text string, count int) string {
	if count >= 0 {
		count -= countCharacters(text)
	}
	return text[characterOffset(text, -count):]
}

func trimOverloads(trim func(text, set string) string, trimFunc func(string, func(rune) bool) string) []Overload {
	isSpace := func(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }
	return givesText(takes(vector.Text, vector.Text), 1, func(f *Frame) {
		out := f.Out.MakeTexts(f.Rows)
		for row, text := range f.Args[0].Texts[:f.Rows] {
			if len(f.Args) > 1 {
				out[row] = trim(text, f.Args[1].Texts[row])
			} else {
				out[row] = trimFunc(text, isSpace)
			}
		}
	})
}

func padOverloads(atStart bool) []Overload {
	return givesText(takes(vector.Text, vector.Number, vector.Text), 0, func(f *Frame) {
		out := f.Out.MakeTexts(f.Rows)
		for row, text := range f.Args[0].Texts[:f.Rows] {
			length, padding := f.indexAt(row, 1), f.Args[2].Texts[row]
			out[row] = text[:characterOffset(text, length)]
			missing := length - countCharacters(out[row])
			if missing <= 0 {
				continue
			}
			if padding == "" {
				f.Fail(row, 2, errEmptyPadding)
				continue
			}
			each := countCharacters(padding)
			rest := padding[:characterOffset(padding, missing%each)]
			switch {
			case len(text)+missing/each*len(padding)+len(rest) > maxFilledText:
				f.Fail(row, Result, errFilledTooLong)
			case atStart:
				filled := append(appendRepeated(f.Out.Room(), padding, missing/each), rest...)
				out[row] = f.Out.Keep(append(filled, text...))
			default:
				filled := appendRepeated(append(f.Out.Room(), text...), padding, missing/each)
				out[row] = f.Out.Keep(append(filled, rest...))
			}
		}
	})
}

func appendRepeated(dst []byte, text string, count int) []byte {
	for i := 0; i < count && text != ""; i++ {
		dst = append(dst, text...)
	}
	return dst
}

func repeatTexts(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		count := f.indexAt(row, 1)
		if count*len(text) > maxFilledText {
			f.Fail(row, Result, errFilledTooLong)
			count = 0
		}
		out[row] = f.Out.Keep(appendRepeated(f.Out.Room(), text, count))
	}
}

func reverseText(out *vector.Vector, text string) string {
	reversed := append(out.Room(), text...)
	isASCII := asciiPrefix(text) == len(text)
	for text != "" {
		size := 1
		if !isASCII {
			size = clusterLength(text)
		}
		copy(reversed[len(text)-size:], text[:size])
		text = text[size:]
	}
	return out.Keep(reversed)
}

func replaceTexts(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		out[row] = text
		old, replacement := f.Args[1].Texts[row], f.Args[2].Texts[row]
		at := strings.Index(text, old)
		if at < 0 || old == "" {
			continue
		}
		growth := len(replacement) - len(old)
		mayBeTooLong := growth > 0 && len(text)*(1+growth) > maxGrownText
		if mayBeTooLong && len(text)+growth*strings.Count(text, old) > maxGrownText {
			f.Fail(row, Result, errGrownTooLong)
			continue
		}
		replaced := f.Out.Room()
		for ; at >= 0; at = strings.Index(text, old) {
			replaced = append(append(replaced, text[:at]...), replacement...)
			text = text[at+len(old):]
		}
		out[row] = f.Out.Keep(append(replaced, text...))
	}
}

func positionsOfParts(f *Frame) {
	out := f.Out.MakeInts(f.Rows, 0)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		out[row] = 0
		if at := strings.Index(text, f.Args[1].Texts[row]); at >= 0 {
			out[row] = int64(countCharacters(text[:at]) + 1)
		}
	}
}

func splitParts(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		out[row] = splitPart(text, f.Args[1].Texts[row], f.indexAt(row, 2))
	}
}

// splitPart takes each character as a part if the separator is empty.
func splitPart(text, separator string, index int) string {
	if separator == "" {
		if index < 0 {
			index += countCharacters(text) + 1
		}
		return characterRange(text, index-1, index)
	}
	if index < 0 {
		index += strings.Count(text, separator) + 2
	}
	for ; index > 0; index-- {
		part, rest, found := strings.Cut(text, separator)
		if index == 1 {
			return part
		}
		if !found {
			break
		}
		text = rest
	}
	return ""
}

// splitToLists leaves a text whole if the separator is NULL.
func splitToLists(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		list := append(f.Out.Room(), '[')
		if text == "" || f.Args[1].IsNull(row) {
			list = jsonstring.Append(list, text)
		} else {
			for part := range strings.SplitSeq(text, f.Args[1].Texts[row]) {
				list = jsonstring.Append(appendListComma(list), part)
			}
		}
		out[row] = f.Out.Keep(append(list, ']'))
	}
	f.Out.AddNulls(f.Args[0])
}

func md5OfText(out *vector.Vector, text string) string {
	sum := md5.Sum([]byte(text))
	return out.Keep(hex.AppendEncode(out.Room(), sum[:]))
}

func sha256OfText(out *vector.Vector, text string) string {
	sum := sha256.Sum256([]byte(text))
	return out.Keep(hex.AppendEncode(out.Room(), sum[:]))
}

// firstCodePoint gives the value of a first byte that is not UTF-8.
func firstCodePoint(text string) int {
	r, size := utf8.DecodeRuneInString(text)
	switch size {
	case 0:
		return 0
	case 1:
		return int(text[0])
	}
	return int(r)
}

func charactersOfCodes(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row := range out {
		r := rune(f.indexAt(row, 0))
		if !utf8.ValidRune(r) {
			f.Fail(row, 0, errNoCodePoint)
		}
		out[row] = f.Out.Keep(utf8.AppendRune(f.Out.Room(), r))
	}
}
