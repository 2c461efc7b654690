// Package service gives the parts of a program one life cycle, after Hadoop YARN's.
//
// A service moves from NotInited to Inited to Started, and from any state to
// Stopped. Asking for the current state does nothing, any other move is an
// error that changes nothing, and there is no restart.
//
// A part describes itself with [Hooks] and gets the rules from [New].
// [NewComposite] makes one service of several, so that a whole program starts
// in one order and stops in the reverse.
package service

import (
	"context"
	"errors"
	"fmt"
)

// A State is a stage in a service's life.
type State int

// The states, in the order that a service passes through them.
const (
	NotInited State = iota
	Inited
	Started
	Stopped
)

func (s State) String() string {
	switch s {
	case NotInited:
		return "NOTINITED"
	case Inited:
		return "INITED"
	case Started:
		return "STARTED"
	case Stopped:
		return "STOPPED"
	}
	return fmt.Sprintf("State(%d)", int(s))
}

// ErrInvalidMove is wrapped by the error for a move that the life cycle forbids.
var ErrInvalidMove = errors.New("invalid life cycle move")

// A Service is what a composite needs of a child. [Lifecycle] implements it
// and documents the methods.
type Service interface {
	Init(context.Context) error
	Start(context.Context) error
	Stop() error
	Listen(Listener)
	Done() <-chan struct{}
	Err() error
}

// A Listener hears each state that a service enters. It may call Stop.
type Listener func(State)

// Hooks are a service's own work. Each runs at most once, and any may be nil.
type Hooks struct {
	// Init acquires resources. Its context ends when it returns, or on Stop.
	Init func(context.Context) error
	// Start begins to use them. Its context ends when it returns, or on Stop.
	Start func(context.Context) error
	// Run works in a goroutine of its own from Start on. Stop cancels its
	// context and waits for it. An error fails the service, unless it is
	// that cancellation.
	Run func(context.Context) error
	// Stop releases resources. It runs after Run has returned, and also when
	// Init or Start failed or never ran.
	Stop func() error
}
