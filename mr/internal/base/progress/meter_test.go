package progress

import (
	"context"
	"errors"
	"testing"
)

func TestAReadingShowsMovementSinceTheLast(t *testing.T) {
	m := NewMeter()
	expect := func(when string, want Reading) {
		t.Helper()
		if got := m.Read(); got != want {
			t.Errorf("%s: got %+v, want %+v", when, got, want)
		}
	}
	expect("at first", Reading{})
	if err := m.Step(); err != nil {
		t.Fatal(err)
	}
	expect("after a step", Reading{Moved: true})
	m.AddBytes(3)
	m.AddBytes(4)
	expect("after bytes but no step", Reading{Bytes: 7})
	m.SetNote("sorting")
	expect("after a note", Reading{Moved: true, Bytes: 7, Note: "sorting"})
}

func TestEveryStepAfterStopFailsWithTheFirstCause(t *testing.T) {
	m := NewMeter()
	if err := m.Step(); err != nil {
		t.Fatal(err)
	}
	first := errors.New("first")
	m.Stop(first)
	m.Stop(errors.New("second"))
	m.SetNote("a note must not swallow the stop")
	for i, err := range []error{m.Step(), m.Step(), m.Err(), context.Cause(m.Context())} {
		if err != first {
			t.Errorf("call %d returned %v", i, err)
		}
	}
}
