package event

import (
	"errors"
	"fmt"
	"slices"
)

// ErrUnhandled is wrapped by the error for an event that has no handler in a
// dispatcher, or no row in a table.
var ErrUnhandled = errors.New("unhandled event")

// A Row says what an event of any kind in On does in any state in From.
// T is what a transition works on, usually the machine and the event.
type Row[S, K comparable, T any] struct {
	From []S
	On   []K
	// To lists where the row may lead. If it is empty the state stays, which
	// is how a table says that an event may come late or twice.
	To []S
	// Do is the effect of a row with at most one state in To. It may be nil.
	Do func(T)
	// Choose is the effect of a row with several, and returns one of them.
	Choose func(T) S
}

// A Table defines a state machine with states S and event kinds K. It holds no
// state itself, so one table serves any number of machines.
type Table[S, K comparable, T any] struct {
	rows  []Row[S, K, T]
	index map[cell[S, K]]int
}

type cell[S, K comparable] struct {
	state S
	kind  K
}

// NewTable returns the table of the rows. A malformed row, or two for the same
// state and kind, is a programming error and panics.
func NewTable[S, K comparable, T any](rows []Row[S, K, T]) *Table[S, K, T] {
	t := &Table[S, K, T]{rows: slices.Clone(rows), index: map[cell[S, K]]int{}}
	for i, row := range rows {
		if chooses := row.Choose != nil; chooses != (len(row.To) > 1) || chooses && row.Do != nil {
			panic(fmt.Sprintf("event: row %v on %v needs Choose if it has several targets, else Do", row.From, row.On))
		}
		for _, state := range row.From {
			for _, kind := range row.On {
				if _, taken := t.index[cell[S, K]{state, kind}]; taken {
					panic(fmt.Sprintf("event: two rows for %v in state %v", kind, state))
				}
				t.index[cell[S, K]{state, kind}] = i
			}
		}
	}
	return t
}

// Apply runs the row for *state and kind, then sets *state to the row's target.
// After an error *state is unchanged.
func (t *Table[S, K, T]) Apply(state *S, kind K, operand T) error {
	i, ok := t.index[cell[S, K]{*state, kind}]
	if !ok {
		return fmt.Errorf("%w %v in state %v", ErrUnhandled, kind, *state)
	}
	row := &t.rows[i]
	if row.Choose != nil {
		next := row.Choose(operand)
		if !slices.Contains(row.To, next) {
			return fmt.Errorf("%v in state %v led to %v, which its row does not list", kind, *state, next)
		}
		*state = next
		return nil
	}
	if row.Do != nil {
		row.Do(operand)
	}
	if len(row.To) == 1 {
		*state = row.To[0]
	}
	return nil
}

// An Arc is one way through a table.
type Arc[S, K comparable] struct {
	From S
	On   K
	To   S
}

// Arcs lists every arc in the order of the rows, for diagrams and tests.
func (t *Table[S, K, T]) Arcs() []Arc[S, K] {
	var arcs []Arc[S, K]
	for _, row := range t.rows {
		for _, from := range row.From {
			targets := row.To
			if len(targets) == 0 {
				targets = []S{from}
			}
			for _, kind := range row.On {
				for _, to := range targets {
					arcs = append(arcs, Arc[S, K]{from, kind, to})
				}
			}
		}
	}
	return arcs
}
