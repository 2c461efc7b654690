package record

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"mapreduce/mr/internal/base/display"
)

// SameName reports whether two names match: whatever their letter case, spaces, _ and -.
func SameName(a, b string) bool { return Fold(a) == Fold(b) }

// Fold returns a name's canonical form: in lower case, without spaces, _ and -. Names match if their forms are
// equal.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}

// A NameIndex finds the names that match one, at a cost that does not grow with their number.
type NameIndex struct {
	names  []string
	places map[string][]int // by Fold
}

// NewNameIndex returns the index of some names.
func NewNameIndex(names ...string) *NameIndex {
	x := &NameIndex{places: make(map[string][]int, len(names))}
	for _, name := range names {
		x.Add(name)
	}
	return x
}

// Add gives a name the next place.
func (x *NameIndex) Add(name string) {
	folded := Fold(name)
	x.places[folded] = append(x.places[folded], len(x.names))
	x.names = append(x.names, name)
}

// Alike returns the places of all the names that match one. The caller must not change them.
func (x *NameIndex) Alike(name string) []int { return x.places[Fold(name)] }

// Find returns the place of the name itself if it is there, and otherwise those of all that match it.
func (x *NameIndex) Find(name string) []int {
	alike := x.Alike(name)
	for i, place := range alike {
		if x.names[place] == name {
			return alike[i : i+1]
		}
	}
	return alike
}

// Has reports whether the index has this very name.
func (x *NameIndex) Has(name string) bool {
	found := x.Find(name)
	return len(found) == 1 && x.names[found[0]] == name
}

// UniqueNames returns names that all differ. A blank one becomes c3 if it is the third, and a second a becomes a_2.
func UniqueNames(names []string) []string {
	taken := map[string]bool{}
	unique := make([]string, len(names))
	for i, name := range names {
		if name != "" && !taken[name] {
			taken[name], unique[i] = true, name
		}
	}
	repeats := map[string]int{}
	for i, name := range names {
		if unique[i] != "" {
			continue
		}
		base := cmp.Or(name, PositionalName(i))
		for unique[i] = base; taken[unique[i]]; unique[i] = base + "_" + strconv.Itoa(repeats[base]+1) {
			repeats[base]++
		}
		taken[unique[i]] = true
	}
	return unique
}

// PositionalName returns the name of a column that has none, given its index.
func PositionalName(index int) string { return "c" + strconv.Itoa(index+1) }

// ListNames quotes some columns for a message.
func ListNames(names []string) string {
	const most = 40
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, display.Excerpt(name))
	}
	if len(names) > most {
		quoted = append(quoted, "and "+display.Number(int64(len(names)-most))+" more")
	}
	return strings.Join(quoted, ", ")
}
