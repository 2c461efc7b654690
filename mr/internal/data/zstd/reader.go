package zstd

import (
	"bufio"
	"fmt"
	"io"
)

const (
	// maxWindowSize is the largest window that the zstd program writes, with --long=31.
	maxWindowSize = 2 << 30

	minSegmentSize = 2 * maxBlockSize
	maxSegmentSize = 16 << 20
)

// A Reader decompresses a stream of frames. It refuses a frame whose window is larger than 2 GiB.
//
// It keeps the frame's window of text in memory, and up to about two segments of 16 MiB more. That memory is taken as
// the text arrives, so a header that claims a large window costs nothing.
type Reader struct {
	src     streamSource
	frame   frameDecoder
	window  window
	started bool   // whether a frame has been seen
	unread  []byte // the part of the latest block that Read has not returned
	err     error
}

// NewReader returns a Reader of the frames at the start of src.
func NewReader(src io.Reader) *Reader {
	return &Reader{src: streamSource{bufio.NewReaderSize(src, maxBlockSize)}}
}

// Read returns io.EOF when a sound frame is followed by anything other than a frame. Rest then says what follows.
// Data that is cut off gives io.ErrUnexpectedEOF. A checksum comes at the end of its frame, so an error may mean that
// text which was already returned is wrong.
func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		if r.frame.open {
			r.err = r.decodeBlock()
		} else {
			r.err = r.startFrame()
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Rest returns the bytes that follow the last frame. Call it after Read has returned io.EOF.
func (r *Reader) Rest() io.Reader { return r.src.Reader }

func (r *Reader) startFrame() error {
	magic, err := r.src.Peek(4)
	if err != nil && err != io.EOF {
		return err
	}
	if r.started && !isMagic(littleEndian(magic)) {
		return io.EOF
	}
	r.started = true
	if err := r.frame.start(r.src); err != nil {
		return err
	}
	if r.frame.open && r.frame.windowSize > maxWindowSize {
		return fmt.Errorf("the zstd data needs a window of %d bytes, and the limit is 2 GiB", r.frame.windowSize)
	}
	r.window = window{text: r.window.text}
	return nil
}

func (r *Reader) decodeBlock() error {
	w := &r.window
	if len(w.text)-w.at < maxBlockSize {
		w.nextSegment(int64(r.frame.windowSize))
	}
	start := w.at
	if err := r.frame.decodeBlock(w, r.src); err != nil {
		return err
	}
	r.unread = w.text[start:w.at]
	return nil
}

// nextSegment starts an empty segment, and drops those that lie wholly more than windowSize bytes back.
func (w *window) nextSegment(windowSize int64) {
	if w.at > 0 {
		w.older = append(w.older, segment{w.start, w.text[:w.at]})
		w.start += int64(w.at)
	}
	var spare []byte
	for len(w.older) > 1 && w.older[1].start <= w.start-windowSize {
		spare = w.older[0].text
		w.older[0] = segment{}
		w.older = w.older[1:]
	}
	// Segments grow with the text, so that a small file takes little memory. They grow past the window's size,
	// because a match within the current segment is the quickest.
	size := minSegmentSize + int(min(w.start, 2*windowSize, maxSegmentSize-minSegmentSize))
	if cap(spare) < size {
		spare = make([]byte, size)
	}
	w.text = spare[:size]
	w.at = 0
}

type streamSource struct{ *bufio.Reader }

func (s streamSource) take(n int) ([]byte, error) {
	taken, err := s.Peek(n)
	if err == io.EOF {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	_, err = s.Discard(n)
	return taken, err
}
