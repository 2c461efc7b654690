package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/schedule"
)

// One thing dominates if it is dominance times the mean of its peers, and large enough to matter.
const (
	dominance    = 3
	notableBytes = 4 << 10
	notableTime  = 200 * time.Millisecond
)

// findings says in words what holds a job up.
func findings(attempts []attempt, partitions []int64) []string {
	var found []string
	if text := dominantPartition(partitions); text != "" {
		found = append(found, text)
	}
	for _, phase := range []schedule.Phase{schedule.Map, schedule.Reduce} {
		if text := dominantTask(attempts, phase); text != "" {
			found = append(found, text)
		}
	}
	return found
}

func dominantPartition(sizes []int64) string {
	if len(sizes) < 2 {
		return ""
	}
	var total int64
	for _, size := range sizes {
		total += size
	}
	largest := slices.Max(sizes)
	if largest < notableBytes || largest < dominance*(total-largest)/int64(len(sizes)-1) {
		return ""
	}
	return fmt.Sprintf("Partition %d dominates: it holds %s, %d%% of what the %d reduces read. "+
		"One key is probably very frequent; a Combine function or a finer key would spread the work.",
		slices.Index(sizes, largest), display.Bytes(largest), 100*largest/total, len(sizes))
}

func dominantTask(attempts []attempt, phase schedule.Phase) string {
	peers := slices.DeleteFunc(slices.Clone(attempts), func(a attempt) bool {
		return a.Attempt.Task.Phase != phase || a.state != schedule.AttemptSucceeded && a.state != schedule.AttemptRunning
	})
	if len(peers) < 2 {
		return ""
	}
	var total, end time.Duration
	for _, a := range peers {
		total, end = total+a.end-a.start, max(end, a.end)
	}
	slowest := slices.MaxFunc(peers, func(a, b attempt) int { return cmp.Compare(a.end-a.start, b.end-b.start) })
	took := slowest.end - slowest.start
	mean := (total - took) / time.Duration(len(peers)-1)
	if took < notableTime || took < dominance*mean || took < (end-peers[0].start)/3 {
		return ""
	}
	name := slowest.Attempt.Task.String()
	if slowest.Input != "" {
		name += " (" + slowest.Input + ")"
	}
	return fmt.Sprintf("The task %s dominates its phase: %s, against %s on average for the others.", name, display.Duration(took), display.Duration(mean))
}
