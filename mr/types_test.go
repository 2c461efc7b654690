package mr_test

import (
	"fmt"
	"iter"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mapreduce/mr"
	"mapreduce/mr/internal/jobs/codec/codectest"
)

// input returns options that read the text, in a folder of the test's own.
func input(t *testing.T, text string) mr.Options {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "in"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return mr.Options{Inputs: []string{filepath.Join(dir, "in")}, Output: filepath.Join(dir, "out"), Overwrite: true, Reduces: 2}
}

// printed returns the job's output, or else its error.
func printed[K, V any](t *testing.T, job *mr.Job[K, V], options mr.Options) string {
	var out strings.Builder
	options.Stdout = &out
	if _, err := mr.Run(t.Context(), job, options); err != nil {
		return "error: " + err.Error()
	}
	return out.String()
}

func numbers(n int) (text string) {
	for i := range n {
		text += strconv.Itoa(i) + "\n"
	}
	return text
}

func drawn[V any](seed int) *V {
	value := new(V)
	codectest.Fill(rand.New(rand.NewPCG(uint64(seed), 1)), reflect.ValueOf(value).Elem())
	return value
}

// checkValues sends a random value for each line through the engine, at a random size of split and memory.
// A Combine that keeps the later value must leave each key with its last one.
func checkValues[V any](t *testing.T) {
	t.Run(reflect.TypeFor[V]().String(), func(t *testing.T) {
		t.Parallel()
		const lines, keys = 300, 70
		spills := int64(0)
		for seed := range uint64(4) {
			r, combines := rand.New(rand.NewPCG(seed, 2)), seed%2 == 0
			job := mr.NewJob(func(_, line string, emit func(int, V)) {
				n, _ := strconv.Atoi(line)
				emit(n%keys-keys/2, *drawn[V](n))
			})
			if combines {
				job.Combine = func(_, later V) V { return later }
			}
			job.Reduce = mr.ReduceAll(func(_ int, values []V) string { return codectest.Dump(&values) })
			var want, got strings.Builder
			for key := range keys {
				var values []V
				for n := key; n < lines; n += keys {
					if !combines || n+keys >= lines {
						values = append(values, *drawn[V](n))
					}
				}
				fmt.Fprintln(&want, key-keys/2, codectest.Dump(&values))
			}
			options := input(t, numbers(lines))
			options.Split, options.Memory, options.Sorted, options.Stdout = 100+r.Int64N(2000), 4096<<(seed/2*r.Uint64N(8)), r.IntN(2) == 0, &got
			summary, err := mr.Run(t.Context(), job, options)
			if spills += summary.Counters["mr.spills"]; err != nil || got.String() != want.String() {
				t.Fatalf("seed %d: %v\n got %.2000s\nwant %.2000s", seed, err, &got, &want)
			}
		}
		if spills == 0 {
			t.Error("nothing was spilled")
		}
	})
}

func TestValuesSurviveSpillsAndMerges(t *testing.T) {
	type (
		count   int64
		degrees float64
		label   string
	)
	checkValues[codectest.Everything](t)
	checkValues[codectest.Flat](t)
	checkValues[[600]int64](t) // too large for the least memory
	checkValues[[]byte](t)
	checkValues[*string](t)
	checkValues[time.Time](t)
	checkValues[uint64](t)
	checkValues[float32](t)
	checkValues[bool](t)
	checkValues[struct{}](t)
	checkValues[count](t)
	checkValues[degrees](t)
	checkValues[label](t)
}

func TestEmitCopiesWhatItIsGiven(t *testing.T) {
	job := mr.NewJob(func(_, line string, emit func(string, []byte)) {
		buf := []byte(line)
		emit("k", buf)
		clear(buf)
	})
	if got := printed(t, job, input(t, "a\nb\n")); got != "k a\nk b\n" {
		t.Errorf("got %q", got)
	}
}

func TestRowsInEachFormat(t *testing.T) {
	type key struct {
		Name string `json:"name"`
		N    int    `mr:"Order ID,desc"`
	}
	type value struct {
		Tags []string
		At   *time.Time
		Note string
	}
	job := mr.NewJob(func(_, line string, emit func(key, value)) {
		emit(key{line, -1}, value{[]string{"x", "y"}, nil, "=1+1"})
		emit(key{line, 2}, value{nil, new(time.Unix(0, 0).UTC()), ""})
	})
	for format, want := range map[string]string{
		"text":  "a 2 null 1970-01-01T00:00:00Z \n" + `a -1 ["x","y"]  =1+1` + "\n",
		"tsv":   "a\t2\tnull\t1970-01-01T00:00:00Z\t\na\t-1\t[\"x\",\"y\"]\t\t=1+1\n",
		"value": "null 1970-01-01T00:00:00Z \n" + `["x","y"]  =1+1` + "\n",
		"csv":   "name,Order ID,Tags,At,Note\na,2,null,1970-01-01T00:00:00Z,\n" + `a,-1,"[""x"",""y""]",,=1+1` + "\n",
		"excel": "\ufeffname,Order ID,Tags,At,Note\r\na,2,null,1970-01-01T00:00:00Z,\r\n" + `a,-1,"[""x"",""y""]",,'=1+1` + "\r\n",
		"jsonl": `{"Key":{"name":"a","Order ID":2},"Value":{"Tags":null,"At":"1970-01-01T00:00:00Z","Note":""}}` + "\n" +
			`{"Key":{"name":"a","Order ID":-1},"Value":{"Tags":["x","y"],"At":null,"Note":"=1+1"}}` + "\n",
	} {
		options := input(t, "a\n")
		if options.Format = format; printed(t, job, options) != want {
			t.Errorf("%s gives %q", format, printed(t, job, options))
		}
	}
	options := input(t, "a\tb\n")
	if options.Format = "tsv"; !strings.Contains(printed(t, job, options), `the field "a\tb" has a tab`) {
		t.Errorf("a tab gives %q", printed(t, job, options))
	}
	options.Format, options.Reduces, options.MapOnly = "value", 0, true
	if got := printed(t, job, options); !strings.HasPrefix(got, `["x","y"]  =1+1`+"\nnull") {
		t.Errorf("a map-only job gives %q", got)
	}
}

func TestALimitKeepsTheFirstRows(t *testing.T) {
	job := mr.NewJob(func(_, line string, emit func(int, int)) {
		n, _ := strconv.Atoi(line)
		emit(-(n * 7919 % 500), 1)
	})
	job.Combine = func(a, b int) int { return a + b }
	options := input(t, numbers(2000))
	options.Limit, options.Split, options.Memory = 3, 3000, 8192
	if got := printed(t, job, options); got != "-499 4\n-498 4\n-497 4\n" {
		t.Errorf("got %q", got)
	}
	// This Reduce gives no row for most keys, so the maps may drop none.
	job.Reduce = mr.ReduceEach(func(key int, counts iter.Seq[int], emit func(int)) {
		if key%100 == 0 {
			emit(slices.Collect(counts)[0])
		}
	})
	files, _ := filepath.Glob(options.Output + "/mr-out-*")
	if got := printed(t, job, options); got != "-400 4\n-300 4\n-200 4\n" || len(files) != 1 {
		t.Errorf("got %q in %d files", got, len(files))
	}
}

func TestPartitionTakesTheGroup(t *testing.T) {
	job := mr.NewJob(func(_, line string, emit func(float64, string)) {
		x, _ := strconv.ParseFloat(line, 64)
		emit(x, line)
	})
	job.Group = mr.GroupBy(func(x float64) bool { return x >= 0 })
	job.Partition = mr.PartitionBy(func(positive bool, _ int) int { return map[bool]int{true: 1}[positive] })
	job.Reduce = mr.ReduceAll(func(_ bool, lines []string) []string { return lines })
	options := input(t, "10\n-0\n-1\n9\n0\n-2.5\n")
	printed(t, job, options)
	if second, err := os.ReadFile(options.Output + "/mr-out-1"); string(second) != `true ["-0","0","9","10"]`+"\n" {
		t.Errorf("got %q (%v)", second, err)
	}
}

func refusal[K, V any](t *testing.T, change func(*mr.Job[K, V])) string {
	job := mr.NewJob(func(string, string, func(K, V)) { t.Error("a task ran") })
	change(job)
	return printed(t, job, input(t, "a\n"))
}

func TestTypesThatWouldLoseDataAreRefused(t *testing.T) {
	type hidden struct{ Shown, secret int }
	type loose struct{ Inner struct{ Any fmt.Stringer } }
	type listKey struct{ Parts []string }
	type typo struct {
		N int `mr:",dsec"`
	}
	_ = hidden{}.secret
	for got, want := range map[string]string{
		refusal(t, func(*mr.Job[string, hidden]) {}):                                                                         "the value that Map emits: the field mr_test.hidden.secret is unexported",
		refusal(t, func(*mr.Job[hidden, int]) {}):                                                                            "the key that Map emits: the field mr_test.hidden.secret",
		refusal(t, func(*mr.Job[string, []loose]) {}):                                                                        "Inner.Any is of type fmt.Stringer",
		refusal(t, func(*mr.Job[string, func()]) {}):                                                                         "is of type func()",
		refusal(t, func(*mr.Job[string, map[string]chan int]) {}):                                                            "is of type chan int",
		refusal(t, func(*mr.Job[string, *big.Int]) {}):                                                                       "big.Int.neg is unexported",
		refusal(t, func(*mr.Job[string, map[*int]int]) {}):                                                                   "keys hold pointers",
		refusal(t, func(*mr.Job[listKey, int]) {}):                                                                           "the field mr_test.listKey.Parts, a []string, has no order",
		refusal(t, func(*mr.Job[typo, int]) {}):                                                                              `the option "dsec"`,
		refusal(t, func(j *mr.Job[string, int]) { *j = *new(mr.Job[string, int]) }):                                          "Map is a nil function",
		refusal(t, func(j *mr.Job[string, int]) { j.Reduce = mr.ReduceAll(func(string, []int) hidden { return hidden{} }) }): "the result of Reduce: the field",
		refusal(t, func(j *mr.Job[string, int]) { j.Reduce = mr.ReduceAll(func(int, []int) int { return 0 }) }):              "func Reduce(key string, values []int) O",
		refusal(t, func(j *mr.Job[string, int]) { j.Group = mr.GroupBy(func(int) int { return 0 }) }):                        "func Group(key string) G",
		refusal(t, func(j *mr.Job[string, int]) { j.Partition = mr.PartitionBy(func(_, _ int) int { return 0 }) }):           "func Partition(key string, n int) int",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAValueThatHoldsItselfFailsTheJob(t *testing.T) {
	type ring struct{ Next *ring }
	job := mr.NewJob(func(_, line string, emit func(string, ring)) {
		r := &ring{}
		r.Next = r
		emit(line, *r)
	})
	if got := printed(t, job, input(t, "a\n")); !strings.Contains(got, "does it point to itself?") {
		t.Errorf("got %.300q", got)
	}
}
