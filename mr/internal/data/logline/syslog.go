package logline

import (
	"errors"
	"math/bits"
	"slices"
	"strings"
	"time"
)

// The fields of syslog, in the order of syslogNames.
const (
	syslogTime = iota
	syslogHost
	syslogProgram
	syslogPID
	syslogFacility
	syslogSeverity
	syslogMessage
)

var (
	syslogNames = strings.Fields("time host program pid facility severity message")

	// These are the names of RFC 5424's codes, as rsyslog writes them.
	facilities = strings.Fields("kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert " +
		"clock local0 local1 local2 local3 local4 local5 local6 local7")
	severities = strings.Fields("emerg alert crit err warning notice info debug")

	errNotSyslog  = errors.New("it is not a line of syslog, which starts with a time and a host")
	errSyslogTime = errors.New("its time does not exist")
	errNot5424    = errors.New("it starts as RFC 5424 says, but its header or its structured data is incomplete")
)

// Syslog reads RFC 3164, RFC 5424, and the files that rsyslog and journalctl write.
type Syslog struct {
	// Since is the first day of the twelve months in which a time with no year lies.
	Since time.Time
}

// A syslogLine is one line of syslog, cut into its parts. A part that the line lacks is a dash.
type syslogLine struct {
	priority                          int // or -1
	time, host, program, pid, message string
	tagged                            string     // what follows the host in RFC 3164, until cutTag has cut it
	month                             time.Month // 0 unless the time has no year
}

func (l *syslogLine) cut(line string) error {
	l.priority = -1
	if strings.HasPrefix(line, "<") {
		l.priority, line = cutPriority(line)
		if l.priority >= 0 && strings.HasPrefix(line, "1 ") {
			return l.cut5424(line[2:])
		}
	}
	var end int
	if l.month, end = yearlessTime(line); end == 0 {
		end = rfc3339Length(line)
	}
	if end == 0 || end+1 >= len(line) || line[end] != ' ' {
		return errNotSyslog
	}
	l.time, line = line[:end], line[end+1:]

	end = hostLength(line)
	switch {
	case end > 0 && line[end-1] != ':' && (end == len(line) || line[end] == ' '):
		l.host, line = line[:end], line[min(end+1, len(line)):]
	case l.priority >= 0: // A program that writes to the local socket names no host.
		l.host = absent
	default:
		return errNotSyslog
	}
	l.tagged = line
	return nil
}

// hostLength returns how many bytes at the start of a text may be a host's. It looks at eight at a time, since a
// processor cannot guess where the names of many hosts end.
func hostLength(text string) (length int) {
	for ; length+8 <= len(text); length += 8 {
		t := text[length : length+8]
		fit := inHost[t[0]] | inHost[t[1]]<<1 | inHost[t[2]]<<2 | inHost[t[3]]<<3 |
			inHost[t[4]]<<4 | inHost[t[5]]<<5 | inHost[t[6]]<<6 | inHost[t[7]]<<7
		if fit != 0xff {
			return length + bits.TrailingZeros8(^fit)
		}
	}
	for length < len(text) && inHost[text[length]] == 1 {
		length++
	}
	return length
}

// inHost is 1 for the bytes of a host's name or address.
var inHost = func() (is [256]uint8) {
	for _, c := range []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:") {
		is[c] = 1
	}
	return is
}()

// cutPriority cuts a number such as <13> off a line that starts with <. It returns -1 if there is none.
func cutPriority(line string) (priority int, rest string) {
	end := 1
	for ; end < len(line) && end <= 3 && line[end]-'0' <= 9; end++ {
		priority = 10*priority + int(line[end]-'0')
	}
	if end == 1 || !strings.HasPrefix(line[end:], ">") || priority >= len(facilities)*len(severities) {
		return -1, line
	}
	return priority, line[end+1:]
}

// yearlessTime returns the month and the length of a time such as "Jan  5 10:00:00" at the start of a text, or zeros.
func yearlessTime(text string) (time.Month, int) {
	const whole = len("Jan 15 10:00:00")
	const tensOfDay uint64 = 1<<' ' | 1<<'0' | 1<<'1' | 1<<'2' | 1<<'3' // a set of bytes
	if len(text) < whole || text[3] != ' ' || tensOfDay>>text[4]&1 == 0 || text[5]-'0' > 9 || text[6] != ' ' ||
		!startsWithClock(text[7:]) {
		return 0, 0
	}
	month := monthsByHash[monthHash(text)]
	if month == 0 || text[:3] != monthNames[3*month-3:][:3] {
		return 0, 0
	}
	if len(text) > whole && text[whole] == ' ' {
		return month, whole
	}
	return month, fractionEnd(text, whole)
}

const monthNames = "JanFebMarAprMayJunJulAugSepOctNovDec"

// monthHash differs for the first three letters of any two months.
func monthHash(name string) byte { return name[1] + name[2] }

var monthsByHash = func() (months [256]time.Month) {
	for month := time.January; month <= time.December; month++ {
		months[monthHash(month.String())] = month
	}
	return months
}()

// cutTag cuts "program[pid]: message". A line without such a tag is all message.
func (l *syslogLine) cutTag() {
	if l.program != "" { // It follows RFC 5424.
		return
	}
	text := l.tagged
	end := strings.IndexByte(text, ' ')
	if end < 0 {
		end = len(text)
	}
	l.pid = absent
	if end < 2 || text[end-1] != ':' && text[end-1] != ']' || text[0] == '[' {
		l.program, l.message = absent, text
		return
	}
	l.program, l.message = strings.TrimSuffix(text[:end], ":"), text[min(end+1, len(text)):]
	if last := len(l.program) - 1; l.program[last] == ']' {
		if bracket := strings.LastIndexByte(l.program, '['); bracket > 0 {
			l.program, l.pid = l.program[:bracket], l.program[bracket+1:last]
		}
	}
}

// cut5424 cuts what follows the version. The message's id and its structured data have no columns.
func (l *syslogLine) cut5424(text string) error {
	l.time, text, _ = strings.Cut(text, " ")
	l.host, text, _ = strings.Cut(text, " ")
	l.program, text, _ = strings.Cut(text, " ")
	l.pid, text, _ = strings.Cut(text, " ")
	_, text, _ = strings.Cut(text, " ")
	end := structuredDataLength(text)
	if end == 0 || end < len(text) && text[end] != ' ' || l.time != absent && rfc3339Length(l.time) != len(l.time) ||
		l.time == "" || l.program == "" {
		return errNot5424
	}
	l.message = strings.TrimPrefix(text[min(end+1, len(text)):], "\ufeff")
	return nil
}

// structuredDataLength returns the length of the dash or the [elements] that a text starts with, or 0.
func structuredDataLength(text string) int {
	if strings.HasPrefix(text, absent) {
		return 1
	}
	inQuotes := false
	for pos := 1; pos < len(text) && text[0] == '['; pos++ {
		switch c := text[pos]; {
		case c == '\\' && inQuotes:
			pos++
		case c == '"':
			inQuotes = !inQuotes
		case c == ']' && !inQuotes && !strings.HasPrefix(text[pos+1:], "["):
			return pos + 1
		}
	}
	return 0
}

// day returns the day of the month of a time that has no year.
func (l *syslogLine) day() int {
	if l.time[4] == ' ' {
		return int(l.time[5] - '0')
	}
	return int(l.time[4]-'0')*10 + int(l.time[5]-'0')
}

// IsSyslog reports whether a line shows that its file is syslog. Many programs' own logs also have a time and two
// words at the start of a line, but then one of the words is a level, or the second has no colon.
func IsSyslog(line string) bool {
	var l syslogLine
	if l.cut(line) != nil {
		return false
	}
	l.cutTag()
	return l.priority >= 0 || l.program != absent && !IsLevel(l.host) && !IsLevel(l.program) && !isNumber(l.host)
}

func isNumber(word string) bool { return strings.Trim(word, "0123456789-") == "" }

var levels = strings.Fields(
	"TRACE DEBUG INFO NOTICE WARN WARNING ERROR FATAL CRITICAL SEVERE PANIC DBG INF WRN ERR LOG")

// IsLevel reports whether a word is one with which programs say how grave a message is.
func IsLevel(word string) bool { return slices.Contains(levels, strings.ToUpper(word)) }

// YearlessDay returns the month and the day of a line of syslog whose time has no year.
func YearlessDay(line string) (month time.Month, day int, found bool) {
	var l syslogLine
	if l.cut(line) != nil || l.month == 0 {
		return 0, 0, false
	}
	return l.month, l.day(), true
}

// Names implements [Parser].
func (*Syslog) Names() []string { return syslogNames }

// IsWhole implements [Parser]. A message may end anywhere.
func (*Syslog) IsWhole(string) bool { return false }

// Parse implements [Parser].
func (s *Syslog) Parse(line string, row *Row) error {
	var l syslogLine
	if err := l.cut(line); err != nil {
		return err
	}
	cells, wanted := row.Cells[:syslogMessage+1], row.Wanted[:syslogMessage+1]
	if wanted[syslogProgram] || wanted[syslogPID] || wanted[syslogMessage] {
		l.cutTag()
		cells[syslogProgram] = logged(l.program)
		cells[syslogPID] = logged(l.pid)
		cells[syslogMessage] = Cell{Text: l.message}
	}
	cells[syslogHost] = logged(l.host)
	if l.priority >= 0 {
		cells[syslogFacility] = Cell{Text: facilities[l.priority/8]}
		cells[syslogSeverity] = Cell{Text: severities[l.priority%8]}
	} else {
		cells[syslogFacility], cells[syslogSeverity] = null, null
	}
	if !wanted[syslogTime] {
		return nil
	}
	text, isValid := l.time, true
	if l.month != 0 {
		text, isValid = s.withYear(&l, row)
	} else if l.time != absent {
		text, isValid = row.rfc3339InUTC(l.time)
	}
	if !isValid {
		return errSyslogTime
	}
	cells[syslogTime] = logged(text)
	return nil
}

// withYear returns a time that had no year in the form of RFC 3339, but with no zone, since the line names none.
func (s *Syslog) withYear(l *syslogLine, row *Row) (text string, isValid bool) {
	year, month, day := s.Since.Date()
	if l.month < month || l.month == month && l.day() < day {
		year++
	}
	date := time.Date(year, l.month, l.day(), 0, 0, 0, 0, time.UTC)
	for l.month == time.February && l.day() == 29 && date.Month() != time.February { // The file is older than it seems.
		year--
		date = time.Date(year, l.month, l.day(), 0, 0, 0, 0, time.UTC)
	}
	clock := l.time[len("Jan 15 "):]
	built := date.AppendFormat(row.Room(len("2006-01-02T")+len(clock)), "2006-01-02T")
	isValid = date.Month() == l.month && clock[:2] < "24" && clock[3] < '6' && clock[6:8] <= "60"
	return row.Seal(append(built, clock...)), isValid
}
