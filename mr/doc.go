// Package mr runs MapReduce jobs inside a Go program. It needs no plugin, no
// cgo and no mr command.
//
// A job is a Map function, and optionally Combine and Reduce:
//
//	job := mr.NewJob(func(_, line string, emit func(string, int)) {
//		for word := range strings.FieldsSeq(line) {
//			emit(word, 1)
//		}
//	})
//	job.Combine = func(a, b int) int { return a + b }
//	summary, err := mr.Run(ctx, job, mr.Options{Inputs: []string{"books"}, Output: "counts"})
//
// [Run] cuts the input into tasks and gives them to workers, which are goroutines.
// What Map emits is combined, sorted and spilled to disk as need be, so the input
// may be far larger than memory. An attempt that panics is tried again. The
// result appears in the output folder whole or not at all, as mr-out-0, mr-out-1
// and so on, each sorted by key.
//
// Keys and values may be structs; see [Job]. So may the input's records; see
// [NewJob] and [Read]. To test a job, use package
// [mapreduce/mr/mrtest].
//
// [MakeCoordinator] and [Worker] are the API of the MIT 6.5840 lab, in front of
// the same engine. The commands do not import this package, so that a plugin
// that does can still be loaded.
package mr
