//go:build !purego

package sys

import (
	"os"
	"syscall"
	"unsafe"
)

// TerminalSize returns how many rows and columns a terminal has, or zeros if that is not known.
func TerminalSize(f *os.File) (height, width int) {
	var size struct{ rows, columns, xPixels, yPixels uint16 }
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { // After any error, the size is still 0.
			_, _, _ = syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCGWINSZ, uintptr(unsafe.Pointer(&size)))
		})
	}
	return int(size.rows), int(size.columns)
}
