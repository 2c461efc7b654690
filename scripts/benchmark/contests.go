package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"
)

// A contest is contestants that do the same work. The first is the one to compare with.
type contest struct {
	entrants     []contestant
	ordered      bool // each output must be one sorted whole
	inputsDiffer bool // so the outputs do too
	keys         int  // if not 0, the fields after so many are numbers, which may be rounded differently
	repeats      int  // multiplies the runs of a short or close contest
}

var (
	usual = []string{"wc", "logsum", "sort", "gzip-8", "gzip-1", "classicwc", "cat", "one-file", "cores", "tiny", "steps", "tasks", "watch", "typed", "library", "struct-csv", "struct-json", "quoted",
		"q1", "q2", "q3", "q4", "q5", "q6", "q10", "json", "access", "other"}
	onRequest = []string{"update-query", "update-logsum", "many-tasks", "many-reduces", "sql-memory", "scale-wc", "scale-sort", "scale-csv", "wc-spark", "sort-spark", "tiny-spark"}
)

var contests = map[string]func(*bench) contest{
	"wc": func(b *bench) contest {
		text := b.input("text", b.mib, 8)
		return contest{entrants: append(b.atBothBudgets(b.plugin("wc"), text), b.mapAlone("wc", "int64", text), duckDBWords(text), sparkWords(text))}
	},
	"logsum": func(b *bench) contest {
		logs := b.input("logs", b.mib, 8)
		return contest{entrants: append(b.atBothBudgets(b.plugin("logsum"), logs), b.mapAlone("logsum", "int64", logs), duckDBLogs(logs), mawkLogs(logs), sparkLogs(logs))}
	},
	"sort": func(b *bench) contest {
		records := b.input("records", b.mib, 8)
		ours := b.atBothBudgets("-sorted", b.plugin("sort"), records)
		return contest{ordered: true, entrants: append(ours, b.copyTwice("floor: two plain copies", records), duckDBSort(records), gnuSort(records), sparkSort(records))}
	},
	"gzip-8": func(b *bench) contest { return b.gzipped(8) },
	"gzip-1": func(b *bench) contest { return b.gzipped(1) },
	"update-logsum": func(b *bench) contest {
		return b.updates(func(name string, args ...string) contestant { return b.mr(name, withJob(b.plugin("logsum"), args)...) })
	},
	"update-query": func(b *bench) contest {
		const text = "select substr(time, 12, 5), status, count(*), sum(bytes) group by all"
		return b.updates(func(name string, args ...string) contestant { return b.sql(name, withJob(text, args)...) })
	},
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
			c.entrants = append(c.entrants, b.mr(fmt.Sprintf("%d maps of one line", files), b.plugin("classicwc"), b.input("text", 0, files)))
		}
		return c
	},
	"many-reduces": func(b *bench) contest {
		c := contest{inputsDiffer: true}
		for _, mib := range []int{max(b.mib/8, 1), b.mib} {
			c.entrants = append(c.entrants, b.mr(fmt.Sprintf("%d MiB in one map", mib), "-memory", "2MiB", "-reduces", "1000", "-split", "1T", b.plugin("sort"), b.input("records", mib, 1)))
		}
		return c
	},
	"classicwc": func(b *bench) contest {
		text := b.input("text", max(b.mib/8, 1), 8)
		sequential := append([]string{filepath.Join(b.bin, "mrsequential"), b.plugin("classicwc")}, filesOf(text)...)
		return contest{entrants: []contestant{b.mr("mr", b.plugin("classicwc"), text), {name: "mrsequential", command: sequential, outputs: "mr-out-0"}}}
	},
	"cat": func(b *bench) contest {
		records := b.input("records", b.mib, 8)
		return contest{ordered: true, entrants: append(b.atBothBudgets("-sorted", "-mapper", "cat", records), gnuSort(records))}
	},
	"one-file": func(b *bench) contest {
		return contest{inputsDiffer: true, entrants: []contestant{
			b.mr("wc, 8 files", b.plugin("wc"), b.input("text", b.mib, 8)), b.mr("wc, 1 file", b.plugin("wc"), b.input("text", b.mib, 1)),
		}}
	},
	"cores": func(b *bench) contest {
		text := b.input("text", b.mib, 8)
		one := b.mr("wc, 1 worker on 1 core", "-workers", "1", b.plugin("wc"), text)
		one.command = append([]string{"taskset", "-c", "0"}, one.command...)
		return contest{entrants: []contestant{b.mr("wc, 2 workers", b.plugin("wc"), text), one}}
	},
	"tiny": func(b *bench) contest {
		return contest{repeats: 5, entrants: []contestant{b.mr("wc from cached source, 3 lines", "wc", b.input("text", 0, 3))}}
	},
	"tasks": func(b *bench) contest {
		c := contest{inputsDiffer: true}
		for _, files := range []int{10_000, 1000, 40_000} {
			c.entrants = append(c.entrants, b.mr(fmt.Sprintf("%d maps of one line", files), b.plugin("classicwc"), b.input("text", 0, files)))
		}
		return c
	},
	"watch": func(b *bench) contest {
		text, address := b.input("text", b.mib, 8), freeAddress()
		watched := b.mr("wc, page fetched each second", "-http", address, b.plugin("wc"), text)
		watched.alongside = func(done <-chan struct{}) { poll("http://"+address+"/", done) }
		return contest{repeats: 3, entrants: []contestant{b.mr("wc, -quiet", "-quiet", b.plugin("wc"), text), watched}}
	},
	"typed": func(b *bench) contest {
		logs := b.input("logs", b.mib, 8)
		return contest{inputsDiffer: true, entrants: []contestant{
			b.mr("logsum: one int64", b.plugin("logsum"), logs), b.mr("count, sum and maximum in a struct", b.compile(logStats), logs),
			b.mr("a slice and a map", b.compile(logLists), logs), b.mr("the same, -memory 32MiB", "-memory", "32MiB", b.compile(logLists), logs),
		}}
	},
	"library": func(b *bench) contest {
		logs := b.input("logs", b.mib, 8)
		embedded := contestant{name: "mr.Run, no cgo; both workers", command: []string{b.embed(logProgram), logs}, outputs: "mr-output/mr-out-*"}
		return contest{repeats: 3, entrants: []contestant{b.mr("mr run logsum", b.plugin("logsum"), logs), embedded}}
	},
	"struct-csv": func(b *bench) contest {
		return b.againstPeers(queries["q3"], b.mr("mr", b.compile(tableJob), b.inputOf("table")))
	},
	"struct-json": func(b *bench) contest {
		return b.againstPeers(queries["json"], b.mr("mr", b.compile(eventsJob), b.inputOf("events")))
	},
	"quoted": func(b *bench) contest {
		args := []string{b.compile(tableJob), b.inputOf("quoted")}
		one := b.mr("1 worker on 1 core", append([]string{"-workers", "1"}, args...)...)
		one.command = append([]string{"taskset", "-c", "0"}, one.command...)
		return contest{entrants: []contestant{b.mr("a line break in every row, 2 workers", args...), one}}
	},
	"q1": sqlContest("q1"), "q2": sqlContest("q2"), "q3": sqlContest("q3"), "q4": sqlContest("q4"), "q5": sqlContest("q5"),
	"q6": sqlContest("q6"), "q10": sqlContest("q10"), "json": sqlContest("json"), "other": sqlContest("other"),
	"access": func(b *bench) contest {
		logs := b.input("logs", b.mib, 8)
		return contest{keys: 1, entrants: []contestant{b.sql("mr sql", "select client, sum(bytes) group by client order by client", logs), duckDBLogs(logs)}}
	},
	"sql-memory": (*bench).sqlMemory,

	"scale-csv": func(b *bench) contest { return b.tenfold("quoted", b.compile(tableJob)) },
	"scale-wc":  func(b *bench) contest { return b.tenfold("text", b.plugin("wc")) },
	"scale-sort": func(b *bench) contest {
		c := b.tenfold("records", "-sorted", b.plugin("sort"))
		for _, times := range []int{1, 10} {
			c.entrants = append(c.entrants, b.copyTwice(fmt.Sprintf("two plain copies of %d MiB", times*b.mib), b.input("records", times*b.mib, times*8)))
		}
		return c
	},
	"wc-spark":   func(b *bench) contest { return b.hereAndOnSpark(b.plugin("wc"), b.input("text", b.mib, 8)) },
	"tiny-spark": func(b *bench) contest { return b.hereAndOnSpark(b.plugin("wc"), b.input("text", 0, 3)) },
	"sort-spark": func(b *bench) contest {
		return b.hereAndOnSpark("-sorted", b.plugin("sort"), b.input("records", b.mib, 8))
	},
}

func (b *bench) plugin(name string) string { return filepath.Join(b.bin, name+".so") }

func (b *bench) mr(name string, args ...string) contestant {
	return contestant{name: name, command: append([]string{filepath.Join(b.bin, "mr"), "run", "-workers", "2"}, args...), outputs: "mr-output/mr-out-*"}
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
	onSpark.command = append([]string{onSpark.command[0], "run", "-spark", "local[2]", "-spark-conf", "spark.ui.enabled=false", "-spark-conf", "spark.driver.host=127.0.0.1"}, args...)
	return contest{ordered: slices.Contains(args, "-sorted"), entrants: []contestant{b.mr("mr", args...), onSpark}}
}

func (b *bench) tenfold(kind string, args ...string) contest {
	c := contest{inputsDiffer: true, ordered: slices.Contains(args, "-sorted")}
	for _, times := range []int{1, 10} {
		c.entrants = append(c.entrants, b.mr(fmt.Sprintf("%d MiB", times*b.mib), append(slices.Clone(args), b.input(kind, times*b.mib, times*8))...))
	}
	return c
}

func filesOf(dir string) []string {
	files, _ := filepath.Glob(filepath.Join(dir, "*.txt"))
	return files
}

func freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal("benchmark: ", err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// poll fetches a page as often as the page itself does.
func poll(url string, done <-chan struct{}) {
	for fetched := false; ; {
		select {
		case <-done:
			if !fetched {
				log.Println("watch: the job ended before its page was fetched")
			}
			return
		case <-time.After(time.Second):
		}
		if response, err := http.Get(url); err == nil {
			_, err = io.Copy(io.Discard, response.Body)
			fetched = response.Body.Close() == nil && err == nil || fetched
		}
	}
}
