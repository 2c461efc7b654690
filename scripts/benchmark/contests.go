package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A contest is contestants that do the same work. The first is the one to compare with.
type contest struct {
	entrants     []contestant
	byRows       bool     // the outputs are CSV, and are compared row by row
	reads        []string // inputs that are not generated
	ordered      bool     // each output must be one sorted whole
	inputsDiffer bool     // so the outputs do too
	keys         int      // if not 0, the fields after so many are numbers, which may be rounded differently
	repeats      int      // multiplies the runs of a short or close contest
}

// onRequest has the contests that take long, or need more than DuckDB.
var onRequest = strings.Fields(`tpch tpch-parquet to-parquet update-join sql-memory follow
	scale-sort scale-join many-tasks many-reduces wc-spark tiny-spark`)

func usual() []string {
	names := slices.Concat(slices.Sorted(maps.Keys(contests)), slices.Sorted(maps.Keys(queries)))
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(onRequest, name) })
}

var contests = map[string]func(*bench) contest{
	"wc": func(b *bench) contest {
		text := b.input("text", b.mib, 8)
		ours := b.atBothBudgets(b.plugin("wc"), text)
		return contest{entrants: append(ours, b.mapAlone("wc", "int64", text), duckDBWords(text))}
	},
	"logsum": func(b *bench) contest {
		logs := b.input("logs", b.mib, 8)
		ours := b.atBothBudgets(b.plugin("logsum"), logs)
		return contest{entrants: append(ours, b.mapAlone("logsum", "int64", logs), duckDBLogs(logs))}
	},
	"sort": func(b *bench) contest {
		records := b.input("records", b.mib, 8)
		ours := b.atBothBudgets("-sorted", b.plugin("sort"), records)
		floor := b.copyTwice("floor: two plain copies", records)
		return contest{ordered: true, entrants: append(ours, floor, gnuSort(records), duckDBSort(records))}
	},
	"gzip-8": func(b *bench) contest { return b.gzipped(8) },
	"steps": func(b *bench) contest {
		c := contest{repeats: 4}
		for _, steps := range []string{"20", "1"} {
			c.entrants = append(c.entrants, contestant{
				name: "a chain of " + steps, outputs: "out/mr-out-*",
				before:  []string{"sh", "-c", "echo word 1 >in"},
				command: []string{filepath.Join(b.bin, "chain"), steps, "in", "out"},
			})
		}
		return c
	},
	"many-tasks": func(b *bench) contest {
		c := contest{inputsDiffer: true}
		for _, files := range []int{40_000, 400_000} {
			name := fmt.Sprintf("%d maps of one line", files)
			c.entrants = append(c.entrants, b.mr(name, b.plugin("classicwc"), b.input("text", 0, files)))
		}
		return c
	},
	"many-reduces": func(b *bench) contest {
		c := contest{inputsDiffer: true}
		for _, mib := range []int{max(b.mib/8, 1), b.mib} {
			entrant := b.mr(fmt.Sprintf("%d MiB in one map", mib), "-memory", "2MiB", "-reduces", "1000", "-split", "1T",
				b.plugin("sort"), b.input("records", mib, 1))
			c.entrants = append(c.entrants, entrant)
		}
		return c
	},
	"tiny": func(b *bench) contest {
		return contest{repeats: 5, entrants: []contestant{b.mr("wc from cached source, 3 lines", "wc", b.input("text", 0, 3))}}
	},
	"struct-csv":  func(b *bench) contest { return b.jobContest(tableJob, queries["q3"]) },
	"struct-json": func(b *bench) contest { return b.jobContest(eventsJob, queries["json"]) },
	"layout":      (*bench).layoutContest,
	"pattern":     (*bench).patternContest,
	"logfmt":      func(b *bench) contest { return b.levels("logfmt", "level", `level=(\w+)`) },
	"syslog":      func(b *bench) contest { return b.levels("syslog", "program", `^.{16}\S+ ([^[:]+)`) },
	"to-parquet":  (*bench).toParquet,
	"update-join": (*bench).updates,
	"scale-join":  (*bench).tenfoldJoin,
	"sql-memory":  (*bench).sqlMemory,

	"scale-sort": func(b *bench) contest {
		c := b.tenfold("records", "-sorted", b.plugin("sort"))
		for _, times := range []int{1, 10} {
			name := fmt.Sprintf("two plain copies of %d MiB", times*b.mib)
			c.entrants = append(c.entrants, b.copyTwice(name, b.input("records", times*b.mib, times*8)))
		}
		return c
	},
	"wc-spark":   func(b *bench) contest { return b.hereAndOnSpark(b.plugin("wc"), b.input("text", b.mib, 8)) },
	"tiny-spark": func(b *bench) contest { return b.hereAndOnSpark(b.plugin("wc"), b.input("text", 0, 3)) },
}

func (b *bench) plugin(name string) string { return filepath.Join(b.bin, name+".so") }

func (b *bench) mr(name string, args ...string) contestant {
	command := append([]string{filepath.Join(b.bin, "mr"), "run", "-workers", "2"}, args...)
	return contestant{name: name, command: command, outputs: "mr-output/mr-out-*"}
}

func (b *bench) atBothBudgets(args ...string) []contestant {
	return []contestant{b.mr("mr", args...), b.mr("mr -memory 32MiB", append([]string{"-memory", "32MiB"}, args...)...)}
}

func (b *bench) gzipped(files int) contest {
	logs := b.generate(dataset{Kind: "logs", MiB: b.mib, Files: files, Seed: b.seed, Gzip: true})
	return contest{entrants: []contestant{b.mr("mr", b.plugin("logsum"), logs), duckDBLogs(logs)}}
}

func (b *bench) hereAndOnSpark(args ...string) contest {
	onSpark := b.mr("mr -spark local[2]")
	onSpark.command = append([]string{onSpark.command[0], "run", "-spark", "local[2]",
		"-spark-conf", "spark.ui.enabled=false", "-spark-conf", "spark.driver.host=127.0.0.1"}, args...)
	return contest{ordered: slices.Contains(args, "-sorted"), entrants: []contestant{b.mr("mr", args...), onSpark}}
}

func (b *bench) tenfold(kind string, args ...string) contest {
	c := contest{inputsDiffer: true, ordered: slices.Contains(args, "-sorted")}
	for _, times := range []int{1, 10} {
		withInput := append(slices.Clone(args), b.input(kind, times*b.mib, times*8))
		c.entrants = append(c.entrants, b.mr(fmt.Sprintf("%d MiB", times*b.mib), withInput...))
	}
	return c
}

func filesOf(dir string) []string {
	files, _ := filepath.Glob(filepath.Join(dir, "*.txt"))
	return files
}

// tenfoldJoin joins a table with itself by a column that is nearly unique, in too little memory for either side.
func (b *bench) tenfoldJoin() contest {
	c := contest{inputsDiffer: true}
	for _, mib := range []int{max(b.mib/16, 1), 10 * max(b.mib/16, 1)} {
		table := sqlString(b.input("table", mib, 1))
		text := fmt.Sprintf("select count(*), sum(a.v1 * b.v2) from %s a join %[1]s b using (v3)", table)
		c.entrants = append(c.entrants, b.sql(fmt.Sprintf("%d MiB", mib), "-memory", "16MiB", text))
	}
	return c
}
