package logline

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// parse returns a line's columns as name=text, or its fault.
func parse(p Parser, line string) string {
	row := NewRow(p)
	for i := range row.Wanted {
		row.Wanted[i] = true
	}
	if err := p.Parse(line, row); err != nil {
		return err.Error()
	}
	var cells []string
	for i, name := range p.Names() {
		if !row.Cells[i].IsNull {
			cells = append(cells, name+"="+row.Cells[i].Text)
		}
	}
	return strings.Join(cells, ";")
}

func TestTemplates(t *testing.T) {
	const at = "05/Jan/2026:10:00:00 +0100"
	for _, c := range []struct{ layout, line, want string }{
		{"log_format timed escape=default '$a [$time_local] '\n  '\"$b\" ${c}s';", `- [` + at + `] "x\x22 y" 0.5s`,
			`time_local=2026-01-05T09:00:00Z;b=x" y;c=0.5`},
		{`'$a ' "$b"`, `'1 ' "2"`, "a=1;b=2"},
		{`'$a ' '$a'`, "1 2", "a=1;a_2=2"},
		{`LogFormat "%h %t \"%r\" %>s %b \"%{User-Agent}i\" %D%%" timed`, `h [` + at + `] "GET /\" x" 200 - "a" 7%`,
			`client=h;time=2026-01-05T09:00:00Z;request=GET /" x;status=200;bytes=0;user_agent=a;duration_us=7`},
		{`%h %U%q`, "h /a?b", "client=h;path=/a;query=?b"},
		{`$host$uri$is_args$args $n`, "h/a?b=1 2", "host=h;uri=/a;is_args=?;args=b=1;n=2"},
		{`$upstream_response_time $n`, "0.1, 0.2 : 0.3 7", "upstream_response_time=0.1, 0.2 : 0.3;n=7"},
		{`$level $name: $message`, "INFO  a.B: x: y", "level=INFO;name=a.B;message=x: y"},
		{`$a $b $c`, "1  3", "a=1;b=;c=3"},
		{`$a\t$b`, "1\t2", "a=1;b=2"},
		{`<$a>`, "<1> ", errNotLayout.Error()},
		{`$a$b`, "", "nothing stands between a and b, so it is not known where one ends"},
		{`%h %J`, "", "%J is no directive of Apache's LogFormat"},
		{`log_format x '$a`, "", "a quote in it is never closed"},
		{` [] : `, "", "want at least one variable, such as $status or %s; a shell keeps them only in ' quotes"},
	} {
		var got string
		if template, err := NewTemplate(c.layout); err != nil {
			got = err.Error()
		} else {
			got = parse(template, c.line)
		}
		if got != c.want {
			t.Errorf("%s on %q\n got %s\nwant %s", c.layout, c.line, got, c.want)
		}
	}
}

func TestLeadingTimes(t *testing.T) {
	for _, time := range []string{
		"2026-01-05T10:00:00.5+01:00", "2026-01-05 10:00:00,123", "[Mon Jan 05 10:00:00.123456", "Jan  5 10:00:00",
		"26/01/05 10:00:00", "I0105 10:00:00.123456", "10:00:00", "05-Jan-2026 10:00:00.123", "Jan 5, 2026 10:00:00 AM", "",
	} {
		if got := LeadingTime(time + " at a.B(c:1:2)"); got != len(time) {
			t.Errorf("%q has a time of %d bytes", time, got)
		}
	}
}

func TestClocksAndMonths(t *testing.T) {
	for pos := range 8 {
		for c := range 256 {
			clock := []byte("19:09:50")
			clock[pos] = byte(c)
			if startsWithClock(string(clock)) != hasShape(string(clock), "99:99:99") {
				t.Errorf("%q is misjudged", clock)
			}
		}
	}
	for tens := range 256 {
		text := "Jan " + string([]byte{byte(tens)}) + "1 10:00:00"
		if _, length := yearlessTime(text); length > 0 != strings.Contains(" 0123", text[4:5]) {
			t.Errorf("%q is misjudged", text)
		}
	}
	for month := time.January; month <= time.December; month++ {
		if got, _ := yearlessTime(month.String()[:3] + "  5 10:00:00"); got != month {
			t.Errorf("%v is read as %v", month, got)
		}
	}
}

func TestAHostEndsAtAnyPlace(t *testing.T) {
	for length := range 20 {
		for _, rest := range []string{"", " a", "[1]: and much more", "é and much more"} {
			if text := strings.Repeat("h", length) + rest; hostLength(text) != length {
				t.Errorf("%q has a host of %d bytes", text, hostLength(text))
			}
		}
	}
}

// FuzzPattern holds the quick matcher to package regexp.
func FuzzPattern(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	join := func(most int, pieces ...string) (text string) {
		for range r.IntN(most) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	for range 1000 {
		f.Add(join(7, "^", "$", "a", "(?i:b)", " ", `\S+`, `.*`, `.*?`, `(a|ab)`, `(\w*) `, `(?: (b))?`, `[^ ]{1,2}`, `(a b?)+`, `\b`),
			join(10, "a", "a", "b", "B", " ", "é"))
	}
	f.Add(`^(?:a+)+b`, strings.Repeat("a", 100))
	f.Fuzz(func(t *testing.T, expression, line string) {
		p, err := NewPattern("(?P<x>)" + expression)
		if err != nil || strings.Contains(line, "\n") {
			return
		}
		want := regexp.MustCompile("(?P<x>)" + expression).FindStringSubmatchIndex(line)
		if found := p.find(line, p.places); found != (want != nil) || found && !slices.Equal(p.places, want) {
			t.Fatalf("%s on %q gave %v %v, want %v", expression, line, found, p.places, want)
		}
	})
}

// FuzzTemplate checks that no layout, however odd, makes the parser panic, and that a line which Explain is asked
// about has the place that it names.
func FuzzTemplate(f *testing.F) {
	f.Add(`$a [$time_local] "$b" $upstream_x $host$uri`, `a [05/Jan/2026:10:00:00 +0100] "b" 1, 2 h/`)
	f.Add(`LogFormat "%h %t \"%{A}i\"" x`, `h [`)
	f.Fuzz(func(t *testing.T, layout, line string) {
		template, err := NewTemplate(layout)
		if err != nil || template.Parse(line, NewRow(template)) == nil && parse(template, line) != errLogTime.Error() {
			return
		}
		if stop := template.Explain(line); stop.pos > len(line) || stop.wanted == "" {
			t.Fatalf("%q on %q stops %v", layout, line, stop)
		}
	})
}
