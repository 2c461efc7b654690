package status

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"mapreduce/mr/internal/schedule"
)

// doneTasks keeps each finished task's record, in case the task is undone. Most
// have only counters, which are packed, since a job may have hundreds of thousands of tasks.
type doneTasks struct {
	packed  [schedule.Reduce + 1][]string // a byte for Restored, then each counter's place in names and its value; "" if not done
	names   []string
	places  map[string]int
	wordier map[schedule.TaskID]*Done // those with more to tell, without their counters
}

func (t *doneTasks) add(d *Done) {
	if t.places == nil {
		t.places, t.wordier = map[string]int{}, map[schedule.TaskID]*Done{}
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
	tasks := &t.packed[d.Task.Phase]
	*tasks = append(*tasks, make([]string, max(d.Task.Index+1-len(*tasks), 0))...)
	(*tasks)[d.Task.Index] = string(packed)
	if d.Skipped != nil || d.Notes != nil || d.Stderr.Lines > 0 || d.Hot != nil {
		words := *d
		words.Counters, t.wordier[d.Task] = nil, &words
	}
}

// remove returns what the task had counted, or nil if it was not done.
func (t *doneTasks) remove(id schedule.TaskID) *Done {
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
	tasks[id.Index] = ""
	delete(t.wordier, id)
	return d
}

// telling returns the records that have more than counters, in the order of their tasks.
func (t *doneTasks) telling() []*Done {
	return slices.SortedFunc(maps.Values(t.wordier), func(a, b *Done) int {
		return cmp.Or(cmp.Compare(a.Task.Phase, b.Task.Phase), a.Task.Index-b.Task.Index)
	})
}
