package datetime

import (
	"math"
	"time"
)

// A Zone converts between instants and local times, and remembers the offsets that it has looked up. It is for one
// goroutine at a time.
type Zone struct {
	location *time.Location
	periods  *[periodSlots]period // nil for UTC
}

// A period is a stretch of time with one offset. Its bounds are seconds since 1970, and its offset microseconds.
type period struct{ start, end, offset int64 }

// Each slot of the cache serves about 12 days, so times from 17 years can come in any order and rarely miss.
const (
	periodSlots = 512
	slotShift   = 20
)

// NewZone returns the Zone of a location. Nil is UTC.
func NewZone(location *time.Location) *Zone {
	if location == nil || location == time.UTC {
		return &Zone{location: time.UTC}
	}
	return &Zone{location: location, periods: new([periodSlots]period)}
}

// IsUTC reports whether local times are the same as instants.
func (z *Zone) IsUTC() bool { return z.periods == nil }

// Offset returns the microseconds by which the zone's clocks are ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	if z.IsUTC() {
		return 0
	}
	return z.lookUp(instant)
}

func (z *Zone) lookUp(instant int64) int64 {
	second := FloorDiv(instant, Second)
	p := &z.periods[second>>slotShift&(periodSlots-1)]
	if second >= p.start && second < p.end {
		return p.offset
	}
	t := time.Unix(second, 0).In(z.location)
	_, offset := t.Zone()
	start, end := t.ZoneBounds()
	*p = period{start: start.Unix(), end: end.Unix(), offset: int64(offset) * Second}
	if end.IsZero() {
		p.end = math.MaxInt64
	}
	return p.offset
}

// Local returns what the zone's clocks show at an instant.
func (z *Zone) Local(instant int64) int64 { return instant + z.Offset(instant) }

// Instant returns when the zone's clocks show a local time. If they show it twice, it returns the later instant. If
// they skip it, it uses the offset from before the change, so that a skipped 02:30 becomes 03:30.
func (z *Zone) Instant(local int64) int64 {
	if z.IsUTC() {
		return local
	}
	return z.resolve(local)
}

func (z *Zone) resolve(local int64) int64 {
	after := z.lookUp(local + Day)
	if z.lookUp(local-after) == after {
		return local - after
	}
	return local - z.lookUp(local-Day)
}
