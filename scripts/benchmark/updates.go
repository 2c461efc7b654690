package main

import "slices"

// updates compares a fresh run on four times the usual input, in 128 files, with each kind of update.
func (b *bench) updates(job func(name string, args ...string) contestant) contest {
	logs := filesOf(b.input("logs", 4*b.mib, 128))
	all, allButOne := append([]string{"-update"}, logs...), append([]string{"-update"}, logs[:len(logs)-1]...)
	oneNew, unchanged := job("one file is new", all...), job("nothing has changed", all...)
	oneNew.before, unchanged.before = job("", allButOne...).command, unchanged.command
	listing := contestant{name: "listing the files, by EXPLAIN", command: slices.Concat([]string{oneNew.command[0], "sql", "explain select client"}, logs)}
	return contest{entrants: []contestant{job("afresh", logs...), job("the first run with -update", all...), oneNew, unchanged, listing}}
}

// withJob puts a job or a query between the flags of args and their files.
func withJob(job string, args []string) []string {
	return slices.Insert(slices.Clone(args), slices.IndexFunc(args, func(arg string) bool { return arg[0] != '-' }), job)
}
