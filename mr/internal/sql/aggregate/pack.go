package aggregate

import (
	"encoding/base64"
	"encoding/binary"
	"math"

	"mapreduce/mr/internal/sql/vector"
)

// A packer is the map side of a pile that needs nothing but its numbers, in any order, as a median does. A record
// costs the shuffle far more than a number does, so it sends each group's numbers in packs: floats of eight bytes,
// in base64.
type packer struct {
	groups []int32   // of each number
	held   []float64 // in the order of their rows
	sorted []byte    // the same numbers, in the order of their groups
	ends   []int     // of each group in sorted

	owners   []int32 // for each pack that is not yet emitted, its row in the batch of keys
	packs    vector.Vector
	selector vector.Selector
	out      vector.Batch
}

const (
	floatSize = 8
	packSize  = floatSize * vector.MaxRows
	// mostEmitted bounds the bytes of a batch of packs, which the shuffle holds as one line.
	mostEmitted = 4 * packSize
)

// add takes the numbers in v, none of which is NULL, and the group of each.
func (p *packer) add(groups []int32, v *vector.Vector) {
	p.groups = append(p.groups, groups...)
	for row := range groups {
		p.held = append(p.held, v.Number(row).Float())
	}
}

// size returns about how many bytes the packer needs for its numbers, sorting included.
func (p *packer) size() int { return (4+2*floatSize)*len(p.held) + 8*len(p.ends) }

// isFull reports whether more numbers would slow the sort by more than larger packs would gain.
func (p *packer) isFull(groups int) bool { return len(p.held) >= max(1<<19, 4*groups) }

// sort is a counting sort by group. It leaves the packer ready for other numbers.
func (p *packer) sort(groups int) {
	p.ends = extend(p.ends[:0], groups)
	for _, group := range p.groups {
		p.ends[group] += floatSize
	}
	start := 0
	for group, size := range p.ends {
		p.ends[group] = start
		start += size
	}
	p.sorted = extend(p.sorted, start)
	for i, group := range p.groups {
		binary.LittleEndian.PutUint64(p.sorted[p.ends[group]:], math.Float64bits(p.held[i]))
		p.ends[group] += floatSize
	}
	p.groups, p.held = p.groups[:0], p.held[:0]
}

// emitPacks emits the sorted numbers of the groups from first on, whose keys are given.
func (p *packer) emitPacks(first int, keys *vector.Batch, emit func(*vector.Batch) error) error {
	start := 0
	if first > 0 {
		start = p.ends[first-1]
	}
	emitted := start
	p.packs.MakeTexts(0)
	for row, end := range p.ends[first:][:keys.Rows] {
		for start < end {
			numbers := p.sorted[start:min(start+packSize, end)]
			start += len(numbers)
			p.packs.Texts = append(p.packs.Texts, p.packs.Keep(base64.RawStdEncoding.AppendEncode(p.packs.Room(), numbers)))
			p.owners = append(p.owners, int32(row))
			if len(p.owners) < vector.MaxRows && start-emitted < mostEmitted {
				continue
			}
			if err := p.flush(keys, emit); err != nil {
				return err
			}
			emitted = start
		}
	}
	return p.flush(keys, emit)
}

func (p *packer) flush(keys *vector.Batch, emit func(*vector.Batch) error) error {
	if len(p.owners) == 0 {
		return nil
	}
	p.out.Rows = len(p.owners)
	p.out.Columns = append(p.out.Columns[:0], p.selector.Select(keys, p.owners).Columns...)
	p.out.Columns = append(p.out.Columns, &p.packs)
	err := emit(&p.out)
	p.owners = p.owners[:0]
	p.packs.MakeTexts(0)
	return err
}

// An unpacker is the reduce side of a [packer].
type unpacker struct {
	take    func(groups []int32, numbers []*vector.Vector) error
	bytes   []byte
	groups  []int32
	numbers vector.Vector
}

// unpack gives take the numbers of some packs, a batch at a time.
func (u *unpacker) unpack(groups []int32, packs []*vector.Vector) (err error) {
	u.bytes, u.groups = u.bytes[:0], u.groups[:0]
	for row, group := range groups {
		if u.bytes, err = base64.RawStdEncoding.AppendDecode(u.bytes, []byte(packs[0].Texts[row])); err != nil {
			return err
		}
		for len(u.groups) < len(u.bytes)/floatSize {
			u.groups = append(u.groups, group)
		}
	}
	columns := []*vector.Vector{&u.numbers}
	for start := 0; start < len(u.groups); start += vector.MaxRows {
		end := min(start+vector.MaxRows, len(u.groups))
		for i := range u.numbers.MakeFloats(end - start) {
			u.numbers.Floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(u.bytes[floatSize*(start+i):]))
		}
		if err := u.take(u.groups[start:end], columns); err != nil {
			return err
		}
	}
	return nil
}
