package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mapreduce/mrapps"
)

// A source is a job that only the benchmark runs.
type source struct{ name, text string }

// likeLogsum returns logsum with some of its text replaced, so that the two differ in nothing else.
func likeLogsum(name string, replacements ...string) source {
	text, _ := mrapps.Source("logsum")
	for pair := range slices.Chunk(replacements, 2) {
		if !strings.Contains(text, pair[0]) {
			log.Fatalf("benchmark: logsum no longer has %q", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return source{name, text}
}

const logsumCombine = "func Combine(a, b int64) int64 { return a + b }"

var (
	logStats = likeLogsum("logstats", "func(string, int64)) {", "func(string, Stats)) {", "emit(client, bytes)", "emit(client, Stats{1, bytes, bytes})", logsumCombine, `
		type Stats struct{ Count, Sum, Max int64 }
		func Combine(a, b Stats) Stats { return Stats{a.Count + b.Count, a.Sum + b.Sum, max(a.Max, b.Max)} }`)

	logLists = likeLogsum("loglists", "func(string, int64)) {", "func(string, Sizes)) {",
		"emit(client, bytes)", "emit(client, Sizes{[]int64{bytes}, map[int64]int{bytes / 10_000: 1}})", logsumCombine, `
		type Sizes struct {
			Last      []int64
			Histogram map[int64]int
		}
		func Combine(a, b Sizes) Sizes {
			for bucket, n := range b.Histogram {
				a.Histogram[bucket] += n
			}
			all := append(a.Last, b.Last...)
			return Sizes{all[max(len(all)-3, 0):], a.Histogram}
		}`)

	logProgram = likeLogsum("logprogram", "import (", `import ("context"; "os"; "mapreduce/mr"`, "func main() {}", `
		func main() {
			job := mr.NewJob(Map)
			job.Combine = Combine
			if _, err := mr.Run(context.Background(), job, mr.Options{Inputs: os.Args[1:], Workers: 2}); err != nil {
				panic(err)
			}
		}`)
)

// compile returns the path of the job as a plugin.
func (b *bench) compile(s source) string {
	return b.build(s, filepath.Join(b.bin, "mr"), "build", "-o")
}

// embed returns the path of a program that has the engine in it.
func (b *bench) embed(s source) string {
	return b.build(s, "env", "CGO_ENABLED=0", "go", "build", "-o")
}

func (b *bench) build(s source, command ...string) string {
	path := filepath.Join(b.dir, s.name)
	if err := os.WriteFile(path+".go", []byte(s.text), 0o666); err != nil {
		log.Fatal("benchmark: ", err)
	}
	cmd := exec.Command(command[0], append(command[1:], path, path+".go")...)
	cmd.Dir = filepath.Dir(b.bin) // in the module
	if said, err := cmd.CombinedOutput(); err != nil {
		log.Fatalf("benchmark: build %s: %v\n%s", s.name, err, said)
	}
	return path
}

var (
	tableJob = source{"tablejob", `package main
		type Row struct { ID3 string; V1 int64; V3 float64 }
		type Sums struct { Count, V1 int64; V3 float64 }
		type Result struct { V1 int64; V3 float64 }
		func Map(_ string, r Row, emit func(string, Sums)) { emit(r.ID3, Sums{1, r.V1, r.V3}) }
		func Combine(a, b Sums) Sums { return Sums{a.Count + b.Count, a.V1 + b.V1, a.V3 + b.V3} }
		func Reduce(_ string, s []Sums) Result { return Result{s[0].V1, s[0].V3 / float64(s[0].Count)} }`}

	eventsJob = source{"eventsjob", `package main
		type Event struct { User struct{ Country string }; MS int64 }
		type Sums struct{ Count, MS int64 }
		func Map(_ string, e Event, emit func(string, Sums)) { emit(e.User.Country, Sums{1, e.MS}) }
		func Combine(a, b Sums) Sums { return Sums{a.Count + b.Count, a.MS + b.MS} }`}
)
