// Package display formats values for messages, and escapes users' text so that it cannot act on a terminal.
package display

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"mapreduce/mr/internal/base/sys"
)

// Text escapes what is not printable, but keeps line ends and tabs.
func Text(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == '\n' || r == '\t' || strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(s[:size])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

var layout = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// Line is Text for what must stay on one line, such as a file name.
func Line(s string) string { return layout.Replace(Text(s)) }

// Excerpt quotes the start of a key, a value or a line.
func Excerpt(s string) string {
	const most = 120
	if len(s) > most {
		return strconv.Quote(s[:most]) + "…"
	}
	return strconv.Quote(s)
}

// ShellWord quotes s, if it needs it, for a command that a message suggests.
func ShellWord(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(Line(s), "'", `'\''`) + "'"
}

// Bytes formats a size in binary units, such as "1.5 KiB".
func Bytes(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1024, 0
	for ; size >= 1023.95; size /= 1024 {
		unit++
	}
	return fmt.Sprintf("%s %ciB", strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0"), "KMGTPE"[unit])
}

// Duration formats a duration, rounding a longer one more coarsely: "12ms", "1.3s", "1m1s".
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// Number formats an integer in groups of three digits, such as "1,000".
func Number(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Count formats a number of things, such as "1 row" or "2 rows". The plural must be formed by adding s.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Number(int64(n)) + " " + thing + "s"
}

// A StandIn takes text that will be passed on to another writer, and so is a terminal if that one is.
type StandIn struct {
	io.Writer
	For io.Writer
}

// IsTerminal reports whether a person is likely to read what is written to w as it comes.
func IsTerminal(w io.Writer) bool {
	if standIn, ok := w.(StandIn); ok {
		w = standIn.For
	}
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err != nil || !os.SameFile(info, null)
}

// TerminalWidth returns how many columns a terminal has, or 0 if neither it nor $COLUMNS tells.
func TerminalWidth(w io.Writer) (width int) {
	if standIn, ok := w.(StandIn); ok {
		w = standIn.For
	}
	if file, ok := w.(*os.File); ok {
		_, width = sys.TerminalSize(file)
	}
	told, _ := strconv.ParseUint(os.Getenv("COLUMNS"), 10, 16)
	return cmp.Or(width, int(told))
}
