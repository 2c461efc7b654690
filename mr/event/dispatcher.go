// Package event runs a program's logic as events on one goroutine, after Hadoop YARN's.
//
// Anything may post an [Event] to a [Dispatcher]. The dispatcher hands events,
// oldest first and one at a time, to the handlers of their type, so the state
// that handlers share needs no lock. A handler usually looks the event up in a
// [Table], changes one state machine, and posts what follows from that.
package event

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"mapreduce/mr/service"
)

// A Type decides which handlers get an event.
type Type string

// An Event is a fact or a request, and does not change once posted.
type Event interface {
	Type() Type
}

// A Handler reacts to an event. It may post, and may call RequestStop, but must
// not wait for a stop or for slow I/O. An error fails the dispatcher.
type Handler func(Event) error

// A Dispatcher is a service that drains one first-in, first-out queue.
//
// Stopping a started dispatcher first drains the queue, follow-up events
// included. So make it the last child of a composite: it then starts after the
// services that handle its events, and stops before them.
//
// An event without a handler, or a handler that fails or panics, fails the
// service, and the rest of the queue is dropped.
type Dispatcher struct {
	*service.Lifecycle
	wake chan struct{}

	mu        sync.Mutex
	handlers  map[Type][]Handler
	observers []func(Event)
	queue     []Event
	closed    bool
}

// NewDispatcher returns a dispatcher with no handlers.
func NewDispatcher() *Dispatcher {
	d := &Dispatcher{wake: make(chan struct{}, 1), handlers: map[Type][]Handler{}}
	d.Lifecycle = service.New("dispatcher", service.Hooks{Run: d.drain, Stop: d.close})
	return d
}

// Register adds a handler for a type. Several run in the order they were added.
func (d *Dispatcher) Register(t Type, handler Handler) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handlers[t] = append(d.handlers[t], handler)
}

// On registers a handler for the events of Go type E. The zero E must report
// the same Type as every other, and no other Go type may report it.
func On[E Event](d *Dispatcher, handler func(E) error) {
	var zero E
	d.Register(zero.Type(), func(e Event) error { return handler(e.(E)) })
}

// Observe adds a function that sees every event before its handlers do. It does
// not count as a handler.
func (d *Dispatcher) Observe(observer func(Event)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.observers = append(d.observers, observer)
}

// Post adds an event to the tail of the queue, and never blocks. Events posted
// before Start wait for it. Once the dispatcher has stopped, they are dropped.
func (d *Dispatcher) Post(e Event) {
	d.mu.Lock()
	if !d.closed {
		d.queue = append(d.queue, e)
	}
	d.mu.Unlock()
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

func (d *Dispatcher) drain(ctx context.Context) error {
	for {
		d.mu.Lock()
		batch := d.queue
		d.queue = nil
		finished := len(batch) == 0 && ctx.Err() != nil
		d.closed = finished
		d.mu.Unlock()
		if finished {
			return nil
		}
		for _, e := range batch {
			if err := d.dispatch(e); err != nil {
				return fmt.Errorf("event %s: %w", e.Type(), err)
			}
		}
		if len(batch) == 0 {
			select {
			case <-d.wake:
			case <-ctx.Done():
			}
		}
	}
}

func (d *Dispatcher) dispatch(e Event) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("handler panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	d.mu.Lock()
	observers, handlers := d.observers, d.handlers[e.Type()]
	d.mu.Unlock()
	for _, observer := range observers {
		observer(e)
	}
	if len(handlers) == 0 {
		return ErrUnhandled
	}
	for _, handler := range handlers {
		if err := handler(e); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dispatcher) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed, d.queue = true, nil
	return nil
}
