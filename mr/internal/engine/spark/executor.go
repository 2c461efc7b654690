package spark

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// A report is a task's result. It names no intermediate file, and its part is named by a URI.
type report struct {
	Attempt ids.AttemptID
	Result  task.Result
	// Printed is the end of what the job's code printed.
	Printed string
	// Sent is a hash of the segments that a map wrote, and Received is a hash of the segments that a reduce read.
	Sent, Received segmentSum
}

// An attempt is the Go process beside one Spark task.
type attempt struct {
	storage
	dir   string
	order order
	spec  task.Spec

	sent, received segmentSum
}

// A dataFault is the cause of a [task.Failure] that is a Fault.
type dataFault string

func (f dataFault) Error() string { return string(f) }

// dataFaultMark starts the cause of a dataFault on its way through Spark, which carries only text.
const dataFaultMark = "the data is at fault: "

// A Loader builds a job from a fragment, which is the serialised code of one step of a flow.
type Loader func(fragment []byte) (job.Job, error)

// Execute serves one Spark task over descriptors 3 and 4, with dir for its files.
func Execute(dir, plugin string, loader Loader) error {
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	from, to := os.NewFile(3, "from Spark"), os.NewFile(4, "to Spark")
	sys.WidenPipe(from)
	sys.WidenPipe(to)
	a := &attempt{storage: storage{newWire(from, to)}, dir: dir}
	// Keep a ballast, as a local worker does: an untouched allocation that makes garbage collection less frequent.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	verdict := make(chan error, 2)
	go func() { verdict <- a.run(plugin, loader, verdict) }()
	select {
	case err := <-verdict:
		if err == nil {
			return a.send(say("done"))
		}
		kind := "failed"
		if _, final := errors.AsType[job.Fault](err); final {
			kind = "fault"
		}
		cause := a.describe() + " failed:\n" + display.Text(err.Error())
		if _, ofData := errors.AsType[dataFault](err); ofData {
			cause = dataFaultMark + cause
		}
		return a.send(say(kind, cause))
	case <-a.hungUp: // The executor was killed, so nobody else will clear up.
		return os.RemoveAll(dir)
	}
}

func (a *attempt) describe() string { return plan.Describe(a.spec.Attempt.Task, a.spec.Split) }

func (a *attempt) run(plugin string, loader Loader, verdict chan<- error) error {
	if err := a.takeOrder(); err != nil {
		return err
	}
	passedOn, err := a.takeSegments()
	if err != nil {
		return err
	}
	if err := a.order.unpackFiles(filepath.Join(a.dir, "work")); err != nil {
		return err
	}
	code, err := a.order.load(plugin, loader)
	if err != nil {
		return err
	}
	memory, err := shuffle.NewMemory(a.order.Memory, 0) // The process's end releases it.
	if err != nil {
		return err
	}
	meter, ran := progress.NewMeter(), make(chan struct{})
	go a.watch(meter, ran, verdict)
	result, failure := task.Runner{Job: code, Store: a.storage, Memory: memory}.Run(&a.spec, meter)
	close(ran)
	switch {
	case failure == nil:
	case failure.Fault:
		return job.Fault{Err: dataFault(failure.Cause)}
	case failure.Final:
		return job.Fault{Err: errors.New(failure.Cause)}
	default:
		return errors.New(failure.Cause)
	}

	r := report{Attempt: a.spec.Attempt, Result: result}
	r.Result.Intermediate = shuffle.File{}
	if r.Printed, err = a.logTail(); err != nil {
		return err
	}
	if result.Part.Path != "" {
		r.Result.Part.Path = a.order.Stage + "/" + filepath.Base(result.Part.Path)
	}
	if result.Part.Path != "" && a.spec.StageDir == a.dir {
		err = withFile(result.Part.Path, func(file *os.File) error { return a.upload(r.Result.Part.Path, file) })
	}
	if err == nil {
		err = a.sendSegments(&result.Intermediate)
	}
	r.Sent, r.Received = a.sent, a.received
	for _, packed := range append(passedOn, pack(r)) {
		if err == nil {
			err = a.sendRecord(0, append([]byte{reportRecord}, packed...))
		}
	}
	return err
}

// logTail returns the end of the log file to which Driver.scala redirects this process's standard output and error.
func (a *attempt) logTail() (tail string, err error) {
	const size = 500
	err = withFile(filepath.Join(a.dir, "log"), func(file *os.File) error {
		end, err := file.Seek(0, io.SeekEnd)
		text, readErr := io.ReadAll(io.NewSectionReader(file, max(end-size, 0), size))
		tail = strings.TrimSpace(string(text))
		return cmp.Or(err, readErr)
	})
	return tail, err
}

func (a *attempt) takeOrder() error {
	m, err := a.receive()
	if err != nil {
		return err
	}
	id := ids.AttemptID{Task: ids.TaskID{Index: int(number(m[1]))}, Number: int(number(m[2])) + 1}
	if a.order, err = unpack[order](m[3]); err != nil {
		return err
	}
	err = id.Task.Phase.UnmarshalText(m[0])
	a.spec = task.Spec{Settings: a.order.Settings, Attempt: id, RunID: a.order.RunID, Ranges: a.order.Ranges, ScratchDir: a.dir, StageDir: a.dir}
	a.spec.Timeout = a.order.GiveUp / 2
	// An output on a file system that this process can reach is written in its place, without a copy through the JVM.
	if info, statErr := os.Stat(PathOf(a.order.Stage)); statErr == nil && info.IsDir() && fileURI.MatchString(a.order.Stage) {
		a.spec.StageDir = PathOf(a.order.Stage)
	}
	if err == nil && id.Task.Phase != ids.Reduce {
		a.spec.Split, err = unpack[input.Split](m[4])
	}
	return err
}

// watch fails the attempt after -give-up without progress. It also sends heartbeats, which let the JVM notice a
// cancelled task.
func (a *attempt) watch(meter *progress.Meter, ran <-chan struct{}, verdict chan<- error) {
	interval := min(a.order.GiveUp, time.Second)
	for stalled := time.Duration(0); stalled < a.order.GiveUp; stalled += interval {
		select {
		case <-ran:
			return
		case <-time.After(interval):
		}
		if meter.Read().Moved {
			stalled = -interval
		}
		if a.send(say("beat")) != nil {
			return
		}
	}
	verdict <- fmt.Errorf("no progress for %v (-give-up)", a.order.GiveUp)
}

func withFile(path string, use func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(use(file), file.Close())
}
