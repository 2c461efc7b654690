package cli

import (
	"errors"
	"flag"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/flagvalue"
	"mapreduce/mr/internal/jobs/hadoop"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
)

// define handles one -D NAME=VALUE. As with -param, the setting also reaches commands as an environment variable.
func (f *jobFlags) define(text string) (err error) {
	if err := f.addParam(text); err != nil {
		return err
	}
	typed, value, _ := strings.Cut(text, "=")
	name := hadoop.PresentName(typed)
	if f.Defines == nil {
		f.Defines = map[string]string{}
	}
	switch f.Defines[name], f.Params[name] = value, value; name {
	case hadoop.Reduces:
		f.Reduces, err = flagvalue.Number(0, plan.MaxReduces)(value)
	case hadoop.Compress:
		if f.Compress, err = strconv.ParseBool(value); err != nil {
			err = errors.New("want true or false")
		}
	default:
		_, err = hadoop.ParseKeys(f.Defines)
	}
	return err
}

// allowJoinedDefines registers a flag for each -DNAME=VALUE in args, since Hadoop accepts -D without a space too.
func allowJoinedDefines(flags *flag.FlagSet, args []string) {
	for _, arg := range args {
		name, _, found := strings.Cut(strings.TrimPrefix(arg, "-"), "=")
		if define := flags.Lookup("D"); define != nil && found && strings.HasPrefix(arg, "-D") && flags.Lookup(name) == nil {
			flags.Func(name, "", func(value string) error { return define.Value.Set(name[1:] + "=" + value) })
		}
	}
}

// checkDefines refuses settings that contradict a flag, and warns of those that have no effect on a command.
func (f *jobFlags) checkDefines(console *status.Console) error {
	keys, err := hadoop.ParseKeys(f.Defines)
	if err != nil {
		return plan.Refusal(err.Error())
	}
	if f.Sorted && keys.Partitions() {
		return plan.Refusal("-sorted chooses the partitions itself, but a -D partitions by key fields; drop one of them")
	}
	for _, warning := range hadoop.Warnings(f.Params, f.Defines) {
		console.Say("warning: " + warning)
	}
	return nil
}
