package output

import (
	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/sys"
)

const (
	writebackSize = 4 << 20
	// Only the last cachedSize of a part stays in the page cache. The rest would
	// push out the intermediate files that other reduces have yet to read.
	cachedSize = 8 << 20
)

// A drain moves a large part to the disk while the task still writes it, so that the last sync has little left to do.
// Starting the writeback is not enough for that, since a disk has a cache of its own, which only a sync empties.
type drain struct {
	file    *disk.File
	started int64      // how much the disk has been asked to take
	synced  chan error // gets the result of the latest sync; nil once that is taken
}

// follow must be called with the file's size after each write. It starts writeback and background syncs, and
// returns the error of a sync that has finished since the last call.
func (d *drain) follow(size int64) error {
	if size-d.started < writebackSize {
		return nil
	}
	sys.StartWriteback(d.file.File, d.started, writebackSize)
	d.started += writebackSize
	if d.started <= cachedSize {
		return nil
	}
	sys.Uncache(d.file.File, d.started-cachedSize)
	if busy := d.synced != nil && len(d.synced) == 0; busy {
		return nil
	}
	err := d.wait()
	d.synced = make(chan error, 1)
	go func(synced chan<- error) { synced <- d.file.Sync() }(d.synced)
	return err
}

// wait returns the error of the latest sync. It must not be dropped: Linux
// reports lost bytes to one sync only, and lets the next succeed.
func (d *drain) wait() error {
	synced := d.synced
	d.synced = nil
	if synced == nil {
		return nil
	}
	return <-synced
}
