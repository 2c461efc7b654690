package spark

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"strconv"
	"sync"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
)

// A message is a 32-bit count of fields, then each field's 32-bit length and
// bytes, all big-endian. The first field says what it is, and numbers are
// decimal. A request is answered by "ok" and fields, or by "error" and a cause.
type message [][]byte

func say(words ...string) (m message) {
	for _, word := range words {
		m = append(m, []byte(word))
	}
	return m
}

func decimal[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// number reads a field that Driver.scala made from a number.
func number(field []byte) int64 {
	n, _ := strconv.ParseInt(string(field), 10, 64)
	return n
}

// errHungUp is the error of a wire whose other end has gone.
var errHungUp = errors.New("the JVM has gone")

// A wire is the two pipes to a JVM. Any goroutine may send, and one at a time may receive or ask.
type wire struct {
	incoming chan message
	hungUp   chan struct{} // closed after the last message is taken

	mu  sync.Mutex
	out *bufio.Writer
}

func newWire(in, out *os.File) *wire {
	w := &wire{incoming: make(chan message), hungUp: make(chan struct{}), out: bufio.NewWriter(out)}
	go func() {
		defer close(w.hungUp)
		for src := bufio.NewReader(in); ; {
			m, err := readMessage(src)
			if err != nil {
				return
			}
			w.incoming <- m
		}
	}()
	return w
}

func readMessage(src io.Reader) (message, error) {
	var n uint32
	err := binary.Read(src, binary.BigEndian, &n)
	m := make(message, n)
	for i := 0; i < len(m) && err == nil; i++ {
		if err = binary.Read(src, binary.BigEndian, &n); err == nil {
			m[i] = sys.Unzeroed(int(n))[:n]
			_, err = io.ReadFull(src, m[i])
		}
	}
	return m, err
}

func (w *wire) send(m message) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Flush reports the error of any write.
	_ = binary.Write(w.out, binary.BigEndian, uint32(len(m)))
	for _, field := range m {
		_ = binary.Write(w.out, binary.BigEndian, uint32(len(field)))
		_, _ = w.out.Write(field)
	}
	if w.out.Flush() != nil {
		return errHungUp
	}
	return nil
}

func (w *wire) receive() (message, error) {
	select {
	case m := <-w.incoming:
		return m, nil
	case <-w.hungUp:
		return nil, errHungUp
	}
}

func (w *wire) ask(request message) (message, error) {
	if err := w.send(request); err != nil {
		return nil, err
	}
	reply, err := w.receive()
	if err != nil {
		return nil, err
	}
	if string(reply[0]) != "ok" {
		return nil, errors.New(string(reply[1]))
	}
	return reply[1:], nil
}

// do sends a request whose reply carries no data, and returns any error.
func (w *wire) do(words ...string) error {
	_, err := w.ask(say(words...))
	return err
}

// A parcel is a value that one Go process sends to another through the JVM, encoded with gob.
type parcel interface {
	order | report | input.Split
}

func pack[T parcel](value T) []byte {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(value); err != nil {
		panic(err) // These types are all plain data.
	}
	return b.Bytes()
}

func unpack[T parcel](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}
