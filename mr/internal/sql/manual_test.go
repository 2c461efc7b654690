package sql_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/window"
)

var writesManual = flag.Bool("manual", false, "write docs/functions.md from the tables of functions")

const functionsPage = "../../../docs/functions.md"

const functionsIntroduction = `<!-- Made by: go test ./mr/internal/sql -run Manual -manual -->
# Functions

These are the functions of [queries](sql.md). An argument in brackets may be left out, and one in single quotes must
be a constant. A result is NULL if an argument is, unless its row says otherwise. Aggregates pass over NULLs.
`

// A functionList is a page of Markdown with a table for each topic.
type functionList struct {
	strings.Builder
	topic string
}

func (l *functionList) add(topic string, names []string, usage, about string) {
	if topic != l.topic {
		l.topic = topic
		fmt.Fprintf(l, "\n## %s\n\n| Function | Result | Other names |\n| --- | --- | --- |\n", topic)
	}
	others := ""
	if len(names) > 1 {
		others = "`" + strings.Join(names[1:], "`, `") + "` "
	}
	cell := strings.NewReplacer("|", `\|`).Replace
	fmt.Fprintf(l, "| `%s(%s)` | %s | %s|\n", names[0], cell(usage), cell(about), others)
}

func TestTheManualListsEveryFunction(t *testing.T) {
	var list functionList
	list.WriteString(functionsIntroduction)
	for _, f := range aggregate.Functions {
		list.add("Aggregates", f.Names, f.Usage, f.About)
	}
	for _, f := range window.Functions {
		list.add("Windows", []string{f.Name}, f.Usage, f.About)
	}
	for _, f := range kernel.All() {
		if f.About != "" {
			list.add(string(f.Topic), f.Names, f.Usage, f.About)
		}
	}
	if *writesManual {
		if err := os.WriteFile(functionsPage, []byte(list.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile(functionsPage)
	if err != nil || string(page) != list.String() {
		t.Errorf("%s is not what the tables of functions say (%v); run this test with -manual", functionsPage, err)
	}
}
