package gojob

import (
	"iter"
	"reflect"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/jobs/adapt"
	"mapreduce/mr/internal/task/job"
)

type symbols map[string]any

func (s symbols) bind() (job.Job, error) {
	return Bind("test", "", func(name string) any { return s[name] }, "mr build")
}

func begin(t *testing.T, funcs Funcs) *steps {
	t.Helper()
	j, err := New("test", "", funcs)
	if err != nil {
		t.Fatal(err)
	}
	s, err := j.Begin(&job.Attempt{})
	if err != nil {
		t.Fatal(err)
	}
	return s.(*steps)
}

func mapWords(_, _ string, _ func(string, int64)) {}

func TestBindAcceptsFunctionsThatNeedNoAdapters(t *testing.T) {
	type labPair struct{ Value, Key string }
	mapFile := func(name, contents string) []labPair { return []labPair{{Key: name, Value: contents}} }
	for kind, plugin := range map[string]symbols{
		"line": {"Map": mapWords, "Reduce": func(string, iter.Seq[int64], func(string)) {}},
		"file": {"Map": mapFile, "Reduce": func(string, []string) string { return "" }},
	} {
		if j, err := plugin.bind(); err != nil || j.Traits().About.Kind != kind || !j.Traits().Shuffle.Reduces {
			t.Errorf("the %s job is not bound as one (%v)", kind, err)
		}
	}
	if got := asFileMap(mapFile)("k", "v"); len(got) != 1 || got[0] != (KeyValue{"k", "v"}) {
		t.Errorf("a lab's own pair becomes %v", got)
	}
}

func TestBindExplainsWhatIsWrong(t *testing.T) {
	for want, plugin := range map[string]symbols{
		"no exported function Map":       {},
		"func Combine(a, b int64) int64": {"Map": mapWords, "Combine": func(a, b string) string { return a }},
		"values []int64) O":              {"Map": mapWords, "Reduce": func(string, []string) string { return "" }},
		"func Partition(key string":      {"Map": mapWords, "Partition": func(string) int { return 0 }},
		"func Setup(params":              {"Map": mapWords, "Setup": func() {}},
		"name it Reduce":                 {"Map": mapWords, "Reducer": func() {}},
		"the key that Map emits":         {"Map": func(_, _ string, _ func([]int, int)) {}},
		"the value that Map emits":       {"Map": func(_, _ string, _ func(int, chan int)) {}},
		"build it with: mr build":        {"Map": func(_, _ string, _ func(int, int)) {}},
	} {
		if _, err := plugin.bind(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestStructValuesCombineAsJSON(t *testing.T) {
	type total struct {
		Name string
		N    int
	}
	mapLine := func(_, line string, emit func(string, total)) { emit("k", total{line, 1}) }
	combine := func(a, b total) total { return total{a.Name + b.Name, a.N + b.N} }
	s := begin(t, Funcs{Map: Func{mapLine, adapt.Map(mapLine)}, Combine: Func{combine, adapt.Combine(combine)}})
	var values []string
	emitLine := s.lineMapper(job.Sink{String: func(_, value string) { values = append(values, value) }})
	emitLine("file", "a")
	emitLine("file", "b")
	sum := s.Rules().CombineJSON
	if sum.Start(values[0]) != nil || sum.Add(values[1]) != nil || sum.Result() != `{"Name":"ab","N":2}` {
		t.Errorf("%q combine to %s", values, sum.Result())
	}
	if sum.Add(`{"Name":`) == nil {
		t.Error("half a value is accepted")
	}
}

func TestPartitionIsGivenTheGroupAndMustStayInRange(t *testing.T) {
	mapLine := func(_, line string, emit func(int, int64)) { emit(len(line), 1) }
	group := func(key int) int { return key / 10 }
	partition := func(group, _ int) int { return group }
	s := begin(t, Funcs{
		Map:       Func{mapLine, adapt.Map(mapLine)},
		Group:     Func{group, adapt.Group(group)},
		Partition: Func{partition, adapt.Partition(partition)},
	})
	var key string
	sink := job.Sink{Number: func(emitted string, _ shuffle.Number) { key = emitted }}
	s.lineMapper(s.grouping(sink))("file", strings.Repeat("x", 25))
	if got := s.Rules().Partition(key, 3); got != 2 || s.NameKey(key) != "2" {
		t.Errorf("the key 25 has the partition %d and the name %s, want 2 for both", got, s.NameKey(key))
	}
	defer func() {
		if _, ok := recover().(job.ContractError); !ok {
			t.Error("the partition 2 of 2 is accepted")
		}
	}()
	s.Rules().Partition(key, 2)
}

func TestMayHoldFloats(t *testing.T) {
	type tree struct {
		Size     int
		Children []*tree
	}
	for typ, want := range map[reflect.Type]bool{
		reflect.TypeFor[tree]():                  false,
		reflect.TypeFor[map[string]bool]():       false,
		reflect.TypeFor[[]byte]():                true,
		reflect.TypeFor[string]():                true,
		reflect.TypeFor[struct{ F []float32 }](): true,
	} {
		if got := mayHoldFloats(typ, map[reflect.Type]bool{}); got != want {
			t.Errorf("%v: got %v", typ, got)
		}
	}
}
