package adapt

// This file is also compiled into plugins, as part of their package main. So it
// imports nothing of ours, and its types are aliases of unnamed ones, which are
// the same type in a plugin and in its host. It avoids the builtins cap and clear,
// because jobs often declare those names themselves, which would hide the builtins.

import "iter"

// A Call is one of a job's functions with its types erased. It takes its
// arguments from variables and leaves its results in others, and In and Out
// point to those, in the order of the function's signature.
type Call = struct {
	Do      func()
	In, Out []any
	// Line is a faster Do that takes its arguments directly. It is nil except for a Map of lines.
	Line func(filename, line string)
}

// A Binder makes a Call with variables of its own. The function calls next when
// it wants another value in its last In, and emit when it has put a record in Out.
type Binder = func(next func() bool, emit func()) Call

// Map erases the types of a Map function.
func Map[R, K, V any](f func(string, R, func(K, V))) Binder {
	return func(_ func() bool, emit func()) Call {
		filename, record, key, value := new(string), new(R), new(K), new(V)
		typedEmit := func(k K, v V) {
			*key, *value = k, v
			emit()
		}
		call := Call{
			Do:  func() { f(*filename, *record, typedEmit) },
			In:  []any{filename, record},
			Out: []any{key, value},
		}
		if ofLines, ok := any(f).(func(string, string, func(K, V))); ok {
			call.Line = func(filename, line string) { ofLines(filename, line, typedEmit) }
		}
		return call
	}
}

// Combine erases the types of a Combine function. Its result replaces its first
// argument. Its variables are pointers, so that the engine can point them at values
// in its own memory and combine those without a copy.
func Combine[V any](f func(V, V) V) Binder {
	return func(func() bool, func()) Call {
		a, b := new(V), new(V)
		return Call{Do: func() { *a = f(*a, *b) }, In: []any{&a, &b}}
	}
}

// ReduceAll erases the types of a Reduce function that takes a slice.
func ReduceAll[K, V, O any](f func(K, []V) O) Binder {
	return func(next func() bool, emit func()) Call {
		key, value, result := new(K), new(V), new(O)
		var gathered []V
		return Call{In: []any{key, value}, Out: []any{result}, Do: func() {
			// The function may keep its slice, so the next call must not reuse it. Few values
			// are copied out of the reusable buffer; with many, the function gets the buffer itself.
			const short = 1024
			values, room := gathered[:0], len(gathered)
			for next() {
				if len(values) == room {
					room = 2*room + short
					values = append(make([]V, 0, room), values...)
				}
				values = append(values, *value)
			}
			if room <= short {
				gathered = values[:room]
				values = append(make([]V, 0, len(values)), values...)
				for i := range values {
					gathered[i] = *new(V)
				}
			}
			*result = f(*key, values)
			emit()
		}}
	}
}

// ReduceEach erases the types of a Reduce function that takes an iterator.
func ReduceEach[K, V, O any](f func(K, iter.Seq[V], func(O))) Binder {
	return func(next func() bool, emit func()) Call {
		key, value, result := new(K), new(V), new(O)
		typedEmit := func(o O) {
			*result = o
			emit()
		}
		calls := 0
		return Call{In: []any{key, value}, Out: []any{result}, Do: func() {
			calls++
			call := calls // An iterator that was kept from an earlier call yields nothing.
			f(*key, func(yield func(V) bool) {
				for call == calls && next() && yield(*value) {
				}
			}, typedEmit)
		}}
	}
}

// Partition erases the types of a Partition function.
func Partition[K any](f func(K, int) int) Binder {
	return func(func() bool, func()) Call {
		key, n, partition := new(K), new(int), new(int)
		return Call{Do: func() { *partition = f(*key, *n) }, In: []any{key, n}, Out: []any{partition}}
	}
}

// Group erases the types of a Group function.
func Group[K, G any](f func(K) G) Binder {
	return func(func() bool, func()) Call {
		key, group := new(K), new(G)
		return Call{Do: func() { *group = f(*key) }, In: []any{key}, Out: []any{group}}
	}
}
