package mr

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"reflect"
	"slices"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/tempdir"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/jobs/decode"
)

// Read yields the records of files, folders or "-", in file order, with no job.
// R is any type that a Map may take: a string for each line, or a struct, a
// map[string]string or a []string for each record. It reads the output folder of
// a job too, if that was written as csv or jsonl.
//
// An error, such as a bad record, is the last thing that it yields.
func Read[R any](inputs ...string) iter.Seq2[R, error] { return ReadWith[R](Options{Inputs: inputs}) }

// ReadWith is [Read] with the options that say how files are read: those from Inputs to Null. It ignores the others.
func ReadWith[R any](options Options) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		var row R
		err := readAll(options, reflect.ValueOf(&row).Elem(), func() bool { return yield(row, nil) })
		if err != nil && !errors.Is(err, errLeft) {
			yield(*new(R), err)
		}
	}
}

var errLeft = errors.New("the loop was left")

// readAll calls each whenever the variable holds another record.
func readAll(options Options, v reflect.Value, each func() bool) error {
	inputs := options.Inputs
	reading, err := options.reading()
	if err != nil {
		return err
	}
	if flag := reading.Given(); flag != "" && v.Kind() == reflect.String {
		return fmt.Errorf("the option for %s is for records, and a string is a line", flag)
	}
	left := false
	visit := func() error {
		if left = !each(); left {
			return errLeft
		}
		return nil
	}
	lister := &input.Lister{Encoding: reading.Encoding}
	if slices.ContainsFunc(inputs, input.IsStream) {
		temp, err := tempdir.New(os.TempDir())
		if err != nil {
			return err
		}
		defer temp.Remove() // The next run clears what this leaves.
		lister.SpoolDir = temp.Path
	}
	listing, err := lister.List(context.Background(), inputs)
	if err != nil {
		return err
	}
	for _, file := range listing.Files {
		in := input.Reader{
			Piece: input.Piece{File: &file, End: file.Size},
			Store: input.Disk{}, Meter: progress.NewMeter(), Options: reading,
		}
		if err = file.CheckText(); err == nil {
			err = readFile(in, v, visit)
		}
		if left { // Nothing more may be yielded, not even a fault in closing the file.
			return errLeft
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readFile(in input.Reader, v reflect.Value, each func() error) error {
	if v.Kind() == reflect.String {
		return in.Blocks(func(b input.Block) error {
			for _, line := range in.Ends.All(b.Text) {
				v.SetString(line)
				if err := each(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	decoder, err := decode.New(v, in.RecordOptions)
	if err != nil {
		return fmt.Errorf("the record that Read yields: %w", err)
	}
	return record.Read(in, decoder.Request, record.Visitor{Bad: record.Fault, Rows: func(b *record.Batch) error {
		for row := range b.Rows {
			if cause := decoder.Set(b, row); cause != nil {
				return record.Fault(b.Position(row), cause)
			}
			if err := each(); err != nil {
				return err
			}
		}
		return nil
	}})
}
