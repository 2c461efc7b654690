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
	marks marks   // of quotes, backslashes, spaces and control bytes
	stops []int32 // the places of those marks
	next  int     // an index of stops, not beyond the first of the current line
}

func newLogfmtScanner(out *batcher) (logScanner, error) {
	return &logfmtScanner{members: newMembers(out, '=')}, nil
}

func (s *logfmtScanner) load(block string) {
	const longest = 1 << 20 // The stops of a huge line could take four times its memory.
	s.block, s.next = block[:min(len(block), longest)], 0
	s.marks.find(s.block, '"', '\\', ' ')
	s.stops = s.marks.list(s.stops)
}

// fillUsual takes a line that has the keys of the one before, one space between its pairs, and no escapes.
func (s *logfmtScanner) fillUsual(pos, end int) bool {
	block, stops, i := s.block, s.stops, s.next
	if end+16 > len(block) || block[pos] >= input.ByteOrderMark[0] {
		return false
	}
	for int(stops[i]) < pos {
		i++
	}
	s.next = i
	s.begin()
	for _, m := range s.top.order {
		// No key holds a line end, so a match cannot run into the next line.
		if !m.matchesHead(wordAt(block, pos), wordAt(block, pos+8)) && !m.isPrefixOf(block[pos:end], '=') {
			return false
		}
		start := pos + len(m.quotedKey) + len("=")
		pos = int(stops[i])
		valueEnd := pos
		if pos <= start { // It is less only for a key with a backslash.
			if block[pos] != '"' {
				return false
			}
			start++
			for i++; block[stops[i]] == ' '; {
				i++
			}
			pos = int(stops[i])
			if block[pos] != '"' {
				return false
			}
			valueEnd = pos
			pos++
			i++
		}
		i++
		if m.taken {
			s.put(m, block[start:valueEnd], String)
		}
		if block[pos] != ' ' {
			if pos != end {
				return false
			}
			s.next = i
			return s.end() == nil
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
