package record

import (
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/logline"
)

// A logfmtScanner reads lines of key=value.
type logfmtScanner struct {
	members
	pairs logline.Pairs
	block string
	marks marks // of quotes, backslashes, spaces and control bytes
}

func newLogfmtScanner(out *batcher) (logScanner, error) {
	return &logfmtScanner{members: newMembers(out, '=')}, nil
}

func (s *logfmtScanner) load(block string) {
	s.block = block
	s.marks.find(block, '"', '\\', ' ')
}

// fillUsual takes a line that has the keys of the one before, one space between its pairs, and no escapes.
func (s *logfmtScanner) fillUsual(pos, end int) bool {
	block, marks := s.block, s.marks
	if end+16 > len(block) || block[pos] >= input.ByteOrderMark[0] {
		return false
	}
	s.begin()
	for _, m := range s.top.order {
		// No key holds a line end, so a match cannot run into the next line.
		if !m.matchesHead(wordAt(block, pos), wordAt(block, pos+8)) && !m.isPrefixOf(block[pos:end], '=') {
			return false
		}
		start := pos + len(m.quotedKey) + len("=")
		pos = marks.next(start)
		valueEnd := pos
		if pos == start {
			if block[pos] != '"' {
				return false
			}
			start++
			for pos = marks.next(start); block[pos] == ' '; {
				pos = marks.next(pos + 1)
			}
			if block[pos] != '"' {
				return false
			}
			valueEnd = pos
			pos++
		}
		if m.taken {
			s.put(m, block[start:valueEnd], String)
		}
		if block[pos] != ' ' {
			return pos == end && s.end() == nil
		}
		pos++
	}
	return false
}

func (s *logfmtScanner) fill(first, more string) error {
	s.begin()
	s.pairs.Reset(first)
	hasPair := false
	// Each pair is taken only once the next has been cut, since -multiline adds to the last.
	key, value, form := s.pairs.Next()
	for index := 0; form != logline.NoPair; index++ {
		hasPair = hasPair || form != logline.BareKey
		nextKey, nextValue, nextForm := s.pairs.Next()
		if m := s.topMember(index, key); m.taken {
			text, kind := s.cell(value, form)
			if nextForm == logline.NoPair && more != "" {
				text, kind = s.concat(text, more), String
			}
			s.put(m, text, kind)
		}
		key, value, form = nextKey, nextValue, nextForm
	}
	switch fault := s.end(); {
	case s.pairs.Err != nil:
		return s.withLogAdvice(s.pairs.Err)
	case !hasPair:
		return s.withLogAdvice(logline.ErrNoPair)
	default:
		return fault
	}
}

func (s *logfmtScanner) cell(value string, form logline.Form) (string, Kind) {
	switch {
	case form == logline.BareKey:
		return "true", String
	case form == logline.Quoted:
		return logline.Unquote(value, &s.Arena), String
	case value == "":
		return "", Cell
	}
	return value, String
}

// starts asks for a pair at the very start, since a line of a stack trace may have one further on.
func (s *logfmtScanner) starts(line string) bool {
	s.pairs.Reset(line)
	_, _, form := s.pairs.Next()
	return form >= logline.Plain && line[0] > ' '
}

// isWhole is false, since another pair may follow any.
func (*logfmtScanner) isWhole(string) bool { return false }
