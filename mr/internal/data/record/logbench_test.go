package record_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/input"
	. "mapreduce/mr/internal/data/record"
)

func BenchmarkLogs(b *testing.B) {
	r := rand.New(rand.NewPCG(3, 3))
	level := func() string { return []string{"info", "info", "warn", "error", "debug"}[r.IntN(5)] }
	access := func() string {
		return fmt.Sprintf(`198.18.%d.%d - - [14/Mar/2026:02:08:19 +0000] "GET /articles/%d/index.html HTTP/1.1" 200 %d`,
			r.IntN(256), r.IntN(256), r.IntN(1<<r.IntN(17)), r.IntN(50_000))
	}
	logfmt := func() string {
		return fmt.Sprintf(`time=2026-03-14T02:08:19Z level=%s msg="request served" path=/articles/%d status=200 ms=%d`,
			level(), r.IntN(1<<r.IntN(17)), r.IntN(2000))
	}
	syslog := func() string {
		return fmt.Sprintf(`<%d>Mar 14 02:08:19 web%d app[%d]: served /articles/%d/index.html in %d ms`,
			8+r.IntN(8), r.IntN(20), r.IntN(40_000), r.IntN(1<<r.IntN(17)), r.IntN(2000))
	}
	app := func() string {
		return fmt.Sprintf("2026-03-14 02:08:19,123 %s [pool-%d] shop.Cart: served /articles/%d/index.html%s",
			level(), r.IntN(20), r.IntN(50_000), strings.Repeat("\n\tat shop.Cart.add(Cart.java:41)", r.IntN(10)/9*10))
	}
	for _, c := range []struct {
		name, columns string
		line          func() string
		flags
	}{
		{"access", "client bytes", access, flags{}},
		{"layout", "client bytes", access, flags{Template: `$client - $user [$time_local] "$request" $status $bytes`}},
		{"pattern", "client bytes", access, flags{Pattern: `^(?P<client>\S+) \S+ \S+ \[[^\]]*\] "[^"]*" \d+ (?P<bytes>\d+)`}},
		{"logfmt", "level", logfmt, flags{}},
		{"syslog", "severity", syslog, flags{}},
		{"lines", "line", app, flags{}},
		{"multiline", "level message", app, flags{Template: appLayout, Multiline: true}},
		{"kubernetes", "level", func() string { return "2026-03-14T02:08:19.123456789Z stdout F " + logfmt() }, flags{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var text strings.Builder
			for text.Len() < 16<<20 {
				text.WriteString(c.line() + "\n")
			}
			f := logFile{text: text.String(), columns: c.columns}
			in := input.Reader{
				Piece: input.Piece{File: f.file(), End: int64(text.Len())}, Store: memory{strings.NewReader(f.text)},
				Meter: progress.NewMeter(), Options: with(c.flags), Transient: true,
			}
			b.SetBytes(in.End)
			for b.Loop() {
				if err := Read(in, f.request(), Visitor{Bad: Fault, Rows: func(*Batch) error { return nil }}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
