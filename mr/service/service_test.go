package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
)

var errBoom = errors.New("boom")

// traced returns a service that logs its hooks, and fails in the one named.
func traced(name, failIn string, log *[]string) *Lifecycle {
	hook := func(step string) error {
		*log = append(*log, step+" "+name)
		if step == failIn {
			return fmt.Errorf("%s: %w", name, errBoom)
		}
		return nil
	}
	return New(name, Hooks{
		Init:  func(context.Context) error { return hook("init") },
		Start: func(context.Context) error { return hook("start") },
		Stop:  func() error { return hook("stop") },
	})
}

func move(s *Lifecycle, to State) error {
	switch to {
	case Inited:
		return s.Init(context.Background())
	case Started:
		return s.Start(context.Background())
	}
	return s.Stop()
}

func reach(t *testing.T, s *Lifecycle, to State) {
	t.Helper()
	for next := Inited; next <= to; next++ {
		if err := move(s, next); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryMove(t *testing.T) {
	for from := NotInited; from <= Stopped; from++ {
		for to := Inited; to <= Stopped; to++ {
			var log []string
			s := traced("s", "", &log)
			reach(t, s, from)
			log = nil
			err := move(s, to)
			wantState, wantHooks, wantErr := from, 0, error(nil)
			switch {
			case to == from:
			case to == from+1 || to == Stopped:
				wantState, wantHooks = to, 1
			default:
				wantErr = ErrInvalidMove
			}
			if s.State() != wantState || len(log) != wantHooks || !errors.Is(err, wantErr) {
				t.Errorf("%v to %v: state %v, hooks %v, error %v", from, to, s.State(), log, err)
			}
		}
	}
}

func TestFailedStartUnwindsComposite(t *testing.T) {
	var log []string
	c := NewComposite("all", traced("a", "stop", &log), traced("b", "start", &log), traced("c", "", &log))
	reach(t, c, Inited)
	err := c.Start(context.Background())
	<-c.Done()
	want := []string{"init a", "init b", "init c", "start a", "start b", "stop b", "stop c", "stop a"}
	if !slices.Equal(log, want) || err == nil || err.Error() != "b: boom" || c.Err() != err {
		t.Errorf("hooks %v, error %v, cause %v", log, err, c.Err())
	}
}

func TestCompositeStopsPastErrors(t *testing.T) {
	var log []string
	c := NewComposite("all", traced("a", "stop", &log), traced("b", "stop", &log))
	reach(t, c, Started)
	if err := c.Stop(); err == nil || err.Error() != "b: boom\na: boom" {
		t.Errorf("Stop = %v", err)
	}
}

func TestListenerMayStop(t *testing.T) {
	s := New("s", Hooks{})
	var heard []string
	s.Listen(func(state State) {
		heard = append(heard, "first "+state.String())
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	s.Listen(func(state State) { heard = append(heard, "second "+state.String()) })
	reach(t, s, Inited)
	if want := []string{"first INITED", "second INITED", "first STOPPED", "second STOPPED"}; !slices.Equal(heard, want) {
		t.Errorf("heard %v", heard)
	}
}

func TestFailedRunFailsComposite(t *testing.T) {
	c := NewComposite("all", New("s", Hooks{Run: func(context.Context) error { return errBoom }}))
	reach(t, c, Inited)
	err := c.Start(context.Background())
	<-c.Done()
	if c.Err() != errBoom || err != nil && err != errBoom {
		t.Errorf("Start = %v, cause %v", err, c.Err())
	}
}

func TestStopCancelsSlowInitAndRunsHookOnce(t *testing.T) {
	entered, stops := make(chan struct{}), 0
	s := New("s", Hooks{
		Init: func(ctx context.Context) error { close(entered); <-ctx.Done(); return ctx.Err() },
		Stop: func() error { stops++; return nil },
	})
	var stoppers sync.WaitGroup
	for range 8 {
		stoppers.Go(func() { <-entered; s.RequestStop(nil) })
	}
	err := s.Init(context.Background())
	stoppers.Wait()
	if !errors.Is(err, context.Canceled) || stops != 1 || s.State() != Stopped {
		t.Errorf("Init = %v, %d stops, state %v", err, stops, s.State())
	}
}
