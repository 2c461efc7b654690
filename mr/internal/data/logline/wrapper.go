package logline

import (
	"encoding/json"
	"errors"
	"strings"

	"mapreduce/mr/internal/base/arena"
)

// A Wrapper is what a container runtime puts around each line that a program prints.
type Wrapper string

// The wrappers. The zero value is none.
const (
	CRI     Wrapper = "Kubernetes" // 2026-01-05T10:00:00Z stdout F text
	Docker  Wrapper = "Docker"     // {"log":"text\n","stream":"stdout","time":"2026-01-05T10:00:00Z"}
	Compose Wrapper = "Compose"    // web-1  | text
)

// A Fragment is what one wrapped line holds.
type Fragment struct {
	Text string
	// Source is the stream or the service that printed it. Lines of different sources may alternate.
	Source string
	Time   string
	// IsPartial says that the runtime has cut a long line here, so the source's next fragment goes on with it.
	IsPartial bool
}

// TimeColumn is the column that has a fragment's Time.
const TimeColumn = "log_time"

// Names returns the columns that the wrapper adds. The last is the fragment's Source, and any before it its Time.
func (w Wrapper) Names() []string {
	switch w {
	case CRI, Docker:
		return []string{TimeColumn, "stream"}
	case Compose:
		return []string{"service"}
	}
	return nil
}

var (
	errNotCRI     = errors.New("it lacks the time, the stream and the tag that Kubernetes puts before a line")
	errNotDocker  = errors.New("it is not an object with the log, the stream and the time, as Docker writes")
	errNotCompose = errors.New("it lacks the service and the bar that Compose puts before a line")

	// ErrRemark is returned for a line in which Compose itself speaks.
	ErrRemark = errors.New("it is a remark of Compose")
)

// Unwrap takes the wrapper off a line. A text that must be unescaped goes in the arena.
func (w Wrapper) Unwrap(line string, a *arena.Arena) (Fragment, error) {
	switch w {
	case CRI:
		return unwrapCRI(line)
	case Docker:
		return unwrapDocker(line, a)
	case Compose:
		return unwrapCompose(line)
	}
	return Fragment{Text: line}, nil
}

// IsWhole reports whether a wrapped line that has no end yet shows that the runtime has finished it.
func (w Wrapper) IsWhole(line string) bool { return w == Docker && json.Valid([]byte(line)) }

func isStream(name string) bool { return name == "stdout" || name == "stderr" }

func unwrapCRI(line string) (f Fragment, err error) {
	var tags string
	f.Time, line, _ = strings.Cut(line, " ")
	f.Source, line, _ = strings.Cut(line, " ")
	tags, f.Text, _ = strings.Cut(line, " ")
	tag, _, _ := strings.Cut(tags, ":")
	if rfc3339Length(f.Time) == 0 || !isStream(f.Source) || tag != "P" && tag != "F" {
		return f, errNotCRI
	}
	f.IsPartial = tag == "P"
	return f, nil
}

func unwrapDocker(line string, a *arena.Arena) (Fragment, error) {
	f, found := cutPlainDocker(line, a)
	if !found {
		var entry struct {
			Log, Stream, Time string
			Attrs             json.RawMessage
		}
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.DisallowUnknownFields() // An object with other fields is a record of its own.
		if decoder.Decode(&entry) != nil || decoder.InputOffset() != int64(len(line)) || entry.Log == "" {
			return f, errNotDocker
		}
		f = Fragment{Text: entry.Log, Source: entry.Stream, Time: entry.Time}
	}
	if !isStream(f.Source) || rfc3339Length(f.Time) == 0 {
		return f, errNotDocker
	}
	text, hasEnd := strings.CutSuffix(f.Text, "\n")
	f.Text, f.IsPartial = text, !hasEnd
	return f, nil
}

// cutPlainDocker is the quick way through a line exactly as Docker writes it when no attributes are configured.
func cutPlainDocker(line string, a *arena.Arena) (f Fragment, found bool) {
	line, hasLog := strings.CutPrefix(line, `{"log":"`)
	end := nextBareQuote(line)
	if !hasLog || end < 0 {
		return f, false
	}
	rest, hasStream := strings.CutPrefix(line[end:], `","stream":"`)
	f.Source, rest, _ = strings.Cut(rest, `","time":"`)
	f.Time, found = strings.CutSuffix(rest, `"}`)
	if !found || !hasStream || !isStream(f.Source) || rfc3339Length(f.Time) != len(f.Time) {
		return f, false
	}
	f.Text = Unquote(line[:end], a)
	return f, true
}

func unwrapCompose(line string) (Fragment, error) {
	end := 0
	for end < len(line) && inHost[line[end]] == 1 && line[end] != ':' {
		end++
	}
	padded := line[end:]
	rest, hasBar := strings.CutPrefix(strings.TrimLeft(padded, " "), "|")
	switch {
	case end > 0 && hasBar && padded[0] == ' ' && (rest == "" || rest[0] == ' '):
		return Fragment{Text: strings.TrimPrefix(rest, " "), Source: line[:end]}, nil
	case strings.HasPrefix(line, "Attaching to ") || strings.HasPrefix(padded, " exited with code "):
		return Fragment{}, ErrRemark
	}
	return Fragment{}, errNotCompose
}
