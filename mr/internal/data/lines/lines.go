// Package lines cuts a stream into blocks of whole lines. An unterminated last line counts.
package lines

import (
	"errors"
	"io"
	"iter"
	"strings"

	"mapreduce/mr/internal/base/sys"
)

// MaxLength is the longest line that an input or a command may have.
const MaxLength = 256 << 20

// ErrTooLong means that the line after the blocks read so far passes the limit.
var ErrTooLong = errors.New("the line is longer than the limit of 256 MiB")

// Ends says what ends a line.
type Ends bool

// The two rules.
const (
	AnyEnd Ends = false // LF, CRLF and a lone CR
	OnlyLF Ends = true  // so a CR is part of its line
)

// A Reader returns blocks. It never writes to memory that it has returned, so
// blocks and their substrings are ordinary strings that may be kept.
type Reader struct {
	// Reuse lets the reader overwrite its buffer. A block is then valid only until the next call of Next.
	Reuse bool

	ends      Ends
	buffer    []byte // the memory of which pending is a slice
	src       io.Reader
	blockSize int
	maxLength int
	pending   []byte // read but not returned; holds no line end, but for a last CR
	err       error
}

// NewReader returns a reader whose blocks have about blockSize bytes.
func (e Ends) NewReader(src io.Reader, blockSize, maxLength int) *Reader {
	return &Reader{ends: e, src: src, blockSize: blockSize, maxLength: maxLength}
}

// Next returns one or more whole lines with their ends, or io.EOF. If the
// source fails, the line that it cut short is not returned.
func (r *Reader) Next() (string, error) {
	for r.err == nil {
		searched := max(len(r.pending)-1, 0)
		r.fill()
		if len(r.pending) > r.maxLength && r.ends.firstLineLength(r.pending) > r.maxLength {
			r.err = ErrTooLong
			break
		}
		if end := r.ends.WholeLines(sys.String(r.pending[searched:])); end > 0 {
			return r.take(searched + end), nil
		}
	}
	if r.err == io.EOF && len(r.pending) > 0 {
		return r.take(len(r.pending)), nil
	}
	return "", r.err
}

func (r *Reader) fill() {
	held := len(r.pending)
	if held == cap(r.pending) {
		size := max(r.blockSize, min(2*held, r.maxLength+len("\r\n")))
		if !r.Reuse || size > cap(r.buffer) {
			r.buffer = sys.Unzeroed(size)
		}
		r.pending = append(r.buffer, r.pending...)
	}
	var n int
	n, r.err = r.src.Read(r.pending[held:min(held+r.blockSize, cap(r.pending))])
	r.pending = r.pending[:held+n]
}

func (r *Reader) take(n int) string {
	block := sys.String(r.pending[:n])
	r.pending = r.pending[n:]
	return block
}

func (e Ends) firstLineLength(b []byte) int {
	for _, line := range e.All(sys.String(b)) {
		return len(line)
	}
	return 0
}

// WholeLines returns the length of the whole lines at the start of a text. A CR in the last
// place does not count, since an LF may follow.
func (e Ends) WholeLines(text string) int {
	const stretch = 512 // IndexByte passes over a long line far faster than a loop, but only searches forwards.
	for end := len(text); end > 0; end -= stretch {
		start := max(end-stretch, 0)
		if strings.IndexByte(text[start:end], '\n') < 0 && strings.IndexByte(text[start:end], '\r') < 0 {
			continue
		}
		for i := end - 1; i >= start; i-- {
			if text[i] == '\n' || text[i] == '\r' && i < len(text)-1 && e == AnyEnd {
				return i + 1
			}
		}
	}
	return 0
}

// All yields the offset and the text of each line in a block. The text excludes the line end.
func (e Ends) All(block string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		cr, lf := -1, -1 // the next of each, sought anew only once passed
		if e == OnlyLF {
			cr = len(block)
		}
		for start := 0; start < len(block); {
			if cr < start {
				cr = indexFrom(block, start, '\r')
			}
			if lf < start {
				lf = indexFrom(block, start, '\n')
			}
			end := min(cr, lf)
			if !yield(start, block[start:end]) {
				return
			}
			start = end + 1
			if lf == start && cr == end {
				start++
			}
		}
	}
}

// indexFrom returns the offset of the first c at or after start, or the length of s.
func indexFrom(s string, start int, c byte) int {
	if i := strings.IndexByte(s[start:], c); i >= 0 {
		return start + i
	}
	return len(s)
}

// StartFrom returns the offset of the first line that starts at or after pos,
// or the block's length if there is none.
func (e Ends) StartFrom(block string, pos int64) int {
	if pos <= 0 {
		return 0
	}
	if pos >= int64(len(block)) {
		return len(block)
	}
	for offset := range e.All(block[pos-1:]) {
		if offset > 0 {
			return int(pos) - 1 + offset
		}
	}
	return len(block)
}

// AreLF reports whether each line end in a text is an LF alone.
func (e Ends) AreLF(text string) bool { return e == OnlyLF || strings.IndexByte(text, '\r') < 0 }

var toLF = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Normalize ends every line of a block with an LF alone.
func (e Ends) Normalize(block string) string {
	if !e.AreLF(block) {
		block = toLF.Replace(block)
	}
	if block != "" && block[len(block)-1] != '\n' {
		block += "\n"
	}
	return block
}

// Count returns the number of line ends in a text. The text must not be cut between a CR and its LF.
func (e Ends) Count(text string) int64 {
	n := strings.Count(text, "\n")
	if !e.AreLF(text) {
		n += strings.Count(text, "\r") - strings.Count(text, "\r\n")
	}
	return int64(n)
}
