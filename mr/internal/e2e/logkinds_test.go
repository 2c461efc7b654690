package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr"
)

// A logKind is one way to write numbers to a log, and what it takes to read them.
type logKind struct {
	name, column string
	// record has %d for the number. The text of head comes once, before all records.
	head, record    string
	layout, pattern string
	multiline       bool
}

var logKinds = []logKind{
	{name: "lines", column: "line", head: "It begins here, at last.\n", record: "It is %d, they say.\n"},
	{name: "logfmt", column: "n", record: "msg=\"a, b\" n=%d\n"},
	{name: "syslog", column: "pid", record: "2026-01-05T10:00:00+01:00 box app[%d]: up\n"},
	{name: "access", column: "bytes", record: `192.0.2.1 - - [05/Jan/2026:10:00:00 +0100] "GET / HTTP/1.1" 200 %d` + "\n"},
	{name: "w3c", column: "n", head: "#Fields: date n\n", record: "2026-01-05 %d\n"},
	{name: "alb", column: "sent_bytes", record: `h2 2026-01-05T10:00:00.186641Z app/shop/50dc 192.0.2.1:2817 - 0.000 ` +
		`-1 -1 503 - 34 %d "GET https://shop.test:443/ HTTP/2.0" "curl" TLS_AES_128 TLSv1.3 arn:group "Root=1-5"` + "\n"},
	{name: "s3", column: "bytes_sent", record: `79a5 photos [05/Jan/2026:10:00:00 +0000] 192.0.2.3 - 3E57 ` +
		`REST.GET.OBJECT a.jpg "GET /a.jpg HTTP/1.1" 200 - %d - 42 - "-" "curl" -` + "\n"},
	{name: "json", column: "n", record: "{\n  \"n\": %d\n}\n"},
	{name: "kubernetes", column: "n", record: "2026-01-05T10:00:00Z stdout P a=1 n=\n2026-01-05T10:00:00Z stdout F %d\n"},
	{name: "docker", column: "n", record: `{"log":"a=1 n=%d\n","stream":"stdout","time":"2026-01-05T10:00:00Z"}` + "\n"},
	{name: "compose", column: "n", record: "web-1  | a=1 n=%d\n"},
	{name: "layout", column: "n", record: "10:00:00 [%d] no\n\tat a\n", layout: "$clock [$n] $message", multiline: true},
	{name: "pattern", column: "n", record: "took %d ms\n", pattern: `took (?P<n>\d+)`},
}

// records returns the records from one number up to another, each of three digits.
func (k logKind) records(from, to int) string {
	var text strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&text, k.record, n)
	}
	return text.String()
}

// query returns the flags and the text of a query that sums the numbers.
func (k logKind) query() (args []string) {
	if k.layout != "" {
		args = append(args, "-layout", k.layout)
	}
	if k.pattern != "" {
		args = append(args, "-pattern", k.pattern)
	}
	sum := fmt.Sprintf(`select sum(try_cast(regexp_extract(%s::text, '\d+') as bigint)) total`, k.column)
	return append(args, fmt.Sprint("-multiline=", k.multiline), "-split=500", sum)
}

// The numbers from 100 up to 150 have this sum.
const sumOfLogged = "total\n6225\n"

func TestEachKindOfLogIsQueriedUpdatedAndRead(t *testing.T) {
	for _, k := range logKinds {
		t.Run(k.name, func(t *testing.T) {
			text := k.head + k.records(100, 150)
			cut := len(k.head+k.records(100, 130)) + len(k.record)/2
			u := newUser(t, files{"app.log": text[:cut]})
			update := slices.Concat([]string{"mr", "sql", "-update", "-o", "sum.csv"}, k.query(), []string{"app.log"})
			u.ok(update...)
			u.appendTo("app.log", text[cut:])
			u.ok(update...)
			u.equal(u.read("sum.csv"), sumOfLogged)

			var values []string
			options := mr.Options{Inputs: []string{u.path("app.log")}}
			options.Layout, options.Pattern, options.Multiline = k.layout, k.pattern, k.multiline
			for record, err := range mr.ReadWith[map[string]string](options) {
				u.check(err)
				values = append(values, record[k.column])
			}
			if len(values) < 50 {
				t.Fatalf("the records are %q", values)
			}
			for i, value := range values[len(values)-50:] {
				u.contains(value, fmt.Sprint(100+i))
			}
		})
	}
}

func TestSparkInOneJVMQueriesLogs(t *testing.T) {
	u := newSlowSparkUser(t)
	// Those that need no flag are read by one query, since each start of Spark takes seconds.
	var sums []string
	want := "total\n"
	for _, k := range logKinds {
		u.write(files{k.name + ".log": k.head + k.records(100, 150)})
		if args := k.query(); k.layout+k.pattern == "" {
			sums = append(sums, fmt.Sprintf("%s from '%s.log'", args[len(args)-1], k.name))
			want += strings.TrimPrefix(sumOfLogged, "total\n")
		}
	}
	onSpark := []string{"mr", "sql", "-reduces=1", "-spark", "local[2]", "-spark-conf", "spark.ui.enabled=false"}
	u.equal(u.ok(append(onSpark, "-split=4K", strings.Join(sums, " union all "))...).out, want)
	last := logKinds[len(logKinds)-1]
	u.equal(u.ok(slices.Concat(onSpark, last.query(), []string{last.name + ".log"})...).out, sumOfLogged)
}
