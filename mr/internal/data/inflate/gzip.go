// Package inflate reads gzip (RFC 1952), and the DEFLATE data within it (RFC 1951).
//
// It accepts what compress/gzip does, and is here because decompressing is most
// of a job's time on real logs. It is quicker since it takes its input eight
// bytes at a time, decodes a symbol with one look at a table, and copies matches
// in whole words. It is plain Go, so every index is checked.
package inflate

import (
	"bytes"
	"compress/gzip"
	"hash/crc32"
	"io"
)

// Magic starts each member of a gzip file.
const Magic = "\x1f\x8b\x08"

// A Reader gives the text of one member after another. It returns io.EOF only if each was whole, and had the
// right checksum and length.
type Reader struct {
	decoder
	inMember bool
	members  int
	sum      uint32 // of the member's text so far
	length   uint32
	unread   []byte // part of the window
	err      error
}

// NewReader returns a reader that has yet to read anything.
func NewReader(src io.Reader) *Reader {
	r := &Reader{}
	r.src = src
	return r
}

func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && r.err == nil {
		r.err = r.advance()
	}
	if len(r.unread) == 0 {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Rest returns whatever follows the last member, once Read has returned io.EOF.
func (r *Reader) Rest() io.Reader { return io.MultiReader(bytes.NewReader(r.peek()), r.src) }

func (r *Reader) advance() (err error) {
	if !r.inMember {
		if r.members > 0 && !bytes.HasPrefix(r.peek(), []byte(Magic[:2])) {
			return r.srcErrOr(io.EOF)
		}
		r.inMember = true
		r.members++
		r.sum = 0
		r.length = 0
		r.reset()
		return r.readHeader()
	}
	r.unread, err = r.decode()
	r.sum = crc32.Update(r.sum, crc32.IEEETable, r.unread)
	r.length += uint32(len(r.unread))
	if err != io.EOF {
		return err
	}
	r.inMember = false
	r.align()
	if sum, length := r.take(32), r.take(32); sum != r.sum || length != r.length {
		return r.fault(gzip.ErrChecksum)
	}
	return r.fault(nil)
}

func (r *Reader) readHeader() error {
	const hasSum, hasExtra, hasName, hasComment = 1 << 1, 1 << 2, 1 << 3, 1 << 4
	var sum uint32
	next := func() byte {
		c := [1]byte{byte(r.take(8))}
		sum = crc32.Update(sum, crc32.IEEETable, c[:])
		return c[0]
	}
	var fixed [10]byte
	for i := range fixed {
		fixed[i] = next()
	}
	if string(fixed[:len(Magic)]) != Magic {
		return r.fault(gzip.ErrHeader)
	}
	flags := fixed[len(Magic)]
	if flags&hasExtra != 0 {
		for range int(next()) | int(next())<<8 {
			next()
		}
	}
	for _, text := range []byte{hasName, hasComment} {
		for flags&text != 0 && next() != 0 { // Past the end of the input there are zeros.
		}
	}
	if flags&hasSum != 0 && r.take(16) != sum&0xffff {
		return r.fault(gzip.ErrHeader)
	}
	return r.fault(nil)
}
