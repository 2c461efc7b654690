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
	got := commandLine([]string{"/bin/mr", "run", "-spark-conf", "spark.hadoop.fs.s3a.secret.key=a b", "-param=API_TOKEN=c", "-param", "tokenizer=d", "-mapper", "TOKEN=e cat"})
	if want := "mr run -spark-conf spark.hadoop.fs.s3a.secret.key=hidden -param=API_TOKEN=hidden -param tokenizer=d -mapper 'TOKEN=e cat'"; got != want {
		t.Errorf("got %s", got)
	}
}
