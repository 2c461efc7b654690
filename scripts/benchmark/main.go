// Command benchmark generates workloads, runs mr and each installed peer on them
// in turn, checks that the outputs agree, and prints a Markdown table.
//
//	scripts/benchmark.sh [flags] [CONTEST...]
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A bench is the settings of one run.
type bench struct {
	bin, dir  string
	mib, runs int
	seed      uint64
	without   []string
	against   string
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
	without := flag.String("without", "", "`programs` to leave out, such as spark-sql,mawk")
	generate := flag.String("generate", "", "for the benchmark's own use")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: scripts/benchmark.sh [flags] [CONTEST...]\nContests: %s, and on request %s; or alone, %s\n", usual, onRequest, simulated)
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
		names = usual
	}
	for _, name := range names {
		if contests[name] == nil && !slices.Equal(names, []string{simulated}) || b.runs < 1 || b.mib < 1 {
			flag.Usage()
			os.Exit(2)
		}
	}
	for _, path := range []*string{&b.bin, &b.dir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if slices.Equal(names, []string{simulated}) {
		return b.simulate()
	}
	fmt.Println("| Contest | Contestant | Median | Peak memory | Time, to the first's |\n| --- | --- | ---: | ---: | ---: |")
	for _, name := range names {
		if err := b.hold(name, contests[name](b)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// hold lets the contestants take turns, so that a noisy minute harms all alike.
func (b *bench) hold(name string, c contest) error {
	c.entrants = slices.DeleteFunc(c.entrants, func(e contestant) bool {
		_, err := exec.LookPath(e.command[0])
		if err == nil && e.probe != nil {
			err = exec.Command(e.probe[0], e.probe[1:]...).Run()
		}
		if err != nil {
			log.Printf("%s: skipping %s: %v", name, e.name, err)
		}
		return err != nil || slices.Contains(b.without, e.command[0]) || slices.Contains(b.without, e.name)
	})
	if b.against != "" {
		twin := c.entrants[0]
		twin.name, twin.command = twin.name+", the other build", slices.Clone(twin.command)
		for i, word := range twin.command {
			twin.command[i] = strings.Replace(word, b.bin, b.against, 1)
		}
		c.entrants = slices.Insert(c.entrants, 1, twin)
	}
	runs := make([][]measurement, len(c.entrants))
	for range b.runs * max(c.repeats, 1) {
		var expected answer
		for i, e := range c.entrants {
			if err := b.warm(e.command); err != nil {
				return err
			}
			m, got, err := e.run(filepath.Join(b.dir, "work"), c)
			if err != nil {
				return err
			}
			if i == 0 {
				expected = got
			} else if !got.agrees(expected) && !c.inputsDiffer && e.outputs != "" {
				return fmt.Errorf("the output of %s (%d lines) is not that of %s (%d lines)", e.name, got.lines, c.entrants[0].name, expected.lines)
			}
			runs[i] = append(runs[i], m)
		}
	}
	for i, e := range c.entrants {
		m := typical(runs[i])
		fmt.Printf("| %s | %s | %.3f s | %d MiB | %.2f |\n", name, e.name, m.wall.Seconds(), m.peak>>20, m.wall.Seconds()/typical(runs[0]).wall.Seconds())
		name = ""
	}
	return nil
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

// warm reads the inputs that a command names into the page cache.
func (b *bench) warm(command []string) error {
	paths, _ := filepath.Glob(filepath.Join(b.dir, "*-seed*", "*.txt*"))
	text := strings.Join(command, " ")
	for _, path := range paths {
		if !strings.Contains(text, filepath.Dir(path)) {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		if file.Close(); err != nil {
			return err
		}
	}
	return nil
}
