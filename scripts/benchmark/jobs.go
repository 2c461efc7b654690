package main

import (
	"log"
	"os"
	"path/filepath"
)

// A source is a job that only the benchmark runs.
type source struct{ name, text string }

// compile returns the path of the job as a plugin.
func (b *bench) compile(s source) string {
	return b.build(s, filepath.Join(b.bin, "mr"), "build", "-o")
}

// embed returns the path of the source as a program.
func (b *bench) embed(s source) string {
	return b.build(s, "env", "CGO_ENABLED=0", "go", "build", "-o")
}

func (b *bench) build(s source, command ...string) string {
	path := filepath.Join(b.dir, s.name)
	err := os.WriteFile(path+".go", []byte(s.text), 0o666)
	if err == nil {
		err = runIn(filepath.Dir(b.bin), append(command, path, path+".go")) // in the module
	}
	if err != nil {
		log.Fatalf("benchmark: build %s: %v", s.name, err)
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
