package coordinator

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mapreduce/mr/internal/core/schedule"
)

func TestASuspensionUsesUpLittleOfAnyTimeout(t *testing.T) {
	for _, giveUp := range []time.Duration{100 * time.Millisecond, 500 * time.Millisecond, time.Hour} {
		for _, pause := range []time.Duration{900 * time.Millisecond, 24 * time.Hour} {
			c := newClock(schedule.Policy{Timeout: time.Hour, GiveUp: giveUp}, nil)
			c.wallTime = func() time.Time { return c.lastRead.Add(pause) }
			if got := c.now(); got > min(giveUp/5, 200*time.Millisecond) {
				t.Errorf("with -give-up %v, a pause of %v counted as %v", giveUp, pause, got)
			}
		}
	}
}

func TestATimerCountsOnlyRunningTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var suspended, calls atomic.Int64
		wallTime := func() time.Time { return time.Now().Add(time.Duration(suspended.Load())) }
		defer newStopwatch(longestTick, wallTime).afterFunc(10*time.Second, func() { calls.Add(1) })()
		stop := AfterRunningFor(time.Second, func() { t.Error("a stopped timer fired") })
		stop()

		suspended.Store(int64(time.Hour))
		time.Sleep(9 * time.Second)
		if calls.Load() != 0 {
			t.Error("the timer counted the suspension")
		}
		time.Sleep(2 * time.Second)
		if calls.Load() != 1 {
			t.Errorf("the timer fired %d times", calls.Load())
		}
	})
}
