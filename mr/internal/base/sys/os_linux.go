package sys

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"
)

// The hints in this file change only speed, so a kernel may refuse them.

func preferHugePages(mem []byte) { _ = syscall.Madvise(mem, syscall.MADV_HUGEPAGE) }

// StartWriteback asks the disk to begin on a range, so that a later Sync has less to wait for.
func StartWriteback(f *os.File, offset, length int64) {
	const syncFileRangeWrite = 2
	_ = control(f, func(fd int) error { return syscall.SyncFileRange(fd, offset, length, syncFileRangeWrite) })
}

// Uncache frees the memory that holds the start of a file, as far as that is on the disk.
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

// WritersOf asks the kernel for a read lease, which it refuses while any process has the file open or mapped for
// writing. It tells that only to the file's owner and to root. The file must have been opened for reading alone.
func WritersOf(f *os.File) Writers {
	err := control(f, func(fd int) error {
		if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_SETLEASE, syscall.F_RDLCK); errno != 0 {
			return errno
		}
		_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_SETLEASE, syscall.F_UNLCK) // Closing ends it too.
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
