package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var tpchTables = strings.Fields("customer lineitem nation orders part partsupp region supplier")

var errNoTPCH = errors.New("name the folder of TPC-H's tables and queries with -tpch")

// holdTPCH holds a contest for each of TPC-H's queries, on the tables with an extension, and prints the geometric
// mean of the ratios.
func (b *bench) holdTPCH(name, extension string) error {
	paths, _ := filepath.Glob(filepath.Join(b.tpch, "q*.sql")) // Only the pattern could be wrong.
	if b.tpch == "" || paths == nil {
		return errNoTPCH
	}
	var logs float64
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		ratio, err := b.hold(name+" "+strings.TrimSuffix(filepath.Base(path), ".sql"), b.tpchContest(string(text), extension))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		logs += math.Log(ratio)
	}
	fmt.Printf("| %s | the geometric mean | | | %.2f |\n", name, math.Exp(logs/float64(len(paths))))
	return nil
}

// tpchContest has both sides find the types of the columns by themselves.
func (b *bench) tpchContest(text, extension string) contest {
	text = strings.TrimRight(text, "; \n")
	args, views := []string{text}, ""
	for _, table := range tpchTables {
		if regexp.MustCompile(`\b` + table + `\b`).MatchString(text) {
			path := filepath.Join(b.tpch, table+extension)
			args = append(args, path)
			views += fmt.Sprintf("CREATE VIEW %s AS FROM %s; ", table, sqlString(path))
		}
	}
	return contest{byRows: true, reads: args[1:], entrants: []contestant{b.sql("mr sql", args...), duckDBTable(views, text)}}
}

// toParquet converts TPC-H's largest table. Once each side has ended, DuckDB sums up what it wrote.
func (b *bench) toParquet() contest {
	if b.tpch == "" {
		log.Fatal("benchmark: ", errNoTPCH)
	}
	path := filepath.Join(b.tpch, "lineitem.csv")
	check := func(files string) []string {
		return duckDBTable("", "select l_shipmode, count(*), sum(l_extendedprice), max(l_shipdate), sum(length(l_comment)) "+
			"from read_parquet("+sqlString(files)+") group by all order by 1").command
	}
	ours := b.sql("mr sql", "-format", "parquet", "select *", path)
	ours.weighs, ours.after, ours.outputs = ours.outputs, check(ours.outputs), "out"
	peer := duckDBTable("", "")
	peer.command[2] = "SET threads = 2; COPY (FROM " + sqlString(path) + ") TO 'out.parquet'"
	peer.weighs, peer.after = "out.parquet", check("out.parquet")
	return contest{byRows: true, reads: []string{path}, entrants: []contestant{ours, peer}}
}
