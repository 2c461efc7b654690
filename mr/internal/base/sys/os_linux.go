package sys

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"
)

// preferHugePages, StartWriteback, Uncache and WidenPipe are hints that affect only speed, so their errors are
// ignored.

func preferHugePages(mem []byte) { _ = syscall.Madvise(mem, syscall.MADV_HUGEPAGE) }

// StartWriteback asks the disk to begin on a range, so that a later Sync has less to wait for.
func StartWriteback(f *os.File, offset, length int64) {
	const syncFileRangeWrite = 2
	_ = control(f, func(fd int) error { return syscall.SyncFileRange(fd, offset, length, syncFileRangeWrite) })
}

// Uncache drops the first length bytes of a file from the page cache, except for pages not yet written to the disk.
func Uncache(f *os.File, length int64) {
	const dontNeed = 4
	_ = control(f, func(fd int) error {
		_, _, errno := syscall.Syscall6(syscall.SYS_FADVISE64, uintptr(fd), 0, uintptr(length), dontNeed, 0, 0)
		return errno
	})
}

// WidenPipe enlarges a pipe's buffer, so that its two ends take turns less often.
func WidenPipe(f *os.File) {
	_ = control(f, func(fd int) error {
		_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_SETPIPE_SZ, 1<<20)
		return errno
	})
}

// DieWithParent returns the attributes of a child that is killed when this process ends.
func DieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// CheckPeer fails unless the process at the other end belongs to this user.
func CheckPeer(conn *net.UnixConn) error {
	return control(conn, func(fd int) error {
		peer, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
		if err == nil && int(peer.Uid) != os.Geteuid() {
			return fmt.Errorf("the other end belongs to user %d, not to user %d", peer.Uid, os.Geteuid())
		}
		return err
	})
}

func control(conn syscall.Conn, use func(fd int) error) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	err = raw.Control(func(fd uintptr) { useErr = use(int(fd)) })
	return errors.Join(err, useErr)
}

// ChangeTime returns when a file's bytes or attributes last changed, in Unix
// nanoseconds. Unlike the modification time, no program can set it back.
func ChangeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctim.Nano() }

// ownExecutable returns a path to the program that is running, even if its file has since been replaced.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }

// WritersOf reports whether any process has the file open or mapped for writing. It asks the kernel for a read
// lease, which is refused in that case. Only the file's owner and root may ask, so other users get UnknownWriters.
// The file must have been opened read-only.
func WritersOf(f *os.File) Writers {
	err := control(f, func(fd int) error {
		_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_SETLEASE, syscall.F_RDLCK)
		if errno != 0 {
			return errno
		}
		// If this fails, closing the file ends the lease.
		_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_SETLEASE, syscall.F_UNLCK)
		return nil
	})
	switch {
	case err == nil:
		return NoWriters
	case errors.Is(err, syscall.EAGAIN):
		return SomeWriters
	}
	return UnknownWriters
}

// IsInMemory reports whether a file is on a tmpfs, where a store through mmap may never move the file's times.
func IsInMemory(f *os.File) bool {
	const tmpfs = 0x01021994
	var system syscall.Statfs_t
	return control(f, func(fd int) error { return syscall.Fstatfs(fd, &system) }) == nil && system.Type == tmpfs
}
