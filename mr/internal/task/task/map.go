package task

import (
	"cmp"
	"os"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/job"
)

func (a *attempt) mapSplit(sink job.Sink) error {
	var pieces []input.Reader
	for _, piece := range a.Split {
		note := func(n input.Note) {
			a.result.Notes = AddNote(a.result.Notes, Note{Text: n.Text, Rows: n.Rows, Caution: n.Caution, Files: 1, First: display.Line(piece.File.Name)})
		}
		pieces = append(pieces, input.Reader{
			Piece: piece, Store: a.Store, Meter: a.user.Meter, Options: a.readingOf(piece.File),
			Note: note, Ahead: piece.IsHeavy(a.Heavy),
		})
	}
	timesMayLie := slices.ContainsFunc(a.Split, func(p input.Piece) bool { return p.File.TimesMayLie })
	if (a.Update || timesMayLie) && !a.user.Sample {
		a.result.Seen = make([]input.Seen, len(pieces))
	}
	for i := range a.result.Seen {
		a.result.Seen[i].End, pieces[i].Seen = pieces[i].Start, &a.result.Seen[i]
	}
	if err := a.mapPieces(pieces, sink); err != nil {
		return err
	}
	for i := range a.result.Seen {
		if err := pieces[i].SeeRest(); err != nil {
			return err
		}
	}
	a.result.Counters[MapRecordsIn] = a.user.RecordsIn
	a.result.Counters[MapBytesIn] = a.Split.Bytes()
	if a.SkipBad > 0 {
		a.result.Counters[SkippedLines] = int64(len(a.user.Skipped))
	}
	return nil
}

func (a *attempt) mapPieces(pieces []input.Reader, sink job.Sink) error {
	if whole, ok := a.steps.(job.SplitMapper); ok {
		return whole.MapSplit(pieces, sink)
	}
	for _, piece := range pieces {
		if err := a.steps.Map(piece, sink); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) sample() error {
	sampler := shuffle.NewSampler(a.rules)
	add := sampler.Add
	if a.Job.Traits().Shuffle.Groups {
		add = func(key string) { sampler.Add(job.GroupPrefix(key)) } // No boundary may cut a group.
	}
	err := a.mapSplit(job.Sink{
		String: func(key, _ string) { add(key) },
		Number: func(key string, _ shuffle.Number) { add(key) },
	})
	a.result.Sample = sampler.Sample
	return err
}

func (a *attempt) mapOnly() error {
	return a.writePart(func(out *output.Writer) error {
		err := a.mapSplit(a.steps.Direct(out))
		a.result.Counters[MapRecordsOut] = out.Lines
		return err
	})
}

func (a *attempt) mapAndSort() (err error) {
	var file shuffle.File
	var records int64
	path := a.mapPath()
	if combiner, ok := a.steps.(job.Recombiner); ok && a.Job.Traits().Shuffle.Combines {
		file, records, err = a.mapAndCombine(combiner, path)
	} else {
		file, records, err = a.collect(a.rules, path, a.mapSplit)
	}
	a.result.Intermediate, a.result.Counters[MapRecordsOut] = file, records
	var hot []shuffle.Hot
	for file := range a.result.Intermediate.All() {
		if a.result.Counters[MapBytesOut] += file.Size; file.Hot != nil {
			hot, file.Hot = append(hot, *file.Hot), nil
		}
	}
	if hot != nil {
		a.result.Hot = new(shuffle.Hottest(hot))
	}
	if finder, ok := a.steps.(job.HotFinder); ok {
		a.result.Hot = finder.Hot(a.result.Hot)
	}
	if a.result.Hot != nil {
		a.result.Hot.Key = a.steps.NameKey(a.result.Hot.Key)
	}
	return err
}

// collect sorts what produce emits into a file, and counts it.
func (a *attempt) collect(rules *shuffle.Rules, path string, produce func(job.Sink) error) (_ shuffle.File, records int64, err error) {
	collector := a.ws.NewCollector(rules)
	defer func() { err = cmp.Or(err, collector.Discard()) }()
	if err := produce(job.Sink{String: collector.EmitString, Number: collector.NumberEmitter(), Settle: collector.Settle}); err != nil {
		return shuffle.File{}, 0, err
	}
	file, err := collector.Finish(path)
	return file, collector.Records(), err
}

// mapAndCombine runs the map, sorts its output for the combiner, and sorts the combiner's output into path. The
// second sort is needed because a combiner may print any keys in any order.
func (a *attempt) mapAndCombine(combiner job.Recombiner, path string) (_ shuffle.File, records int64, err error) {
	whole := &shuffle.Rules{Partitions: 1}
	uncombined, records, err := a.collect(whole, a.ws.TempPrefix+"-uncombined", a.mapSplit)
	if err != nil {
		return shuffle.File{}, 0, err
	}
	defer func() {
		for file := range uncombined.All() {
			err = cmp.Or(err, os.Remove(file.Path))
		}
	}()
	file, _, err := a.collect(a.rules, path, func(sink job.Sink) error {
		if records == 0 {
			return nil
		}
		stream, err := a.ws.Merge(whole, shuffle.Segments([]shuffle.File{uncombined}, 0))
		if err != nil {
			return err
		}
		return cmp.Or(combiner.Recombine(stream, sink), stream.Close())
	})
	return file, records, err
}
