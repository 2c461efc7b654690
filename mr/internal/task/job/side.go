package job

import (
	"sync"

	"mapreduce/mr/internal/data/input"
)

// A SideInput is something that every attempt needs whole, such as the small table of a join.
// A job keeps one in a field, so that it is loaded once in a process however many attempts run there.
type SideInput[T any] struct {
	mu     sync.Mutex
	loaded bool
	value  T
}

// Get returns the result of calling load on the side input files with the given tag. Attempts share the value, and
// must not change it. Errors are not cached, since an error may only mean that the loading attempt was stopped.
func (s *SideInput[T]) Get(a *Attempt, tag string, load func([]input.Reader) (T, error)) (T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded {
		return s.value, nil
	}
	var files []input.Reader
	for _, reader := range a.Sides {
		if reader.File.Tag == tag {
			files = append(files, reader)
		}
	}
	value, err := load(files)
	if err == nil {
		s.value, s.loaded = value, true
	}
	return value, err
}
