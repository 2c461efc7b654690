// Sessions lists each user's pages in the order they were clicked, from lines of
// a user, an RFC 3339 time and a page:
//
//	u17 2026-01-02T10:00:05Z /cart
//
// It is a secondary sort: the key is the user and the time, and Group says that
// one call of Reduce takes all of a user's keys.
package main

import (
	"strings"
	"time"
)

type Click struct {
	User string
	At   time.Time
}

func Map(_, line string, emit func(Click, string)) {
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return
	}
	if len(fields) != 3 {
		panic("want USER TIME PAGE")
	}
	clicked, err := time.Parse(time.RFC3339, fields[1])
	if err != nil {
		panic(err)
	}
	emit(Click{fields[0], clicked}, fields[2])
}

func Group(c Click) string { return c.User }

func Reduce(_ string, pages []string) string { return strings.Join(pages, " ") }

func main() {}
