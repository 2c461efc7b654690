package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
)

// updates compares a fresh run on four times the usual input, in 128 files, with each kind of update. The query joins
// the logs to a small table, groups them, and ranks the groups.
func (b *bench) updates() contest {
	statuses := filepath.Join(b.dir, "statuses.csv")
	logs := filesOf(b.input("logs", 4*b.mib, 128))
	if err := os.WriteFile(statuses, []byte("status,meaning\n200,whole\n206,part\n404,missing\n503,busy\n"), 0o666); err != nil {
		log.Fatal("benchmark: ", err)
	}
	text := fmt.Sprintf(`select meaning, date_trunc('minute', time) as minute, sum(bytes) total,
		rank() over (partition by meaning order by total desc) place
		from hits join %s using (status) group by 1, 2 qualify place <= 10 order by 1, 4, 2`, sqlString(statuses))
	job := func(name string, files []string, flags ...string) contestant {
		for _, file := range files {
			flags = append(flags, "-table", "hits="+file)
		}
		return b.sql(name, append(flags, text)...)
	}
	oneNew, unchanged := job("one file is new", logs, "-update"), job("nothing has changed", logs, "-update")
	oneNew.before, unchanged.before = job("", logs[:len(logs)-1], "-update").command, unchanged.command
	return contest{byRows: true, entrants: []contestant{oneNew, unchanged, job("afresh", logs)}}
}
