package input

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"os"
	"time"

	"mapreduce/mr/internal/base/disk"
)

const (
	// firstHead is how much of a stream is copied at first. Each later copy is growth times as long, so reading all
	// of them costs a third more than reading the last.
	firstHead = 4 << 20
	growth    = 4
	// patience is the least time that a slow stream is given to fill a copy.
	patience = time.Second
)

// Heads are copies of the starts of streams, for a reader that may not need the rest. A [Lister] lists each as a
// file that [File.IsCut], until its stream has ended. The zero Heads are ready for use.
type Heads struct {
	byName   map[string]*head
	wantsAll bool
	grown    time.Time // when the last copying ended
}

// A head is a stream, and the copy of its start.
type head struct {
	name   string
	stream *os.File
	copy   *os.File
	hash   hash.Hash
	// size counts the bytes in the copy. held are those after its last line, and goal is how many are wanted of both.
	size, goal int64
	held       []byte
	hasEnded   bool
	// isEncoded says that the stream is no plain text, and endsInLine that the copy lacks a last line end.
	isEncoded, endsInLine bool
	// reading gets the outcome of the read that is under way, into buffer. It is nil if none is.
	reading chan readOutcome
	buffer  []byte
}

type readOutcome struct {
	n   int
	err error
}

// addHead lists the start of a stream, which it opens if this is the first time.
func (l *Lister) addHead(ctx context.Context, name string, open func() (*os.File, error)) error {
	h := l.Heads.byName[name]
	if h == nil {
		var err error
		h, err = l.Heads.add(name, l.SpoolDir, open)
		if err != nil {
			return err
		}
		if err := l.Heads.grow(ctx, h, patience); err != nil {
			return err
		}
	}
	f := File{Name: name, Path: h.copy.Name(), Hash: hex.EncodeToString(h.hash.Sum(nil)), IsCut: !h.hasEnded}
	if err := l.describe(f, h.copy); err != nil {
		return err
	}
	f = l.listing.Files[len(l.listing.Files)-1]
	h.isEncoded = f.IsSequential() || f.Columnar
	return nil
}

func (all *Heads) add(name, dir string, open func() (*os.File, error)) (*head, error) {
	if err := disk.MakePrivate(dir); err != nil {
		return nil, err
	}
	stream, err := open()
	if err != nil {
		return nil, blame(name, err)
	}
	h := &head{name: name, stream: stream, hash: sha256.New(), goal: firstHead, buffer: make([]byte, 256<<10)}
	h.copy, err = os.CreateTemp(dir, "input-")
	if err != nil {
		return nil, errors.Join(err, h.closeStream())
	}
	if all.byName == nil {
		all.byName = map[string]*head{}
	}
	all.byName[name] = h
	return h, nil
}

// AreCut reports whether some stream may have more than its copy.
func (all *Heads) AreCut() bool {
	for _, h := range all.byName {
		if !h.hasEnded {
			return true
		}
	}
	return false
}

// AreLines reports whether each copy whose stream has not ended is whole lines of plain text.
func (all *Heads) AreLines() bool {
	for _, h := range all.byName {
		if !h.hasEnded && (h.isEncoded || h.endsInLine) {
			return false
		}
	}
	return true
}

// Size returns the bytes in the shortest copy whose stream has not ended.
func (all *Heads) Size() int64 {
	least := int64(math.MaxInt64)
	for _, h := range all.byName {
		if !h.hasEnded {
			least = min(least, h.size)
		}
	}
	return least
}

// ReadMore lengthens each copy, or finds the end of its stream. The streams must then be listed again.
//
// It does not wait for a slow stream to fill its copy. But it waits several times as long as the caller has worked
// on the last copy, so that most of the time goes to the stream.
func (all *Heads) ReadMore(ctx context.Context) error {
	wait := max(patience, growth*time.Since(all.grown))
	for _, h := range all.byName {
		if h.size+int64(len(h.held)) == h.goal {
			h.goal *= growth
		}
		if err := all.grow(ctx, h, wait); err != nil {
			return err
		}
	}
	return nil
}

// ReadAll copies each stream to its end, and so does any later listing.
func (all *Heads) ReadAll(ctx context.Context) error {
	all.wantsAll = true
	return all.ReadMore(ctx)
}

// grow copies until the goal is reached or the stream ends, or until the wait is over and there is a new line.
func (all *Heads) grow(ctx context.Context, h *head, wait time.Duration) error {
	defer func() { all.grown = time.Now() }()
	timeUp := time.After(wait)
	if all.wantsAll {
		h.goal, timeUp = math.MaxInt64, nil
	}
	before, isLate := h.size, false
	for !h.hasEnded && h.size+int64(len(h.held)) < h.goal && !(isLate && h.size > before) {
		select {
		case outcome := <-h.read():
			if err := h.take(outcome); err != nil {
				return &Error{Name: h.name, Err: fmt.Errorf("copy it to the scratch folder: %w", err)}
			}
		case <-timeUp:
			isLate = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// read starts a read unless one is under way. It has a goroutine of its own, since nothing can interrupt it.
func (h *head) read() <-chan readOutcome {
	if h.reading == nil {
		done := make(chan readOutcome, 1)
		room := h.buffer[:min(int64(len(h.buffer)), h.goal-h.size-int64(len(h.held)))]
		go func() {
			n, err := h.stream.Read(room)
			done <- readOutcome{n, err}
		}()
		h.reading = done
	}
	return h.reading
}

// take adds the whole lines of a read to the copy. Data that has no lines is held back only up to a point.
func (h *head) take(outcome readOutcome) error {
	h.reading, h.hasEnded = nil, outcome.err == io.EOF
	if outcome.err != nil && !h.hasEnded {
		return outcome.err
	}
	fresh := h.buffer[:outcome.n]
	end := bytes.LastIndexAny(fresh, "\n\r") + 1
	if end == 0 && !h.hasEnded && len(h.held) < firstHead/2 {
		h.held = append(h.held, fresh...)
		return nil
	}
	h.endsInLine = end == 0
	if h.hasEnded || h.endsInLine {
		end = len(fresh)
	}
	for _, text := range [][]byte{h.held, fresh[:end]} {
		if _, err := io.MultiWriter(h.copy, h.hash).Write(text); err != nil {
			return err
		}
		h.size += int64(len(text))
	}
	h.held = append(h.held[:0], fresh[end:]...)
	return nil
}

func (h *head) closeStream() error {
	if h.stream == os.Stdin {
		return nil
	}
	return h.stream.Close()
}

// Close closes the copies and the streams, other than standard input.
func (all *Heads) Close() (err error) {
	for _, h := range all.byName {
		err = errors.Join(err, h.copy.Close(), h.closeStream())
	}
	return err
}
