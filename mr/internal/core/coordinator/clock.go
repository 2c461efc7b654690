package coordinator

import (
	"context"
	"sync"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/service"
)

// longestTick is the longest interval between two ticks. Short timeouts make it shorter.
const longestTick = 100 * time.Millisecond

// A stopwatch measures how long this process has been running. It leaves out the time for which
// the process was suspended, as by Ctrl-Z, because a worker that could not be heard has not stalled.
//
// A process is not told of SIGSTOP, so the stopwatch infers it. Its owner reads it at a fixed interval,
// and a much longer gap between two readings means that the process was not running.
// Such a gap counts as two intervals, whether it lasted a second or a week.
type stopwatch struct {
	interval time.Duration
	wallTime func() time.Time

	mu       sync.Mutex // protects the following
	lastRead time.Time
	elapsed  time.Duration
}

func newStopwatch(interval time.Duration, wallTime func() time.Time) *stopwatch {
	return &stopwatch{interval: interval, wallTime: wallTime, lastRead: wallTime()}
}

// now returns the running time since the stopwatch was made.
func (s *stopwatch) now() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	wall := s.wallTime()
	s.elapsed += min(wall.Sub(s.lastRead), 2*s.interval)
	s.lastRead = wall
	return s.elapsed
}

// tick calls f with a reading once in every interval, until ctx ends.
func (s *stopwatch) tick(ctx context.Context, f func(now time.Duration)) {
	ticker := time.NewTicker(s.interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
			f(s.now())
		}
	}
}

// afterFunc calls f on another goroutine once the stopwatch reads d, unless stop is called first.
func (s *stopwatch) afterFunc(d time.Duration, f func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go s.tick(ctx, func(now time.Duration) {
		if now >= d {
			cancel()
			f()
		}
	})
	return cancel
}

// AfterRunningFor is like [time.AfterFunc], but does not count the time for which this process is suspended.
func AfterRunningFor(d time.Duration, f func()) (stop func()) {
	return newStopwatch(longestTick, time.Now).afterFunc(d, f)
}

// A clock is the service that posts ticks to the scheduler. All of a coordinator's timeouts use its stopwatch.
type clock struct {
	*service.Lifecycle
	*stopwatch
}

func newClock(policy schedule.Policy, post func(event.Event)) *clock {
	c := &clock{stopwatch: newStopwatch(min(policy.Fraction(10), longestTick), time.Now)}
	c.Lifecycle = service.New("clock", service.Hooks{Run: func(ctx context.Context) error {
		c.tick(ctx, func(now time.Duration) { post(schedule.Tick{At: now}) })
		return nil
	}})
	return c
}
