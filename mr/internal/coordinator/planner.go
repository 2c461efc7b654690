package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/journal"
	"mapreduce/mr/internal/plan"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/task"
	"mapreduce/mr/service"
)

// signalDelay is more than a signal takes to become an event.
const signalDelay = 250 * time.Millisecond

// planned is the event that hands the ledger its job.
type planned struct {
	JobID     journal.JobID
	Name      string
	plan      *plan.Plan
	files     []input.File
	past      *journal.State
	restored  map[schedule.TaskID]*task.Result
	scratches []string // every scratch folder that the job has used
}

func (planned) Type() event.Type { return "planned" }

// A planner surveys the input and the journal, waits for a worker to say what
// the job is, and then plans it.
type planner struct {
	*service.Lifecycle
	sh     *shared
	offers chan job.Traits

	// surveyed is closed once survey is set, and decided once the rest is.
	surveyed, decided chan struct{}
	survey            *survey
	jobID             journal.JobID
	traits            job.Traits
}

func newPlanner(sh *shared) *planner {
	p := &planner{sh: sh, offers: make(chan job.Traits, 1), surveyed: make(chan struct{}), decided: make(chan struct{})}
	p.Lifecycle = service.New("planner", service.Hooks{Run: func(ctx context.Context) error {
		if err := p.run(ctx); err != nil && ctx.Err() == nil {
			if _, ok := errors.AsType[plan.Refusal](err); ok {
				sh.refusal.Store(&err)
			}
			sh.fail(err)
		}
		return nil
	}})
	return p
}

func (p *planner) run(ctx context.Context) error {
	var s *survey
	err := abandonable(ctx, func() (err error) {
		s, err = takeSurvey(ctx, p.sh)
		return err
	})
	if err != nil {
		return err
	}
	p.survey = s
	close(p.surveyed)
	select {
	case p.traits = <-p.offers:
		return p.decide()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// abandonable returns when work does or ctx ends, for work that may block on a
// pipe, which nothing can interrupt.
func abandonable(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *planner) decide() error {
	sh, s := p.sh, p.survey
	tasks, err := sh.Make(p.traits, s.files, sh.Stdout != nil)
	if err != nil {
		return err
	}
	job := planned{Name: p.traits.Name, plan: tasks, files: s.files, past: s.past, scratches: []string{sh.folder.scratch}}
	for _, scratch := range s.past.Scratches {
		if sh.folder.dir.OwnsScratch(scratch) && !slices.Contains(job.scratches, scratch) {
			job.scratches = append(job.scratches, scratch)
		}
	}
	switch {
	case s.resumable() == "":
		err = p.startAfresh(&job, s.obstacle)
	case s.past.Header.Code != p.traits.Digest:
		err = p.startAfresh(&job, "the job's code has changed")
	default:
		err = p.resume(&job)
	}
	if err != nil {
		return err
	}
	sh.recorder.log(journal.Record{Scratch: []byte(sh.folder.scratch)})
	if err := sh.recorder.flush(); err != nil {
		return err
	}
	p.jobID = job.JobID
	sh.events.Post(job)
	close(p.decided)
	return nil
}

func (p *planner) startAfresh(job *planned, reason string) error {
	sh := p.sh
	if err := sh.folder.checkOverwrite(false); err != nil {
		return err
	}
	// Ctrl-C also ends the writer of a pipe, which then looks like a changed input. The signal may come second.
	if reason != "" && slices.ContainsFunc(job.files, func(f input.File) bool { return f.Hash != "" }) {
		select {
		case <-sh.ended:
			return errors.New("the job has ended")
		case <-time.After(signalDelay):
		}
	}
	if err := sh.folder.removeFragments(job.past); err != nil {
		return err
	}
	if reason != "" && !sh.Fresh {
		sh.Console.Say("starting afresh, not resuming the unfinished job: " + reason)
	}
	header := *p.survey.header
	header.JobID, header.Code = journal.JobID(NewID()+NewID()), p.traits.Digest
	job.JobID, job.past = header.JobID, &journal.State{}
	if err := p.prune(job); err != nil {
		return err
	}
	if err := sh.recorder.openJournal(0); err != nil {
		return err
	}
	sh.recorder.log(journal.Record{Header: &header})
	for _, scratch := range job.scratches[1:] {
		sh.recorder.log(journal.Record{Scratch: []byte(scratch)})
	}
	return nil
}

func (p *planner) resume(job *planned) error {
	job.JobID, job.restored = job.past.Header.JobID, p.survey.restored
	var done schedule.Shape
	for id, result := range job.restored {
		if id.Phase == schedule.Reduce && job.plan.Settings.Tee && !exists(result.Intermediate.Path) {
			delete(job.restored, id)
		} else {
			done[id.Phase]++
		}
	}
	if job.past.HasRanges {
		job.plan.Samples = nil
	}
	p.sh.Console.Say(fmt.Sprintf("resuming the unfinished job: %d of %d maps and %d of %d reduces are done (-fresh starts over)",
		done[schedule.Map], len(job.plan.Maps), done[schedule.Reduce], job.plan.Settings.Reduces))
	if files := p.traits.Files; len(files) > 0 {
		var names []string
		for _, file := range files {
			names = append(names, display.ShellWord(file.Name))
		}
		p.sh.Console.Say("these files are unchanged, and no others were checked: " + strings.Join(names, " "))
	}
	if err := p.prune(job); err != nil {
		return err
	}
	return p.sh.recorder.openJournal(job.past.Length)
}

// prune frees the room that earlier runs' losers and spills take.
func (p *planner) prune(job *planned) error {
	keep := map[string]bool{p.sh.folder.spoolDir(): true}
	for _, result := range job.restored {
		keep[result.Intermediate.Path], keep[result.Part.Path] = true, true
	}
	for _, dir := range append([]string{p.sh.folder.dir.Stage()}, job.scratches...) {
		if err := jobdir.Prune(dir, keep); err != nil {
			return err
		}
	}
	return nil
}
