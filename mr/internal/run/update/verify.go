package update

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/state/journal"
)

// A kept is a map of the previous run whose output is still valid. Its pieces refer to the current input files.
type kept struct {
	pieces journal.Split
	from   int
}

// A claim is a piece of a possibly changed file that must be checked against what its earlier map read.
type claim struct {
	journal.Piece
	seen    *input.Seen // nil if its map never finished
	differs atomic.Bool
	before  *claim // the previous claim in the same file
}

// verify returns the maps that can be kept.
func (p *planner) verify(ctx context.Context) (all []kept) {
	doubted := p.doubted(ctx)
	for index, split := range p.Past.Maps {
		if p.Results[index] == nil {
			continue
		}
		k := kept{from: index}
		for i, piece := range split {
			if h := p.heirs[piece.File]; h.found && p.holds(piece, p.Results[index].Seen[i], doubted) {
				k.pieces = append(k.pieces, journal.Piece{File: h.file, Start: piece.Start, End: piece.End})
			}
		}
		switch {
		case len(k.pieces) == 0:
		case len(k.pieces) < len(split):
			p.explain(p.Files[k.pieces[0].File], sharedReason)
		case !p.Holds(index):
			p.explain(p.Files[k.pieces[0].File], "had a map whose output is missing or altered")
		default:
			all = append(all, k)
		}
	}
	return all
}

const sharedReason = "shared a map with a file that has changed, moved or gone"

// A doubt is the result of checking a file that may have been written since the previous run.
type doubt struct {
	// trusted is the offset up to which the file's pieces match their checksums. Nothing after a mismatch is trusted,
	// since earlier bytes decide a piece's line numbers and whether it starts inside quotes.
	trusted int64
	layout  string
}

// holds reports whether a piece would be read just as it was.
func (p *planner) holds(piece journal.Piece, seen input.Seen, doubted map[int]doubt) bool {
	old, f := p.Past.Inputs[piece.File], p.Files[p.heirs[piece.File].file]
	d, isDoubted := doubted[piece.File]
	var why string
	switch whole := f.IsSequential() || p.Traits.Input.WholeFiles; {
	case f.Tag != old.Tag:
		why = "was another of the job's inputs"
	case !p.Traits.Code.IgnoresNames && f.Name != nameOf(old):
		why = "was " + display.Line(nameOf(old)) + ", and the job can see names"
	case p.Traits.Input.Records && !slices.Equal(record.FoldersOf(f.Name), record.FoldersOf(nameOf(old))):
		why = "was " + display.Line(nameOf(old)) + ", whose folders gave it other columns"
	case !isDoubted:
	case piece.End > d.trusted || f.Compression != old.Stat.Compression || whole && f.Size != old.Stat.Size:
		why = "has changed"
	case f.Columnar && (d.trusted != f.Size || seen.Layout != d.layout): // Its footer bears on every piece.
		why = "has changed"
	case seen.Unended && seen.End != f.Size:
		why = "has gone on with its last line"
	case seen.Layout != d.layout:
		why = "has first lines that now give it another format"
	}
	if why != "" {
		p.explain(f, why)
	}
	return why == ""
}

// doubted checks the files that may have been written against the stored checksums, on all processors. The result
// is keyed by index in Past.Inputs.
func (p *planner) doubted(ctx context.Context) map[int]doubt {
	var claims []*claim
	last := map[int]*claim{}
	for index, split := range p.Past.Maps {
		for i, piece := range split {
			if h := p.heirs[piece.File]; h.found && !h.untouched {
				c := &claim{Piece: piece, before: last[piece.File]}
				if result := p.Results[index]; result != nil {
					c.seen = &result.Seen[i]
				}
				claims, last[piece.File] = append(claims, c), c
			}
		}
	}
	var next atomic.Int64
	var readers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		readers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(claims)); i = next.Add(1) - 1 {
				c := claims[i]
				h := p.heirs[c.File]
				holds := c.seen != nil && !c.followsADifference() &&
					(h.trusted || p.Files[h.file].StillHas(ctx, c.Start, *c.seen))
				c.differs.Store(!holds)
			}
		})
	}
	readers.Wait()

	doubted := map[int]doubt{}
	for _, c := range claims {
		d, known := doubted[c.File]
		if !known {
			d.layout = p.layoutOf(p.Files[p.heirs[c.File].file])
		}
		if c.Start == d.trusted && !c.differs.Load() {
			d.trusted = c.End
		}
		doubted[c.File] = d
	}
	return doubted
}

// followsADifference reports whether a recent earlier piece of the same file is known to differ, in which case c
// need not be read. It looks back one piece for each reader, since the nearest may still be being checked.
func (c *claim) followsADifference() bool {
	for range runtime.GOMAXPROCS(0) {
		if c = c.before; c == nil || c.differs.Load() {
			return c != nil
		}
	}
	return false
}

// layoutOf returns the fingerprint of f's record format, as a map would store it in Seen.Layout.
func (p *planner) layoutOf(f input.File) string {
	if !p.Traits.Input.Records || f.FromStep {
		return ""
	}
	layout, err := record.Prepare(&f, input.Disk{}, p.Fresh.Settings.Reading, p.Traits.Input.Request)
	if err != nil {
		return "unreadable" // Its map will say why.
	}
	return layout.Fingerprint()
}

// reuse turns a kept map into a map of the new plan, updating the file names in its notes and skipped lines.
func (p *planner) reuse(k kept) Map {
	m := Map{Split: journal.Load([]journal.Split{k.pieces}, p.Files)[0], Result: p.Results[k.from], From: k.from}
	names := map[string]string{}
	for i, piece := range p.Past.Maps[k.from] {
		names[display.Line(nameOf(p.Past.Inputs[piece.File]))] = display.Line(m.Split[i].File.Name)
	}
	for i, note := range m.Result.Notes {
		m.Result.Notes[i].First = names[note.First]
		m.Result.Notes[i].Last = names[note.Last]
	}
	for i, line := range m.Result.Skipped {
		longest := 0
		for old, name := range names {
			if rest, ok := strings.CutPrefix(line, old); ok && len(old) > longest {
				m.Result.Skipped[i], longest = name+rest, len(old)
			}
		}
	}
	return m
}
