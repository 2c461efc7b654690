package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// eachOption visits every field of some options that is no struct, after giving it alone a value.
func eachOption(t *testing.T, options reflect.Value, visit func(reflect.StructField)) {
	for field, value := range options.Fields() {
		switch value.Kind() {
		case reflect.Struct:
			eachOption(t, value, visit)
			continue
		case reflect.Bool:
			value.SetBool(true)
		case reflect.String:
			value.SetString("x")
		case reflect.Int, reflect.Int64:
			value.SetInt(7)
		case reflect.Uint8:
			value.SetUint(7)
		case reflect.Slice:
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		case reflect.Map:
			value.Set(reflect.ValueOf(map[string]string{"name": ""}))
		default:
			t.Fatalf("this test cannot set the option %s", field.Name)
		}
		visit(field)
		value.SetZero()
	}
}

func TestEveryOptionIsInTheFingerprintOrDeclaredHarmless(t *testing.T) {
	var options Options
	var harmless []string
	flags := map[string]bool{}
	eachOption(t, reflect.ValueOf(&options).Elem(), func(field reflect.StructField) {
		if field.Tag.Get("harmless") != "" {
			harmless = append(harmless, field.Name)
			return
		}
		flag := field.Tag.Get("flag")
		named := func(name string) bool { return strings.Fields(name)[0] == flag }
		if fingerprint := options.Fingerprint(nil); flags[flag] || !slices.ContainsFunc(slices.Collect(maps.Keys(fingerprint)), named) {
			t.Errorf("the option %s has no flag of its own in the fingerprint %v", field.Name, fingerprint)
		}
		flags[flag] = true
	})
	// To call an option harmless takes a change here too.
	if want := []string{"SkipBad", "OneMap", "AnyParts", "Workers"}; !slices.Equal(harmless, want) {
		t.Errorf("the harmless options are %v, want %v", harmless, want)
	}
}

func TestTheFingerprintIsWrittenAsReleasesStoredIt(t *testing.T) {
	options := Options{Options: task.Options{
		Reduces: AutoReduces, Format: output.CSV, Params: map[string]string{"k": "v"}, Defines: map[string]string{"a.b": "c"},
		Reading: input.Options{Ends: lines.OnlyLF, RecordOptions: input.RecordOptions{Delimiter: ';', Columns: []string{"a", "b"}}},
	}}
	const want = `map[-D a.b:"c" -columns:["a" "b"] -delim:59 -format:csv -newline:true -param "k":"v" -reduces:10]`
	if got := fmt.Sprint(options.Fingerprint(nil)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWorkersMoveTheCutsOnlyWhereTheResultCannotShowThem(t *testing.T) {
	files := []input.File{{Size: 1 << 30}}
	for name, c := range map[string]struct {
		traits  job.Traits
		reduces int
		moves   bool
	}{
		"a plain job": {job.Traits{}, 1, true}, "a map-only job": {job.Traits{}, 0, false},
		"a command": {job.Traits{Input: job.Input{SeesCuts: true}}, 1, false}, "a sum of floats": {job.Traits{Shuffle: job.Shuffle{Rounds: true}}, 1, false},
	} {
		maps := func(workers int) int {
			p, err := Options{Options: task.Options{Reduces: c.reduces}, Workers: workers}.Make(c.traits, files, false)
			if err != nil {
				t.Fatal(err)
			}
			return len(p.Maps)
		}
		if few, many := maps(2), maps(64); (few != many) != c.moves {
			t.Errorf("%s has %d maps for 2 workers, and %d for 64", name, few, many)
		}
	}
}
