package input

import (
	"io"
	"sync"
)

// An aheadReader reads its source on a goroutine of its own, so that decompressing overlaps with Map.
type aheadReader struct {
	src          io.ReadCloser
	filled, free chan []byte
	err          error // what ended the source; set before filled is closed
	buf, unread  []byte
	reader       sync.WaitGroup
}

func readAhead(src io.ReadCloser) io.ReadCloser {
	const buffers = 8
	a := &aheadReader{src: src, filled: make(chan []byte, buffers), free: make(chan []byte, buffers)}
	for range buffers {
		a.free <- make([]byte, blockSize)
	}
	a.reader.Go(func() {
		defer close(a.filled)
		for buf := range a.free {
			var n int
			n, a.err = src.Read(buf[:cap(buf)])
			a.filled <- buf[:n]
			if a.err != nil {
				return
			}
		}
	})
	return a
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for len(a.unread) == 0 {
		if a.buf != nil {
			a.free <- a.buf
		}
		a.buf = <-a.filled
		if a.buf == nil {
			return 0, a.err
		}
		a.unread = a.buf
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

// Close returns once the goroutine has stopped using the source.
func (a *aheadReader) Close() error {
	close(a.free)
	a.reader.Wait()
	return a.src.Close()
}
