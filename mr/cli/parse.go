package cli

import (
	"errors"
	"flag"
	"io"
	"os"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/state/plan"
)

// parse is flags.Parse for flags that may stand anywhere, with errors that say what to do.
func parse(flags *flag.FlagSet, args []string) error {
	flags.SetOutput(io.Discard)
	allowJoinedDefines(flags, args)
	flagArgs, operands, err := separate(flags, args)
	if err != nil {
		return err
	}
	err = flags.Parse(flagArgs)
	if errors.Is(err, flag.ErrHelp) {
		return err
	}
	if err != nil {
		text := withoutSetting(err.Error())
		if name, unknown := strings.CutPrefix(text, "flag provided but not defined: "); unknown {
			var names []string
			flags.VisitAll(func(f *flag.Flag) { names = append(names, "-"+f.Name) })
			text = "there is no flag " + display.Line(name) + display.Suggestion(name, names)
			if advice := insteadOfFlag[name]; advice != "" && flags.Name() == "mr sql" {
				text = "there is no flag " + name + "; " + advice
			}
		}
		return plan.Refuse("%s\nSee %s -h.", text, flags.Name())
	}
	return flags.Parse(append([]string{"--"}, operands...))
}

// separate sorts arguments into flags, with their values, and operands. All that follows -- is an operand.
func separate(flags *flag.FlagSet, args []string) (flagArgs, operands []string, err error) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		defined := flags.Lookup(name)
		switch {
		case arg == "--":
			return flagArgs, append(operands, args[i+1:]...), nil
		case len(arg) < 2 || arg[0] != '-' || isComment(arg):
			operands = append(operands, arg)
		case len(operands) > 0 && exists(arg): // A shell's * may have named it.
			if defined != nil {
				return nil, nil, plan.Refuse("%s is both a flag and a file; put the flag first, or the file after --",
					display.Line(arg))
			}
			operands = append(operands, arg)
		case defined != nil && !hasValue && !isSwitch(defined) && i+1 < len(args):
			flagArgs = append(flagArgs, arg, args[i+1])
			i++
		default:
			flagArgs = append(flagArgs, arg)
		}
	}
	return flagArgs, operands, nil
}

// isComment reports whether an argument is a query that starts with a comment. No flag has a space in its name.
func isComment(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return strings.HasPrefix(arg, "--") && strings.Contains(arg, "\n") && strings.ContainsAny(name, " \t\n")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isSwitch reports whether a flag takes no value.
func isSwitch(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

// checkedFlag defines a flag whose value is validated and converted by parse. The help gives shown as the default.
func checkedFlag[T comparable](flags *flag.FlagSet, target *T, name, shown, usage string, parse func(string) (T, error)) {
	flags.Func(name, usage, func(text string) (err error) {
		*target, err = parse(text)
		return err
	})
	flags.Lookup(name).DefValue = shown
}
