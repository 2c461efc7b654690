package record

import (
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"mapreduce/mr/internal/data/input"
)

// The fields of an access log, in the order of accessNames.
const (
	vhostField = iota
	clientField
	userField
	timeField
	methodField
	pathField
	queryField
	protocolField
	statusField
	bytesField
	refererField
	agentField
)

var accessNames = strings.Fields("vhost client user time method path query protocol status bytes referer agent")

// absent is what a log writes for a field that has no value.
const absent = "-"

const logTimeLayout = "02/Jan/2006:15:04:05 -0700"

var (
	errNotAccess = errors.New("it is not a line of the Common or the Combined Log Format")
	errWrapped   = errors.New("other text comes before its client, " +
		"such as a prefix from Docker, Kubernetes or syslog; cut that off first")
	errLogTime = errors.New("its time is not of the form " + logTimeLayout)
)

// A logLine is one line of an access log, cut at its spaces, brackets and quotes.
type logLine struct {
	who, time, request, status, bytes string
	rest                              string
}

func (l *logLine) cut(line string) bool {
	bracket := strings.IndexByte(line, '[')
	// Find the bracket that opens the time. An earlier one may be part of an address, as in [::1]:80.
	for bracket >= 0 && !strings.HasPrefix(line[min(bracket+1+len(logTimeLayout), len(line)):], `] "`) {
		next := strings.IndexByte(line[bracket+1:], '[')
		bracket += 1 + next
		if next < 0 {
			return false
		}
	}
	if bracket < len("c - - ") || line[bracket-1] != ' ' {
		return false
	}
	l.who, l.time = line[:bracket-1], line[bracket+1:bracket+1+len(logTimeLayout)]
	var found bool
	if l.request, line, found = cutQuoted(line[bracket+2+len(logTimeLayout):]); !found {
		return false
	}
	if l.status, line, found = cutCount(line); found {
		l.bytes, l.rest, found = cutCount(line)
	}
	return found
}

// cutQuoted cuts a space and a quoted field off the start of text. An escaped quote, \", does not end the field.
func cutQuoted(text string) (inner, rest string, found bool) {
	if !strings.HasPrefix(text, ` "`) {
		return absent, text, false
	}
	for pos := 2; ; pos++ {
		quote := strings.IndexByte(text[pos:], '"')
		if quote < 0 {
			return absent, text, false
		}
		pos += quote
		if trailing(text[:pos], '\\')%2 == 0 {
			return text[2:pos], text[pos+1:], true
		}
	}
}

// cutHeader takes the next quoted field, past any that have no quotes. Its text is a header that the client
// sent. Traefik does not escape the quotes in one, so it ends at the first quote that whole fields follow.
func cutHeader(text string) (inner, rest string) {
	start := strings.Index(text, ` "`)
	if start < 0 {
		return absent, ""
	}
	inner, rest, found := cutQuoted(text[start:])
	if !found || rest == "" {
		return inner, rest
	}
	left := countBareQuotes(rest)
	for end := len(text) - len(rest) - 1; ; left-- {
		after := text[end+1:]
		next := nextBareQuote(after)
		opensField := next > 0 && (after[next-1] == ' ' || after[next-1] == '=')
		if left%2 == 0 && (after == "" || after[0] <= ' ') && (next < 0 || opensField) {
			return text[start+2 : end], after
		}
		if next < 0 {
			return inner, rest
		}
		end += 1 + next
	}
}

// nextBareQuote returns the place of the first quote that no backslash escapes, or -1.
func nextBareQuote(text string) int {
	for pos := 0; ; pos++ {
		distance := strings.IndexByte(text[pos:], '"')
		if distance < 0 {
			return -1
		}
		pos += distance
		if trailing(text[:pos], '\\')%2 == 0 {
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

// cutCount cuts a space, and then digits or a dash, off the start of text.
func cutCount(text string) (count, rest string, found bool) {
	if len(text) < 2 || text[0] != ' ' {
		return "", "", false
	}
	end := 2
	for text[1] != '-' && end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	return text[1:end], text[end:], (text[1] == '-' || text[1]-'0' <= 9) && (end == len(text) || text[end] <= ' ')
}

// names cuts what precedes the time: perhaps a virtual host, and then the client, the identity and the user.
// The identity is nearly always a dash, which tells a virtual host from a user with a space. Behind a proxy,
// the client is a list of addresses, of which the first is the visitor's. It fails if there is anything else
// before the client.
func (l *logLine) names() (vhost, client, user string, ok bool) {
	if space := len(l.who) - len(" - -"); l.who[space:] == " - -" && strings.IndexByte(l.who, ' ') == space {
		client, _, _ = strings.Cut(l.who[:space], ",")
		return absent, client, absent, true
	}
	first, rest := cutAddresses(l.who)
	if user, found := strings.CutPrefix(rest, "- "); found {
		return absent, first, user, true
	}
	second, rest := cutAddresses(rest)
	identity, user, found := strings.Cut(rest, " ")
	if !found { // The second word is the identity.
		return absent, first, rest, rest != ""
	}
	isPrefix := second == "|" || strings.HasSuffix(first, "|") || strings.HasSuffix(first, ":") ||
		kindOf(first) == timeCell
	return first, second, user, !isPrefix && (identity == absent || !strings.Contains(user, " "))
}

// cutAddresses cuts one word, or a comma-separated list of words, off the start of text. It returns the first word
// and the text after the list.
func cutAddresses(text string) (first, rest string) {
	word, rest, _ := strings.Cut(text, " ")
	first, _, _ = strings.Cut(word, ",")
	for strings.HasSuffix(word, ",") && rest != "" {
		word, rest, _ = strings.Cut(rest, " ")
	}
	return first, rest
}

// target cuts the request, which is whatever a client sent, and so may have none of its parts.
func (l *logLine) target() (method, path, query, protocol string) {
	method, path, found := strings.Cut(l.request, " ")
	notInMethod := func(r rune) bool { return (r < 'A' || r > 'Z') && r != '-' && r != '_' }
	if !found || method == "" || strings.ContainsFunc(method, notInMethod) {
		return absent, absent, absent, absent
	}
	query, protocol = absent, absent
	if space := strings.LastIndexByte(path, ' '); space >= 0 && strings.HasPrefix(path[space:], " HTTP/") {
		path, protocol = path[:space], path[space+1:]
	}
	if mark := strings.IndexByte(path, '?'); mark >= 0 {
		path, query = path[:mark], path[mark+1:]
	}
	return method, path, query, protocol
}

func isAccessLine(line string) bool {
	var l logLine
	if !l.cut(line) {
		return false
	}
	_, err := time.Parse(logTimeLayout, l.time)
	first, _, _ := strings.Cut(l.who, " ")
	return err == nil && strings.Count(l.who, " ") >= 2 &&
		!strings.ContainsAny(first+l.who[:max(strings.Index(l.who, " - "), 0)], "\t\"")
}

// An accessScanner reads the Common and Combined Log Formats of Apache and nginx.
type accessScanner struct {
	*batcher
	wanted uint // a bit for each field

	// Neighbouring lines mostly share their day and zone.
	day, zone string
	midnight  time.Time
}

func newAccessScanner(out *batcher) *accessScanner {
	s := &accessScanner{batcher: out}
	for _, place := range out.places {
		if place >= 0 {
			s.wanted |= 1 << place
		}
	}
	if out.request.Shape.hasAllNames() {
		s.wanted = 1<<len(accessNames) - 1
	}
	return s
}

func readAccess(in input.Reader, out *batcher) error {
	return out.eachBlock(in, out.guardLastLine(newAccessScanner(out).scan, isWholeAccessLine))
}

func (s *accessScanner) scan(b input.Block) (err error) {
	s.at.Block = b
	comment := s.at.Reader.Comment
	for offset, line := range s.at.Reader.Ends.All(b.Text) {
		if comment != 0 && line != "" && line[0] == comment {
			continue
		}
		if fault := s.line(strings.TrimPrefix(line, input.ByteOrderMark)); fault == nil {
			err = s.keep(offset)
		} else if strings.TrimSpace(line) != "" {
			err = s.reject(offset, fault)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *accessScanner) line(line string) error {
	var l logLine
	var f [agentField + 1]string
	ok := l.cut(line)
	if !ok {
		return errNotAccess
	}
	if f[vhostField], f[clientField], f[userField], ok = l.names(); !ok {
		return errWrapped
	}
	f[statusField], f[bytesField] = l.status, l.bytes
	if l.bytes == absent {
		f[bytesField] = "0"
	}
	if f[userField] == `""` { // Apache writes an empty name like this.
		f[userField] = ""
	}
	if s.wanted&(1<<timeField) != 0 {
		if f[timeField], ok = s.inUTC(l.time); !ok {
			return errLogTime
		}
	}
	if s.wanted&(1<<methodField|1<<pathField|1<<queryField|1<<protocolField) != 0 {
		l.request = s.unescape(l.request)
		f[methodField], f[pathField], f[queryField], f[protocolField] = l.target()
	}
	if s.wanted&(1<<refererField|1<<agentField) != 0 {
		referer, rest := cutHeader(l.rest)
		agent, _ := cutHeader(rest)
		f[refererField] = s.unescape(referer)
		f[agentField] = s.unescape(agent)
	}

	for column, place := range s.places {
		text, kind := "", Missing
		if place >= 0 {
			text, kind = f[place], String
			if text == absent {
				text, kind = "", Null
			}
		}
		s.Columns[column].Text[s.Rows], s.Columns[column].Kinds[s.Rows] = text, kind
	}
	for place := 0; s.request.Shape.hasAllNames() && place < len(f); place++ {
		if f[place] != absent {
			s.fields = append(s.fields, Field{Name: accessNames[place], Text: f[place], Kind: String})
		}
	}
	return nil
}

// unescape gives one text for what servers log in different ways: a quote is \" for Apache and \x22 for nginx,
// and both write é as two escapes. An escape such as \x16 stays as it was logged, since it stands for no text.
func (s *accessScanner) unescape(inner string) string {
	if strings.IndexByte(inner, '\\') < 0 {
		return inner
	}
	text := s.room(len(inner))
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
	return s.seal(text)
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

// inUTC converts a log's timestamp to RFC 3339 in UTC, and reports whether it was valid.
func (s *accessScanner) inUTC(logged string) (string, bool) {
	day := logged[:len("02/Jan/2006:")]
	clock := logged[len("02/Jan/2006:"):len("02/Jan/2006:15:04:05")]
	zone := logged[len("02/Jan/2006:15:04:05"):]
	if day != s.day || zone != s.zone {
		midnight, err := time.Parse(logTimeLayout, day+"00:00:00"+zone)
		if err != nil {
			return "", false
		}
		s.day = strings.Clone(day)
		s.zone = strings.Clone(zone)
		s.midnight = midnight.UTC()
	}
	seconds := 0
	for i, most := range [...]int{23, 59, 60} {
		tens, ones := clock[3*i]-'0', clock[3*i+1]-'0'
		if tens > 9 || ones > 9 || int(10*tens+ones) > most || i < 2 && clock[3*i+2] != ':' {
			return "", false
		}
		seconds = 60*seconds + int(10*tens+ones)
	}
	instant := s.midnight.Add(time.Duration(seconds) * time.Second)
	return s.seal(instant.AppendFormat(s.room(len(time.RFC3339)), time.RFC3339)), true
}
