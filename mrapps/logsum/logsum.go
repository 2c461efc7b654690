// Logsum adds up the bytes sent to each client, from a web server's access log
// in the Common or the Combined Log Format:
//
//	203.0.113.9 - - [02/Jan/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5120
//
// Any other line, unless it is blank, adds to the counter "malformed".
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
	line = strings.TrimSpace(line)
	client, rest := cut(line, ' ')
	status, rest := cut(afterRequest(rest), ' ')
	size, _ := cut(rest, ' ')
	if size == "-" {
		size = "0"
	}
	if bytes, err := strconv.Atoi(size); err == nil && bytes >= 0 && len(status) == 3 {
		emit(client, int64(bytes))
	} else if line != "" {
		count("malformed", 1)
	}
}

func Combine(a, b int64) int64 { return a + b }

// afterRequest returns what follows the quoted request, within which a quote is escaped.
func afterRequest(s string) string {
	_, s = cut(s, '"')
	for {
		text, rest := cut(s, '"')
		backslashes := len(text) - len(strings.TrimRight(text, `\`))
		if s = rest; backslashes%2 == 0 {
			return strings.TrimPrefix(rest, " ")
		}
	}
}

func cut(s string, separator byte) (before, after string) {
	if i := strings.IndexByte(s, separator); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

func main() {}
