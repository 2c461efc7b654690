package cli

import (
	"flag"
	"strings"

	"mapreduce/mr/internal/data/input"
)

// defineReadingFlags defines the flags that say how files are read.
func defineReadingFlags(flags *flag.FlagSet, options *input.Options) {
	define := func(name, shownDefault, usage string) {
		flags.Func(name, usage, func(text string) error { return options.Set(name, text) })
		flags.Lookup(name).DefValue = shownDefault
	}
	flags.BoolVar(&options.Header, "header", false,
		"drop each file's first line, or take a table's first row as its header")
	define("encoding", "utf-8", "convert the input from `NAME` with iconv; bytes takes a table as it is")
	define("skip", "a title, if one is found", "pass over each file's first `N` lines")
	define("comment", "", "pass over the lines that start with `C`")
	define("escape", "", "within quotes, take `C` before a quote or another C to make that text")
	define("null", "", "read a field that is `TEXT` as null; repeatable")
	define("newline", "any", "end lines at `END`: any of LF, CRLF and CR, or lf alone")
	define("in", "found from each file", "read records as `F`: "+strings.Join(input.Formats, ", "))
	define("layout", "", "read a log by `TEXT`: nginx's log_format, Apache's LogFormat, or $names with text between")
	define("pattern", "", "read a log by the named groups of `REGEXP`")
	flags.BoolVar(&options.Multiline, "multiline", false,
		"add a line that starts no record, as of a stack trace, to the record before it")
	define("delim", "found from each file", "take `C` to separate a record's fields")
	define("columns", "", "give the `NAMES` a,b,c to the columns of files that have no header")
	define("decimal", "", "take `MARK`, . or , for the decimal mark, and the other for thousands")
	define("tz", "UTC", "take times that name no zone to be in `ZONE`, and count days and hours there")
	define("dates", "", "read 05/01/2026 in `ORDER`: dmy or mdy")
}
