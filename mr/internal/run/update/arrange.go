package update

import (
	"cmp"
	"slices"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/state/journal"
)

const (
	// If at most fewFiles pieces of input need mapping, files do not share maps, so that one can change or be
	// removed without redoing the others.
	fewFiles = 16
	// mostSlivers is how many small maps in a row are worth redoing as one. Each update of a growing file adds one.
	mostSlivers = 8
)

// arrangeExactly returns a fresh run's maps, with a kept one in place of each that has the very same pieces.
func (p *planner) arrangeExactly(all []kept) (maps []Map) {
	unused := map[journal.Piece]kept{}
	for _, k := range all {
		unused[k.pieces[0]] = k
	}
	for i, split := range journal.Store(p.Fresh.Maps, p.Files) {
		m := Map{Split: p.Fresh.Maps[i]}
		if k := unused[split[0]]; slices.Equal(k.pieces, split) {
			m = p.reuse(k)
			delete(unused, split[0])
		}
		maps = append(maps, m)
	}
	for _, k := range all {
		if _, lost := unused[k.pieces[0]]; lost {
			p.explain(p.Files[k.pieces[0].File], "is cut at other places now, which this job can see")
		}
	}
	return maps
}

// arrange returns the kept maps in input order, with new ones for the bytes between them.
func (p *planner) arrange(all []kept) (maps []Map, err error) {
	all = slices.DeleteFunc(all, p.isScattered)
	slices.SortFunc(all, func(a, b kept) int {
		return cmp.Or(cmp.Compare(a.pieces[0].File, b.pieces[0].File), cmp.Compare(a.pieces[0].Start, b.pieces[0].Start))
	})
	grown := map[int]bool{}
	for i, h := range p.heirs {
		if h.found && p.Files[h.file].Size > p.Past.Inputs[i].Stat.Size {
			grown[h.file] = true
		}
	}
	all = p.dropSlivers(all, grown)

	// gaps[i] comes before all[i], and the last one after them all.
	gaps, count := make([]journal.Split, len(all)+1), 0
	var reached journal.Piece
	for i := range gaps {
		next := journal.Piece{File: len(p.Files)}
		if i < len(all) {
			next = all[i].pieces[0]
		}
		gaps[i] = p.between(reached, next)
		if count += len(gaps[i]); i < len(all) {
			reached = all[i].pieces[len(all[i].pieces)-1]
		}
	}
	for i, gap := range gaps {
		for _, group := range p.groups(gap, func(file int) bool { return count > fewFiles && !grown[file] }) {
			splits, err := p.Fresh.Cutting.Cut(group)
			if err != nil {
				return nil, err
			}
			for _, split := range splits {
				maps = append(maps, Map{Split: split})
			}
		}
		if i < len(all) {
			maps = append(maps, p.reuse(all[i]))
		}
	}
	return maps, nil
}

// between returns all the input after one piece and before another.
func (p *planner) between(a, b journal.Piece) (pieces journal.Split) {
	for file, start := a.File, a.End; file <= b.File && file < len(p.Files); file, start = file+1, 0 {
		end := p.Files[file].Size
		if file == b.File {
			end = b.Start
		}
		if start < end {
			pieces = append(pieces, journal.Piece{File: file, Start: start, End: end})
		}
	}
	return pieces
}

// isScattered reports whether a map's pieces no longer follow each other. A key's values would then be out of input order.
func (p *planner) isScattered(k kept) bool {
	for i, piece := range k.pieces[1:] {
		if before := k.pieces[i]; piece.File <= before.File || len(p.between(before, piece)) > 0 {
			p.explain(p.Files[piece.File], sharedReason)
			return true
		}
	}
	return false
}

// dropSlivers discards long runs of small kept maps of a growing file, so that their bytes are mapped again
// together. That keeps the number of maps in proportion to the input, however often it grows.
func (p *planner) dropSlivers(all []kept, grown map[int]bool) (left []kept) {
	isSliver := func(k kept) bool {
		return len(k.pieces) == 1 && grown[k.pieces[0].File] && k.pieces[0].End-k.pieces[0].Start < p.Fresh.Cutting.Size/4
	}
	for len(all) > 0 {
		n := 1
		for n < len(all) && isSliver(all[0]) && isSliver(all[n]) && all[n].pieces[0].File == all[0].pieces[0].File && all[n].pieces[0].Start == all[n-1].pieces[0].End {
			n++
		}
		spared := sparedSlivers(all[:n])
		left = append(left, all[:spared]...)
		if spared < n {
			p.explain(p.Files[all[0].pieces[0].File], "has grown in many small steps, whose maps become one")
		}
		all = all[n:]
	}
	return left
}

// sparedSlivers returns how many maps at the start of a run of slivers are kept. A sliver is redone only with later
// ones that are together at least as large. So a byte's map at least doubles each time, and both the number of
// slivers and the times that a byte is mapped grow only with the logarithm of their size.
func sparedSlivers(run []kept) int {
	end := run[len(run)-1].pieces[0].End
	for i := 0; i <= len(run)-mostSlivers; i++ {
		if piece := run[i].pieces[0]; piece.End-piece.Start <= end-piece.End {
			return i
		}
	}
	return len(run)
}

// groups divides a gap (input that no kept map covers) into runs of pieces that may share maps. It separates what
// is likely to change on its own: files that log rotation has yet to compress, and a line that is still being
// written.
func (p *planner) groups(gap journal.Split, mayShare func(file int) bool) (groups []input.Split) {
	for i, stored := range gap {
		piece := input.Piece{File: &p.Files[stored.File], Start: stored.Start, End: stored.End}
		if !mayShare(stored.File) {
			if line := piece.File.UnendedLine(); piece.Start < line && line < piece.End {
				groups, piece.Start = append(groups, input.Split{{File: piece.File, Start: piece.Start, End: line}}), line
			}
		} else if i > 0 && mayShare(gap[i-1].File) && p.Files[gap[i-1].File].Compression == piece.File.Compression {
			groups[len(groups)-1] = append(groups[len(groups)-1], piece)
			continue
		}
		groups = append(groups, input.Split{piece})
	}
	return groups
}
