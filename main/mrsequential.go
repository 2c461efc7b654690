// Command mrsequential is the naive reference: one process that holds every
// record in memory, sorts them, and writes mr-out-0. It shares no code with the
// engine, so the two can check each other.
//
//	go run main/mrsequential.go JOB.so FILE...
//
// It reads plain files only, and gives Setup no parameters.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"plugin"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: mrsequential JOB.so FILE...")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "mrsequential:", err)
		os.Exit(1)
	}
}

func run(path string, files []string) error {
	job, err := plugin.Open(path)
	if err != nil {
		return err
	}
	symbol, err := job.Lookup("Map")
	if err != nil {
		return err
	}
	switch mapLine := symbol.(type) {
	case func(string, string, func(string, string)):
		return mapReduce(job, files, byLine(mapLine), false)
	case func(string, string, func(string, int64)):
		return mapReduce(job, files, byLine(mapLine), false)
	case func(string, string, func(string, float64)):
		return mapReduce(job, files, byLine(mapLine), false)
	}
	mapFile := reflect.ValueOf(symbol)
	t := mapFile.Type()
	if t.Kind() != reflect.Func || t.NumIn() != 2 || t.NumOut() != 1 || t.Out(0).Kind() != reflect.Slice ||
		!t.Out(0).Elem().ConvertibleTo(reflect.TypeFor[struct{ Key, Value string }]()) {
		return fmt.Errorf("%s: Map is %T, which suits neither a file job nor a line job", path, symbol)
	}
	return mapReduce(job, files, func(name, contents string, emit func(string, string)) {
		records := mapFile.Call([]reflect.Value{reflect.ValueOf(name), reflect.ValueOf(contents)})[0]
		for i := range records.Len() {
			emit(records.Index(i).Field(0).String(), records.Index(i).Field(1).String())
		}
	}, true)
}

type value interface{ string | int64 | float64 }

// A mapper takes a file's name and its text, or one line of it.
type mapper[V value] func(name, text string, emit func(string, V))

func byLine[V value](mapLine mapper[V]) mapper[V] {
	return func(name, contents string, emit func(string, V)) {
		contents = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(contents, "\ufeff"))
		for line := range strings.Lines(contents) {
			mapLine(name, strings.TrimSuffix(line, "\n"), emit)
		}
	}
}

type record[V value] struct {
	key   string
	value V
	order int
}

func mapReduce[V value](job *plugin.Plugin, files []string, mapFile mapper[V], isFileJob bool) error {
	setup, setupErr := optional[func(map[string]string, func(string, int64)) error](job, "Setup")
	combine, combineErr := optional[func(V, V) V](job, "Combine")
	group, groupErr := optional[func(string) string](job, "Group")
	reduce, reduceErr := reducer[V](job)
	err := errors.Join(setupErr, combineErr, groupErr, reduceErr)
	if err == nil && setup != nil {
		err = setup(map[string]string{}, func(string, int64) {})
	}
	if err != nil {
		return err
	}

	var records []record[V]
	for _, name := range files {
		contents, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		mapFile(name, string(contents), func(key string, v V) { records = append(records, record[V]{key, v, len(records)}) })
	}
	slices.SortFunc(records, func(a, b record[V]) int {
		if group != nil && group(a.key) != group(b.key) {
			return strings.Compare(group(a.key), group(b.key))
		}
		return cmp.Or(strings.Compare(a.key, b.key), a.order-b.order)
	})
	if combine != nil {
		records = combineRuns(records, combine)
	}
	if group != nil && reduce != nil {
		for i := range records {
			records[i].key = group(records[i].key)
		}
	}
	if reduce == nil {
		reduce = spellEach
	}
	return write(records, reduce, isFileJob)
}

func combineRuns[V value](sorted []record[V], combine func(V, V) V) []record[V] {
	combined := sorted[:0]
	for _, r := range sorted {
		if last := len(combined) - 1; last >= 0 && combined[last].key == r.key {
			combined[last].value = combine(combined[last].value, r.value)
		} else {
			combined = append(combined, r)
		}
	}
	return combined
}

func write[V value](sorted []record[V], reduce func(string, []V, func(string)), isFileJob bool) error {
	file, err := os.Create("mr-out-0")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for len(sorted) > 0 {
		key := sorted[0].key
		var values []V
		for ; len(sorted) > 0 && sorted[0].key == key; sorted = sorted[1:] {
			values = append(values, sorted[0].value)
		}
		reduce(key, values, func(result string) {
			if result != "" || isFileJob {
				result = " " + result
			}
			fmt.Fprintf(out, "%s%s\n", key, result) // Flush reports the error.
		})
	}
	return errors.Join(out.Flush(), file.Close())
}

// optional returns a function that the job may lack.
func optional[F any](job *plugin.Plugin, name string) (function F, err error) {
	symbol, absent := job.Lookup(name)
	function, ok := symbol.(F)
	if absent == nil && !ok {
		err = fmt.Errorf("%s is %T, not %T", name, symbol, function)
	}
	return function, err
}

// reducer puts both forms of Reduce in one.
func reducer[V value](job *plugin.Plugin) (func(string, []V, func(string)), error) {
	if each, _ := optional[func(string, iter.Seq[V], func(string))](job, "Reduce"); each != nil {
		return func(key string, values []V, emit func(string)) { each(key, slices.Values(values), emit) }, nil
	}
	all, err := optional[func(string, []V) string](job, "Reduce")
	if all == nil {
		return nil, err
	}
	return func(key string, values []V, emit func(string)) { emit(all(key, values)) }, nil
}

// spellEach stands in for a Reduce that the job lacks.
func spellEach[V value](_ string, values []V, emit func(string)) {
	for _, v := range values {
		text := fmt.Sprint(v)
		if f, isFloat := any(v).(float64); isFloat {
			format := byte('f')
			if f != 0 && math.Abs(f) < 1e-6 || math.Abs(f) >= 1e21 {
				format = 'e'
			}
			text = strconv.FormatFloat(f, format, -1, 64)
		}
		emit(text)
	}
}
