package output

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"os"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/shuffle"
)

// PrintFiles copies the rows of some parts to w, in order.
func PrintFiles(w io.Writer, paths []string, layout Layout) error {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		text := io.Reader(file)
		if layout.Compress {
			text, err = gzip.NewReader(file)
		}
		if err == nil {
			_, err = io.CopyN(io.Discard, text, int64(len(layout.Header())))
		}
		if err == nil {
			_, err = io.Copy(w, text)
		}
		if err := cmp.Or(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// PrintMerged prints in key order the lines that writers gave to their Tee.
// The outputs themselves would not do: a line need not show where its key ends.
func PrintMerged(w io.Writer, tees []shuffle.File, tempPrefix string) (err error) {
	memory, err := shuffle.NewMemory(64<<20, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, memory.Close()) }()
	ws := shuffle.Workspace{Memory: memory, Meter: progress.NewMeter(), TempPrefix: tempPrefix}
	stream, err := ws.Merge(&shuffle.Rules{}, shuffle.Segments(tees, 0))
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	for stream.NextKey() {
		for line, ok := stream.NextValue(); ok; line, ok = stream.NextValue() {
			_, err := out.WriteString(line)
			stream.Fail(err)
		}
	}
	return cmp.Or(stream.Err(), out.Flush(), stream.Close())
}
