package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
)

// A Lifecycle runs [Hooks] by the rules of the life cycle. It is safe for
// concurrent use, and holds no lock while a hook or a listener runs.
type Lifecycle struct {
	name   string
	hooks  Hooks
	life   context.Context // ends at Stop
	cancel context.CancelFunc
	run    sync.WaitGroup
	done   chan struct{}

	mu         sync.Mutex
	state      State
	inHook     bool  // the Init or Start hook is running
	cause      error // the first failure
	listeners  []Listener
	unheard    []State // changes that listeners have yet to hear, oldest first
	announcing bool    // some goroutine is emptying unheard
}

// New returns a service in the state NotInited.
func New(name string, hooks Hooks) *Lifecycle {
	life, cancel := context.WithCancel(context.Background())
	return &Lifecycle{name: name, hooks: hooks, life: life, cancel: cancel, done: make(chan struct{})}
}

// Name returns the name given to New.
func (l *Lifecycle) Name() string { return l.name }

// State returns the current state.
func (l *Lifecycle) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

// Err returns the first cause of failure, or nil.
func (l *Lifecycle) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cause
}

// Done is closed when the service has stopped and its Stop hook has returned.
func (l *Lifecycle) Done() <-chan struct{} { return l.done }

// Listen adds a listener. Listeners hear changes in the order they were added.
func (l *Lifecycle) Listen(listener Listener) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listeners = append(l.listeners, listener)
}

// Init moves to Inited. If the hook fails, Init stops the service and returns the cause.
func (l *Lifecycle) Init(ctx context.Context) error { return l.advance(ctx, Inited, l.hooks.Init) }

// Start moves to Started. If the hook fails, Start stops the service and returns the cause.
func (l *Lifecycle) Start(ctx context.Context) error { return l.advance(ctx, Started, l.hooks.Start) }

// Launch is Init and then Start, for a service whose hooks need no deadline. If
// either fails, it returns the first cause once the service has stopped.
func (l *Lifecycle) Launch() error {
	err := l.Init(context.Background())
	if err == nil {
		err = l.Start(context.Background())
	}
	if err != nil {
		<-l.done
		return cmp.Or(l.Err(), err)
	}
	return nil
}

// Stop moves to Stopped, and returns the Stop hook's error. If the Init or
// Start hook is running, Stop cancels it and returns; the Stop hook then runs
// when that hook has returned.
func (l *Lifecycle) Stop() error {
	l.mu.Lock()
	stopNow := l.state != Stopped && !l.inHook
	l.state = Stopped
	l.mu.Unlock()
	l.cancel()
	if !stopNow {
		return nil
	}
	return l.shutDown()
}

// RequestStop stops the service without waiting, so it is safe where Stop would
// wait for its own caller: in the Run hook or an event handler. A cause that is
// not nil is recorded as a failure.
func (l *Lifecycle) RequestStop(cause error) {
	l.record(cause)
	go l.Stop() // Err keeps the result.
}

func (l *Lifecycle) advance(ctx context.Context, to State, hook func(context.Context) error) error {
	l.mu.Lock()
	if from := l.state; from != to-1 || l.inHook {
		l.mu.Unlock()
		if from == to {
			return nil
		}
		return fmt.Errorf("service %s: %w from %v to %v", l.name, ErrInvalidMove, from, to)
	}
	l.inHook = true
	l.mu.Unlock()

	err := l.callHook(ctx, hook)
	l.record(err)

	l.mu.Lock()
	l.inHook = false
	if err != nil || l.state == Stopped {
		l.state = Stopped
		l.mu.Unlock()
		if stopErr := l.shutDown(); err == nil {
			return stopErr
		}
		return l.Err()
	}
	l.state = to
	l.unheard = append(l.unheard, to)
	if to == Started && l.hooks.Run != nil {
		l.run.Go(l.callRun)
	}
	l.mu.Unlock()
	l.announce()
	return nil
}

func (l *Lifecycle) callHook(ctx context.Context, hook func(context.Context) error) error {
	if hook == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	return hook(ctx)
}

func (l *Lifecycle) callRun() {
	err := l.hooks.Run(l.life)
	if err != nil && (l.life.Err() == nil || !errors.Is(err, context.Canceled)) {
		l.RequestStop(err)
	}
}

// shutDown runs once, after the state became Stopped.
func (l *Lifecycle) shutDown() error {
	l.cancel()
	l.run.Wait()
	var err error
	if l.hooks.Stop != nil {
		err = l.hooks.Stop()
	}
	l.record(err)
	l.mu.Lock()
	l.unheard = append(l.unheard, Stopped)
	l.mu.Unlock()
	close(l.done)
	l.announce()
	return err
}

func (l *Lifecycle) record(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cause == nil {
		l.cause = cause
	}
}

// announce tells listeners of queued changes. A change that a listener causes
// waits until every listener has heard the one before it.
func (l *Lifecycle) announce() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.announcing {
		return
	}
	l.announcing = true
	for len(l.unheard) > 0 {
		state, listeners := l.unheard[0], l.listeners
		l.unheard = l.unheard[1:]
		l.mu.Unlock()
		for _, listener := range listeners {
			listener(state)
		}
		l.mu.Lock()
	}
	l.announcing = false
}
