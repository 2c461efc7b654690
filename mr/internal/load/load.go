// Package load turns the description of a job, which one process can send to
// another, into code that runs. It is the only package that opens plugins.
package load

import (
	"fmt"
	"path/filepath"
	"plugin"

	"mapreduce/mr/internal/command"
	"mapreduce/mr/internal/compile"
	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/gojob"
	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/sys"
)

// Code is a job as one process tells another of it: a plugin, or else commands.
type Code struct {
	Name   string // what messages call the plugin
	Plugin string
	command.Commands
}

// Load returns the job.
func (c Code) Load() (job.Job, error) {
	if c.Plugin == "" {
		return &c.Commands, nil
	}
	loaded, err := openPlugin(c.Plugin, job.Traits{Name: c.Name})
	if err != nil {
		return nil, fmt.Errorf("job %s: %w", display.Line(c.Name), err)
	}
	return loaded, nil
}

func openPlugin(path string, traits job.Traits) (job.Job, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := compile.CheckPlugin(path); err != nil {
		return nil, err
	}
	if traits.Digest, err = sys.HashFile(path); err != nil {
		return nil, err
	}
	p, err := plugin.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, compile.RebuildAdvice(path))
	}
	return gojob.Bind(func(name string) any {
		symbol, _ := p.Lookup(name) // Its only error is that there is no such symbol.
		return symbol
	}, traits)
}
