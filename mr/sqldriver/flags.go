package sqldriver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/flagvalue"
	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/engine/local"
	engine "mapreduce/mr/internal/sql"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
)

// parseFlags reads a data source name.
func parseFlags(text string, log io.Writer) (c engine.Config, err error) {
	given, err := url.ParseQuery(strings.TrimPrefix(text, "?"))
	if err != nil {
		return c, errors.New("the flags are no URL query; write ; as %3B and % as %25, as url.Values.Encode does")
	}
	console := status.NewConsole(log, true)
	c.Coordinator = coordinator.Config{Policy: coordinator.DefaultPolicy, Console: console}
	c.Job.Console, c.Job.Reduces, c.Memory = console, plan.AutoReduces, worker.DefaultMemory
	c.Tables, c.Params = engine.Tables{}, engine.Params{}
	setters := settersOf(&c)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		set, isKnown := setters[name]
		if !isKnown {
			names := slices.Sorted(maps.Keys(setters))
			return c, fmt.Errorf("the driver has no flag %s%s\nIts flags are: %s",
				display.Excerpt(name), display.Suggestion(name, names), strings.Join(names, ", "))
		}
		for _, value := range given[name] {
			if err := set(value); err != nil {
				return c, fmt.Errorf("the flag %s: %w", name, err)
			}
		}
	}
	c.Workers = cmp.Or(c.Workers, local.DefaultWorkers(c.Memory))
	return c, c.Job.Reading.Check()
}

// settersOf returns a function for each flag, which sets it in c.
func settersOf(c *engine.Config) map[string]func(string) error {
	setters := map[string]func(string) error{
		"table":    c.Tables.Set,
		"param":    c.Params.Set,
		"skip-bad": setter(&c.Job.SkipBad, flagvalue.Number(0, math.MaxInt32)),
		"workers":  setter(&c.Workers, flagvalue.Number(1, local.MaxWorkers)),
		"memory":   setter(&c.Memory, flagvalue.Size(shuffle.MinMemory)),
		"split":    setter(&c.Job.Split, flagvalue.Size(1)),
		"reduces":  setter(&c.Job.Reduces, flagvalue.Number(1, plan.MaxReduces)),
		"scratch":  setter(&c.Job.Scratch, flagvalue.NotEmpty),
		"timeout":  setter(&c.Coordinator.Timeout, flagvalue.Duration(time.Millisecond)),
		"give-up":  setter(&c.Coordinator.GiveUp, flagvalue.Duration(time.Millisecond)),
	}
	for _, name := range input.OptionNames() {
		setters[name] = func(value string) error {
			if name == "header" || name == "multiline" { // As on the command line, a switch needs no value.
				value = cmp.Or(value, "true")
			}
			return c.Job.Reading.Set(name, value)
		}
	}
	return setters
}

func setter[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*target, err = parse(text)
		return err
	}
}
