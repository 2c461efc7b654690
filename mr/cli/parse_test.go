package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestFlagsStandAnywhere(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"-odd", "-keep"} {
		if err := os.WriteFile(name, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for line, want := range map[string]string{
		"a|-o|x|b|-v":         `x true ["a" "b"]`,
		"-v|a|--o=x|-":        `x true ["a" "-"]`,
		"a|--|-v|--":          ` false ["a" "-v" "--"]`,
		"a|-o|--|-v":          `-- true ["a"]`,
		"-- why\nselect 1|-v": ` true ["-- why\nselect 1"]`,
		"a|-odd":              ` false ["a" "-odd"]`,
		"a|-keep":             "-keep is both a flag and a file",
		"a|-o":                "flag needs an argument: -o",
		"a|-kep":              "there is no flag -kep; did you mean -keep?",
	} {
		flags := flag.NewFlagSet("test", flag.ContinueOnError)
		o, v, _ := flags.String("o", "", ""), flags.Bool("v", false, ""), flags.Bool("keep", false, "")
		err := parse(flags, strings.Split(line, "|"))
		got := fmt.Sprintf("%s %v %q", *o, *v, flags.Args())
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %s, want %s", line, got, want)
		}
	}
}
