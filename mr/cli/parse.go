package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/state/plan"
)

// parse is flags.Parse with errors that say what to do.
func parse(flags *flag.FlagSet, args []string) error {
	flags.SetOutput(io.Discard)
	allowJoinedDefines(flags, args)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		return err
	}
	if err != nil {
		text := withoutSetting(err.Error())
		if name, unknown := strings.CutPrefix(text, "flag provided but not defined: "); unknown {
			var names []string
			flags.VisitAll(func(f *flag.Flag) { names = append(names, "-"+f.Name) })
			text = "there is no flag " + display.Line(name) + display.Suggestion(name, names)
		}
		return plan.Refuse("%s\nSee %s -h.", text, flags.Name())
	}
	if before := len(args) - flags.NArg(); before > 0 && args[before-1] == "--" {
		return nil
	}
	for _, arg := range flags.Args() {
		if len(arg) > 1 && arg[0] == '-' {
			if _, err := os.Lstat(arg); err != nil {
				return plan.Refuse("the flag %s comes after %s; flags must come before the arguments", display.Line(settingFlags.apply("", arg)), display.Line(flags.Arg(0)))
			}
		}
	}
	return nil
}

// checkedFlag defines a flag whose value is validated and converted by parse. The help gives shown as the default.
func checkedFlag[T comparable](flags *flag.FlagSet, target *T, name, shown, usage string, parse func(string) (T, error)) {
	flags.Func(name, usage, func(text string) (err error) {
		*target, err = parse(text)
		return err
	})
	flags.Lookup(name).DefValue = shown
}

func numberFrom(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		return n, nil
	}
}

func durationFrom(least time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil || d < least {
			return 0, fmt.Errorf("want a time with a unit, such as 500ms, 10s or 2m, of at least %v", least)
		}
		return d, nil
	}
}

func notEmpty(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

// sizeFrom returns a parser of byte sizes no smaller than least. As in GNU tools, K and KiB are 1024, and KB is 1000.
func sizeFrom(least int64) func(string) (int64, error) {
	return func(text string) (int64, error) {
		parts := regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?(?:B?|([KMGT])(I?B?))$`).FindStringSubmatch(strings.ToUpper(text))
		if parts == nil {
			return 0, errors.New("want a size such as 65536, 512KiB, 64M or 1.5G")
		}
		size, _ := strconv.ParseFloat(parts[1], 64) // Too many digits give infinity.
		if unit, base := parts[2], 1024.0; unit != "" {
			if parts[3] == "B" {
				base = 1000
			}
			size *= math.Pow(base, float64(strings.Index("KMGT", unit)+1))
		}
		if size < float64(least) || size > 1<<60 {
			return 0, fmt.Errorf("want a size from %s to 1 EiB; a number with no unit is bytes", display.Bytes(least))
		}
		return int64(size), nil
	}
}
