package input

import (
	"bytes"
	"cmp"
	"context"
	"hash/crc32"
	"io"

	"mapreduce/mr/internal/base/progress"
)

// Seen is what a map read of one piece, so that a later run can tell whether it would read the same.
type Seen struct {
	// Sum is the checksum of the stored bytes from the piece's start to End, which covers the rest of its last record.
	End int64
	Sum Checksum
	// Unended says that the file stopped within one of its records, which more bytes would change.
	Unended bool `json:",omitempty"`
	// Layout stands for what the file's first lines said about its records.
	Layout string `json:",omitempty"`
}

// A Checksum is two CRC-32s with different polynomials. Processors compute both, and 32 bits are too few to trust a result to.
type Checksum uint64

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c Checksum) add(data []byte) Checksum {
	return Checksum(crc32.Update(uint32(c>>32), castagnoli, data))<<32 | Checksum(crc32.Update(uint32(c), crc32.IEEETable, data))
}

// saw takes in bytes that were read at an offset, as far as they go on from End. A nil Seen takes nothing.
func (s *Seen) saw(data []byte, offset int64) {
	if s != nil && offset <= s.End && s.End < offset+int64(len(data)) {
		s.Sum, s.End = s.Sum.add(data[s.End-offset:]), offset+int64(len(data))
	}
}

func (s *Seen) sawNoEnd() {
	if s != nil {
		s.Unended = true
	}
}

// SeeRest completes Seen with any of the piece that its map had no need to read.
func (r Reader) SeeRest() error {
	if r.Seen.End >= r.End {
		return nil
	}
	return r.WithFile(func(h Handle) error {
		src := io.LimitReader(r.section(h, r.Seen.End, 0), r.End-r.Seen.End)
		for buf := make([]byte, min(r.End-r.Seen.End, blockSize)); r.Seen.End < r.End; {
			if _, err := src.Read(buf); err != nil || r.Meter.Step() != nil {
				return cmp.Or(blame(r.File.Name, err), r.Meter.Err())
			}
		}
		return nil
	})
}

// StillHas reports whether a file of this machine has the bytes that were seen from an offset on.
func (f File) StillHas(ctx context.Context, start int64, seen Seen) bool {
	meter := progress.NewMeter()
	defer context.AfterFunc(ctx, func() { meter.Stop(ctx.Err()) })()
	r := Reader{Piece: Piece{File: &f, Start: start, End: seen.End}, Store: Disk{}, Meter: meter, Seen: &Seen{End: start}}
	return seen.End <= f.Size && r.SeeRest() == nil && r.Seen.Sum == seen.Sum
}

// HadEnds reports whether a file of this machine, cut off at a size, has the checksum that Ends would then have been.
func (f File) HadEnds(size int64, ends uint32) (had bool) {
	if size >= f.Size {
		return size == f.Size && ends == f.Ends
	}
	err := Reader{Piece: Piece{File: &f}, Store: Disk{}}.WithFile(func(h Handle) error {
		sum, err := checksumEnds(h, size)
		had = sum == ends
		return err
	})
	return had && err == nil
}

// UnendedLine returns where the last line of a file of this machine starts, if that has no LF and is short. Otherwise it returns the size.
func (f File) UnendedLine() int64 {
	tail := make([]byte, min(f.Size, 16<<10))
	start := f.Size - int64(len(tail))
	err := Reader{Piece: Piece{File: &f}, Store: Disk{}}.WithFile(func(h Handle) error {
		_, err := h.ReadAt(tail, start)
		return err
	})
	if end := bytes.LastIndexByte(tail, '\n'); err == nil && end >= 0 && !f.IsSequential() {
		return start + int64(end) + 1
	}
	return f.Size
}
