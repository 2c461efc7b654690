package logline

import (
	"errors"
	"strings"
)

var (
	// ErrNoPair is the fault of a line of logfmt that has only bare keys, as any prose does.
	ErrNoPair = errors.New("it has no key=value, so it is not a line of logfmt")

	errNoKey     = errors.New("it is not a line of logfmt: a quote or = stands where a key should")
	errOpenValue = errors.New("it is not a line of logfmt: the quote of a value is never closed")
)

// A Form says how a value of logfmt is written.
type Form uint8

// The forms.
const (
	NoPair  Form = iota // the line has ended
	BareKey             // key
	Plain               // key=value
	Quoted              // key="value", whose escapes are for [Unquote]
)

// Pairs cuts a line of logfmt into its pairs, one at a time.
type Pairs struct {
	// Err says why Next has stopped before the end of the line.
	Err error

	line    string
	pos     int
	hasTabs bool
}

// Reset starts on another line.
func (p *Pairs) Reset(line string) {
	*p = Pairs{line: line, hasTabs: strings.IndexByte(line, '\t') >= 0}
}

var inKey = func() (is [256]bool) {
	for c := range is {
		is[c] = c > ' ' && c != '=' && c != '"'
	}
	return is
}()

// Next returns the next pair.
func (p *Pairs) Next() (key, value string, form Form) {
	line, start := p.line, p.pos
	for start < len(line) && line[start] <= ' ' {
		start++
	}
	end := start
	for end < len(line) && inKey[line[end]] {
		end++
	}
	key = line[start:end]
	switch {
	case start == len(line):
		return "", "", NoPair
	case key == "" || end < len(line) && line[end] == '"':
		p.Err = errNoKey
		return "", "", NoPair
	case end == len(line) || line[end] != '=':
		p.pos = end
		return key, "", BareKey
	}
	value = line[end+1:]
	if strings.HasPrefix(value, `"`) {
		length := nextBareQuote(value[1:])
		if length < 0 {
			p.Err = errOpenValue
			return "", "", NoPair
		}
		p.pos = end + len(`=""`) + length
		return key, value[1 : 1+length], Quoted
	}
	var length int
	if p.hasTabs {
		length = strings.IndexAny(value, " \t")
	} else {
		length = strings.IndexByte(value, ' ')
	}
	if length >= 0 {
		value = value[:length]
	}
	p.pos = end + len("=") + len(value)
	return key, value, Plain
}

// IsLogfmt reports whether a line shows that it is logfmt: it starts with a pair, has another, and has more pairs than
// bare keys.
func IsLogfmt(line string) bool {
	var p Pairs
	p.Reset(line)
	pairs, bare := 0, 0
	for key, _, form := p.Next(); form != NoPair; key, _, form = p.Next() {
		switch {
		case strings.ContainsAny(key, ",;|"): // Those may separate the fields of a table.
			return false
		case form != BareKey:
			pairs++
		case pairs == 0:
			return false
		default:
			bare++
		}
	}
	return p.Err == nil && pairs >= 2 && pairs > bare
}
