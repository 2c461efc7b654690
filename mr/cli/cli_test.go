package cli

import (
	"flag"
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
