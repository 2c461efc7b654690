package shuffle

import (
	"errors"
	"math"
	"math/bits"
	"os"
	"strings"

	"mapreduce/mr/internal/base/progress"
)

// A Stream is the merge of some segments: keys in byte order, and each key's
// values in the order of the segments. Its strings may be kept.
//
// It is a loser tree. With four cursors whose keys are d, a, c and b:
//
//	tree[0]      a      the winner
//	tree[1]      b      lost the final
//	tree[2:]   d   c    lost the first round
//
// When a's cursor advances, it meets only d and then b on its way up.
type Stream struct {
	cursors   []*cursor
	tree      []contender
	winner    *cursor
	key       string
	prefix    uint64 // of key
	inKey     bool   // the winner's line belongs to key
	fold      *fold  // nil if the job does not combine
	meter     *progress.Meter
	temporary []string // files to remove at Close
	err       error

	// Values counts the values that have been read from the segments.
	Values int64
}

// A contender carries its key's prefix, which decides most matches.
type contender struct {
	prefix uint64
	index  int
}

const endedPrefix = math.MaxUint64 // sorts after the prefix of every key, so an ended cursor always loses

// contender moves a cursor to its next line, and returns the cursor's new entry for the loser tree.
func (s *Stream) contender(index int) contender {
	c := s.cursors[index]
	if c.nextLine(); c.ended {
		s.Fail(c.err)
	}
	return contender{c.prefix, index}
}

// winsTie decides between equal prefixes. Equal keys go in the order of their segments.
func (s *Stream) winsTie(a, b contender) bool {
	if a.prefix != endedPrefix && !isWholeKey(a.prefix) {
		if order := strings.Compare(s.cursors[a.index].key, s.cursors[b.index].key); order != 0 {
			return order < 0
		}
	}
	return a.index < b.index
}

// play fills in the subtree at node, and returns its winner.
func (s *Stream) play(node int) contender {
	if node >= len(s.cursors) {
		return s.contender(node - len(s.cursors))
	}
	a, b := s.play(2*node), s.play(2*node+1)
	if b.prefix < a.prefix || b.prefix == a.prefix && s.winsTie(b, a) {
		a, b = b, a
	}
	s.tree[node] = b
	return a
}

// advance moves the winner to its next line, and replays its matches.
func (s *Stream) advance() {
	best := s.contender(s.tree[0].index)
	tree := s.tree
	for node := uint(best.index+len(tree)) >> 1; node > 0; node >>= 1 {
		other := &tree[node]
		// The comparison is unpredictable, so swap with a mask to avoid a mispredicted branch.
		_, swaps := bits.Sub64(other.prefix, best.prefix, 0)
		if other.prefix == best.prefix && s.winsTie(*other, best) {
			swaps = 1
		}
		prefixes, indexes := (other.prefix^best.prefix)&-swaps, (other.index^best.index)&-int(swaps)
		*other = contender{other.prefix ^ prefixes, other.index ^ indexes}
		best = contender{best.prefix ^ prefixes, best.index ^ indexes}
	}
	tree[0], s.winner = best, s.cursors[best.index]
	s.inKey = best.prefix == s.prefix && s.err == nil && (isWholeKey(best.prefix) || s.winner.key == s.key)
}

// NextKey moves to the next key, passing over values that were not read.
// When it returns false, see Err.
func (s *Stream) NextKey() bool {
	for s.inKey {
		s.nextStored()
	}
	if s.err != nil || s.winner == nil || s.winner.ended {
		return false
	}
	s.key, s.prefix, s.inKey = s.winner.key, s.tree[0].prefix, true
	return true
}

// Key returns the current key.
func (s *Stream) Key() string { return s.key }

// NextValue returns the key's next value; if the job combines, there is only
// one. When it returns false, see Err.
func (s *Stream) NextValue() (string, bool) {
	if s.fold == nil || !s.inKey {
		return s.nextStored()
	}
	return s.nextCombined()
}

func (s *Stream) nextCombined() (string, bool) {
	defer stopOnPanic(s.meter)
	for s.inKey {
		if value, ok := s.nextStored(); ok {
			s.Fail(s.fold.add(value))
		}
	}
	return s.fold.result(), s.err == nil
}

func (s *Stream) nextStored() (string, bool) {
	if !s.inKey {
		return "", false
	}
	if err := s.meter.Step(); err != nil {
		s.Fail(err)
		return "", false
	}
	value, ok := s.winner.takeValue()
	s.Values++
	if !s.winner.hasValue {
		s.advance()
	}
	return value, ok
}

// Drain is a faster alternative to NextKey and NextValue for a caller that retains no strings: it
// reuses its read buffers. It calls visit for each value of each key, until visit returns false or
// the stream fails. If verbatim is true, neither the key nor the value holds a control character.
func (s *Stream) Drain(visit func(key, value string, verbatim bool) bool) {
	if s.fold != nil {
		for s.NextKey() {
			if value, ok := s.NextValue(); ok && !visit(s.key, value, false) {
				return
			}
		}
		return
	}
	for _, c := range s.cursors {
		c.blocks.Reuse = true
	}
	for c := s.winner; c != nil && !c.ended && s.err == nil; c = s.winner {
		value, ok := c.takeValue()
		if s.Values++; ok && !visit(c.key, value, !c.mayEscape) {
			return
		}
		if !c.hasValue {
			s.advance()
		}
		s.Fail(s.meter.Step())
	}
}

// Fail ends the stream, unless err is nil.
func (s *Stream) Fail(err error) {
	if err != nil && s.err == nil {
		s.err, s.inKey = err, false
	}
}

// Err returns the error that ended the stream early, if any. The segments'
// checksums have been verified only once NextKey has returned false and Err is nil.
func (s *Stream) Err() error { return s.err }

// Verify reads the rest of a stream that the caller stopped reading early, so that
// every segment's checksum is checked.
func (s *Stream) Verify() error {
	for _, c := range s.cursors {
		for s.err == nil && c.nextBlock() {
			s.Fail(s.meter.Step())
		}
		s.Fail(c.err)
	}
	return s.err
}

// Close releases the stream's files.
func (s *Stream) Close() error {
	var errs []error
	for _, c := range s.cursors {
		errs = append(errs, c.source.file.Close())
	}
	return errors.Join(append(errs, removeAll(s.temporary))...)
}

func removeAll(paths []string) error {
	var errs []error
	for _, path := range paths {
		errs = append(errs, os.Remove(path))
	}
	return errors.Join(errs...)
}
