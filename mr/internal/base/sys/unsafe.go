//go:build linux && (amd64 || arm64) && !purego

// This is the only file that uses package unsafe. portable.go has the same functions without it.

package sys

import (
	"os"
	"reflect"
	"strings"
	"syscall"
	"unsafe"
)

// String returns b as a string, which is valid for as long as b is unchanged.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Unzeroed returns an empty slice of capacity size. Unlike make, it does not clear the memory, so the caller must
// write each byte before reading it.
func Unzeroed(size int) []byte {
	var room strings.Builder
	room.Grow(max(size, 1))
	room.WriteByte(0) // The data of an empty string may be anywhere.
	return unsafe.Slice(unsafe.StringData(room.String()), size)[:0]
}

// Scattered is make for a table that is read in no order. It asks for huge pages if the table is large, which spares
// most page faults and most misses in the processor's cache of addresses.
func Scattered[T any](length int) []T {
	const hugePage = 2 << 20
	table := make([]T, length)
	start := unsafe.Pointer(unsafe.SliceData(table))
	size, skipped := length*int(unsafe.Sizeof(table[0])), int(-uintptr(start)%hugePage)
	if whole := (size - skipped) &^ (hugePage - 1); whole > 0 {
		preferHugePages(unsafe.Slice((*byte)(start), size)[skipped:][:whole])
	}
	return table
}

// View returns as many T as fit in mem, a result of Reserve. T must hold no
// pointer. Views may or may not share memory, so use each place in one way at a time.
func View[T comparable](mem []byte) []T {
	var t T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(mem))), len(mem)/int(unsafe.Sizeof(t)))
}

// CanLoad16 reports whether Load16 may be given s, which is not empty: the 16
// bytes from its start lie in one page, so reading them cannot fault.
func CanLoad16(s string) bool { return uintptr(unsafe.Pointer(unsafe.StringData(s)))%4096 <= 4096-16 }

// Load16 returns the first 16 bytes of s as little-endian words, with no branch
// on its length. Bytes past the end of s are arbitrary, and must be masked.
//
//go:norace
//go:nocheckptr
func Load16(s string) (lo, hi uint64) {
	words := (*[2]uint64)(unsafe.Pointer(unsafe.StringData(s)))
	return words[0], words[1]
}

// Append is append, with no branch on the length of a short text. It may overwrite up to 32 bytes of dst's spare
// capacity.
//
//go:norace
//go:nocheckptr
func Append(dst []byte, text string) []byte {
	from := unsafe.Pointer(unsafe.StringData(text))
	if uint(len(text)-1) >= 32 || cap(dst)-len(dst) < 32 || uintptr(from)%4096 > 4096-32 {
		return append(dst, text...)
	}
	to := unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), len(dst))
	*(*[16]byte)(to) = *(*[16]byte)(from)
	*(*[16]byte)(unsafe.Add(to, 16)) = *(*[16]byte)(unsafe.Add(from, 16))
	return dst[:len(dst)+len(text)]
}

// PipeBacklog returns how many bytes wait in a pipe, or 0 if that is not known.
func PipeBacklog(f *os.File) int {
	var n int32
	_ = control(f, func(fd int) error {
		_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.TIOCINQ, uintptr(unsafe.Pointer(&n)))
		return errno
	})
	return int(n)
}

// Prefetch asks the processor to start loading the bytes at some offsets in mem,
// and does not wait for them. It has no other effect, whatever the offsets are.
func Prefetch[T comparable](mem []T, offsets []uint64) {
	prefetch(unsafe.Pointer(unsafe.SliceData(mem)), offsets)
}

//go:noescape
func prefetch(base unsafe.Pointer, offsets []uint64)

// HasBytesOf says whether BytesOf and Aim may be called.
const HasBytesOf = true

// BytesOf returns the memory of a variable whose type holds no pointer.
func BytesOf(v reflect.Value) []byte {
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

// An Aim is a handle on a pointer variable, by which the variable can be pointed at encoded bytes without copying
// them. The type that the variable points to must hold no pointer.
type Aim struct{ variable *unsafe.Pointer }

// AimOf returns the Aim for v, which must be an addressable pointer variable.
func AimOf(v reflect.Value) Aim { return Aim{(*unsafe.Pointer)(v.Addr().UnsafePointer())} }

// At points the variable at bytes that hold a value of its target's type. These processors need no alignment.
func (a Aim) At(value string) { *a.variable = unsafe.Pointer(unsafe.StringData(value)) }
