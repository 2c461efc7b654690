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
	define("encoding", "utf-8",
		"convert the input from the encoding `NAME` with iconv; bytes turns off the UTF-8 check")
	define("skip", "those of a title", "pass over each file's first `N` lines")
	define("comment", "", "pass over the lines that start with `C`")
	define("escape", "", "take `C`, such as a backslash, to escape a quote within a quoted field")
	define("null", "", "read a field that is `TEXT` as null; repeatable")
	define("newline", "any", "`END` is any, to end a line at LF, CRLF or CR, or lf, for LF alone")
	define("in", "found from each file", "read records as `F`: "+strings.Join(input.Formats, ", "))
	define("layout", "", "read a log by `TEXT`: nginx's log_format, Apache's LogFormat, or $names with text between")
	define("pattern", "", "read a log by the named groups of `REGEXP`")
	flags.BoolVar(&options.Multiline, "multiline", false,
		"join continuation lines, such as a stack trace, to the record before them")
	define("delim", "found from each file", "fields are separated by `C`, a character or the word tab")
	define("columns", "", "the `NAMES` of the columns, as a,b,c, for files with no header")
	define("decimal", "", "the decimal `MARK`, a point or a comma; the other may separate thousands")
	define("tz", "UTC", "the time `ZONE` of times that name none, and in which days and hours begin")
	define("dates", "", "read 05/01/2026 in `ORDER`: dmy or mdy")
}
