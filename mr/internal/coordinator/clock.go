package coordinator

import (
	"context"
	"sync"
	"time"

	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/service"
)

// A clock posts ticks, and tells the scheduler's time. That time passes over
// any while in which this process was frozen, as by Ctrl-Z: workers that could
// not be heard then have not stalled.
type clock struct {
	*service.Lifecycle
	start time.Time

	mu     sync.Mutex
	last   time.Duration // the last reading of the real time
	frozen time.Duration
}

func newClock(sh *shared) *clock {
	c := &clock{start: time.Now()}
	c.Lifecycle = service.New("clock", service.Hooks{Run: func(ctx context.Context) error {
		ticker := time.NewTicker(min(max(min(sh.Timeout, sh.GiveUp)/10, time.Millisecond), 100*time.Millisecond))
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-ticker.C:
				sh.events.Post(schedule.Tick{At: c.now()})
			}
		}
	}})
	return c
}

func (c *clock) now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	elapsed := time.Since(c.start)
	if gap := elapsed - c.last; gap > time.Second {
		c.frozen += gap
	}
	c.last = elapsed
	return elapsed - c.frozen
}
