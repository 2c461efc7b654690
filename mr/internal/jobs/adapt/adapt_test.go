package adapt

import (
	"go/parser"
	"go/token"
	"iter"
	"slices"
	"testing"
)

// A reducer drives an adapted Reduce as the engine does, and collects what it emits.
type reducer struct {
	call    Call
	pending []int
	results []int
}

func newReducer(bind Binder) *reducer {
	r := &reducer{}
	next := func() bool {
		if len(r.pending) == 0 {
			return false
		}
		*r.call.In[1].(*int) = r.pending[0]
		r.pending = r.pending[1:]
		return true
	}
	r.call = bind(next, func() { r.results = append(r.results, *r.call.Out[0].(*int)) })
	return r
}

func (r *reducer) reduce(values ...int) {
	r.pending = values
	r.call.Do()
}

func TestMapEmitsThroughItsVariables(t *testing.T) {
	var call Call
	var keys []string
	bind := Map(func(name, line string, emit func(string, int)) { emit(name+":"+line, 1) })
	call = bind(nil, func() { keys = append(keys, *call.Out[0].(*string)) })
	*call.In[0].(*string) = "a"
	*call.In[1].(*string) = "x"
	call.Do()
	call.Line("b", "y")
	if !slices.Equal(keys, []string{"a:x", "b:y"}) {
		t.Errorf("emitted %q", keys)
	}
	if Map(func(string, []string, func(int, int)) {})(nil, nil).Line != nil {
		t.Error("a Map of records has Line")
	}
}

func TestCombineFollowsRedirectedPointers(t *testing.T) {
	call := Combine(func(a, b int) int { return a - b })(nil, nil)
	a, b := 7, 2
	*call.In[0].(**int) = &a
	*call.In[1].(**int) = &b
	call.Do()
	if a != 5 || b != 2 {
		t.Errorf("a = %d and b = %d, want 5 and 2", a, b)
	}
}

func TestReduceAllMayKeepItsSlices(t *testing.T) {
	var given, kept [][]int
	r := newReducer(ReduceAll(func(_ string, values []int) int {
		kept = append(kept, values)
		return len(values)
	}))
	sizes := []int{3, 0, 1024, 1025, 2, 5000, 1} // on both sides of the size at which a slice is handed over
	for call, size := range sizes {
		values := make([]int, size)
		for i := range values {
			values[i] = 10*i + call
		}
		given = append(given, values)
		r.reduce(values...)
	}
	if !slices.Equal(r.results, sizes) || !slices.EqualFunc(kept, given, slices.Equal) {
		t.Errorf("a later call changed a kept slice, or the results %v are wrong", r.results)
	}
}

func TestAKeptIteratorCannotTakeTheNextKeysValues(t *testing.T) {
	var previous iter.Seq[int] = func(func(int) bool) {}
	r := newReducer(ReduceEach(func(_ string, values iter.Seq[int], emit func(int)) {
		for stolen := range previous {
			emit(-stolen)
		}
		previous = values
		for first := range values {
			emit(first)
			break
		}
	}))
	r.reduce(1, 2)
	r.reduce(3, 4)
	if !slices.Equal(r.results, []int{1, 3}) {
		t.Errorf("emitted %v, want [1 3]", r.results)
	}
}

// Package compile copies Source into plugins, and gives the copy only this import.
func TestSourceImportsOnlyIter(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "", Source, parser.ImportsOnly)
	if err != nil || len(file.Imports) != 1 || file.Imports[0].Path.Value != `"iter"` {
		t.Errorf("Source must import iter and nothing else (%v)", err)
	}
}
