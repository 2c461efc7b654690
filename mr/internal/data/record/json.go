package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/number"
)

// A jsonScanner checks each line against all of JSON's grammar, but decodes only what is wanted.
//
// Each parsing method takes the offset of its token's first byte, and returns the offset after its last. On a
// syntax error it sets fault and returns the end of the line, so callers need no check of their own.
type jsonScanner struct {
	members
	addedColumns
	block   string // the text that marks covers
	text    string // the block, up to the end of the current line
	marks   marks  // of quotes, backslashes and control bytes
	escaped bool   // the last string has a backslash
}

var (
	errNotObject = errors.New("it is not a JSON object")
	errTooDeep   = fmt.Errorf("it is nested deeper than the limit of %s", display.Number(MaxNesting))
)

func newJSONScanner(out *batcher) *jsonScanner {
	return &jsonScanner{members: newMembers(out, ':'), addedColumns: newAddedColumns(out)}
}

func readJSONLines(in input.Reader, out *batcher) error {
	s := newJSONScanner(out)
	if out.Layout.Wrapper != "" || in.Multiline {
		return readLog(func(*batcher) (logScanner, error) { return s, nil })(in, out)
	}
	return out.eachBlock(in, out.guardLastLine(s.scan, isWholeJSON))
}

// load makes a text the block that is scanned.
func (s *jsonScanner) load(block string) {
	s.block, s.text = block, block
	s.checkEncoding(block)
	s.marks.find(block, '"', '\\', ' '-1)
}

// scan takes the lines of a block in which each record is one line.
func (s *jsonScanner) scan(b input.Block) error {
	s.at.Block = b
	s.load(b.Text)
	for offset, line := range s.at.Reader.Ends.All(b.Text) {
		s.text = b.Text[:offset+len(line)]
		pos := s.space(offset)
		if pos < len(s.text) && s.text[pos] != '{' && strings.HasPrefix(line, input.ByteOrderMark) {
			line = line[len(input.ByteOrderMark):]
			pos = s.space(offset + len(input.ByteOrderMark))
		}
		if pos == len(s.text) || s.text[pos] != '{' && isBlankOrComment(line, s.at.Reader.Options) {
			continue
		}
		firstField := len(s.fields)
		var err error
		if fault := s.line(offset, pos); fault != nil {
			err = s.reject(offset, fault)
		} else {
			if s.added != nil {
				s.addTo(s.batcher, line, firstField)
			}
			err = s.keep(offset)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// line fills a row from the current line, given where that starts and where its first token does.
func (s *jsonScanner) line(start, pos int) error {
	s.begin()
	if s.peek(pos) != '{' {
		s.fault = errNotObject
	} else if pos = s.space(s.object(pos, s.top, 1)); pos < len(s.text) {
		s.unexpected(pos)
	}
	fault := s.end()
	if where, ok := fault.(syntaxError); ok {
		fault = where.in(s.text, start)
	}
	if s.hasBadText && !utf8.ValidString(s.text[start:]) {
		return errNotUTF8
	}
	return fault
}

// fill makes the scanner a logScanner. What -multiline adds shows only in [LineColumn].
func (s *jsonScanner) fill(first, _ string) error {
	s.load(first)
	return s.line(0, s.space(0))
}

func (*jsonScanner) starts(line string) bool { return strings.HasPrefix(line, "{") }

func (*jsonScanner) isWhole(line string) bool { return isWholeJSON(line) }

// A syntaxError is the place in the block at which a line stopped being JSON.
type syntaxError int

func (syntaxError) Error() string { return "it is not valid JSON" }

func (e syntaxError) in(text string, lineStart int) error {
	if int(e) >= len(text) {
		return fmt.Errorf("%w: the line ends too soon", e)
	}
	return fmt.Errorf("%w at byte %d of the line: %s",
		e, int(e)-lineStart+1, display.Excerpt(text[e:min(int(e)+20, len(text))]))
}

func (s *jsonScanner) unexpected(pos int) int { return s.stop(syntaxError(pos)) }

func (s *jsonScanner) stop(fault error) int {
	s.blame(fault)
	return len(s.text)
}

// peek returns the byte at pos, or 0 at the end of the line.
func (s *jsonScanner) peek(pos int) byte {
	if pos < len(s.text) {
		return s.text[pos]
	}
	return 0
}

func (s *jsonScanner) space(pos int) int {
	text := s.text
	for uint(pos) < uint(len(text)) && text[pos] <= ' ' &&
		(text[pos] == ' ' || text[pos] == '\t' || text[pos] == '\r' || text[pos] == '\n') {
		pos++
	}
	return pos
}

// object parses an object. parent is the member whose value it is, or nil if nothing within it is wanted.
func (s *jsonScanner) object(pos int, parent *member, depth int) int {
	if pos = s.space(pos + 1); s.peek(pos) == '}' {
		return pos + 1
	}
	var expected []*member
	if parent != nil {
		expected = parent.order
	}
	// Keys are compared against the whole block. No key holds a line end, so a match cannot run into the next line.
	text, block := s.text, s.block
	for index := 0; ; index++ {
		// Lines mostly have their keys in one order. A key that is the one expected needs no scan and no search.
		var m *member
		if index < len(expected) &&
			(pos+16 <= len(block) && expected[index].matchesHead(wordAt(block, pos), wordAt(block, pos+8)) ||
				expected[index].isPrefixOf(text[pos:], ':')) {
			m = expected[index]
			pos += len(m.quotedKey) + 1
		} else if m, pos = s.key(pos, parent, index); s.fault != nil {
			return pos
		}
		if pos < len(text) && text[pos] <= ' ' {
			pos = s.space(pos)
		}
		switch start := pos; {
		case m != nil && (m.taken || m.descends):
			if pos = s.value(pos, m, depth); s.fault == nil && m.taken {
				s.take(m, text[start:pos])
			}
		case pos < len(text) && text[pos] == '"':
			if pos = s.marks.next(pos+1) + 1; pos > len(text) || text[pos-1] != '"' {
				pos = s.string(start)
			}
		case pos+8 <= len(block) && block[pos]-'1' < 9:
			if pos += number.LeadingDigits(wordAt(block, pos)); pos >= len(text) || text[pos] != ',' {
				pos = s.number(start)
			}
		default:
			pos = s.value(pos, nil, depth)
		}
		if pos+1 < len(text) && text[pos] == ',' && text[pos+1] == '"' {
			pos++
			continue
		}
		switch pos = s.space(pos); s.peek(pos) {
		case ',':
			pos = s.space(pos + 1)
		case '}':
			return pos + 1
		default:
			return s.unexpected(pos)
		}
	}
}

// take puts a member's value, which has just been read, in its columns.
func (s *jsonScanner) take(m *member, value string) {
	switch {
	case value[0] == '"':
		s.put(m, s.unescape(value), String)
	case value == "null":
		s.put(m, "", Null)
	default:
		s.put(m, value, Literal)
	}
}

// key parses a key and its colon. If parent is not nil, it also returns the member for that key.
func (s *jsonScanner) key(start int, parent *member, index int) (m *member, pos int) {
	if s.peek(start) != '"' {
		return nil, s.unexpected(start)
	}
	pos = s.string(start)
	if parent != nil && s.fault == nil {
		m = s.find(parent, index, s.text[start:pos], s.unescape(s.text[start:pos]))
	}
	pos = s.space(pos)
	if s.peek(pos) != ':' {
		return nil, s.unexpected(pos)
	}
	return m, pos + 1
}

func (s *jsonScanner) value(pos int, m *member, depth int) int {
	switch c := s.peek(pos); {
	case c == '"':
		return s.string(pos)
	case c-'0' <= 9 || c == '-':
		return s.number(pos)
	case (c == '{' || c == '[') && depth == MaxNesting:
		return s.stop(errTooDeep)
	case c == '{' && m != nil && m.descends:
		return s.object(pos, m, depth+1)
	case c == '{':
		return s.object(pos, nil, depth+1)
	case c == '[':
		return s.array(pos, depth+1)
	}
	switch rest := s.text[pos:]; {
	case strings.HasPrefix(rest, "true") || strings.HasPrefix(rest, "null"):
		return pos + 4
	case strings.HasPrefix(rest, "false"):
		return pos + 5
	}
	return s.unexpected(pos)
}

func (s *jsonScanner) array(pos, depth int) int {
	pos = s.space(pos + 1)
	if s.peek(pos) == ']' {
		return pos + 1
	}
	for {
		if end := s.marks.next(min(pos+1, len(s.text))); s.peek(pos) == '"' && s.peek(end) == '"' {
			pos = end + 1
		} else {
			pos = s.value(pos, nil, depth)
		}
		switch pos = s.space(pos); s.peek(pos) {
		case ',':
			pos = s.space(pos + 1)
		case ']':
			return pos + 1
		default:
			return s.unexpected(pos)
		}
	}
}

func (s *jsonScanner) string(pos int) int {
	s.escaped = false
	for pos++; ; {
		switch pos = s.marks.next(pos); s.peek(pos) {
		case '"':
			return pos + 1
		case '\\':
			_, size := escapeAt(s.text[pos:])
			if size == 0 {
				return s.unexpected(pos)
			}
			pos += size
			s.escaped = true
		default:
			return s.unexpected(pos)
		}
	}
}

// escapeAt returns what the escape at the start of text stands for, and its length, or 0 if it is none.
func escapeAt(text string) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	if len(text) >= 6 && text[1] == 'u' {
		if code, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(code), 6
		}
	}
	return 0, 0
}

func (s *jsonScanner) number(pos int) int {
	if s.text[pos] == '-' {
		pos++
	}
	if s.peek(pos) == '0' {
		pos++
	} else {
		pos = s.digits(pos)
	}
	if s.peek(pos) == '.' {
		pos = s.digits(pos + 1)
	}
	if s.peek(pos)|0x20 == 'e' {
		pos++
		if s.peek(pos) == '+' || s.peek(pos) == '-' {
			pos++
		}
		pos = s.digits(pos)
	}
	return pos
}

func (s *jsonScanner) digits(start int) int {
	text, pos := s.text, start
	if block := s.block; pos+8 <= len(block) {
		pos += number.LeadingDigits(wordAt(block, pos))
	}
	for pos < len(text) && text[pos]-'0' <= 9 {
		pos++
	}
	if pos == start {
		return s.unexpected(pos)
	}
	return pos
}

func wordAt(text string, pos int) uint64 {
	return binary.LittleEndian.Uint64([]byte(text[pos : pos+8]))
}

// unescape returns the text of the string that was read last, given with its quotes.
func (s *jsonScanner) unescape(quoted string) string {
	inner := quoted[1 : len(quoted)-1]
	if !s.escaped {
		return inner
	}
	text := s.Room(len(inner))
	for slash := strings.IndexByte(inner, '\\'); slash >= 0; slash = strings.IndexByte(inner, '\\') {
		r, size := escapeAt(inner[slash:])
		text = append(text, inner[:slash]...)
		inner = inner[slash+size:]
		if low, size := escapeAt(inner); utf16.DecodeRune(r, low) != utf8.RuneError {
			r = utf16.DecodeRune(r, low)
			inner = inner[size:]
		}
		if 0xdc80 <= r && r <= 0xdcff { // This is how the engine's own JSON holds a byte that is not UTF-8.
			text = append(text, byte(r))
		} else {
			text = utf8.AppendRune(text, r)
		}
	}
	return s.Seal(append(text, inner...))
}
