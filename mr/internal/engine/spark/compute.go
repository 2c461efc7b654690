package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/core/ledger"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
)

func (e *engine) Compute(ctx context.Context, l *ledger.Ledger) error {
	e.order = order{
		Code: e.Code, Fragment: e.code.Fragment, Settings: l.Plan.Settings, RunID: l.RunID,
		Memory: e.Memory, GiveUp: e.GiveUp,
	}
	return e.Guard(ctx, func() error {
		if err := errors.Join(e.order.packFiles(e.Console), e.openStage(l)); err != nil {
			return err
		}
		if len(l.Plan.Samples) > 0 {
			if _, err := e.runTasks(l, ids.Sample, l.Plan.Samples, 0); err != nil {
				return err
			}
			e.order.Ranges = l.Ranges()
		}
		reports, err := e.runTasks(l, ids.Map, l.Plan.Maps, l.Plan.Settings.Reduces)
		if err != nil {
			return err
		}
		if !e.order.Settings.Probe {
			e.showPrinted(reports)
		}
		closing := "retries"
		if e.isOnlyJob {
			closing = "stop"
		}
		retries, err := e.ask(say(closing))
		if err := cmp.Or(err, l.CheckSkipped()); err != nil {
			return err
		}
		l.History(status.Record{Retries: number(retries[0])})
		if !e.publishes() {
			return nil
		}
		e.keptStages = append(e.keptStages, e.order.Stage)
		return e.do("keep-at-exit", e.order.Stage) // If publishing is cut off, the staged outputs are the only copy.
	})
}

func (e *engine) publishes() bool { return !e.order.Settings.Interim && !e.order.Settings.Probe }

// openStage settles where the tasks put their outputs. A probe has none.
func (e *engine) openStage(l *ledger.Ledger) error {
	if e.order.Settings.Probe {
		return nil
	}
	e.order.Stage = l.StageDir
	if e.outputURI == "" {
		// The driver of a run that was killed may still be removing its own folder, so no two share one.
		e.order.Stage = fileScheme + l.StageDir + "/" + string(l.RunID)
		if err := makeStage(PathOf(e.order.Stage), e.order.Settings.Interim); err != nil {
			return err
		}
	}
	return e.do("remove-at-exit", e.order.Stage)
}

// makeStage creates the run's staging folder within .mr-job/staged, which for an interim step lies inside the step's
// folder. Executors may run as another user. So if other users may write to the output folder, they may write to the
// staging folder too, provided that they know its random name.
func makeStage(path string, interim bool) error {
	depth := 2 // staged and .mr-job
	if interim {
		depth += 2
	}
	var between []string
	outputDir := filepath.Dir(path)
	for range depth {
		between = append(between, outputDir)
		outputDir = filepath.Dir(outputDir)
	}
	out, err := os.Stat(outputDir)
	if err := cmp.Or(err, os.Mkdir(path, 0o700)); err != nil {
		return err
	}
	if out.Mode()&0o022 == 0 && sys.Owner(out) == os.Geteuid() {
		return nil
	}
	for _, dir := range between {
		info, err := os.Stat(dir)
		if err == nil && info.Mode()&0o011 != 0o011 {
			err = os.Chmod(dir, info.Mode()|0o011)
		}
		if err != nil {
			return err
		}
	}
	return os.Chmod(path, 0o777)
}

// runTasks runs a task for each split, and then the reduces. It enters them all in the ledger, and returns their reports.
func (e *engine) runTasks(l *ledger.Ledger, phase ids.Phase, splits []input.Split, reduces int) ([]report, error) {
	request := append(say("run"), pack(e.order))
	request = append(request, say(e.Scratch, phase.String(), decimal(reduces))...)
	for _, split := range splits {
		request = append(request, pack(split))
	}
	var reports []report
	for round := 1; ; round++ {
		var err error
		if reports, err = e.askForReports(request, len(splits)+reduces); err != nil {
			return nil, err
		}
		if !mixesRuns(reports) {
			break
		}
		const cause = "a map ran again and gave another output, after some reduces had read its first"
		if round == mostRounds {
			return nil, fmt.Errorf("%s, in each of %d runs of the job; make Map deterministic", cause, mostRounds)
		}
		e.Console.Inform(cause + "; running the job again")
	}
	for i := range reports {
		r := &reports[i]
		if r.Result.Part.Path != "" {
			if err := e.adopt(&r.Result.Part); err != nil {
				return nil, err
			}
		}
		l.Win(r.Attempt, &r.Result)
	}
	return reports, nil
}

// mostRounds limits how many times a job is run when Spark reran a map and its output changed; see mixesRuns.
const mostRounds = 3

func (e *engine) askForReports(request message, tasks int) ([]report, error) {
	reply, err := e.ask(request)
	if err != nil {
		if cause, ofData := strings.CutPrefix(err.Error(), dataFaultMark); ofData {
			return nil, job.Fault{Err: errors.New(cause)}
		}
		return nil, err
	}
	if len(reply) != tasks {
		return nil, fmt.Errorf("%d tasks gave %d reports", tasks, len(reply))
	}
	reports := make([]report, len(reply))
	for i, record := range reply {
		if reports[i], err = unpack[report](record[1:]); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// mixesRuns reports whether the reduces read anything but what the reported maps wrote. When an executor
// is lost, Spark runs its maps again but keeps the finished reduces, which is wrong if a Map is not deterministic.
func mixesRuns(reports []report) bool {
	var balance segmentSum
	for _, r := range reports {
		balance += r.Sent - r.Received
	}
	return balance != 0
}

// adopt checks that an output staged by an executor exists, and prepares it for the runner to publish.
func (e *engine) adopt(part *output.Part) error {
	if !e.Holds(*part) {
		return fmt.Errorf("an executor wrote %s, but it is not there; the output folder must be one that all machines share", part.Path)
	}
	if e.outputURI != "" {
		return nil
	}
	// Replace Hadoop's file mode with the mode that a local run would give, unless another user owns the file.
	part.Path = PathOf(part.Path)
	umask := syscall.Umask(0o077)
	syscall.Umask(umask)
	if err := os.Chmod(part.Path, fs.FileMode(0o666&^umask)); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return part.NoteChangeTime()
}

// showPrinted shows what the tasks' code printed. That may be the only sign of a file that did not reach the
// executors, since a script can go on after it has failed to open one.
func (e *engine) showPrinted(reports []report) {
	printed := slices.DeleteFunc(slices.Clone(reports), func(task report) bool { return task.Printed == "" })
	if len(printed) > 0 {
		e.Console.Say(fmt.Sprintf("%d of %d tasks printed to their executor's log. The first ended with:\n%s",
			len(printed), len(reports), display.Text(printed[0].Printed)))
	}
}
