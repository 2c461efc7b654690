package event

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
)

type numbered struct{ poster, n int }

func (numbered) Type() Type { return "numbered" }

func start(t *testing.T, d *Dispatcher) {
	t.Helper()
	if err := errors.Join(d.Init(context.Background()), d.Start(context.Background())); err != nil {
		t.Fatal(err)
	}
}

func TestEachPostersOrderIsKept(t *testing.T) {
	d := NewDispatcher()
	next := make([]int, 4)
	On(d, func(e numbered) error {
		if e.n != next[e.poster] {
			return errors.New("out of order")
		}
		return nil
	})
	On(d, func(e numbered) error { next[e.poster]++; return nil })
	start(t, d)
	var posters sync.WaitGroup
	for poster := range next {
		posters.Go(func() {
			for n := range 1000 {
				d.Post(numbered{poster, n})
			}
		})
	}
	posters.Wait()
	if err := errors.Join(d.Stop(), d.Err()); err != nil || !slices.Equal(next, []int{1000, 1000, 1000, 1000}) {
		t.Errorf("handled %v, error %v", next, err)
	}
}

func TestStopAskedByHandlerDrainsFollowUps(t *testing.T) {
	d := NewDispatcher()
	last := 0
	On(d, func(e numbered) error {
		d.RequestStop(nil)
		if last = e.n; e.n < 500 {
			d.Post(numbered{n: e.n + 1})
		}
		return nil
	})
	start(t, d)
	d.Post(numbered{})
	<-d.Done()
	if last != 500 || d.Err() != nil {
		t.Errorf("last event %d, error %v", last, d.Err())
	}
}

func TestFaultFailsTheService(t *testing.T) {
	for want, handler := range map[string]func(numbered) error{
		"unhandled event": nil,
		"no luck":         func(numbered) error { return errors.New("no luck") },
		"panicked: ouch":  func(numbered) error { panic("ouch") },
	} {
		d := NewDispatcher()
		if handler != nil {
			On(d, handler)
		}
		start(t, d)
		d.Post(numbered{})
		<-d.Done()
		if err := d.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestTableRefusesUnlistedTarget(t *testing.T) {
	table := NewTable([]Row[int, int, int]{{From: []int{0}, On: []int{0}, To: []int{1, 2}, Choose: func(to int) int { return to }}})
	state := 0
	if err := table.Apply(&state, 0, 3); err == nil || state != 0 {
		t.Errorf("state %d, error %v", state, err)
	}
	if err := table.Apply(&state, 0, 2); err != nil || state != 2 {
		t.Errorf("state %d, error %v", state, err)
	}
}

func TestTableRefusesOverlappingRows(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	row := Row[int, int, int]{From: []int{0}, On: []int{0}}
	NewTable([]Row[int, int, int]{row, row})
}

func TestAHandlersPanicKeepsItsStack(t *testing.T) {
	d := NewDispatcher()
	d.Register("bomb", explode)
	d.Post(bomb{})
	if err := d.Launch(); err != nil {
		t.Fatal(err)
	}
	if <-d.Done(); !strings.Contains(d.Err().Error(), "boom") || !strings.Contains(d.Err().Error(), ".explode(") {
		t.Errorf("got %v", d.Err())
	}
}

type bomb struct{}

func (bomb) Type() Type { return "bomb" }

func explode(Event) error { panic("boom") }
