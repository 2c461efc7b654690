package spark

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/plan"
	"mapreduce/mr/internal/progress"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/shuffle"
	"mapreduce/mr/internal/task"
)

// Spark shuffles records of bytes, sorted by partition, then map, then the order
// they were sent in. The first byte of each says what the rest is.
const (
	spanRecord = 's' // a shuffle.Span, whose bytes follow
	dataRecord = 'd'
	// A map's report travels to reduce 0 beside its data, and so is counted exactly once.
	reportRecord = 'r'
)

// A report is a task's result. It names no intermediate file, and its part is named by a URI.
type report struct {
	Attempt schedule.AttemptID
	Result  task.Result
	// Printed is the end of what the job's code printed.
	Printed string
}

// An attempt is the Go process beside one Spark task.
type attempt struct {
	storage
	dir   string
	order order
	spec  task.Spec
	sent  int64 // records
}

// Execute serves one Spark task over descriptors 3 and 4, with dir for its files.
func Execute(dir, plugin string) error {
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	a := &attempt{storage: storage{newWire(os.NewFile(3, "from Spark"), os.NewFile(4, "to Spark"))}, dir: dir}
	verdict := make(chan error, 2)
	go func() { verdict <- a.run(plugin, verdict) }()
	select {
	case err := <-verdict:
		if err != nil {
			return a.send(say("failed", a.describe()+" failed:\n"+display.Text(err.Error())))
		}
		return a.send(say("done"))
	case <-a.hungUp: // The executor was killed, so nobody else will clear up.
		return os.RemoveAll(dir)
	}
}

func (a *attempt) describe() string { return plan.Describe(a.spec.Attempt.Task, a.spec.Split) }

func (a *attempt) run(plugin string, verdict chan<- error) error {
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
	if a.order.Code.Plugin != "" {
		a.order.Code.Plugin = plugin
	}
	code, err := a.order.Code.Load()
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
	if close(ran); failure != nil {
		return errors.New(failure.Cause)
	}

	r := report{Attempt: a.spec.Attempt, Result: result}
	r.Result.Intermediate = shuffle.File{}
	if r.Printed, err = a.logTail(); err != nil {
		return err
	}
	if result.Part.Path != "" {
		r.Result.Part.Path = a.order.Stage + "/" + filepath.Base(result.Part.Path)
		err = withFile(result.Part.Path, func(file *os.File) error { return a.upload(r.Result.Part.Path, file) })
	}
	for sorted := range result.Intermediate.All() {
		if sorted.Path != "" && err == nil {
			err = withFile(sorted.Path, func(file *os.File) error { return a.sendSpans(file, sorted.Spans) })
		}
	}
	for _, packed := range append(passedOn, pack(r)) {
		if err == nil {
			err = a.sendRecord(0, reportRecord, packed)
		}
	}
	return err
}

// logTail reads the file that Driver.scala makes this process's standard output and error.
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
	id := schedule.AttemptID{Task: schedule.TaskID{Index: int(number(m[1]))}, Number: int(number(m[2])) + 1}
	if a.order, err = unpack[order](m[3]); err != nil {
		return err
	}
	err = id.Task.Phase.UnmarshalText(m[0])
	a.spec = task.Spec{Settings: a.order.Settings, Attempt: id, RunID: a.order.RunID, Ranges: a.order.Ranges, ScratchDir: a.dir, StageDir: a.dir}
	if err == nil && id.Task.Phase != schedule.Reduce {
		a.spec.Split, err = unpack[input.Split](m[4])
	}
	return err
}

// takeSegments stores a reduce's input in one file, and returns the reports that came with it.
func (a *attempt) takeSegments() (reports [][]byte, err error) {
	file, err := os.Create(filepath.Join(a.dir, "segments"))
	if err != nil {
		return nil, err
	}
	var size int64
	for { // to the end even after an error, since the JVM listens only then
		m, receiveErr := a.receive()
		if err = cmp.Or(err, receiveErr); len(m) == 0 {
			break
		}
		switch kind, data := m[0][0], m[0][1:]; {
		case err != nil:
		case kind == reportRecord:
			reports = append(reports, data)
		case kind == spanRecord:
			segment := shuffle.Segment{Path: file.Name()}
			segment.Span, err = unpack[shuffle.Span](data)
			segment.Offset = size
			a.spec.Segments = append(a.spec.Segments, segment)
		default:
			_, err = file.Write(data)
			size += int64(len(data))
		}
	}
	for i := range a.spec.Segments {
		a.spec.Segments[i].FileSize = size
	}
	return reports, cmp.Or(err, file.Close())
}

// watch applies -give-up, and wakes the JVM so that it can notice a cancelled task.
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

func (a *attempt) sendSpans(file *os.File, spans []shuffle.Span) error {
	for _, span := range spans {
		if err := a.sendRecord(span.Partition, spanRecord, pack(span)); err != nil {
			return err
		}
		err := inChunks(io.NewSectionReader(file, span.Offset, span.Length), func(chunk []byte) error {
			return a.sendRecord(span.Partition, dataRecord, chunk)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) sendRecord(partition int, kind byte, data []byte) error {
	a.sent++
	place := int64(a.spec.Attempt.Task.Index)<<32 | a.sent
	return a.send(append(say("record", decimal(partition), decimal(place)), append([]byte{kind}, data...)))
}

func withFile(path string, use func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(use(file), file.Close())
}
