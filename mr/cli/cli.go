// Package cli is the three commands: their flags, help and exit statuses.
//
// Each entry point takes the arguments after the program's name, and returns 0
// if the job succeeded, 1 if it failed or was killed, and 2 for a wrong call.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/state/plan"
)

const version = "0.1.0"

// A program is one of the three commands, or a subcommand of mr.
type program struct {
	name    string
	brief   string
	usages  []string
	details string
	example string
	// define adds the flags, and returns what runs once they are parsed.
	define func(*flag.FlagSet) func(args []string) error
}

var subcommands = []program{runCommand, sqlCommand, buildCommand, statusCommand, killCommand, reportCommand, versionCommand}

// MR is the command mr.
func MR(args []string) int {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, overview())
		return 2
	}
	name, args := args[0], args[1:]
	switch strings.TrimLeft(name, "-") {
	case "h", "help":
		if len(args) == 0 || args[0] == "help" {
			return exitStatus("mr", writeOut([]byte(overview())))
		}
		name, args = args[0], []string{"-h"}
	case "version":
		name = "version"
	}
	var names []string
	for _, c := range subcommands {
		names = append(names, strings.TrimPrefix(c.name, "mr "))
	}
	for _, c := range append(subcommands, supervisedCommand, executorCommand) {
		if c.name == "mr "+name {
			return c.main(args)
		}
	}
	hint := display.Suggestion(name, names)
	if _, err := os.Stat(name); err == nil && hint == "" {
		hint = "; to run it as a job, use mr run " + display.ShellWord(name)
	} else if strings.Contains(name, " ") {
		hint = "; a query goes after mr sql"
	}
	return exitStatus("mr", plan.Refuse("there is no command %s%s\nThe commands are: %s", display.Excerpt(name), hint, strings.Join(names, ", ")))
}

// Coordinator is the command mrcoordinator.
func Coordinator(args []string) int { return coordinatorCommand.main(args) }

// Worker is the command mrworker.
func Worker(args []string) int { return workerCommand.main(args) }

func overview() string {
	text := "mr runs MapReduce jobs, written in Go, as shell commands or in SQL.\n\nCommands:\n"
	for _, c := range subcommands {
		text += fmt.Sprintf("  %-11s %s\n", c.name, c.brief)
	}
	return text + "\nExample:\n  mr run -stdout wc notes.txt\n" +
		"  mr sql \"select region, sum(net) from 'sales.csv' group by all\"\n\nEach command explains itself with -h.\n"
}

func (c program) main(args []string) int {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	run := c.define(flags)
	err := parse(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		return exitStatus(c.name, writeOut([]byte(c.help(flags))))
	}
	if err == nil {
		err = run(flags.Args())
	}
	if errors.Is(err, errUsage) {
		err = plan.Refuse("%v\nUsage: %s\nSee %s -h.", err, strings.Join(c.usages, "\n       "), c.name)
	}
	return exitStatus(c.name, err)
}

// errUsage is wrapped by the error for arguments that do not fit the command.
var errUsage = errors.New("wrong arguments")

func usageError(why string) error { return fmt.Errorf("%w: %s", errUsage, why) }

func (c program) help(flags *flag.FlagSet) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Usage: %s\n\n", strings.Join(c.usages, "\n       "))
	for paragraph := range strings.Lines(c.details) {
		b.WriteString(wrap("", paragraph))
	}
	fmt.Fprintf(&b, "\nExample:\n  %s\n", c.example)
	for _, group := range flagGroups {
		heading := "\n" + group.purpose + ":\n"
		for name := range strings.FieldsSeq(group.names) {
			f := flags.Lookup(name)
			if f == nil {
				continue
			}
			operand, usage := flag.UnquoteUsage(f)
			if f.DefValue != "" && f.DefValue != "false" && f.DefValue != "0" {
				usage += " (default " + f.DefValue + ")"
			}
			b.WriteString(heading + wrap(fmt.Sprintf("  %-18s ", "-"+f.Name+" "+operand), usage))
			heading = ""
		}
	}
	return b.String()
}

// wrap returns a text in lines that fit a terminal of 80 columns. The first starts with lead, and the others are
// indented as far.
func wrap(lead, text string) (lines string) {
	const width = 80
	line := lead
	for word := range strings.FieldsSeq(text) {
		switch {
		case line == lead:
			line += word
		case len(line)+1+len(word) > width:
			lines += line + "\n"
			line = strings.Repeat(" ", len(lead)) + word
		default:
			line += " " + word
		}
	}
	return lines + line + "\n"
}

// flagGroups has every flag of every command, in the order of the help.
var flagGroups = []struct{ purpose, names string }{
	{"The job", "f table mapper combiner reducer param D pipefail"},
	{"Reading the input", "header newline encoding in delim layout pattern multiline " +
		"columns skip comment escape null decimal tz dates skip-bad"},
	{"The result", "o stdout json format reduces sorted limit compress"},
	{"Running it again", "update follow resume overwrite fresh"},
	{"Cores, memory and disk", "workers memory split scratch keep"},
	{"Workers that fail", "timeout give-up wait"},
	{"Watching", "http quiet v cpuprofile"},
	{"Where it runs", "socket spark spark-conf"},
}

func exitStatus(name string, err error) int {
	if err == nil {
		return 0
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, display.Text(err.Error()))
	if _, refused := errors.AsType[plan.Refusal](err); refused {
		return 2
	}
	return 1
}

// holdHeapDown sets a soft memory limit for a process that only coordinates. Without a limit, the garbage collector
// lets the heap grow to twice the size of the task tables. A job that needs more memory still gets it.
func holdHeapDown() { debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), 460<<20)) }

func writeOut(text []byte) error {
	_, err := os.Stdout.Write(text)
	return err
}

// interruptible returns a context that is cancelled by Ctrl-C, SIGTERM or SIGHUP. It also catches SIGPIPE, so that a
// write to a closed pipe returns an error instead of killing the process.
func interruptible() (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// Restore default signal handling after a second, so that another signal can kill a shutdown that is stuck, as on
	// a full pipe. A job can safely be killed at any point.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, stop
}

var versionCommand = program{
	name: "mr version", brief: "print the version", usages: []string{"mr version"},
	details: "Prints the version, and the Go version that compiling a job needs.",
	example: "mr version",
	define: func(*flag.FlagSet) func([]string) error {
		return func(args []string) error {
			if len(args) > 0 {
				return usageError("it takes none")
			}
			return writeOut(fmt.Appendf(nil, "mr %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH))
		}
	},
}
