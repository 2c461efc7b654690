package input

import (
	"cmp"
	"fmt"

	"mapreduce/mr/internal/base/display"
)

// MaxWholeFile is the most text that a file job's Map is given at once.
const MaxWholeFile = 1 << 30

var errTooLargeForFileJob = fmt.Errorf("a file job holds a whole file in memory, and this one passes the limit of %s; "+
	"write a line job: func Map(filename, line string, emit func(key, value string))", display.Bytes(MaxWholeFile))

const (
	maxSplits = 1_000_000
	// openCost is what a file counts for beyond its size, so that a task does
	// not get an endless number of tiny ones.
	openCost = 4 << 10
)

// A Piece is the lines of a file that start at or after Start, and before End.
// A file that is compressed or must be converted is never cut.
type Piece struct {
	File       *File // in the listing, which a job's many pieces share
	Start, End int64
	// Every, if not zero, makes the piece a sample: the range repeats at this
	// distance to the end of the file's text.
	Every int64
}

// A Split is the input of one map task.
type Split []Piece

// Bytes returns the stored size of the split.
func (s Split) Bytes() (n int64) {
	for _, p := range s {
		n += p.End - p.Start
	}
	return n
}

// IsHeavy reports whether the piece is compressed and its estimated text is larger than the given number of bytes.
// It is always false if that number is 0.
func (p Piece) IsHeavy(than int64) bool {
	return p.File.Compression != "" && 0 < than && than < p.File.guessedSize()
}

// String names the split for people.
func (s Split) String() string {
	if len(s) == 0 {
		return "no input"
	}
	p := s[0]
	name := display.Line(p.File.Name)
	if len(s) > 1 {
		return name + " and " + display.Count(len(s)-1, "more file")
	}
	if p.Every == 0 && p.End-p.Start < p.File.Size {
		return fmt.Sprintf("%s, bytes %d to %d", name, p.Start, p.End)
	}
	return name
}

// Cutting says how files become splits.
type Cutting struct {
	WholeFiles bool  // each file is one split, even if it is empty
	Records    bool  // the job takes records, and so can read a columnar file
	Share      bool  // small files may share a split
	Size       int64 // the bytes to aim for; 0 chooses from the input's size
	// Workers is the number of workers, or 0 if that is not known. When Size is 0, each worker gets at least two
	// splits of a large input, so that all finish at about the same time.
	Workers int
	// Condenses says that a map's output is far smaller than its input. Every map then emits much the same keys, so
	// fewer and larger maps are cheaper.
	Condenses bool
}

// TextSize estimates how much text the files hold.
func TextSize(files []File) (n int64) {
	for _, f := range files {
		n += f.guessedSize()
	}
	return n
}

// Splits returns the splits in input order. They do not depend on what the files hold.
func (c Cutting) Splits(files []File) ([]Split, error) {
	if c.WholeFiles {
		return c.wholeFiles(files)
	}
	pieces := make(Split, len(files))
	for i, f := range files {
		if !c.Records || !f.Columnar {
			if err := f.checkLines(); err != nil {
				return nil, err
			}
		}
		pieces[i] = Piece{File: &files[i], End: f.Size}
	}
	return c.For(files).Cut(pieces)
}

// For returns the cutting with the Size that suits some files.
func (c Cutting) For(files []File) Cutting {
	tasks, largest := max(2*c.Workers, 8), int64(128<<20) // The largest still sorts in the default memory.
	if c.Condenses && c.Workers > 0 {
		tasks = 2 * c.Workers
		largest = 2 * largest
	} else if c.Workers > 0 {
		// Records are sorted faster in less memory, for as long as a reduce can still merge all the maps at once.
		largest = min(max(TextSize(files)/128, 32<<20), largest)
	}
	c.Size = cmp.Or(min(c.Size, 1<<60), min(max(TextSize(files)/int64(tasks), 1<<20), largest))
	return c
}

// Cut returns the splits of some pieces that follow each other in the input. Size must be set.
func (c Cutting) Cut(pieces Split) ([]Split, error) {
	most := c.Size + c.Size/10 // Hadoop's slack, which avoids a sliver at the end of a file.
	var splits []Split
	var room int64 // in the last split
	for _, p := range pieces {
		for start := p.Start; start < p.End; {
			end, cost := p.End, p.End-start
			if p.File.IsSequential() {
				cost = p.File.guessedSize()
			} else if cost > most {
				end = start + c.Size
				cost = c.Size
			}
			cost += openCost
			if !c.Share || cost > room || start > 0 {
				splits = append(splits, nil)
				room = most
			}
			if len(splits) > maxSplits {
				return nil, fmt.Errorf("the input makes more than %s of %s; give a larger -split",
					display.Count(maxSplits, "map task"), display.Bytes(c.Size))
			}
			splits[len(splits)-1] = append(splits[len(splits)-1], Piece{File: p.File, Start: start, End: end})
			start = end
			room -= cost
		}
	}
	return splits, nil
}

func (c Cutting) wholeFiles(files []File) ([]Split, error) {
	splits := make([]Split, len(files))
	for i, f := range files {
		if f.Size > MaxWholeFile {
			return nil, blame(f.Name, errTooLargeForFileJob)
		}
		splits[i] = Split{{File: &files[i], End: f.Size}}
	}
	return splits, nil
}

// Samples returns a few splits that cover evenly spaced parts of the input,
// enough to balance the given number of partitions. They do not depend on Size.
func (c Cutting) Samples(files []File, partitions int) []Split {
	const (
		window   = 8 << 10
		maxTasks = 8
	)
	var pieces []Piece
	if c.WholeFiles {
		n := min(len(files), max(64, 8*partitions))
		for i := range n {
			f := &files[i*len(files)/n]
			pieces = append(pieces, Piece{File: f, End: f.Size})
		}
	} else {
		every := max(TextSize(files)/int64(max(512, 32*partitions)), window)
		var before int64 // the text in earlier files
		for i, f := range files {
			start := -(before % every)
			if start+window <= 0 {
				start += every
			}
			if f.Size > 0 && start < f.guessedSize() {
				pieces = append(pieces, Piece{File: &files[i], Start: start, End: start + window, Every: every})
			}
			before += f.guessedSize()
		}
	}
	splits := make([]Split, min(len(pieces), maxTasks))
	for i := range splits {
		splits[i] = pieces[i*len(pieces)/len(splits) : (i+1)*len(pieces)/len(splits)]
	}
	return splits
}
