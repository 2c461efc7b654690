package encoding

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// A Window holds the next few bytes of a page that is too large to hold whole. What a decoder returns from it lasts
// only until that decoder's next call.
type Window struct {
	src    io.Reader
	unread int // bytes of the page that are still in src
	step   int // how far it reads ahead
	limit  int

	buffer []byte
	data   []byte // what is read and not yet taken, within buffer
	err    error
}

// NewWindow returns a window on the size bytes that src must have. To need more than limit at once is [ErrTooLarge].
func NewWindow(src io.Reader, size, limit int) *Window {
	return &Window{src: src, unread: size, step: min(size/16, 32<<10), limit: limit}
}

// Len returns the number of bytes that are not yet taken.
func (w *Window) Len() int { return len(w.data) + w.unread }

// Size returns the number of bytes that it holds.
func (w *Window) Size() int { return cap(w.buffer) }

// Take returns the next n bytes.
func (w *Window) Take(n int) ([]byte, error) {
	if !w.has(n) {
		return nil, w.err
	}
	taken := w.data[:n]
	w.data = w.data[n:]
	return taken, nil
}

// has reads until data has n bytes. If it cannot, it sets err.
func (w *Window) has(n int) bool {
	switch {
	case w.err != nil || n <= len(w.data):
	case n > w.Len():
		w.err = ErrDamaged
	case n > w.limit:
		w.err = ErrTooLarge
	default:
		w.err = w.fill(min(n+w.step, w.Len()))
	}
	return w.err == nil
}

var errLongerThanStated = errors.New("a page is longer than its header says")

func (w *Window) fill(size int) error {
	if size > len(w.buffer) {
		w.buffer = make([]byte, min(size+size/2, w.Len()))
	}
	kept := copy(w.buffer, w.data)
	w.data = w.buffer[:size]
	w.unread -= size - kept
	_, err := io.ReadFull(w.src, w.data[kept:])
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	if err != nil || w.unread > 0 {
		return err
	}
	// A decompressor checks its own checksum only when it is asked for more than it has.
	switch _, err := io.ReadFull(w.src, make([]byte, 1)); err {
	case io.EOF:
		return nil
	case nil:
		return errLongerThanStated
	default:
		return err
	}
}

// PlainInts is [NewPlainInts] for the rest of the window.
func (w *Window) PlainInts(size int) *PlainInts { return &PlainInts{fixed{size: size, window: w}} }

// FixedArrays is [NewFixedArrays] for the rest of the window.
func (w *Window) FixedArrays(size int) *FixedArrays {
	return &FixedArrays{fixed{size: size, window: w}}
}

// PlainArrays is [NewPlainArrays] for the rest of the window.
func (w *Window) PlainArrays() *PlainArrays { return &PlainArrays{window: w} }

// Hybrid is [NewHybrid] for the rest of the window.
func (w *Window) Hybrid(width int) Hybrid { return Hybrid{width: uint(width), window: w} }

// takeArrays returns the bytes of the next n arrays, each with its length.
func (w *Window) takeArrays(n int) ([]byte, error) {
	size := 0
	for range n {
		if size+4 > len(w.data) && !w.has(size+4) {
			return nil, w.err
		}
		size += 4 + int(binary.LittleEndian.Uint32(w.data[size:]))
	}
	return w.Take(size)
}

// startRunInWindow is startRun for a decoder of a window. It cuts a long packed run into several.
func (h *Hybrid) startRunInWindow() bool {
	const mostGroups = 512
	w := h.window
	if h.groups == 0 {
		if !w.has(min(binary.MaxVarintLen64, w.Len())) {
			return false
		}
		header, size := binary.Uvarint(w.data)
		if size <= 0 || header < 2 || header > math.MaxUint32 {
			return false
		}
		w.data = w.data[size:]
		if header%2 == 0 {
			value, err := w.Take(int(h.width+7) / 8)
			h.packed, h.left, h.value = false, int(header/2), uint32(load(value, 0))
			return err == nil
		}
		h.groups = int(header / 2)
	}
	groups, width := min(h.groups, mostGroups), int(h.width)
	size, count := groups*width, groups*8
	if size > w.Len() { // Some writers leave out the padding of the last run.
		size, count = w.Len(), w.Len()*8/width
	}
	if count == 0 || !w.has(size) {
		return false
	}
	h.groups -= groups
	h.packed, h.left, h.data, h.pos = true, count, w.data, 0
	w.data = w.data[size:]
	return true
}
