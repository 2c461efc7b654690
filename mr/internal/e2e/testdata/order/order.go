// Order shows the order in which values arrive. A key is the start of a line,
// and its group the first byte of that.
package main

import (
	"fmt"
	"hash/crc32"
	"strings"
)

func Map(filename, line string, emit func(string, string)) {
	emit(line[:min(len(line), 2)], filename+line)
}

func Group(key string) string { return key[:min(len(key), 1)] }

func Reduce(_ string, values []string) string {
	return fmt.Sprintf("%d %08x", len(values), crc32.ChecksumIEEE([]byte(strings.Join(values, "\n"))))
}
