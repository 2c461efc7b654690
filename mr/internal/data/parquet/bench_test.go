package parquet

import (
	"flag"
	"os"
	"testing"
)

var benchFile = flag.String("file", "", "the Parquet file, with a flat schema, that the benchmarks read and copy")

func openBenchFile(b *testing.B) *File {
	if *benchFile == "" {
		b.Skip("-file is not set")
	}
	file, err := os.Open(*benchFile)
	check(b, err)
	b.Cleanup(func() { check(b, file.Close()) })
	info, err := file.Stat()
	check(b, err)
	f, err := Open(file, info.Size(), 0)
	check(b, err)
	return f
}

// eachBatch reads some columns in step.
func eachBatch(f *File, columns []*Column, visit func([]Vector) error) error {
	var readers []*Reader
	for _, c := range columns {
		r, err := f.NewReader(c)
		if err != nil {
			return err
		}
		readers = append(readers, r)
	}
	vectors := make([]Vector, len(columns))
	for group, about := range f.RowGroups {
		for _, r := range readers {
			r.Start(group)
		}
		for left := about.Rows; left > 0; left -= MaxBatch {
			for i, r := range readers {
				batch, err := r.Read(int(min(left, MaxBatch)))
				if err != nil {
					return err
				}
				vectors[i] = batch.Vector
			}
			if err := visit(vectors); err != nil {
				return err
			}
		}
	}
	return nil
}

func ignore([]Vector) error { return nil }

func BenchmarkRead(b *testing.B) {
	f := openBenchFile(b)
	for _, c := range f.Columns {
		b.Run(c.Name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				check(b, eachBatch(f, []*Column{c}, ignore))
			}
		})
	}
}

// A byteCounter discards what is written to it.
type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

func BenchmarkCopy(b *testing.B) {
	f := openBenchFile(b)
	var fields []Field
	for _, c := range f.Columns {
		fields = append(fields, Field{c.Name, c.Type})
	}
	for b.Loop() {
		var size byteCounter
		w, err := NewWriter(&size, fields, 64<<20)
		check(b, err)
		check(b, eachBatch(f, f.Columns, w.Write))
		check(b, w.Close())
		b.ReportMetric(float64(size)/float64(f.dataEnd), "size/original")
	}
}
