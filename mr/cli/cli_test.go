package cli

import (
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestHelpShowsEachFlagOnce(t *testing.T) {
	for _, c := range append(subcommands, coordinatorCommand, workerCommand) {
		flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
		c.define(flags)
		flags.VisitAll(func(f *flag.Flag) {
			if n := strings.Count(c.help(flags), "\n  -"+f.Name+" "); n != 1 {
				t.Errorf("%s -h shows -%s %d times", c.name, f.Name, n)
			}
		})
	}
}

func TestTheManualHasEachFlag(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `-([\\w-]+)[ `]").FindAllStringSubmatch(string(page), -1) {
		documented[row[1]] = true
	}
	defined := map[string]bool{}
	for _, c := range append(subcommands, coordinatorCommand, workerCommand) {
		flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
		c.define(flags)
		flags.VisitAll(func(f *flag.Flag) { defined[f.Name] = true })
	}
	if !maps.Equal(documented, defined) {
		t.Errorf("the page has rows for\n%v\nand the flags are\n%v",
			slices.Sorted(maps.Keys(documented)), slices.Sorted(maps.Keys(defined)))
	}
}

func TestTheCommandLineHidesSecrets(t *testing.T) {
	args := []string{"/bin/mr", "run", "-spark-conf", "a=b c", "--param=d=e=f", "-Dg=h", "-D", "i=j", "-mapper", "TOKEN=k cat", "-reducer=curl -u l", "-combiner", "./cat", "m=n"}
	const settings = "mr run -spark-conf a=hidden --param=d=hidden -Dg=hidden -D i=hidden "
	if got := commandLine(args, settingFlags); got != settings+"-mapper 'TOKEN=k cat' '-reducer=curl -u l' -combiner ./cat m=n" {
		t.Errorf("the command is %s", got)
	}
	if got := commandLine(args, settingFlags, commandFlags); got != settings+"-mapper '…' '-reducer=curl …' -combiner ./cat m=n" {
		t.Errorf("the public command is %s", got)
	}
}
