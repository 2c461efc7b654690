package status

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
)

// doneTasks keeps each finished task's record, in case the task is undone. Most
// have only counters, which are packed, since a job may have hundreds of thousands of tasks.
type doneTasks struct {
	packed  [ids.PhaseCount][]string // a byte for Restored, then each counter's place in names and its value; "" if not done
	names   []string
	places  map[string]int
	wordier map[ids.TaskID]*Done // tasks with skipped lines, notes or stderr; Counters is nil
	hot     []*shuffle.Hot       // each map's most frequent key, by task index
}

func (t *doneTasks) add(d *Done) {
	if t.places == nil {
		t.places, t.wordier = map[string]int{}, map[ids.TaskID]*Done{}
	}
	packed := []byte{0}
	if d.Restored {
		packed[0] = 1
	}
	for name, n := range d.Counters {
		if _, known := t.places[name]; !known {
			t.places[name], t.names = len(t.names), append(t.names, name)
		}
		packed = binary.AppendVarint(binary.AppendVarint(packed, int64(t.places[name])), n)
	}
	t.packed[d.Task.Phase] = put(t.packed[d.Task.Phase], d.Task.Index, string(packed))
	if d.Task.Phase == ids.Map {
		t.hot = put(t.hot, d.Task.Index, d.Hot)
	}
	if d.Skipped != nil || d.Notes != nil || d.Stderr.Lines > 0 {
		words := *d
		words.Counters, t.wordier[d.Task] = nil, &words
	}
}

// put sets list[index], growing the list if necessary, and returns the list.
func put[T string | *shuffle.Hot](list []T, index int, element T) []T {
	list = append(list, make([]T, max(index+1-len(list), 0))...)
	list[index] = element
	return list
}

// remove forgets a finished task and returns a record with its counters, or nil if the task was not done.
func (t *doneTasks) remove(id ids.TaskID) *Done {
	tasks := t.packed[id.Phase]
	if id.Index >= len(tasks) || tasks[id.Index] == "" {
		return nil
	}
	d, packed := &Done{Task: id, Restored: tasks[id.Index][0] == 1, Counters: map[string]int64{}}, []byte(tasks[id.Index][1:])
	for len(packed) > 0 {
		place, first := binary.Varint(packed)
		n, second := binary.Varint(packed[first:])
		d.Counters[t.names[place]], packed = n, packed[first+second:]
	}
	if tasks[id.Index] = ""; id.Phase == ids.Map {
		t.hot[id.Index] = nil
	}
	delete(t.wordier, id)
	return d
}

// telling returns the records that have skipped lines, notes or stderr output, in task order.
func (t *doneTasks) telling() []*Done {
	return slices.SortedFunc(maps.Values(t.wordier), func(a, b *Done) int {
		return cmp.Or(cmp.Compare(a.Task.Phase, b.Task.Phase), a.Task.Index-b.Task.Index)
	})
}
