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

// syncInterval bounds what a power cut can take from the journal. A killed
// process loses only what it had not yet written.
const syncInterval = time.Second

// A recorder appends to the journal and the history for callers that must not
// wait. It writes the journal first, so what the history calls done is never
// run again. It implements ledger.Recorder.
type recorder struct {
	*service.Lifecycle
	folder *folder
	fail   func(error)
	model  *status.Model
	began  time.Time
	wake   chan struct{}
	// earlier is the last run's history, which a refused run puts back.
	earlier []byte

	queueMu                    sync.Mutex // protects the following
	journalQueue, historyQueue []byte

	fileMu           sync.Mutex // protects the following
	journal, history *disk.File // nil where the folder has none
	unsynced         bool
	err              error // after a failed write, nothing more is written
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

// openJournal replaces the journal with one that holds just the state.
func (r *recorder) openJournal(state *journal.State) (err error) {
	r.fileMu.Lock()
	defer r.fileMu.Unlock()
	if f := r.folder; f.isLocal() {
		r.journal, err = f.disk.Replace(f.dir.Journal(), state.Encode(), true)
	}
	return err
}

func (r *recorder) Journal(record journal.Record) { r.enqueue(&r.journalQueue, record.Append) }

func (r *recorder) History(record status.Record) {
	record.At = time.Since(r.began)
	r.model.Apply(record)
	r.enqueue(&r.historyQueue, record.Append)
}

func (r *recorder) Progress(id ids.AttemptID, reading progress.Reading) {
	r.model.SetProgress(id, reading)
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
	r.queueMu.Lock()
	journalLines, historyLines := r.journalQueue, r.historyQueue
	r.journalQueue, r.historyQueue = nil, nil
	r.queueMu.Unlock()
	if r.err == nil && r.journal != nil && len(journalLines) > 0 {
		_, r.err = r.journal.Write(journalLines)
		r.unsynced = true
	}
	if r.err == nil && r.history != nil && len(historyLines) > 0 {
		_, r.err = r.history.Write(historyLines)
	}
	return r.err
}

// sync makes what has been written to the journal durable. Unless always is set, it leaves that to a sync that has already begun.
func (r *recorder) sync(always bool) error {
	r.fileMu.Lock()
	file, needed := r.journal, r.unsynced || always
	r.unsynced = false
	r.fileMu.Unlock()
	if file == nil || !needed {
		return nil
	}
	err := file.Sync()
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
	if r.journal != nil {
		err = errors.Join(err, r.journal.Close())
	}
	if err = errors.Join(err, r.history.Close()); r.folder.refused && r.folder.checkLock() == nil {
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
