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
	// Unended says that the file ended in the middle of a record, so appending to the file would change that
	// record.
	Unended bool `json:",omitempty"`
	// Layout is the fingerprint of the record layout that was detected from the file's first lines.
	Layout string `json:",omitempty"`
}

// A Checksum is two CRC-32s with different polynomials. One would collide too often to decide whether a result can
// be reused, and processors compute both in hardware.
type Checksum uint64

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c Checksum) add(data []byte) Checksum {
	high := crc32.Update(uint32(c>>32), castagnoli, data)
	low := crc32.Update(uint32(c), crc32.IEEETable, data)
	return Checksum(high)<<32 | Checksum(low)
}

// saw extends the checksum with the part of data that lies past End, given the offset at which data was read. It
// does nothing if there would be a gap, or if s is nil.
func (s *Seen) saw(data []byte, offset int64) {
	if s != nil && offset <= s.End && s.End < offset+int64(len(data)) {
		s.Sum = s.Sum.add(data[s.End-offset:])
		s.End = offset + int64(len(data))
	}
}

func (s *Seen) sawNoEnd() {
	if s != nil {
		s.Unended = true
	}
}

// SeeRest extends Seen to the end of the piece, by reading whatever the map left unread.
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
	piece := Piece{File: &f, Start: start, End: seen.End}
	r := Reader{Piece: piece, Store: Disk{}, Meter: meter, Seen: &Seen{End: start}}
	return seen.End <= f.Size && r.SeeRest() == nil && r.Seen.Sum == seen.Sum
}

// HadEnds reports whether the first size bytes of a local file have the given checksum, computed as for File.Ends.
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

// UnendedLine returns the offset of a local file's last line, if that line has no LF and follows one within the
// last 16 KiB. Otherwise it returns the file's size.
func (f File) UnendedLine() int64 {
	tail := make([]byte, min(f.Size, 16<<10))
	start := f.Size - int64(len(tail))
	err := Reader{Piece: Piece{File: &f}, Store: Disk{}}.WithFile(func(h Handle) error {
		_, err := h.ReadAt(tail, start)
		return err
	})
	if end := bytes.LastIndexByte(tail, '\n'); err == nil && end >= 0 && !f.IsSequential() && !f.Columnar {
		return start + int64(end) + 1
	}
	return f.Size
}
