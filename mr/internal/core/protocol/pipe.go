package protocol

import (
	"net"
	"net/rpc"
	"sync"
)

// A Pipe stands in for the socket when the workers are goroutines of the
// coordinator's own process. It is a [net.Listener] that needs no file.
type Pipe struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

// NewPipe returns a pipe that is listening.
func NewPipe() *Pipe { return &Pipe{conns: make(chan net.Conn), closed: make(chan struct{})} }

// Dial connects to whoever calls Accept.
func (p *Pipe) Dial() (*rpc.Client, error) {
	ours, theirs := net.Pipe()
	select {
	case p.conns <- theirs:
		return rpc.NewClient(ours), nil
	case <-p.closed:
		return nil, ErrAbsent
	}
}

// Accept implements net.Listener.
func (p *Pipe) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// Close implements net.Listener.
func (p *Pipe) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

// Addr implements net.Listener.
func (p *Pipe) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
