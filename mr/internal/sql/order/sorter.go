package order

import (
	"encoding/binary"
	"errors"
	"math"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
)

// A Record is a row with its key.
type Record struct {
	Key string
	Row string // as package rows writes it
	// Group is the length of the part of Key that names the row's group. The sorter only carries it.
	Group int
}

// A record is stored as the lengths of its key and its row, then Group, and then the bytes of both.
const headerSize = 12

func (r Record) size() int { return headerSize + len(r.Key) + len(r.Row) }

func (r Record) append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(len(r.Key))|uint64(len(r.Row))<<32)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(r.Group))
	return sys.Append(sys.Append(dst, r.Key), r.Row)
}

// storedSize returns the size of the record whose header starts stored.
func storedSize(stored []byte) int {
	return headerSize + int(binary.LittleEndian.Uint32(stored)) + int(binary.LittleEndian.Uint32(stored[4:]))
}

// A Space is the memory and the temporary files that an operator may use.
type Space struct {
	Memory int    // in bytes
	Prefix string // starts the path of each file, and is this operator's alone
	Meter  *progress.Meter
}

// Part returns one of several equal parts of the space. Each must have its own name.
func (s Space) Part(name string, parts int) Space {
	return Space{Memory: s.Memory / parts, Prefix: s.Prefix + "-" + name, Meter: s.Meter}
}

// A Sorter sorts any number of records in bounded memory. Those with equal keys stay in the order in which they
// were added. When its memory is full, it writes what it holds to a file as one sorted run, and Sort merges the runs.
type Sorter struct {
	space   Space
	regions [][]byte // memory outside Go's heap, of which only what is touched costs anything
	stored  []byte
	entries []entry
	spare   []entry
	spill   *runFile // nil until memory has been full
	count   int
}

// NewSorter returns an empty sorter. The caller must Close it.
func NewSorter(space Space) (*Sorter, error) {
	const least, most = 4 << 10, math.MaxInt32 // An entry has 32 bits for its record's offset.
	space.Memory = min(max(space.Memory, least), most)
	s := &Sorter{space: space}
	for range 3 {
		region, err := sys.Reserve(space.Memory)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.regions = append(s.regions, region)
	}
	s.stored = s.regions[0][:0]
	s.entries = sys.View[entry](s.regions[1])[:0]
	s.spare = sys.View[entry](s.regions[2])
	return s, nil
}

// Len returns how many records have been added.
func (s *Sorter) Len() int { return s.count }

// Add copies a record into the sorter. Readers that were opened before must not be used again.
func (s *Sorter) Add(r Record) error {
	if len(s.stored)+r.size()+2*entrySize*(len(s.entries)+1) > s.space.Memory && len(s.entries) > 0 {
		if err := s.writeRun(); err != nil {
			return err
		}
	}
	s.entries = append(s.entries, entry{wordOf(r.Key, 0), uint32(len(s.stored)), uint32(len(r.Key))})
	s.stored = r.append(s.stored) // A record larger than the region moves it to Go's heap.
	s.count++
	return nil
}

func (s *Sorter) sortEntries() {
	sorting := radixSort{stored: s.stored}
	sorting.sort(s.entries, s.spare[:len(s.entries)], 0)
}

func (s *Sorter) writeRun() (err error) {
	if s.spill == nil {
		s.spill, err = s.createRunFile("-0")
		if err != nil {
			return err
		}
	}
	s.sortEntries()
	held := &Reader{sorter: s}
	for record, ok := held.Next(); ok; record, ok = held.Next() {
		if err := s.spill.write(record); err != nil {
			return err
		}
	}
	s.stored, s.entries = s.regions[0][:0], s.entries[:0]
	return errors.Join(s.spill.endRun(), s.space.Meter.Step())
}

// Sort puts all the records in order, and returns a reader at the first. More may be added and sorted afterwards.
func (s *Sorter) Sort() (*Reader, error) {
	if s.spill == nil {
		s.sortEntries()
		return &Reader{sorter: s}, nil
	}
	if err := s.writeRun(); err != nil {
		return nil, err
	}
	for len(s.spill.runs) > 1 {
		if err := s.mergeRuns(); err != nil {
			return nil, err
		}
	}
	return s.spill.open(s.spill.runs[0], s.blockSize()), nil
}

// Reset empties the sorter.
func (s *Sorter) Reset() error {
	spill := s.spill
	s.stored, s.entries, s.spill, s.count = s.regions[0][:0], s.entries[:0], nil, 0
	return spill.remove()
}

// Close releases the sorter's memory and removes its files. No record that it gave may be used afterwards.
func (s *Sorter) Close() error {
	err := s.spill.remove()
	for _, region := range s.regions {
		err = errors.Join(err, sys.Release(region))
	}
	*s = Sorter{}
	return err
}
