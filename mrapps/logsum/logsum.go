// Logsum adds up the bytes sent to each client, from a web server's access log
// in the Common or the Combined Log Format:
//
//	203.0.113.9 - - [02/Jan/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5120
//
// A virtual host may come first. Any other line, unless it is blank, adds to the counter "malformed".
package main

import (
	"strconv"
	"strings"
)

var count func(name string, delta int64)

func Setup(_ map[string]string, counter func(string, int64)) error {
	count = counter
	return nil
}

func Map(_, line string, emit func(string, int64)) {
	if client, bytes, ok := parse(line); ok {
		emit(client, bytes)
	} else if strings.TrimSpace(line) != "" {
		count("malformed", 1)
	}
}

func Combine(a, b int64) int64 { return a + b }

func parse(line string) (client string, bytes int64, ok bool) {
	const status = len(` 200 `)
	space, rest := strings.IndexByte(line, ' '), afterRequest(line)
	if space <= 0 || len(rest) <= status || rest[0] != ' ' || rest[status-1] != ' ' {
		return "", 0, false
	}
	if line[space+1] != '-' { // A client is followed by its identity, which is nearly always a dash.
		if names, _, _ := strings.Cut(line, " ["); len(names) < len(line) && strings.Count(names, " ") >= 3 {
			line = line[space+1:]
			space = strings.IndexByte(line, ' ')
		}
	}
	size := rest[status:]
	if end := strings.IndexByte(size, ' '); end >= 0 {
		size = size[:end]
	}
	if size == "-" {
		return line[:space], 0, true
	}
	n, err := strconv.Atoi(size)
	return line[:space], int64(n), err == nil && n >= 0
}

// afterRequest returns what follows the first quoted field, in which \" is no end.
func afterRequest(line string) string {
	rest := line[strings.IndexByte(line, '"')+1:]
	if strings.HasPrefix(rest, `" [`) { // That was the user "".
		rest = rest[strings.IndexByte(rest[1:], '"')+2:]
	}
	for {
		quote := strings.IndexByte(rest, '"')
		if quote < 0 {
			return ""
		}
		escaped := false
		for i := quote - 1; i >= 0 && rest[i] == '\\'; i-- {
			escaped = !escaped
		}
		if rest = rest[quote+1:]; !escaped {
			return rest
		}
	}
}

func main() {}
