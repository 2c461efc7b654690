package update

import (
	"strconv"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/state/journal"
)

// An heir is the current input file that probably holds the bytes of one of the previous run's, perhaps renamed or
// grown. Unless it is untouched, that is a guess, which verify checks.
type heir struct {
	found     bool
	file      int // its place in Files
	untouched bool
	trusted   bool // its earlier bytes are taken to be the same, without being read
}

// mostGuesses bounds the files that are opened to find a copy that has also grown.
const mostGuesses = 10_000

// isUntouched reports whether the system vouches that a file has not been written since it was listed.
func isUntouched(f input.File, old journal.Input) bool {
	return f.Identity() == old.Identity && f.Compression == old.Stat.Compression &&
		(f.Hash != "" || f.Inode == old.Stat.Inode && f.ChangeTime == old.ChangeTime && !old.Stat.TimesMayLie)
}

// seemsToContinue reports whether f seems to start with the earlier file's bytes, by checking only both ends of
// them. That finds the likely heir cheaply, whether it was renamed, or copied as by logrotate's copytruncate.
func seemsToContinue(f input.File, old journal.Input) bool {
	return isUntouched(f, old) || old.Stat.Size > 0 && f.HadEnds(old.Stat.Size, old.Stat.Ends)
}

// seemsOnlyToHaveGrown reports whether f is the earlier file itself, with the same bytes at both of its earlier ends.
// A file that was written and has not grown was written in place.
func seemsOnlyToHaveGrown(f input.File, old journal.Input) bool {
	return f.Inode == old.Stat.Inode && f.Compression == old.Stat.Compression && !f.Columnar &&
		(f.Identity() == old.Identity || f.Size > old.Stat.Size && f.HadEnds(old.Stat.Size, old.Stat.Ends))
}

// MarkTrusted marks each file that may have been written since the past run, which may be nil. The next update that
// does not trust growth then checks those files by their checksums, even if they are not written again.
func MarkTrusted(files []input.File, past *journal.Header) {
	byName := map[string]journal.Input{}
	if past != nil {
		for _, old := range past.Inputs {
			byName[nameOf(old)] = old
		}
	}
	for i, f := range files {
		if f.Hash == "" && !isUntouched(f, byName[f.Name]) {
			files[i].TimesMayLie = true
		}
	}
}

// match pairs each input of the previous run with at most one current file, trying the most reliable evidence first:
// the name, then the inode, then the contents.
func (p *planner) match() {
	type ends struct {
		size int64
		sum  uint32
	}
	past := p.Past.Inputs
	byName, byInode, byEnds := map[string][]int{}, map[uint64][]int{}, map[ends][]int{}
	for i, old := range past {
		key := ends{old.Stat.Size, old.Stat.Ends}
		byName[old.Name], byInode[old.Stat.Inode], byEnds[key] = append(byName[old.Name], i), append(byInode[old.Stat.Inode], i), append(byEnds[key], i)
	}
	p.heirs = make([]heir, len(past))
	matched := make([]bool, len(p.Files))
	try := func(candidates func(input.File) []int, fits func(input.File, journal.Input) bool) {
		for place, f := range p.Files {
			if matched[place] {
				continue
			}
			for _, i := range candidates(f) {
				if !p.heirs[i].found && fits(f, past[i]) {
					trusted := p.TrustsGrowth && seemsOnlyToHaveGrown(f, past[i])
					p.heirs[i], matched[place] = heir{true, place, isUntouched(f, past[i]), trusted}, true
					break
				}
			}
		}
	}
	named := func(f input.File) []int { return byName[strconv.Quote(f.Name)] }
	try(named, seemsToContinue)
	try(func(f input.File) []int { return byInode[f.Inode] }, seemsToContinue)
	if p.Traits.Code.IgnoresNames {
		var left []int
		for i, h := range p.heirs {
			if !h.found {
				left = append(left, i)
			}
		}
		guesses := 0
		bounded := func(candidates []int) []int {
			if guesses += len(candidates); guesses > mostGuesses && len(candidates) > 1 {
				return nil
			}
			return candidates
		}
		try(func(f input.File) []int { return bounded(byEnds[ends{f.Size, f.Ends}]) }, seemsToContinue)
		try(func(input.File) []int { return bounded(left) }, seemsToContinue)
	}
	// A file that was shortened or rewritten may still start as it did.
	try(named, func(input.File, journal.Input) bool { return true })
}

// nameOf returns an earlier file's name as Map saw it.
func nameOf(old journal.Input) string {
	name, _ := strconv.Unquote(old.Name) // The journal always stores a validly quoted name.
	return name
}
