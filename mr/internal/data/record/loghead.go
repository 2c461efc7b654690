package record

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"mapreduce/mr/internal/base/arena"
	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/data/logline"
)

// This file tells the formats of logs apart by a file's first lines, and describes their layouts.

// logLines returns the head's lines as a log has them, without those that are blank.
func (s *sample) logLines(most int) (found []string) {
	text := s.head.Text
	if end := lines.OnlyLF.WholeLines(text); end > 0 && !s.head.Whole {
		text = text[:end]
	}
	for _, line := range lines.OnlyLF.All(text) {
		if len(found) == most {
			break
		}
		if !isBlankOrComment(line, s.in.Options) {
			found = append(found, strings.TrimSuffix(line, "\r"))
		}
	}
	return found
}

// mostLines reports whether more than half of some lines fit, or half of them and the first.
func mostLines(all []string, fits func(string) bool) bool {
	fitting := 0
	for _, line := range all {
		fitting += oneIf(fits(line))
	}
	return 2*fitting > len(all) || fitting > 0 && 2*fitting == len(all) && fits(all[0])
}

// isLogOf returns the detect function of a format, given its test of one line.
func isLogOf(fits func(string) bool) func(*sample) bool {
	return func(s *sample) bool {
		if s.isSaidToBeTable() {
			return false
		}
		// A stack trace may have more lines than the records around it.
		return mostLines(s.lines, fits) || s.in.Multiline && len(s.lines) > 0 && fits(s.lines[0])
	}
}

func isAccessLog(s *sample) bool {
	if s.wrapper != "" {
		return isLogOf(logline.IsAccess)(s)
	}
	return mostly(s.lines, logline.IsAccess)
}

// findWrapper takes the wrapper off the sample's lines, if they have one.
func (s *sample) findWrapper() {
	for _, w := range []logline.Wrapper{logline.CRI, logline.Docker, logline.Compose} {
		isWrapped := func(line string) bool {
			_, err := w.Unwrap(line, new(arena.Arena))
			return err == nil || err == logline.ErrRemark
		}
		if mostLines(s.lines, isWrapped) && (w != logline.Compose || isCompose(s.lines)) {
			s.wrapper = w
			s.lines = unwrapAll(w, s.lines)
			return
		}
	}
}

// unwrapAll returns the lines within some wrapped ones. It joins those that were cut, as far as it has them.
func unwrapAll(w logline.Wrapper, wrapped []string) (inner []string) {
	var text arena.Arena
	open := map[string]int{} // for each source whose last line was partial, the index of that
	for _, line := range wrapped {
		f, err := w.Unwrap(line, &text)
		if err != nil {
			continue
		}
		index, goesOn := open[f.Source]
		if !goesOn {
			index = len(inner)
			inner = append(inner, "")
		}
		if len(inner[index]) < wideHead {
			inner[index] += strings.TrimSuffix(f.Text, "\r")
		}
		open[f.Source] = index
		if !f.IsPartial {
			delete(open, f.Source)
		}
	}
	return slices.DeleteFunc(inner, func(line string) bool { return strings.TrimSpace(line) == "" })
}

var replicaName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z].*[-_]\d\d?$`) })

// isCompose tells the output of Compose from a table with padded bars. Either a service is named like web-1 and
// prints words, or what it prints is plainly a log. A table's header is neither.
func isCompose(wrapped []string) bool {
	isOutput := func(line string) bool {
		f, err := logline.Compose.Unwrap(line, nil)
		text := strings.TrimSpace(f.Text)
		isWords := strings.Contains(text, " ") && !strings.Contains(text, " | ") && kindOf(text) == wordCell
		return err == logline.ErrRemark || isWords && replicaName().MatchString(f.Source) ||
			startsAsLog(text) || isObject(text) || logline.IsAccess(text) || logline.IsLogfmt(text)
	}
	isReplica := func(line string) bool {
		f, _ := logline.Compose.Unwrap(line, nil)
		return replicaName().MatchString(f.Source)
	}
	return isOutput(wrapped[0]) || isReplica(wrapped[0]) && mostLines(wrapped, isOutput)
}

// nameLogColumns sets the names of a log, given those of its format, and where its records start.
func (s *sample) nameLogColumns(l *Layout, own []string) {
	l.Wrapper = s.wrapper
	l.Start = s.preamble.lineEnd
	isOwn := NewNameIndex(own...)
	l.Unstarred = l.Format.driver().unstarred
	starred := len(own) - l.Unstarred
	l.Added = slices.DeleteFunc(s.wrapper.Names(), func(name string) bool { return isOwn.Alike(name) != nil })
	l.Names = slices.Concat(own[:starred], l.Added, own[starred:])
	if isOwn.Alike(LineColumn) == nil && !s.hasOwnLine(l.Format) {
		l.Added = append(l.Added, LineColumn)
		l.Names = append(l.Names, LineColumn)
		l.Unstarred += oneIf(l.Format != Lines)
	}
}

// hasOwnLine reports whether one of the first records has a field named like [LineColumn], as for a line of source
// code. The records without that field must not have their whole text in its place.
func (s *sample) hasOwnLine(format Format) bool {
	switch format {
	case Logfmt:
		return slices.ContainsFunc(s.lines, func(line string) bool {
			return strings.Contains(" "+strings.ToLower(line), " "+LineColumn+"=")
		})
	case JSONL:
		return slices.ContainsFunc(s.lines, hasLineKey)
	case JSON:
		return hasLineKey(s.head.Text)
	}
	return false
}

// hasLineKey reports whether the start of some JSON has an object, within no other, with a key like [LineColumn].
func hasLineKey(text string) bool {
	text = text[:min(len(text), firstHead)]
	if !strings.Contains(strings.ToLower(text), `"`+LineColumn+`"`) {
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if key, isKey := token.(string); isKey && SameName(key, LineColumn) {
			return true
		} else if isKey && decoder.Decode(new(json.RawMessage)) != nil {
			break
		}
	}
	return false
}

// describeLog describes a log that has no columns but those of its records and the added ones.
func describeLog(s *sample, l Layout) (*Layout, error) {
	s.nameLogColumns(&l, nil)
	return &l, nil
}

func describeLines(s *sample, l Layout) (*Layout, error) {
	s.nameLogColumns(&l, nil)
	if !s.in.Multiline {
		l.Start = s.preamble.skipped // Blank lines count too.
	}
	return &l, nil
}

func describeFixed(s *sample, l Layout) (*Layout, error) {
	parser, err := l.parser(s.in.RecordOptions)
	if err != nil {
		return nil, err
	}
	s.nameLogColumns(&l, parser.Names())
	return &l, nil
}

// describeUsers describes a log by -layout or -pattern, and refuses it if none of its first lines matches.
func describeUsers(s *sample, l Layout) (*Layout, error) {
	parser, err := l.parser(s.in.RecordOptions)
	if err != nil {
		return nil, err
	}
	s.nameLogColumns(&l, parser.Names())
	all := s.logLines(-1)
	if s.wrapper != "" {
		all = unwrapAll(s.wrapper, all)
	}
	row := logline.NewRow(parser)
	for _, line := range all {
		if parser.Parse(line, row) == nil {
			// A layout as loose as '$day $clock $message' matches the lines of a stack trace too.
			l.StartsWithTime = l.Format == byTemplate && logline.StartsWithTime(line)
			return &l, nil
		}
	}
	switch {
	case len(all) == 0:
		return &l, nil
	case !s.head.Whole && len(s.head.Text) < wideHead:
		return nil, errShortHead
	}
	which := "its lines"
	if !s.head.Whole {
		which = "its first " + display.Count(len(all), "line")
	}
	stop := parser.(logline.Explainer).Explain(all[0])
	return nil, fmt.Errorf("none of %s matches -%s. The first stops matching %s", which, l.Format, stop.Show(all[0]))
}

// describeSyslog settles the year of the times that have none.
//
// No line is later than the file's own time, so each lies in the twelve months up to that. But those months move as
// the file grows, and an update would take it for a change of layout. So they are counted from half a year before
// the first line for as long as that reaches the present.
func describeSyslog(s *sample, l Layout) (*Layout, error) {
	const furthestEast = 14 * time.Hour // The times are local, in a zone that is not known.
	today := time.Unix(0, s.in.File.ModTime).Add(furthestEast).UTC().Truncate(24 * time.Hour)
	l.Since = today.AddDate(-1, 0, 1)
	for i, line := range s.lines {
		month, day, found := logline.YearlessDay(line)
		if !found && i == len(s.lines)-1 { // A later line may lack the year, but then is rarely the oldest.
			l.Since = today.AddDate(0, -11, 1-today.Day())
		}
		if !found {
			continue
		}
		first := time.Date(today.Year(), month, day, 0, 0, 0, 0, time.UTC)
		if first.After(today) {
			first = first.AddDate(-1, 0, 0)
		}
		if steady := first.AddDate(0, -6, 0); steady.After(l.Since) {
			l.Since = steady
		}
		l.Assumed = append(l.Assumed, fmt.Sprintf("taking it to start in %d, by the file's time", first.Year()))
		break
	}
	return describeFixed(s, l)
}
