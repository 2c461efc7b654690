// Grep keeps the lines that match a regular expression. With -reduces 0 they
// stay in input order:
//
//	mr run -reduces 0 -param pattern='timed? out' -stdout grep logs/
package main

import (
	"errors"
	"regexp"
)

var pattern *regexp.Regexp

func Setup(params map[string]string, _ func(string, int64)) (err error) {
	text, given := params["pattern"]
	if !given {
		return errors.New("grep needs -param pattern=REGEXP")
	}
	pattern, err = regexp.Compile(text)
	return err
}

func Map(_, line string, emit func(string, string)) {
	if pattern.MatchString(line) {
		emit(line, "")
	}
}

func main() {}
