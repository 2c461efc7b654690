package zstd

import (
	"sort"

	"mapreduce/mr/internal/data/lz77"
)

// slack is how far past the end of its literals or its match the quick way of copying may read and write.
const slack = 32

// A window holds the text of a frame, as far back as matches may reach. A Decoder's window is one slice. A Reader's is
// a series of segments, so that it can grow and slide without moving any text.
type window struct {
	text  []byte    // the current segment
	at    int       // text[:at] is decoded
	limit int       // the greatest value that at may reach in the current block
	start int64     // the offset of text in the frame's text
	older []segment // the segments before text, oldest first and without gaps
}

type segment struct {
	start int64
	text  []byte
}

// checkRoom returns an error unless the current block may add n more bytes.
func (w *window) checkRoom(n int) error {
	if n > w.limit-w.at {
		return errBlockSize
	}
	if n > len(w.text)-w.at {
		return errTooLong
	}
	return nil
}

// repeat adds a match, which may start in an older segment.
func (w *window) repeat(distance int64, length int) error {
	if err := w.checkRoom(length); err != nil {
		return err
	}
	from := w.start + int64(w.at) - distance
	oldest := w.start
	if len(w.older) > 0 {
		oldest = w.older[0].start
	}
	if distance == 0 || from < oldest {
		return damage("a match starts outside the window")
	}
	end := w.at + length
	if from < w.start {
		i := sort.Search(len(w.older), func(i int) bool { return w.older[i].start > from }) - 1
		for ; i < len(w.older) && w.at < end; i++ {
			n := copy(w.text[w.at:end], w.older[i].text[from-w.older[i].start:])
			w.at += n
			from += int64(n)
		}
	}
	lz77.Repeat(w.text, w.at, int(distance), end-w.at)
	w.at = end
	return nil
}

// takeLiterals adds the block's next n literals to w.
func (b *blockDecoder) takeLiterals(w *window, n int) error {
	if n > b.unused.size() {
		return damage("a sequence takes more literals than its block has")
	}
	if err := w.checkRoom(n); err != nil {
		return err
	}
	w.at += copy(w.text[w.at:], b.literals[b.unused.start:][:n])
	b.unused.start += n
	return nil
}

// execute adds the text of some sequences to w.
func (b *blockDecoder) execute(w *window, batch []sequence) error {
	for {
		batch = batch[b.executeCommon(w, batch):]
		if len(batch) == 0 {
			return nil
		}
		s := batch[0]
		if err := b.takeLiterals(w, int(s.literals)); err != nil {
			return err
		}
		if err := w.repeat(int64(s.distance), int(s.length)); err != nil {
			return err
		}
		batch = batch[1:]
	}
}

// executeCommon adds the text of some sequences to w, and returns how many. It copies in whole words and makes no
// calls, so it stops near the end of the block, and before a sequence that is long, invalid or needs an older segment.
func (b *blockDecoder) executeCommon(w *window, batch []sequence) int {
	const long = 256
	size := min(len(w.text), w.limit)
	text := w.text[:size:size]
	at := w.at
	next := b.unused.start
	i := 0
	for ; i < len(batch); i++ {
		s := &batch[i]
		literals := int(s.literals)
		length := int(s.length)
		match := at + literals
		if match+length+slack > len(text) || next+literals > b.unused.end || uint(s.distance)-1 >= uint(match) {
			break
		}
		lz77.Move16(text, at, b.literals[:], next&(maxBlockSize-1))
		if literals > 16 {
			if literals > long {
				break
			}
			for n := 16; n < literals; n += 16 {
				lz77.Move16(text, at+n, b.literals[:], next+n)
			}
		}
		distance := int(s.distance)
		if length <= min(distance, slack) {
			to := text[match : match+slack : match+slack]
			from := text[match-distance : match-distance+slack : match-distance+slack]
			lz77.Move16(to, 0, from, 0)
			lz77.Move16(to, 16, from, 16)
		} else if length <= long {
			lz77.RepeatShort(text, match, distance, length)
		} else {
			break
		}
		next += literals
		at = match + length
	}
	w.at = at
	b.unused.start = next
	return i
}
