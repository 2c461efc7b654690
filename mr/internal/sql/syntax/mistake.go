package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"mapreduce/mr/internal/base/display"
)

// A Mistake is an error in a query's text. Its message ends with the line at fault and a caret.
type Mistake string

func (m Mistake) Error() string { return string(m) }

type placedMistake struct {
	offset  int
	message string
}

// Fail reports a mistake at an offset in the query. It panics, so it must be called under [Catch].
func Fail(offset int, format string, args ...any) {
	panic(placedMistake{offset, fmt.Sprintf(format, args...)})
}

// Catch runs work. If work calls [Fail], Catch returns that failure as a [Mistake] in query.
func Catch(query string, work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case placedMistake:
			err = Mistake(cause.message + "\n" + PointAt(query, cause.offset))
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

// PointAt returns the part of the query's line that is around an offset, and a caret under that.
func PointAt(query string, offset int) string {
	const reach = 60
	before := []rune(query[strings.LastIndexByte(query[:offset], '\n')+1 : offset])
	rest, _, _ := strings.Cut(query[offset:], "\n")
	after := []rune(strings.TrimRight(rest, "\r"))
	if len(before) > reach {
		before = append([]rune("..."), before[len(before)-reach:]...)
	}
	if len(after) > reach {
		after = append(after[:reach], []rune("...")...)
	}
	show := func(text []rune) string { return display.Line(strings.ReplaceAll(string(text), "\t", " ")) }
	lead := "  "
	if strings.Contains(strings.TrimSpace(query), "\n") {
		lead = fmt.Sprintf("  line %d: ", strings.Count(query[:offset], "\n")+1)
	}
	lead += show(before)
	return lead + show(after) + "\n" + strings.Repeat(" ", utf8.RuneCountInString(lead)) + "^"
}
