package coordinator

import (
	"context"
	"sync"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/service"
)

// A clock posts ticks, and tells the scheduler's time. That time passes over
// any while in which this process was frozen, as by Ctrl-Z: workers that could
// not be heard then have not stalled.
type clock struct {
	*service.Lifecycle
	wall  func() time.Time
	start time.Time

	mu     sync.Mutex    // protects the following
	last   time.Duration // the last reading of the real time
	frozen time.Duration
}

func newClock(policy schedule.Policy, post func(event.Event), wall func() time.Time) *clock {
	c := &clock{wall: wall, start: wall()}
	c.Lifecycle = service.New("clock", service.Hooks{Run: func(ctx context.Context) error {
		ticker := time.NewTicker(min(policy.Fraction(10), 100*time.Millisecond))
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-ticker.C:
				post(schedule.Tick{At: c.now()})
			}
		}
	}})
	return c
}

func (c *clock) now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	elapsed := c.wall().Sub(c.start)
	// Ticks read the clock ten times a second or more, so a long gap means that none could.
	if gap := elapsed - c.last; gap > time.Second {
		c.frozen += gap
	}
	c.last = elapsed
	return elapsed - c.frozen
}
