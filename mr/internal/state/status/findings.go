package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

// A key, partition or task is reported as skewed if it is at least dominance times as large or slow as its peers, and
// is over the matching notable threshold.
const (
	dominance      = 3
	notableBytes   = 4 << 10
	notableRecords = 100
	notableTime    = 200 * time.Millisecond
)

// findings describes what slows the step down, such as skew. Each finding is backed by the step's measurements.
func (p stepSnapshot) findings() []string {
	found := []string{
		p.hotKey,
		dominantPartition(p.partitions),
		dominantTask(p.attempts, ids.Map),
		dominantTask(p.attempts, ids.Reduce),
		tooFewReduces(p.attempts, p.summary.Reduces.Total, p.start),
	}
	return slices.DeleteFunc(found, func(text string) bool { return text == "" })
}

// hotKey describes a key that has a disproportionate share of the records, or returns "". The share is a lower bound,
// since each map reports only its own most frequent key.
func (p *step) hotKey() string {
	var parts []shuffle.Hot
	for _, hot := range p.done.hot {
		if hot != nil {
			parts = append(parts, *hot)
		}
	}
	s, hot := &p.summary, shuffle.Hottest(parts)
	records, reduces := s.Counters[task.MapRecordsOut], int64(s.Reduces.Total)
	unit := "record"
	if hot.Rows > 0 {
		records, unit = hot.Rows, "row"
	}
	isMost := 2*hot.Count > records && 2*hot.Count > dominance*hot.Rival
	isFarMore := hot.Count*reduces >= dominance*records && hot.Count >= dominance*hot.Rival
	if s.Maps.Done < s.Maps.Total || reduces < 2 || hot.Count < notableRecords || !isMost && !isFarMore {
		return ""
	}
	subject := "One key"
	if hot.Key != "" {
		subject = "The key " + display.Line(hot.Key)
	}
	share := fmt.Sprintf("at least %d%%", 100*hot.Count/records)
	if hot.Count >= records {
		share = "all"
	}
	return fmt.Sprintf("%s has %s of the %s, and all of those go to one reduce. %s",
		subject, share, display.Count(int(records), unit), p.planned.SkewAdvice)
}

func dominantPartition(sizes []int64) string {
	if len(sizes) < 2 {
		return ""
	}
	var total int64
	for _, size := range sizes {
		total += size
	}
	sorted := slices.Sorted(slices.Values(sizes))
	largest, next := sorted[len(sorted)-1], sorted[len(sorted)-2]
	if largest < notableBytes || largest < dominance*next {
		return ""
	}
	return fmt.Sprintf("Partition %d dominates: it holds %s, %d%% of what the %d reduces read.",
		slices.Index(sizes, largest), display.Bytes(largest), 100*largest/total, len(sizes))
}

// dominantTask describes a task that is far slower than the rest of its phase, or returns "". The average covers only
// finished tasks, since a task that has just begun would look quick.
func dominantTask(attempts []attempt, phase ids.Phase) string {
	all := slices.DeleteFunc(slices.Clone(attempts), func(a attempt) bool {
		return a.Attempt.Task.Phase != phase || a.state != ids.AttemptSucceeded && a.state != ids.AttemptRunning
	})
	if len(all) < 2 {
		return ""
	}
	slowest := slices.MaxFunc(all, func(a, b attempt) int { return cmp.Compare(a.took(), b.took()) })
	var total, next, end time.Duration
	finished := 0
	for _, a := range all {
		if end = max(end, a.end); a.Attempt.Task == slowest.Attempt.Task {
			continue
		}
		if next = max(next, a.took()); a.state == ids.AttemptSucceeded {
			total, finished = total+a.took(), finished+1
		}
	}
	took := slowest.took()
	if finished == 0 || took < notableTime || took < dominance*total/time.Duration(finished) || took < 2*next || took < (end-all[0].start)/3 {
		return ""
	}
	name := slowest.Attempt.Task.String()
	if slowest.Input != "" {
		name += " (" + slowest.Input + ")"
	}
	return fmt.Sprintf("The task %s dominates its phase: %s, against %s on average for the %s that finished.",
		name, display.Duration(took), display.Duration(total/time.Duration(finished)), display.Count(finished, "other"))
}

// tooFewReduces warns if there were too few reduces to keep the workers busy, or returns "". It estimates the number
// of workers from the maps running when the last map started. A single reduce is taken to be deliberate.
func tooFewReduces(attempts []attempt, reduces int, stepStart time.Duration) string {
	first := slices.IndexFunc(attempts, func(a attempt) bool { return a.Attempt.Task.Phase == ids.Reduce })
	if first < 1 || reduces < 2 {
		return ""
	}
	workers, end := 0, time.Duration(0)
	for i, a := range attempts {
		if end = max(end, a.end); i < first && a.end > attempts[first-1].start {
			workers++
		}
	}
	took := end - attempts[first].start
	if workers < 2*reduces || took < notableTime || took < (end-stepStart)/4 {
		return ""
	}
	return fmt.Sprintf("The %d reduces left %d of the %d workers idle for %s. With -reduces %[3]d, all would have work.",
		reduces, workers-reduces, workers, display.Duration(took))
}
