package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"syscall"

	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/journal"
	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/shuffle"
	"mapreduce/mr/internal/sys"
	"mapreduce/mr/service"
)

// A harvest is what the winners of a whole job left.
type harvest struct {
	parts     []output.Part
	tees      []shuffle.File // nil if the parts are printed in order
	mapFiles  []shuffle.File
	scratches []string
}

// A committer sees a job to its end: it shows progress until then, publishes
// and prints the result, and clears up.
type committer struct {
	*service.Lifecycle
	sh       *shared
	harvests chan harvest // gets one at most
}

func newCommitter(sh *shared) *committer {
	c := &committer{sh: sh, harvests: make(chan harvest, 1)}
	c.Lifecycle = service.New("committer", service.Hooks{Run: func(ctx context.Context) error {
		defer sh.stop()
		h := c.awaitEnd(ctx)
		if h == nil {
			return nil
		}
		err := abandonable(ctx, func() error { return c.print(h) })
		if err := c.clearUp(h); err != nil {
			sh.Console.Say("the result is complete, but clearing up failed: " + err.Error())
		}
		if errors.Is(err, context.Canceled) {
			err = errors.New("it was interrupted")
		}
		if err != nil && !errors.Is(err, syscall.EPIPE) {
			return fmt.Errorf("the result is complete in %s, but printing it failed: %v", sh.OutputDir, err)
		}
		return nil
	}})
	return c
}

// awaitEnd returns the harvest if the job succeeds.
func (c *committer) awaitEnd(ctx context.Context) *harvest {
	ctx, cancel := context.WithCancel(ctx)
	var follower sync.WaitGroup
	follower.Go(func() { c.sh.Console.Follow(ctx, c.sh.model) })
	defer follower.Wait()
	defer cancel()

	var published *harvest
	for {
		select {
		case h := <-c.harvests:
			if err := c.publish(h); err != nil {
				c.sh.events.Post(schedule.JobEvent{Kind: schedule.JobPublishFailed, Cause: "publishing failed: " + named(err).Error()})
				continue
			}
			published = &h
			c.sh.events.Post(schedule.JobEvent{Kind: schedule.JobPublished})
		case <-c.sh.ended:
			return published
		case <-ctx.Done():
			return published
		}
	}
}

func (c *committer) publish(h harvest) error {
	dir := c.sh.folder.dir
	summary := c.sh.model.Summary()
	summary.State = schedule.JobSucceeded
	text, err := summary.JSON()
	if err != nil {
		return err
	}
	p := output.Publication{Dir: string(dir), Summary: text, TempPath: filepath.Join(dir.Stage(), "summary")}
	for _, part := range h.parts {
		// The earlier result is about to go, so be sure of the new one.
		if !part.Intact() {
			return fmt.Errorf("the staged output %s is missing or has changed", part.Path)
		}
		p.Parts = append(p.Parts, part.Path)
	}
	if err := sys.SyncDir(dir.Stage()); err != nil {
		return err
	}
	c.sh.recorder.log(journal.Record{Publishing: true})
	if err := c.sh.recorder.commit(); err != nil {
		return err
	}
	return p.Publish(output.Disk{})
}

func (c *committer) print(h *harvest) error {
	switch {
	case c.sh.Stdout == nil:
		return nil
	case h.tees != nil:
		return output.PrintMerged(c.sh.Stdout, h.tees, filepath.Join(c.sh.folder.scratch, "spill-stdout-"+c.sh.runID))
	}
	paths := make([]string, len(h.parts))
	for n := range paths {
		paths[n] = c.sh.folder.publishedPath(n)
	}
	return output.PrintFiles(c.sh.Stdout, paths)
}

// clearUp removes the journal last, so that a run that is killed here is finished by the next.
func (c *committer) clearUp(h *harvest) error {
	dir := c.sh.folder.dir
	keep := map[string]bool{}
	for _, file := range h.mapFiles {
		keep[file.Path] = true
	}
	errs := []error{jobdir.Destroy(dir.Stage())}
	for _, scratch := range h.scratches {
		if c.sh.Keep {
			errs = append(errs, jobdir.Prune(scratch, keep))
		} else {
			errs = append(errs, jobdir.Destroy(scratch))
		}
	}
	return cmp.Or(errors.Join(errs...), jobdir.Remove(dir.Journal()))
}
