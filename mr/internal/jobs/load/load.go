// Package load turns the description of a job, which one process can send to
// another, into code that runs. It is the only package that opens plugins.
package load

import (
	"fmt"
	"path/filepath"
	"plugin"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/jobs/command"
	"mapreduce/mr/internal/jobs/compile"
	"mapreduce/mr/internal/jobs/gojob"
	"mapreduce/mr/internal/task/job"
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
	loaded, err := openPlugin(c.Name, c.Plugin)
	if err != nil {
		return nil, fmt.Errorf("job %s: %w", display.Line(c.Name), err)
	}
	return loaded, nil
}

func openPlugin(name, path string) (job.Job, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := compile.CheckPlugin(path); err != nil {
		return nil, err
	}
	digest, err := sys.HashFile(path)
	if err != nil {
		return nil, err
	}
	p, err := plugin.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, compile.RebuildAdvice(path))
	}
	return gojob.Bind(name, digest, func(name string) any {
		symbol, _ := p.Lookup(name) // Its only error is that there is no such symbol.
		return symbol
	}, "mr build -o "+display.ShellWord(strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))+".so")+" SOURCE")
}
