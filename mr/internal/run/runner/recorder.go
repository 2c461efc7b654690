package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/service"
)

// syncInterval is how often the journal is synced, which bounds what a power cut can lose. A killed process loses
// only what it had not yet written.
const syncInterval = time.Second

// A recorder appends to the journals and the history for callers that must not
// wait. It writes the journals first, so what the history calls done is never
// run again.
type recorder struct {
	*service.Lifecycle
	folder *folder
	fail   func(error)
	model  *status.Model
	began  time.Time
	wake   chan struct{}
	// earlier is the last run's history, which a refused run puts back.
	earlier []byte

	queueMu      sync.Mutex // protects the following, and the queue of each journal
	historyQueue []byte

	fileMu   sync.Mutex // protects the following
	journals []*journalFile
	history  *disk.File // nil where the folder has none
	err      error      // after a failed write, nothing more is written
}

// A journalFile is the journal of one step. It stays open until the session ends.
type journalFile struct {
	*disk.File
	queue    []byte
	unsynced bool
}

// A stepRecorder is the recorder as one step sees it. It implements ledger.Recorder.
type stepRecorder struct {
	*recorder
	step    status.StepID // 0 for a single job
	journal *journalFile  // nil where the folder has none
}

func newRecorder(f *folder, began status.Began, fail func(error)) *recorder {
	r := &recorder{folder: f, fail: fail, model: status.NewModel(), began: time.Now(), wake: make(chan struct{}, 1)}
	began.Version, began.Time, began.Output = status.Version, r.began, f.name
	r.History(status.Record{Began: &began})
	r.Lifecycle = service.New("recorder", service.Hooks{Start: r.openHistory, Run: r.run, Stop: r.close})
	return r
}

func (r *recorder) openHistory(context.Context) (err error) {
	f := r.folder
	if !f.isLocal() {
		return nil
	}
	if r.earlier, err = os.ReadFile(f.dir.History()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.history, err = f.disk.Replace(f.dir.History(), r.historyQueue, false)
	r.historyQueue = nil
	return err
}

// openJournal replaces the folder's journal with one that holds just the state.
func (r *stepRecorder) openJournal(f *folder, state *journal.State) error {
	file, err := f.disk.Replace(f.dir.Journal(), state.Encode(), true)
	if err != nil {
		return err
	}
	r.fileMu.Lock()
	defer r.fileMu.Unlock()
	r.journal = &journalFile{File: file}
	r.journals = append(r.journals, r.journal)
	return nil
}

// hasJournal reports whether some step has stored its plan.
func (r *recorder) hasJournal() bool {
	r.fileMu.Lock()
	defer r.fileMu.Unlock()
	return len(r.journals) > 0
}

func (r *stepRecorder) Journal(record journal.Record) {
	if r.journal != nil {
		r.enqueue(&r.journal.queue, record.Append)
	}
}

func (r *stepRecorder) History(record status.Record) {
	record.Step = r.step
	r.recorder.History(record)
}

func (r *stepRecorder) summary() status.Summary { return r.model.StepSummary(r.step) }

func (r *recorder) History(record status.Record) {
	record.At = time.Since(r.began)
	r.model.Apply(record)
	r.enqueue(&r.historyQueue, record.Append)
}

func (r *stepRecorder) Progress(id ids.AttemptID, reading progress.Reading) {
	r.model.SetProgress(r.step, id, reading)
}

func (r *recorder) enqueue(queue *[]byte, appendLine func([]byte) []byte) {
	r.queueMu.Lock()
	*queue = appendLine(*queue)
	r.queueMu.Unlock()
	select {
	case r.wake <- struct{}{}:
	default: // A flush is due anyway.
	}
}

func (r *recorder) run(ctx context.Context) error {
	// Syncing has a goroutine of its own, so that a busy disk delays no write.
	var syncer sync.WaitGroup
	syncer.Go(func() { every(ctx, time.Tick(syncInterval), func() error { return r.sync(false) }, r.fail) })
	every(ctx, r.wake, r.flush, r.fail)
	syncer.Wait()
	return nil
}

// flush writes all that is queued.
func (r *recorder) flush() error {
	r.fileMu.Lock()
	defer r.fileMu.Unlock()
	// The history's lines are taken first, so the journals then have all that those lines call done.
	historyLines := r.take(&r.historyQueue)
	for _, j := range r.journals {
		if lines := r.take(&j.queue); r.err == nil && len(lines) > 0 {
			_, r.err = j.Write(lines)
			j.unsynced = true
		}
	}
	if r.err == nil && r.history != nil && len(historyLines) > 0 {
		_, r.err = r.history.Write(historyLines)
	}
	return r.err
}

func (r *recorder) take(queue *[]byte) []byte {
	r.queueMu.Lock()
	defer r.queueMu.Unlock()
	lines := *queue
	*queue = nil
	return lines
}

// sync makes what has been written to the journals durable. Unless always is set, it leaves that to a sync that has already begun.
func (r *recorder) sync(always bool) error {
	var due []*journalFile
	r.fileMu.Lock()
	for _, j := range r.journals {
		if j.unsynced || always {
			due = append(due, j)
		}
		j.unsynced = false
	}
	r.fileMu.Unlock()
	if due == nil {
		return nil
	}
	var err error
	for _, j := range due {
		err = errors.Join(err, j.Sync())
	}
	r.fileMu.Lock()
	defer r.fileMu.Unlock()
	r.err = cmp.Or(r.err, err) // The kernel reports it only once.
	return r.err
}

// commit returns once every record so far is durable in the journal.
func (r *recorder) commit() error {
	if err := r.flush(); err != nil {
		return err
	}
	return r.sync(true)
}

func (r *recorder) close() (err error) {
	if r.history == nil {
		return nil
	}
	if reported := r.err != nil; !reported {
		err = r.flush()
	}
	for _, j := range r.journals {
		err = errors.Join(err, j.Close())
	}
	err = errors.Join(err, r.history.Close())
	if r.folder.refused && r.folder.checkLock() == nil {
		err = errors.Join(err, r.putBackEarlier())
	}
	return inPlainWords(err)
}

func (r *recorder) putBackEarlier() error {
	f := r.folder
	if r.earlier == nil {
		return f.disk.Remove(f.dir.History())
	}
	file, err := f.disk.Replace(f.dir.History(), r.earlier, false)
	if err != nil {
		return err
	}
	return file.Close()
}
