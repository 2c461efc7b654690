package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestExamples(t *testing.T) {
	const request = ` - - [02/Jan/2026:10:00:00 +0000] "GET / HTTP/1.1" `
	for name, c := range map[string]struct {
		input    files
		flags    []string
		want     string
		counters map[string]int64
	}{
		"wc":        {files{"in/a": "naïve 日本, naïve;x2y\n"}, nil, "naïve 2\nx 1\ny 1\n日本 1\n", nil},
		"classicwc": {files{"in/a": "naïve 日本, naïve;x2y\n", "in/empty": ""}, nil, "naïve 2\nx 1\ny 1\n日本 1\n", nil},
		"indexer":   {files{"in/9": "fig fig pear", "in/10": "fig"}, nil, "fig 2 in/10,in/9\npear 1 in/9\n", nil},
		"grep":      {files{"in/a": "timed out\nfine\ntime out\ntimed out\n"}, []string{"-param", "pattern=timed? o", "-reduces", "0"}, "timed out\ntime out\ntimed out\n", nil},
		"sort":      {files{"in/a": "b 2 x\na\nb 1\n"}, []string{"-sorted"}, "a\nb 2 x\nb 1\n", nil},
		"logsum": {files{"in/a": "c1" + request + "200 10\nc2" + request + "304 -\n\nc1" + request + `200 5 "http://example.org/" "a browser 9"` + "\n" +
			`c2 - - [x] "GET /\" 200 9 \\" 400 7` + "\nnonsense 12\nc1" + request + "200\nc1" + request + "200 -4\n" +
			`shop.test:80 c2 - "" [02/Jan/2026:10:00:00 +0100] "GET /a?b=1 HTTP/1.1" 200 100` + "\n" + `c2 ident - [x] "-" 408 -`},
			nil, "c1 15\nc2 107\n", map[string]int64{"malformed": 3}},
		"hits": {files{"in/a": "c1" + request + "200 10\nc2" + request + "200 5\n" + `c3 - - [02/Jan/2026:10:00:00 +0000] "\x16\x03" 400 -`}, nil, " 1 0 0\n/ 2 15 10\n", nil},
		"sessions": {files{"in/a": "u1 2026-01-02T10:00:00.5Z /c\nu10 2026-01-01T00:00:00Z /x\nu1 2026-01-02T11:30:00+02:00 /a\n", "in/b": "u1 2026-01-02T10:00:00Z /b\n"},
			nil, "u1 /a /b /c\nu10 /x\n", nil},
		"join": {files{"in/users.csv": "\ufeffid,name\r\n\"1\",\"x, \"\"y\"\"\"\r\n2,z\r\n", "in/orders.csv": "id,item\n1, pen\n3,ink\n\n1,\"cup\"\n"},
			[]string{"-header", "-format", "value", "-param", "left=./in/users.csv"}, "1,\"x, \"\"y\"\"\",pen\n1,\"x, \"\"y\"\"\",cup\n", map[string]int64{"unmatched": 1}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, c.input)
			u.equal(u.printed(append(c.flags, name, "in")...), c.want)
			for counter, want := range c.counters {
				u.counter(counter, want)
			}
		})
	}
}

func TestExamplesRefuseWhatTheyWouldMisread(t *testing.T) {
	u := newUser(t, files{"colons": "1:x\n", "clicks": "u1 yesterday /a\n"})
	u.run("grep", "clicks").exits(1, "-param pattern=")
	u.run("-param", "left=colons", "join", "colons").exits(1, "colons:1", "-delim")
	u.run("sessions", "clicks").exits(1, "clicks:1", "yesterday")
}

func TestTheGuide(t *testing.T) { newUser(t, nil).follow("writing-jobs.md", 10) }

// follow does what a page of the docs says. A block after a file name in bold
// is saved, and the commands of each console block must print what it shows.
func (u *user) follow(page string, leastCommands int) {
	guide, err := os.ReadFile(repository + "/docs/" + page)
	u.check(err)
	commands := 0
	for _, block := range regexp.MustCompile("(?s)(?:\\*\\*([\\w./]+)\\*\\*\n\n)?```(\\w*)\n(.*?)```").FindAllStringSubmatch(string(guide), -1) {
		if name, language, text := block[1], block[2], block[3]; name != "" {
			u.write(files{name: text})
		} else if language == "console" {
			for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
				command, want := cutCommand(step)
				u.equal(strings.TrimSpace(u.shell(command).exits(0).out), strings.TrimSpace(want))
				commands++
			}
		}
	}
	if commands < leastCommands {
		u.Errorf("found only %d commands", commands)
	}
}

// cutCommand splits a console's text after its command. That is one line, or more if a query's quote is still open.
func cutCommand(text string) (command, output string) {
	command, output, _ = strings.Cut(text, "\n")
	for strings.HasPrefix(command, "mr sql") && strings.Count(command, `"`)%2 == 1 && output != "" {
		line, rest, _ := strings.Cut(output, "\n")
		command, output = command+"\n"+line, rest
	}
	return command, output
}

func TestTheTourNamesCodeThatExists(t *testing.T) {
	u := newUser(t, nil)
	page, err := os.ReadFile(repository + "/docs/architecture.md")
	u.check(err)
	rows := regexp.MustCompile("\\| `(?:\\w+\\.)?(\\w+)`.* in \\[.*\\]\\((.*)\\) \\|").FindAllStringSubmatch(string(page), -1)
	for _, row := range rows {
		code, err := os.ReadFile(repository + "/docs/" + row[2])
		if u.check(err); !regexp.MustCompile(`(?m)^(func (\(.*\) )?|var |type |\t)` + row[1] + `\b`).Match(code) {
			t.Errorf("%s does not declare %s", row[2], row[1])
		}
	}
	if len(rows) < 10 {
		t.Errorf("found only %d rows", len(rows))
	}
}

func TestJoinReadsAnyTable(t *testing.T) {
	u := newUser(t, files{"left": "id;name\n1;\"x\ny\"\n2;1,5\n", "right": "id\titem\n2\tink\n1\tpen\n"})
	u.equal(u.printed("-header", "-format", "value", "-split", "1", "-param", "left=left", "join", "left", "right"), "1,\"x\ny\",pen\n2,\"1,5\",ink\n")
}
