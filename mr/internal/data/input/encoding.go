package input

import (
	"errors"
	"io"
	"regexp"
	"strings"
)

// AnyBytes is the encoding under which a table's bytes are taken as they are, even if they are not UTF-8.
const AnyBytes = "bytes"

// ByteOrderMark is how UTF-8 writes the mark that some programs put at the start of a file.
const ByteOrderMark = "\xef\xbb\xbf"

func parseEncoding(name string) (string, error) {
	switch {
	case strings.EqualFold(name, "utf-8") || strings.EqualFold(name, "utf8"):
		return "", nil
	case !regexp.MustCompile(`^\w[\w.:-]*$`).MatchString(name):
		return "", errors.New("want a name from iconv -l, such as windows-1252, or bytes")
	}
	return name, nil
}

// markedEncoding returns the encoding that a byte order mark at the start of a text names, which is "" for UTF-8.
func markedEncoding(head string) (encoding string, isMarked bool) {
	switch {
	case strings.HasPrefix(head, "\xff\xfe\x00\x00") || strings.HasPrefix(head, "\x00\x00\xfe\xff"):
		return "UTF-32", true
	case strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff"):
		return "UTF-16", true
	}
	return "", strings.HasPrefix(head, ByteOrderMark)
}

// noteEncoding sets the encoding of a file, given its first bytes. A byte order mark overrides -encoding.
func (f *File) noteEncoding(head, given string) {
	if marked, isMarked := markedEncoding(head); isMarked {
		f.Encoding = marked
	} else if given != AnyBytes {
		f.Encoding = given
	}
}

// MustBeUTF8 reports whether a record of f that is not valid UTF-8 is a bad record. The result of an earlier job is
// exempt, since it may hold any bytes that the job was given.
func (o Options) MustBeUTF8(f *File) bool { return o.Encoding != AnyBytes && !f.IsResultPart() }

// IsSequential reports whether the file can only be read from its start, and so cannot be cut between tasks.
func (f File) IsSequential() bool { return f.Compression != "" || f.Encoding != "" }

// openText returns the text of the file's stored bytes, decompressed and in UTF-8.
// It gives io.EOF only if all of those bytes were sound.
func (f File) openText(stored io.Reader) (io.ReadCloser, error) {
	unpacked, err := f.Compression.open(stored)
	if err != nil {
		return nil, err
	}
	text := io.Reader(unpacked)
	if f.Compression != "" { // Only now can a mark be seen.
		head, err := readUpTo(unpacked, make([]byte, 0, 4))
		f.noteEncoding(string(head), f.Encoding)
		text = resume(head, unpacked, err)
	}
	if f.Encoding == "" {
		return textCloser{text, unpacked.Close}, nil
	}
	converted, err := startProgram(f.Encoding+" text", text, "iconv", "-f", f.Encoding, "-t", "UTF-8")
	if err != nil {
		return nil, errors.Join(err, unpacked.Close())
	}
	return textCloser{converted, func() error { return errors.Join(converted.Close(), unpacked.Close()) }}, nil
}

type textCloser struct {
	io.Reader
	close func() error
}

func (t textCloser) Close() error { return t.close() }

// readUpTo fills a buffer to its capacity, unless the source ends first. Unlike io.ReadFull, it returns the
// source's own error.
func readUpTo(src io.Reader, buf []byte) (_ []byte, err error) {
	for len(buf) < cap(buf) && err == nil {
		var n int
		n, err = src.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
	}
	return buf, err
}
