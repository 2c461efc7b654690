package status

import (
	"cmp"
	"slices"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

// A stage is how far the current phase is. The progress line and the page both show it.
type stage struct {
	step    StepID
	steps   int
	planned bool
	phase   ids.Phase
	Tally
	fraction float64
	// speed is in bytes a second. Both speed and left are 0 until they can be estimated.
	speed int64
	left  time.Duration
	// isLast says that no other phase or step has yet to end, so that left is the time left of the whole run.
	isLast bool
	note   string
}

// An outset is a phase's progress when this run launched its first attempt: the baseline for measuring speed.
type outset struct {
	launched bool
	at       time.Duration
	done     int
	read     int64
}

// bytesOf returns the bytes that a phase's finished tasks have read, and the phase's total input. Both are 0 for the
// sample phase, whose size is not known.
func (s *Summary) bytesOf(phase ids.Phase) (read, size int64) {
	switch phase {
	case ids.Map:
		return s.Counters[task.MapBytesIn], s.InputBytes
	case ids.Reduce:
		return s.Counters[task.ReduceBytesIn], s.Counters[task.MapBytesOut]
	}
	return 0, 0
}

// stage returns the progress of the first running step or, if none is running, of the last step to have begun.
func (m *Model) stage() stage {
	m.mu.Lock()
	defer m.mu.Unlock()
	current := m.steps[0]
	for _, p := range m.steps {
		if p.summary.State != Pending {
			current = p
		}
		if p.summary.State == Running {
			break
		}
	}
	return m.stageOf(current, m.elapsed())
}

func (m *Model) stageOf(p *step, now time.Duration) stage {
	s := &p.summary
	st := stage{step: s.Step, steps: len(m.steps), planned: s.JobID != "", phase: ids.Reduce}
	if s.Samples.Done < s.Samples.Total {
		st.phase = ids.Sample
	} else if s.Maps.Done < s.Maps.Total || s.Reduces.Total == 0 {
		st.phase = ids.Map
	}
	if st.Tally = *s.tally(st.phase); st.Done == st.Total {
		st.fraction = 1
		return st
	}

	furthest, isReading := map[ids.TaskID]int64{}, false
	for id, a := range p.running {
		if id.Task.Phase == st.phase {
			furthest[id.Task] = max(furthest[id.Task], min(a.reading.Bytes, a.Bytes))
			isReading = isReading || a.reading.Bytes < a.Bytes
			st.note = max(st.note, a.reading.Note) // max picks the same note whatever the iteration order
		}
	}
	var underWay int64
	for _, n := range furthest {
		underWay += n
	}
	read, size := s.bytesOf(st.phase)
	first := p.outsets[st.phase]
	gained, toGo := float64(read+underWay-first.read), float64(size-read-underWay)
	// toCome is the time left, as a multiple of the time elapsed in this phase.
	toCome, halfRunning := toGo/gained, float64(len(furthest))/2
	byTasks := (float64(st.Total-st.Done) - halfRunning) / (float64(st.Done-first.done) + halfRunning)
	if size == 0 {
		st.fraction, gained, toCome = float64(st.Done)/float64(st.Total), float64(st.Done-first.done), byTasks
	} else if p.planned.Opaque { // A command may not have processed the input sent to it, so count half.
		st.fraction = min(float64(read+underWay/2)/float64(size), (float64(st.Done)+halfRunning)/float64(st.Total))
	} else {
		st.fraction = min(float64(read+underWay)/float64(size), 0.99)
	}

	elapsed := (now - first.at).Seconds()
	if s.State != Running || !first.launched || elapsed < 0.5 || gained <= 0 {
		return st
	}
	left := elapsed * toCome
	if p.planned.Opaque {
		left = p.commandsLeft(st.phase, now)
	}
	if left > 0 || !p.planned.Opaque {
		st.left = time.Duration(min(left, 1e9)+1) * time.Second
	}
	st.isLast = m.endsWith(p, st.phase)
	if p.planned.Opaque && !isReading && len(furthest) == st.Total-st.Done {
		st.note = cmp.Or(st.note, "the commands have all their input, and are still working")
	} else if size > 0 {
		st.speed = int64(gained / elapsed)
	}
	return st
}

// endsWith reports whether a phase of a step is all that the run has left to do.
func (m *Model) endsWith(p *step, phase ids.Phase) bool {
	othersRemain := slices.ContainsFunc(m.steps, func(other *step) bool {
		return other != p && (other.summary.State == Pending || other.summary.State == Running)
	})
	isLastPhase := phase == ids.Reduce || phase == ids.Map && p.summary.Reduces.Total == 0
	return isLastPhase && !othersRemain
}

// pace returns the words for the speed, the time left and the job's own note, as far as they are known.
func (st stage) pace() (words []string) {
	if st.speed > 0 {
		words = append(words, display.Bytes(st.speed)+"/s")
	}
	if st.left > 0 && st.isLast {
		words = append(words, st.left.String()+" left")
	} else if st.left > 0 {
		words = append(words, st.left.String()+" left in this phase")
	}
	if st.note != "" {
		words = append(words, display.Line(st.note))
	}
	return words
}
