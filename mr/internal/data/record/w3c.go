package record

import (
	"errors"
	"fmt"
	"strings"

	"mapreduce/mr/internal/base/display"
)

// fieldsDirective names the fields of the lines below it, in the W3C Extended Log File Format. A server writes it
// again when it restarts, perhaps with other fields. So the layout is open, and a file is read in one piece.
const fieldsDirective = "#Fields:"

var errNoDirective = errors.New("it has no line " + fieldsDirective + " above its first record")

// w3cNames returns the fields that the directives at the start of a file name, or nil.
func w3cNames(s *sample) []string {
	for _, line := range s.lines {
		if names, found := strings.CutPrefix(line, fieldsDirective); found {
			return strings.Fields(strings.Clone(names))
		} else if line[0] != '#' {
			break
		}
	}
	return nil
}

func isW3C(s *sample) bool { return s.wrapper == "" && len(w3cNames(s)) > 0 }

func describeW3C(s *sample, l Layout) (*Layout, error) {
	names := w3cNames(s)
	if len(names) == 0 {
		return nil, errNoDirective
	}
	s.nameLogColumns(&l, UniqueNames(names))
	return &l, nil
}

type w3cScanner struct {
	members
	names  []string // of the latest directive
	values []string
}

func newW3CScanner(out *batcher) (logScanner, error) {
	return &w3cScanner{members: newMembers(out, ' ')}, nil
}

func (s *w3cScanner) fill(line, _ string) error {
	if names, found := strings.CutPrefix(line, fieldsDirective); found {
		s.names = UniqueNames(strings.Fields(strings.Clone(names)))
	}
	if line[0] == '#' {
		return errNoRecord
	}
	s.cut(line)
	if len(s.values) != len(s.names) {
		return fmt.Errorf("the line has %s, and %s names %d",
			display.Count(len(s.values), "field"), fieldsDirective, len(s.names))
	}
	s.begin()
	for index, value := range s.values {
		switch m := s.topMember(index, s.names[index]); {
		case !m.taken:
		case value == "-":
			s.put(m, "", Null)
		case len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"':
			s.put(m, strings.ReplaceAll(value[1:len(value)-1], `""`, `"`), String)
		default:
			s.put(m, value, String)
		}
	}
	return s.end()
}

// cut finds a line's values. CloudFront puts a tab between them. IIS puts a space, and the format allows several.
// A value may be in quotes, within which a quote is doubled.
func (s *w3cScanner) cut(line string) {
	s.values = s.values[:0]
	if strings.Count(line, "\t") == len(s.names)-1 && len(s.names) > 1 {
		for value := range strings.SplitSeq(line, "\t") {
			s.values = append(s.values, value)
		}
		return
	}
	for pos := 0; pos < len(line) && len(s.values) <= MaxColumns; pos++ {
		start := pos
		isQuoted, inQuotes := line[pos] == '"', false
		for ; pos < len(line) && (inQuotes || line[pos] != ' ' && line[pos] != '\t'); pos++ {
			inQuotes = inQuotes != (isQuoted && line[pos] == '"')
		}
		if pos > start {
			s.values = append(s.values, line[start:pos])
		}
	}
}

func (*w3cScanner) starts(string) bool { return true }

// isWhole is true only of a directive, which is no record anyway. The last value of a record may be cut short.
func (*w3cScanner) isWhole(line string) bool { return line[0] == '#' }
