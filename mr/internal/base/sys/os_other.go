//go:build !linux

package sys

import (
	"io/fs"
	"net"
	"os"
	"syscall"
)

func preferHugePages([]byte) {}

// StartWriteback does nothing here.
func StartWriteback(*os.File, int64, int64) {}

// Uncache does nothing here.
func Uncache(*os.File, int64) {}

// WidenPipe does nothing here.
func WidenPipe(*os.File) {}

// DieWithParent has no attribute to offer here. A supervised worker still
// exits when its connection closes.
func DieWithParent() *syscall.SysProcAttr { return nil }

// CheckPeer accepts any peer here, where the socket's owner and mode are the only guard.
func CheckPeer(*net.UnixConn) error { return nil }

// ChangeTime is not known here, so the modification time stands in for it.
func ChangeTime(info fs.FileInfo) int64 { return info.ModTime().UnixNano() }

// ownExecutable returns the path that the running program was started from.
func ownExecutable() (string, error) { return os.Executable() }

// WritersOf cannot tell here.
func WritersOf(*os.File) Writers { return UnknownWriters }

// IsInMemory is taken to be false here.
func IsInMemory(*os.File) bool { return false }
