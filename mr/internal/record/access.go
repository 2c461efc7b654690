package record

import (
	"errors"
	"strings"
	"time"

	"mapreduce/mr/internal/input"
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

// absent is how a log spells a field that it lacks.
const absent = "-"

const logTimeLayout = "02/Jan/2006:15:04:05 -0700"

var (
	errNotAccess = errors.New("it is not a line of the Common or the Combined Log Format")
	errLogTime   = errors.New("its time is not of the form " + logTimeLayout)
)

// A logLine is one line of an access log, cut at its spaces, brackets and quotes.
type logLine struct {
	who, time, request, status, bytes string
	rest                              string
}

func (l *logLine) cut(line string) bool {
	bracket := strings.IndexByte(line, '[')
	for bracket >= 0 && !strings.HasPrefix(line[min(bracket+1+len(logTimeLayout), len(line)):], `] "`) { // as in [::1]:80
		next := strings.IndexByte(line[bracket+1:], '[')
		if bracket += 1 + next; next < 0 {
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

// cutQuoted takes a space and a quoted field, in which \" is no end.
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
		slashes := 0
		for text[pos-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return text[2:pos], text[pos+1:], true
		}
	}
}

// cutCount takes a space, and digits or a dash.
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

// names cuts what precedes the time. The identity between client and user is
// nearly always a dash, which tells a virtual host from a user with a space.
func (l *logLine) names() (vhost, client, user string, ok bool) {
	if space := len(l.who) - len(" - -"); l.who[space:] == " - -" && strings.IndexByte(l.who, ' ') == space {
		return absent, l.who[:space], absent, true
	}
	first, rest, _ := strings.Cut(l.who, " ")
	if user, found := strings.CutPrefix(rest, "- "); found {
		return absent, first, user, true
	}
	second, rest, ok := strings.Cut(rest, " ")
	if _, user, found := strings.Cut(rest, " "); found {
		return first, second, user, true
	}
	return absent, first, rest, ok
}

// target cuts the request, which is whatever a client sent, and so may have none of its parts.
func (l *logLine) target() (method, path, query, protocol string) {
	method, path, found := strings.Cut(l.request, " ")
	if !found || method == "" || strings.ContainsFunc(method, func(r rune) bool { return (r < 'A' || r > 'Z') && r != '-' && r != '_' }) {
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
	_, client, _, ok := l.names()
	return ok && err == nil && !strings.ContainsAny(client, "\t\"")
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
	for _, place := range out.Layout.places {
		if place >= 0 {
			s.wanted |= 1 << place
		}
	}
	if out.request.Shape == AllNamed {
		s.wanted = 1<<len(accessNames) - 1
	}
	return s
}

func (s *accessScanner) scan(b input.Block) (err error) {
	s.at.Block = b
	for offset, line := range s.at.Reader.Ends.All(b.Text) {
		if fault := s.line(line); fault == nil {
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
	if ok {
		f[vhostField], f[clientField], f[userField], ok = l.names()
	}
	if !ok {
		return errNotAccess
	}
	if f[statusField], f[bytesField] = l.status, l.bytes; l.bytes == absent {
		f[bytesField] = "0"
	}
	if f[userField] == `""` { // Apache's spelling of an empty name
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
		referer, rest, _ := cutQuoted(l.rest)
		agent, _, _ := cutQuoted(rest)
		f[refererField], f[agentField] = s.unescape(referer), s.unescape(agent)
	}

	for column, place := range s.Layout.places {
		text, kind := "", Missing
		if place >= 0 {
			if text, kind = f[place], String; text == absent {
				text, kind = "", Null
			}
		}
		s.Columns[column].Text[s.Rows], s.Columns[column].Kinds[s.Rows] = text, kind
	}
	for place := 0; s.request.Shape == AllNamed && place < len(f); place++ {
		if f[place] != absent {
			s.fields = append(s.fields, Field{accessNames[place], f[place]})
		}
	}
	return nil
}

// unescape undoes \" and \\. An escape such as \x16 stays as it was logged, since it stands for no text.
func (s *accessScanner) unescape(inner string) string {
	if strings.IndexByte(inner, '\\') < 0 {
		return inner
	}
	text := s.room(len(inner))
	for i := 0; i < len(inner); i++ {
		if inner[i] == '\\' && i+1 < len(inner) && (inner[i+1] == '"' || inner[i+1] == '\\') {
			i++
		}
		text = append(text, inner[i])
	}
	return s.seal(text)
}

// inUTC spells a log's time as RFC 3339.
func (s *accessScanner) inUTC(logged string) (string, bool) {
	day, clock, zone := logged[:len("02/Jan/2006:")], logged[len("02/Jan/2006:"):len("02/Jan/2006:15:04:05")], logged[len("02/Jan/2006:15:04:05"):]
	if day != s.day || zone != s.zone {
		midnight, err := time.Parse(logTimeLayout, day+"00:00:00"+zone)
		if err != nil {
			return "", false
		}
		s.day, s.zone, s.midnight = strings.Clone(day), strings.Clone(zone), midnight.UTC()
	}
	seconds := 0
	for i, most := range [...]int{23, 59, 60} {
		tens, ones := clock[3*i]-'0', clock[3*i+1]-'0'
		if tens > 9 || ones > 9 || int(10*tens+ones) > most || i < 2 && clock[3*i+2] != ':' {
			return "", false
		}
		seconds = 60*seconds + int(10*tens+ones)
	}
	return s.seal(s.midnight.Add(time.Duration(seconds)*time.Second).AppendFormat(s.room(len(time.RFC3339)), time.RFC3339)), true
}
