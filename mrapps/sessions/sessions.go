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

func Map(_, line string, emit func(string, string)) {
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
	// Keys sort as bytes, so every time gets one zone and one width.
	emit(fields[0]+" "+clicked.UTC().Format("2006-01-02T15:04:05.000000000"), fields[2])
}

func Group(key string) string {
	user, _, _ := strings.Cut(key, " ")
	return user
}

func Reduce(_ string, pages []string) string { return strings.Join(pages, " ") }

func main() {}
