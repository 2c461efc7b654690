package spark

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/jobs/load"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

const maxShippedFile = 64 << 20

// An order is what every task of a job is told.
type order struct {
	Code     load.Code
	Fragment []byte // if set, stands in for Code
	Settings task.Settings
	Ranges   []string
	RunID    task.RunID
	Stage    string // the URI of the folder where outputs wait
	Memory   int64
	GiveUp   time.Duration
	// Files holds copies of the user's files that the job needs, keyed by path relative to the working directory.
	Files map[string][]byte
}

// packFiles copies into o.Files the files that the commands or the parameters' values name, for the executors.
func (o *order) packFiles(console *status.Console) (err error) {
	o.Files, o.Code.Watched, o.Code.Checked = map[string][]byte{}, nil, nil // Copies cannot change.
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	labels := map[string]string{} // A parameter's value is never shown.
	for param, value := range o.Settings.Params {
		labels[value] = "what -param " + display.Line(param) + " names"
	}
	for _, name := range o.Code.Files() {
		labels[name] = display.Line(name)
	}
	for name, label := range labels {
		name = strings.TrimPrefix(name, here+"/") // as from $PWD/map.py
		info, statErr := os.Stat(name)
		switch {
		case statErr != nil || filepath.IsAbs(name) || strings.Trim(name, "./") == "":
		case !info.Mode().IsRegular() || !filepath.IsLocal(name) || info.Size() > maxShippedFile:
			console.Say("not sending " + label + " to the executors: it is a folder, or outside this one, or larger than " + display.Bytes(maxShippedFile))
		default:
			if o.Files[filepath.Clean(name)], err = os.ReadFile(name); err != nil {
				return fmt.Errorf("%s cannot be read: %w", label, errors.Unwrap(err))
			}
		}
	}
	return nil
}

// unpackFiles creates dir, writes o.Files into it, and makes it the working directory.
func (o *order) unpackFiles(dir string) error {
	for name, data := range o.Files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o777)); err != nil {
			return err
		}
	}
	return cmp.Or(os.MkdirAll(dir, 0o777), os.Chdir(dir))
}

// load returns the job. plugin is where the executor has its copy of the plugin, if there is one.
func (o *order) load(plugin string, loader Loader) (job.Job, error) {
	if o.Fragment != nil {
		return loader(o.Fragment)
	}
	if o.Code.Plugin != "" {
		o.Code.Plugin = plugin
	}
	return o.Code.Load()
}
