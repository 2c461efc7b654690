package spark

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/task"
)

// Spark only takes each record to its partition, in any order. It has nothing to sort, and so holds
// little in its heap. The first byte of a record says what the rest is.
const (
	chunkRecord = 'c' // a chunkHeader, and some bytes of a segment
	// A map's report travels to reduce 0 beside its data, and so is counted exactly once.
	reportRecord = 'r'
)

// recordSize caps the size of a shuffle record. The JVM's collector treats very large objects as "humongous", and
// those fragment its heap.
const recordSize = 64 << 10

// A segmentID tells a partition's segments apart, and orders them.
type segmentID struct{ Map, File int32 }

// A chunkHeader is all that a reduce needs to put some bytes in their place.
type chunkHeader struct {
	Segment         segmentID
	Length, Longest int64 // as in shuffle.Span
	Checksum        uint32
	Offset          int64 // within the segment
}

// A segmentSum adds up the hashes of some segments, so it is the same for the same segments in any order.
type segmentSum uint64

func (s *segmentSum) add(id segmentID, span shuffle.Span) {
	hash := sha256.Sum256(fmt.Append(nil, id, span.Partition, span.Length, span.Checksum))
	*s += segmentSum(binary.BigEndian.Uint64(hash[:]))
}

func (a *attempt) sendRecord(partition int, record []byte) error {
	return a.send(append(say("record", decimal(partition)), record))
}

// sendSegments hands a map's output to Spark.
func (a *attempt) sendSegments(sorted *shuffle.File) (err error) {
	id := segmentID{Map: int32(a.spec.Attempt.Task.Index)}
	for f := range sorted.All() {
		if id.File++; len(f.Spans) > 0 && err == nil {
			err = withFile(f.Path, func(file *os.File) error { return a.sendSpans(id, file, f.Spans) })
		}
	}
	return err
}

func (a *attempt) sendSpans(id segmentID, file *os.File, spans []shuffle.Span) error {
	buf := make([]byte, recordSize)
	for _, span := range spans {
		a.sent.add(id, span)
		for h := (chunkHeader{id, span.Length, int64(span.Longest), span.Checksum, 0}); h.Offset < h.Length; {
			// Encoding a fixed-size struct cannot fail.
			header, _ := binary.Append(append(buf[:0], chunkRecord), binary.BigEndian, h)
			record := buf[:min(recordSize, int64(len(header))+h.Length-h.Offset)]
			n, err := file.ReadAt(record[len(header):], span.Offset+h.Offset)
			if err == nil {
				err = a.sendRecord(span.Partition, record)
			}
			if h.Offset += int64(n); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeSegments stores a reduce's input in one file, and returns the reports that came with it.
// A chunk that never came fails its segment's checksum.
func (a *attempt) takeSegments() (reports [][]byte, err error) {
	file, err := os.Create(filepath.Join(a.dir, "segments"))
	if err != nil {
		return nil, err
	}
	var size int64
	spans := map[segmentID]shuffle.Span{}
	store := func(record []byte) error {
		var h chunkHeader
		n, err := binary.Decode(record, binary.BigEndian, &h)
		if _, known := spans[h.Segment]; !known {
			spans[h.Segment] = shuffle.Span{Partition: a.spec.Attempt.Task.Index, Offset: size, Length: h.Length, Checksum: h.Checksum, Longest: int(h.Longest)}
			size += h.Length
			a.received.add(h.Segment, spans[h.Segment])
		}
		if err == nil {
			_, err = file.WriteAt(record[n:], spans[h.Segment].Offset+h.Offset)
		}
		return err
	}
	for { // Read to the end even after an error, since the JVM reads replies only after sending everything.
		m, receiveErr := a.receive()
		if err = cmp.Or(err, receiveErr); len(m) == 0 {
			break
		}
		if m[0][0] == reportRecord {
			reports = append(reports, m[0][1:])
		} else if err == nil {
			err = store(m[0][1:])
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(spans), func(x, y segmentID) int { return cmp.Or(cmp.Compare(x.Map, y.Map), cmp.Compare(x.File, y.File)) }) {
		a.spec.Segments = a.spec.Segments.Append(shuffle.Segment{Path: file.Name(), FileSize: size, Span: spans[id]})
	}
	a.spec.NoRecords = !slices.ContainsFunc(reports, func(packed []byte) bool {
		r, _ := unpack[report](packed) // The driver reads it too, and fails if it cannot.
		return r.Result.Counters[task.MapBytesOut] > 0
	})
	return reports, cmp.Or(err, file.Close())
}
