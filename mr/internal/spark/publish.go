package spark

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/schedule"
)

// publish takes the URIs of the staged outputs.
func (r *run) publish(parts []string) error {
	summary := r.history.model.Summary()
	summary.State = schedule.JobSucceeded
	text, err := summary.JSON()
	if err != nil {
		return err
	}
	// The earlier result is about to go, so be sure of the new one.
	p := output.Publication{Dir: PathOf(r.dir), Summary: text, TempPath: PathOf(r.order.Stage) + "/summary"}
	for _, part := range parts {
		if found, err := r.find("stat", part); len(found) == 0 {
			return errors.Join(fmt.Errorf("an executor wrote %s, but it is not there; the output folder must be one that all machines share", part), err)
		}
		p.Parts = append(p.Parts, PathOf(part))
	}
	if r.localDir != "" {
		if err := applyUmask(p.Parts); err != nil {
			return err
		}
	}
	// A folder with no lock may have got a result meanwhile.
	if err := cmp.Or(r.checkOverwrite(), r.do("keep-at-exit")); err != nil {
		return err
	}
	if err := p.Publish(r.volume()); err != nil {
		return fmt.Errorf("%w; the outputs that are not yet published are in %s", err, r.order.Stage)
	}
	_ = r.do("remove-at-exit", r.order.Stage) // The job has succeeded, even if an empty folder stays.
	return nil
}

// applyUmask gives files the mode that a local run's would have, in place of Hadoop's.
// Those of executors that run as another user stay as they are.
func applyUmask(paths []string) error {
	umask := syscall.Umask(0o077)
	syscall.Umask(umask)
	for _, path := range paths {
		if err := os.Chmod(path, fs.FileMode(0o666&^umask)); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
