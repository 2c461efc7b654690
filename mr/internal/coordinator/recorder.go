package coordinator

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"mapreduce/mr/internal/journal"
	"mapreduce/mr/internal/status"
	"mapreduce/mr/internal/sys"
	"mapreduce/mr/service"
)

// syncInterval bounds what a power cut can take from the journal. A killed
// process loses only what it had not yet written.
const syncInterval = time.Second

// A recorder appends to the journal and the history for callers that must not
// wait. It writes the journal first, so what the history calls done is never run again.
type recorder struct {
	*service.Lifecycle
	sh   *shared
	wake chan struct{}
	// earlier is the last run's history, which a wrong call must not cost.
	earlier []byte

	queueMu                    sync.Mutex
	journalQueue, historyQueue []byte

	fileMu           sync.Mutex
	journal, history *os.File
	unsynced         bool
	err              error // after a failed write, nothing more is written
}

func newRecorder(sh *shared) *recorder {
	r := &recorder{sh: sh, wake: make(chan struct{}, 1)}
	r.Lifecycle = service.New("recorder", service.Hooks{Start: r.begin, Run: r.run, Stop: r.close})
	return r
}

func (r *recorder) begin(context.Context) (err error) {
	path := r.sh.folder.dir.History()
	if r.earlier, err = os.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if r.history, err = os.Create(path); err != nil {
		return err
	}
	r.note(status.Record{Began: &status.Began{Version: status.Version, Time: r.sh.clock.start, Output: r.sh.OutputDir}})
	return r.flush()
}

// openJournal keeps the first length bytes of the journal, and appends after them.
func (r *recorder) openJournal(length int64) (err error) {
	r.fileMu.Lock()
	defer r.fileMu.Unlock()
	dir := r.sh.folder.dir
	if r.journal, err = os.OpenFile(dir.Journal(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return err
	}
	return cmp.Or(r.journal.Truncate(length), sys.SyncDir(dir.State()))
}

// log adds a record to the journal, which must be open.
func (r *recorder) log(record journal.Record) {
	line, err := record.Encode()
	r.enqueue(&r.journalQueue, line, err)
}

// note adds a record to the live model and to the history.
func (r *recorder) note(record status.Record) {
	record.At = time.Since(r.sh.clock.start)
	r.sh.model.Apply(record)
	line, err := record.Encode()
	r.enqueue(&r.historyQueue, line, err)
}

func (r *recorder) enqueue(queue *[]byte, line []byte, err error) {
	if err != nil {
		r.RequestStop(err)
		return
	}
	r.queueMu.Lock()
	*queue = append(*queue, line...)
	r.queueMu.Unlock()
	notify(r.wake)
}

// notify wakes the reader of a channel with room for one, unless it is due to wake anyway.
func notify(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (r *recorder) run(ctx context.Context) error {
	loop := func(next <-chan time.Time, wake <-chan struct{}, step func() error) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-next:
			case <-wake:
			}
			if err := step(); err != nil {
				r.sh.fail(err)
				return
			}
		}
	}
	// Syncing has a goroutine of its own, so that a busy disk delays no write.
	var syncer sync.WaitGroup
	syncer.Go(func() { loop(time.Tick(syncInterval), nil, r.syncIfNeeded) })
	loop(nil, r.wake, r.flush)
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
	if r.err == nil && len(journalLines) > 0 {
		_, r.err = r.journal.Write(journalLines)
		r.unsynced = true
	}
	if r.err == nil && len(historyLines) > 0 {
		_, r.err = r.history.Write(historyLines)
	}
	return r.err
}

func (r *recorder) syncIfNeeded() error {
	r.fileMu.Lock()
	file, needed := r.journal, r.unsynced
	r.unsynced = false
	r.fileMu.Unlock()
	if !needed {
		return nil
	}
	err := file.Sync()
	r.fileMu.Lock()
	defer r.fileMu.Unlock()
	r.err = cmp.Or(r.err, err) // The kernel reports it only once.
	return err
}

// commit returns once every record so far is durable in the journal, which must be open.
func (r *recorder) commit() error { return cmp.Or(r.flush(), r.journal.Sync()) }

func (r *recorder) close() error {
	if r.history == nil {
		return nil
	}
	var err error
	if reported := r.err != nil; !reported {
		err = r.flush()
	}
	if r.journal != nil {
		err = errors.Join(err, r.journal.Close())
	}
	if err = errors.Join(err, r.history.Close()); r.sh.refusal.Load() != nil && len(r.earlier) > 0 {
		err = errors.Join(err, os.WriteFile(r.history.Name(), r.earlier, 0o666))
	}
	return named(err)
}
