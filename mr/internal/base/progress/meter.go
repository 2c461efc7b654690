// Package progress links a running task attempt to whoever watches it. Through a Meter the attempt reports that it
// is still making progress, and learns when it should stop.
package progress

import (
	"context"
	"sync/atomic"
)

// A Meter belongs to one attempt, and is safe for concurrent use.
type Meter struct {
	// attention is set by Read and Stop and cleared by the next Step, so that
	// most steps cost one load.
	attention atomic.Bool
	bytes     atomic.Int64
	note      atomic.Pointer[string]
	ctx       context.Context
	cancel    context.CancelCauseFunc
}

// A Reading is an attempt's progress at one moment.
type Reading struct {
	Moved bool   // it made a step since the last reading
	Bytes int64  // how much of its input it has read
	Note  string // what it last said of itself
}

// NewMeter returns a meter that has not moved.
func NewMeter() *Meter {
	m := &Meter{}
	m.ctx, m.cancel = context.WithCancelCause(context.Background())
	m.attention.Store(true)
	return m
}

// Step marks a record read, merged or written. After Stop it returns the cause.
func (m *Meter) Step() error {
	if m.attention.Load() {
		return m.attend()
	}
	return nil
}

// attend is the slow path of Step. It clears attention to record the step, but sets it again if the meter is
// stopped, so that every later Step fails too.
func (m *Meter) attend() error {
	m.attention.Store(false)
	err := m.Err()
	if err != nil {
		m.attention.Store(true)
	}
	return err
}

// AddBytes counts input that has been read.
func (m *Meter) AddBytes(n int64) { m.bytes.Add(n) }

// SetNote replaces the attempt's note. It also counts as a step, because the watcher passes on only readings with
// Moved set.
func (m *Meter) SetNote(note string) {
	m.note.Store(&note)
	_ = m.Step() // The next step will tell of a stop too.
}

// Stop makes every later Step fail. The first cause is kept.
func (m *Meter) Stop(cause error) {
	m.cancel(cause)
	m.attention.Store(true)
}

// Err returns the cause given to Stop, or nil.
func (m *Meter) Err() error { return context.Cause(m.ctx) }

// Context returns a context that Stop cancels.
func (m *Meter) Context() context.Context { return m.ctx }

// Read returns the current reading. A meter has one reader.
func (m *Meter) Read() Reading {
	r := Reading{Moved: !m.attention.Swap(true), Bytes: m.bytes.Load()}
	if note := m.note.Load(); note != nil {
		r.Note = *note
	}
	return r
}
