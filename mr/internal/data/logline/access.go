package logline

import (
	"errors"
	"strings"
	"time"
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
	extraField
)

var accessNames = strings.Fields(
	"vhost client user time method path query protocol status bytes referer agent " + ExtraColumn)

var (
	errNotAccess = errors.New("it is not a line of the Common or the Combined Log Format")
	errWrapped   = errors.New("other text comes before its client, such as a prefix from syslog")
)

// An accessLine is one line of an access log, cut at its spaces, brackets and quotes.
type accessLine struct {
	who, time, request, status, bytes string
	rest                              string
}

func (l *accessLine) cut(line string) bool {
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
		if !isEscaped(text, pos) {
			return text[2:pos], text[pos+1:], true
		}
	}
}

// cutHeader takes the next quoted field, and the fields before it that have no quotes. Its text is a header that the
// client sent. Traefik does not escape the quotes in one, so it ends at the first quote that whole fields follow.
func cutHeader(text string) (before, inner, rest string) {
	start := strings.Index(text, ` "`)
	if start < 0 {
		return text, absent, ""
	}
	before = text[:start]
	inner, rest, found := cutQuoted(text[start:])
	if !found || rest == "" {
		return before, inner, rest
	}
	left := countBareQuotes(rest)
	for end := len(text) - len(rest) - 1; ; left-- {
		after := text[end+1:]
		next := nextBareQuote(after)
		opensField := next > 0 && (after[next-1] == ' ' || after[next-1] == '=')
		if left%2 == 0 && (after == "" || after[0] <= ' ') && (next < 0 || opensField) {
			return before, text[start+2 : end], after
		}
		if next < 0 {
			return before, inner, rest
		}
		end += 1 + next
	}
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
func (l *accessLine) names() (vhost, client, user string, ok bool) {
	if space := len(l.who) - len(" - -"); l.who[space:] == " - -" && strings.IndexByte(l.who, ' ') == space {
		if comma := strings.IndexByte(l.who, ','); comma >= 0 {
			return absent, l.who[:comma], absent, true
		}
		return absent, l.who[:space], absent, true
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
		hasShape(first, "9999-99-99") || LeadingTime(first) > 0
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
func (l *accessLine) target() (method, path, query, protocol string) {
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

// IsAccess reports whether a line shows that its file is an access log.
func IsAccess(line string) bool {
	var l accessLine
	if !l.cut(line) {
		return false
	}
	_, err := time.Parse(logTimeLayout, l.time)
	first, _, _ := strings.Cut(l.who, " ")
	return err == nil && strings.Count(l.who, " ") >= 2 &&
		!strings.ContainsAny(first+l.who[:max(strings.Index(l.who, " - "), 0)], "\t\"")
}

// Access reads the Common and Combined Log Formats of Apache and nginx.
type Access struct{}

// Names implements [Parser].
func (Access) Names() []string { return accessNames }

// Parse implements [Parser].
func (Access) Parse(line string, row *Row) error {
	var l accessLine
	if !l.cut(line) {
		return errNotAccess
	}
	vhost, client, user, ok := l.names()
	if !ok {
		return errWrapped
	}
	if user == `""` { // Apache writes an empty name like this.
		user = ""
	}
	if l.bytes == absent {
		l.bytes = "0"
	}
	cells, wanted := row.Cells[:extraField+1], row.Wanted[:extraField+1]
	cells[vhostField] = logged(vhost)
	cells[clientField] = logged(client)
	cells[userField] = logged(user)
	cells[statusField] = logged(l.status)
	cells[bytesField] = Cell{Text: l.bytes}
	if wanted[timeField] {
		if cells[timeField].Text, ok = row.inUTC(l.time); !ok {
			return errLogTime
		}
	}
	if wanted[methodField] || wanted[pathField] || wanted[queryField] || wanted[protocolField] {
		l.request = row.unescape(l.request)
		method, path, query, protocol := l.target()
		cells[methodField] = logged(method)
		cells[pathField] = logged(path)
		cells[queryField] = logged(query)
		cells[protocolField] = logged(protocol)
	}
	if wanted[refererField] || wanted[agentField] || wanted[extraField] {
		beforeReferer, referer, rest := cutHeader(l.rest)
		beforeAgent, agent, rest := cutHeader(rest)
		cells[refererField] = logged(row.unescape(referer))
		cells[agentField] = logged(row.unescape(agent))
		if wanted[extraField] {
			cells[extraField] = row.extra(beforeReferer, beforeAgent, rest)
		}
	}
	return nil
}

// IsWhole reports whether a line ends with the quote that closes its agent, or a field after that.
func (Access) IsWhole(line string) bool {
	var l accessLine
	if !l.cut(line) || !strings.HasSuffix(line, `"`) {
		return false
	}
	quotes := countBareQuotes(l.rest)
	return quotes >= 4 && quotes%2 == 0 && !isEscaped(line, len(line)-1)
}
