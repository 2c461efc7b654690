package window

import (
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/vector"
)

// A slider computes an aggregate that folds. It never takes a row out of a partial result, which min cannot do and a
// sum of floats cannot do exactly. Instead it is a queue made of two stacks.
//
// The frame is split at a middle. One partial result, the back, has the rows from there on, and grows with the frame.
// Before the middle, each row has a partial result of all the rows from itself up to the middle. So any frame is two
// partial results put together. When the frame's start passes the middle, the middle moves to the frame's end.
//
// If there are too many rows before the middle, only every so many has a partial result, and those between two of
// them get theirs when the frame's start comes to them. Each such level reads the rows once more.
//
// With DISTINCT, which rows count depends on where the frame starts, so a frame with a new start is computed afresh.
type slider struct {
	partials *aggregate.Partials
	framer   *framer
	feed     *feed
	repeats  *links // nil without DISTINCT
	memory   int

	// These bound the length of a row that a slot may hold. They stay 0 unless keepsRows is set.
	widestInFront, widestInBack int
	keepsRows                   bool

	held   span
	middle int
	levels []level // each lies within one step of the one before
	places []int32 // for each row, the slot of its result
	out    vector.Vector
}

// The first slots have the results for a batch. Then come the back, and the levels.
const backSlot = vector.MaxRows

// A level has a partial result for every step rows of a span, and one for its end, in the slots from first to last.
type level struct {
	span
	step        int
	first, last int
}

func (s setting) newSlider(c *Call, partials *aggregate.Partials, repeats *links) *slider {
	partials.Grow(backSlot + 1)
	return &slider{
		partials: partials, framer: s.newFramer(c.Frame), feed: s.newFeed(c, partials.Load), repeats: repeats,
		memory: s.Memory, keepsRows: partials.KeepsRows(),
	}
}

func (s *slider) close() error { return s.repeats.close() }

func (s *slider) compute(b *batch, first int) (*vector.Vector, error) {
	frames := s.framer.find(b, first)
	horizon := frames[len(frames)-1].end
	s.feed.use(b, first)
	s.places = s.places[:0]
	slots, size := 0, 0
	for _, frame := range frames {
		if slots == 0 || frame != s.held {
			if size > 4*s.feed.blockSize {
				break
			}
			if err := s.moveTo(frame, max(horizon, frame.end)); err != nil {
				return nil, err
			}
			if err := s.store(slots); err != nil {
				return nil, err
			}
			slots, size = slots+1, size+max(s.widestInFront, s.widestInBack)
		}
		s.places = append(s.places, int32(slots-1))
	}
	results, err := s.partials.Results(slots)
	if err != nil {
		return nil, err
	}
	if slots < len(s.places) {
		s.out.Gather(results, s.places)
		results = &s.out
	}
	return results, s.repeats.err()
}

func (s *slider) moveTo(frame span, horizon int) error {
	held := s.held
	switch {
	case frame.start < held.start || frame.end < held.end || frame.start >= held.end,
		frame.start != held.start && s.repeats != nil:
		held.end, s.widestInBack = frame.start, 0
		fallthrough
	case frame.start > s.middle:
		s.middle, s.levels = held.end, s.levels[:0]
		s.widestInFront, s.widestInBack = s.widestInBack, 0
		s.partials.Clear(backSlot)
	}
	s.held = frame
	return s.add(backSlot, span{held.end, frame.end}, horizon)
}

func (s *slider) add(slot int, records span, horizon int) error {
	for index := records.start; index < records.end; index++ {
		if err := s.feed.reach(index, horizon); err != nil {
			return err
		}
		row := index - s.feed.block.start
		if !s.feed.passes(row) || s.repeats.isRepeat(index, s.held.start) {
			continue
		}
		if s.keepsRows && slot == backSlot {
			s.widestInBack = max(s.widestInBack, s.feed.widest)
		}
		if err := s.partials.Add(slot, row); err != nil {
			return err
		}
	}
	return nil
}

// store puts the partial result of the whole frame in a slot.
func (s *slider) store(slot int) error {
	if s.held.start == s.middle {
		s.partials.Copy(slot, backSlot)
		return nil
	}
	front, err := s.front(s.held.start)
	if err != nil {
		return err
	}
	s.partials.Copy(slot, front)
	return s.partials.Append(slot, backSlot)
}

// front returns a slot that has the rows from start up to the middle.
func (s *slider) front(start int) (slot int, _ error) {
	for len(s.levels) > 0 && s.levels[len(s.levels)-1].end <= start {
		s.levels = s.levels[:len(s.levels)-1]
	}
	if len(s.levels) == 0 {
		s.partials.Grow(backSlot + 2)
		s.partials.Clear(backSlot + 1)
		return backSlot + 2, s.addLevel(span{start, s.middle}, backSlot+2, backSlot+1)
	}
	top := s.levels[len(s.levels)-1]
	steps, past := (start-top.start)/top.step, (start-top.start)%top.step
	if past == 0 {
		return top.first + steps, nil
	}
	return top.last + 1, s.addLevel(span{start, min(start-past+top.step, top.end)}, top.last+1, top.first+steps+1)
}

// addLevel fills the slots from first on. The slot rest has the rows from the span's end up to the middle.
func (s *slider) addLevel(records span, first, rest int) error {
	const slotSize, mostLevels = 400, 4 // The largest slot is that of corr, beside any long text.
	width := min(max(s.memory/(2*mostLevels*(slotSize+2*s.widestInFront)), 4), 4096)
	step := 1
	for step*width < records.end-records.start {
		step *= width
	}
	l := level{span: records, step: step, first: first, last: first + (records.end-records.start+step-1)/step}
	s.levels = append(s.levels, l)
	s.partials.Grow(l.last + 1)
	for slot, start := first, l.start; slot < l.last; slot, start = slot+1, start+step {
		s.partials.Clear(slot)
		if err := s.add(slot, span{start, min(start+step, l.end)}, l.end); err != nil {
			return err
		}
	}
	s.partials.Copy(l.last, rest)
	for slot := l.last - 1; slot >= first; slot-- {
		if err := s.partials.Append(slot, slot+1); err != nil {
			return err
		}
	}
	return nil
}
