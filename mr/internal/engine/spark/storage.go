package spark

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
)

// chunkSize is the most data in one message.
const chunkSize = 256 << 10

// A storage is the file systems that Spark knows, by URI. It is an input.Store and an output.Volume.
type storage struct{ *wire }

type entry struct {
	uri           string
	isDir         bool
	size, modTime int64
}

// find asks the JVM to "stat", "glob" or "list" a URI, as how says, and returns the entries sorted by name.
func (s storage) find(how, uri string) (found []entry, err error) {
	reply, err := s.ask(say(how, uri))
	for fields := range slices.Chunk(reply, 4) {
		found = append(found, entry{string(fields[0]), string(fields[1]) == "true", number(fields[2]), number(fields[3])})
	}
	slices.SortFunc(found, func(a, b entry) int { return input.CompareNames(a.uri, b.uri) })
	return found, err
}

type handle struct {
	storage
	file input.File
	// direct, if set, is the file as this process has opened it, which spares each byte a trip through the JVM.
	direct *os.File
}

func (s storage) Open(f input.File) (input.Handle, error) {
	h := handle{storage: s, file: f}
	err := h.checkUnchanged()
	if err == nil && fileURI.MatchString(f.Path) {
		h.direct, err = os.Open(PathOf(f.Path))
	}
	return h, err
}

func (h handle) Close() error {
	if h.direct != nil {
		defer h.direct.Close() // only read
	}
	return h.checkUnchanged()
}

// unixNano returns the modification time as [input.File] has it. Hadoop gives milliseconds.
func (e entry) unixNano() int64 { return time.UnixMilli(e.modTime).UnixNano() }

// isSameTime reports whether two modification times, in milliseconds, agree. It allows for stores whose listing gives
// milliseconds but whose stat gives whole seconds.
func isSameTime(a, b int64) bool {
	const second = 1000
	return a == b || (a%second == 0 || b%second == 0) && max(a-b, b-a) < second
}

func (h handle) checkUnchanged() error {
	found, err := h.find("stat", h.file.Path)
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return fmt.Errorf("an executor does not find %s; every executor must reach the inputs and the output folder", h.file.Path)
	case found[0].size != h.file.Size || !isSameTime(found[0].modTime, time.Unix(0, h.file.ModTime).UnixMilli()):
		return errors.New("the file was modified while the job ran")
	}
	return nil
}

func (h handle) ReadAt(p []byte, offset int64) (n int, err error) {
	if h.direct != nil {
		return h.direct.ReadAt(p, offset)
	}
	for n < len(p) {
		reply, err := h.ask(say("read", h.file.Path, decimal(offset+int64(n)), decimal(min(len(p)-n, chunkSize))))
		if err != nil {
			return n, err
		}
		n += copy(p[n:], reply[0])
	}
	return n, nil
}

func (s storage) List(dir string) (names []string, err error) {
	found, err := s.find("stat", dir)
	if len(found) == 0 {
		return nil, err
	}
	if !found[0].isDir {
		return nil, fmt.Errorf("output folder %s: it is a file", dir)
	}
	found, err = s.find("list", dir)
	for _, e := range found {
		if names = append(names, path.Base(e.uri)); e.isDir && output.IsResult(path.Base(e.uri)) {
			return nil, output.FolderInTheWay(e.uri)
		}
	}
	return names, err
}

// Holds reports whether a staged output is still there. It checks only the size, to avoid reading the whole part
// back.
func (s storage) Holds(part output.Part) bool {
	found, _ := s.find("stat", part.Path)
	return len(found) == 1 && found[0].size == part.Size
}

func (s storage) Remove(uri string) error      { return s.do("remove", uri) }
func (s storage) Rename(from, to string) error { return s.do("rename", from, to) }

// Sync has no counterpart in Hadoop's interface: names are as durable as the file system makes them.
func (s storage) Sync(string) error { return nil }

func (s storage) WriteFile(uri string, data []byte) error {
	return s.upload(uri, bytes.NewReader(data))
}

func (s storage) upload(uri string, src io.Reader) error {
	if err := s.do("create", uri); err != nil {
		return err
	}
	err := inChunks(src, func(chunk []byte) error {
		_, err := s.ask(append(say("write", uri), chunk))
		return err
	})
	if err != nil {
		return err
	}
	return s.do("commit", uri)
}

func inChunks(src io.Reader, take func([]byte) error) error {
	for buf := make([]byte, chunkSize); ; {
		n, err := io.ReadFull(src, buf)
		if err == io.EOF {
			return nil
		}
		if err != nil && err != io.ErrUnexpectedEOF {
			return err
		}
		if err := take(buf[:n]); err != nil {
			return err
		}
	}
}
