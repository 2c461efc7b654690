package kernel

import (
	"slices"
	"sync"
)

// All returns the table of functions, in the manual's order. The caller must not change it.
var All = sync.OnceValue(func() []Function {
	return slices.Concat(
		operators, numberFunctions, textFunctions, timeFunctions, listFunctions, logFunctions, plannerFunctions)
})

var byName = sync.OnceValue(func() map[string][]Overload {
	overloads := map[string][]Overload{}
	for _, function := range All() {
		for _, name := range function.Names {
			overloads[name] = append(overloads[name], function.Overloads...)
		}
	}
	return overloads
})

// Overloads returns the overloads of a name, or nil. Entries under several topics may add to one name, as + is
// both for numbers and for times.
func Overloads(name string) []Overload { return byName()[name] }
