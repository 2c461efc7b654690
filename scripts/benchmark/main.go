// Command benchmark generates workloads, runs mr and each installed peer on them
// in turn, checks that the outputs agree, and prints a Markdown table.
//
//	scripts/benchmark.sh [flags] [CONTEST...]
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A bench is the settings of one run.
type bench struct {
	bin, dir  string
	mib, runs int
	seed      uint64
	without   []string
	against   string
	tpch      string
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.bin, "bin", "bin", "the `folder` that scripts/build.sh filled")
	flag.StringVar(&b.dir, "dir", filepath.Join(os.TempDir(), "mr-benchmark"), "the `folder` for outputs, and for inputs, which are kept for the next run")
	flag.IntVar(&b.mib, "mib", 1024, "the size of a workload")
	flag.IntVar(&b.runs, "runs", 5, "how often each contestant runs")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of the workloads")
	flag.StringVar(&b.against, "against", "", "the absolute path of another build's bin `folder`, to run each contest's first contestant from there too")
	flag.StringVar(&b.tpch, "tpch", "", "the absolute path of a `folder` with TPC-H's tables as CSV and Parquet, and its queries as q01.sql and so on")
	without := flag.String("without", "", "`programs` to leave out, such as duckdb,sort")
	generate := flag.String("generate", "", "for the benchmark's own use")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: scripts/benchmark.sh [flags] [CONTEST...]\nContests: %s, and on request %s\n", usual(), onRequest)
		flag.PrintDefaults()
	}
	flag.Parse()
	b.without = strings.Split(*without, ",")

	var err error
	if *generate != "" {
		var d dataset
		if err = json.Unmarshal([]byte(*generate), &d); err == nil {
			err = d.write(filepath.Join(b.dir, d.name()))
		}
	} else {
		err = b.run(flag.Args())
	}
	if err != nil {
		log.Fatal("benchmark: ", err)
	}
}

func (b *bench) run(names []string) (err error) {
	if len(names) == 0 {
		names = usual()
	}
	for _, name := range names {
		if !slices.Contains(slices.Concat(usual(), onRequest), name) || b.runs < 1 || b.mib < 1 {
			flag.Usage()
			os.Exit(2)
		}
	}
	for _, path := range []*string{&b.bin, &b.dir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	for i, name := range names {
		if name != "follow" && (i == 0 || names[i-1] == "follow") { // That contest has a table of its own.
			fmt.Println("| Contest | Contestant | Median | Peak memory | Time, to the first's |")
			fmt.Println("| --- | --- | ---: | ---: | ---: |")
		}
		switch q, isQuery := queries[name]; {
		case isQuery:
			_, err = b.hold(name, b.queryContest(q))
		case name == "follow":
			err = b.follow()
		case name == "tpch":
			err = b.holdTPCH(name, ".csv")
		case name == "tpch-parquet":
			err = b.holdTPCH(name, ".parquet")
		default:
			_, err = b.hold(name, contests[name](b))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// hold lets the contestants take turns, so that a noisy minute harms all alike. It returns the last one's time over
// the first's.
func (b *bench) hold(name string, c contest) (ratio float64, err error) {
	c.entrants = b.admit(name, c.entrants)
	runs := make([][]measurement, len(c.entrants))
	for round := range b.runs * max(c.repeats, 1) {
		var expected []string
		for i, e := range c.entrants {
			if err := b.warm(e.command, c.reads); err != nil {
				return 0, err
			}
			dir := filepath.Join(b.dir, "work", strconv.Itoa(min(i, 1)))
			m, outputs, err := e.run(dir)
			if i == 0 {
				expected = outputs
			}
			if err == nil && round == 0 && e.outputs != "" {
				err = c.check(e, outputs, expected)
			}
			if err == nil && (round > 0 || i > 0) {
				err = os.RemoveAll(dir)
			}
			if err != nil {
				return 0, err
			}
			runs[i] = append(runs[i], m)
		}
	}
	for i, e := range c.entrants {
		m := typical(runs[i])
		if m.size > 0 {
			e.name += fmt.Sprintf(", in %d MiB", m.size>>20)
		}
		ratio = m.wall.Seconds() / typical(runs[0]).wall.Seconds()
		fmt.Printf("| %s | %s | %.3f s | %d MiB | %.2f |\n", name, e.name, m.wall.Seconds(), m.peak>>20, ratio)
		name = ""
	}
	return ratio, os.RemoveAll(filepath.Join(b.dir, "work"))
}

// admit returns the contestants that are installed and wanted, and the first one again from the build of -against.
func (b *bench) admit(name string, entrants []contestant) []contestant {
	entrants = slices.DeleteFunc(entrants, func(e contestant) bool {
		_, err := exec.LookPath(e.command[0])
		if err != nil {
			log.Printf("%s: skipping %s: %v", name, e.name, err)
		}
		return err != nil || slices.Contains(b.without, e.command[0]) || slices.Contains(b.without, e.name)
	})
	if b.against == "" {
		return entrants
	}
	twin := entrants[0]
	twin.name, twin.command = twin.name+", the other build", slices.Clone(twin.command)
	for i, word := range twin.command {
		twin.command[i] = strings.Replace(word, b.bin, b.against, 1)
	}
	return slices.Insert(entrants, 1, twin)
}

// check fails unless a contestant's outputs agree with those of the first.
func (c contest) check(e contestant, outputs, expected []string) error {
	isFirst := slices.Equal(outputs, expected)
	if c.byRows && isFirst {
		return nil
	}
	if c.byRows {
		if err := compareRows(outputs, expected); err != nil {
			return fmt.Errorf("the output of %s is not that of %s: %w", e.name, c.entrants[0].name, err)
		}
		return nil
	}
	got, err := summarize(outputs, c, e.csv)
	if err != nil || got.lines == 0 {
		return fmt.Errorf("%s: %w", e.name, cmp.Or(err, errors.New("there is no output")))
	}
	if c.inputsDiffer || isFirst {
		return nil
	}
	want, err := summarize(expected, c, c.entrants[0].csv)
	if err == nil && !got.agrees(want) {
		err = fmt.Errorf("the output of %s (%d lines) is not that of %s (%d lines)", e.name, got.lines, c.entrants[0].name, want.lines)
	}
	return err
}

// input returns the folder of a dataset. Another process generates it, since a
// child's peak memory is never reported as less than its parent's.
func (b *bench) input(kind string, mib, files int) string {
	return b.generate(dataset{Kind: kind, MiB: mib, Files: files, Seed: b.seed})
}

func (b *bench) generate(d dataset) string {
	dir := filepath.Join(b.dir, d.name())
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	log.Println("generating", dir)
	order, err := json.Marshal(d)
	if err == nil {
		cmd := exec.Command(os.Args[0], "-dir", b.dir, "-generate", string(order))
		cmd.Stderr = os.Stderr
		err = cmd.Run()
	}
	if err != nil {
		log.Fatal("benchmark: ", err)
	}
	return dir
}

// warm reads some files into the page cache, and the generated inputs that a command names.
func (b *bench) warm(command, paths []string) error {
	text := strings.Join(command, " ")
	generated := slices.DeleteFunc(matching(b.dir, "*-seed*/*.txt*"), func(path string) bool {
		return !strings.Contains(text, filepath.Dir(path))
	})
	for _, path := range slices.Concat(paths, generated) {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
