package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/base/tempdir"
)

// maxSocketPath is the longest path that a Unix socket can have.
const maxSocketPath = len(syscall.RawSockaddrUnix{}.Path) - 1

// ErrAbsent is wrapped by the error of a Dial that found nobody listening.
var ErrAbsent = errors.New("no coordinator is listening")

// DefaultSocket returns the socket of the lab, unless MR_SOCKET names another.
func DefaultSocket() string {
	return cmp.Or(os.Getenv("MR_SOCKET"), "/var/tmp/5840-mr-"+strconv.Itoa(os.Getuid()))
}

// PrivateSocket returns a path for a socket in a new folder, and a function that removes the folder.
func PrivateSocket() (path string, remove func() error, err error) {
	parent := os.TempDir()
	if len(parent) > maxSocketPath/2 || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	dir, err := tempdir.New(parent)
	if err != nil {
		return "", nil, err
	}
	return filepath.Join(dir.Path, "socket"), dir.Remove, nil
}

// address returns the address of the socket file at path. A path that starts with "@" gets "./" in front,
// since it would otherwise name an abstract socket, which has no owner or mode to keep other users out.
func address(path string) (*net.UnixAddr, error) {
	if strings.HasPrefix(path, "@") {
		path = "./" + path
	}
	if len(path) > maxSocketPath {
		return nil, fmt.Errorf("socket %s: the path is longer than the limit of %d bytes", path, maxSocketPath)
	}
	return &net.UnixAddr{Net: "unix", Name: path}, nil
}

// Listen makes a socket that only this user can reach. It replaces a socket that a dead
// coordinator left behind, but never a live socket or another kind of file.
func Listen(path string) (net.Listener, error) {
	addr, err := address(path)
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		if err = removeStale(path); err == nil {
			listener, err = net.ListenUnix("unix", addr)
		}
	}
	if err != nil {
		return nil, err
	}
	// Another user might connect before this Chmod, so the server also checks who each peer is.
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// removeStale removes a socket on which nobody listens.
func removeStale(path string) error {
	// Dial twice, because a coordinator that is starting refuses connections between its bind and its listen.
	for range 2 {
		client, err := Dial(path)
		if err == nil {
			const advice = "choose another with -socket or MR_SOCKET"
			inUse := fmt.Errorf("socket %s: another coordinator is using it; %s", path, advice)
			return errors.Join(inUse, client.Close())
		}
		if !errors.Is(err, ErrAbsent) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Dial connects to a coordinator of this user.
func Dial(path string) (*rpc.Client, error) {
	conn, err := dial(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		err = ErrAbsent
	}
	if err != nil {
		return nil, fmt.Errorf("socket %s: %w", path, err)
	}
	return rpc.NewClient(conn), nil
}

func dial(path string) (*net.UnixConn, error) {
	addr, err := address(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().Type() != fs.ModeSocket:
		return nil, errors.New("that is not a socket")
	case sys.Owner(info) != os.Geteuid():
		return nil, fmt.Errorf("it belongs to user %d, and only one's own socket is trusted", sys.Owner(info))
	}
	conn, err := net.DialUnix("unix", nil, addr)
	if err != nil {
		return nil, err
	}
	if err := sys.CheckPeer(conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
