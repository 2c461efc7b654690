// Lab is a file job in the lab's form, import and all. It lists the files of each size.
package main

import (
	"strconv"
	"strings"

	"6.5840/mr"
)

func Map(filename, contents string) []mr.KeyValue {
	return []mr.KeyValue{{strconv.Itoa(len(contents)), filename}}
}

func Reduce(_ string, filenames []string) string { return strings.Join(filenames, " ") }
