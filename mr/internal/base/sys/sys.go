// Package sys holds all that depends on the operating system or on package
// unsafe, so that the rest of the engine is plain, portable Go.
package sys

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// Reserve returns zeroed memory outside the Go heap, where the garbage
// collector neither scans it nor doubles it. Only touched pages become resident.
func Reserve(size int) ([]byte, error) {
	const flags = syscall.MAP_ANON | syscall.MAP_PRIVATE | syscall.MAP_NORESERVE
	mem, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, flags)
	if err != nil {
		return nil, fmt.Errorf("reserve %d bytes of memory: %w", size, err)
	}
	preferHugePages(mem)
	return mem, nil
}

// Release gives back what Reserve returned.
func Release(mem []byte) error { return syscall.Munmap(mem) }

// OpenFileLimit returns how many files this process may have open.
func OpenFileLimit() (int, error) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int(min(limit.Cur, 1<<30)), err
}

// Inode returns the number that tells a file from one that replaced it.
func Inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// Owner returns the id of the user who owns a file.
func Owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// Group returns the id of a file's group.
func Group(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Gid) }

// Writers says whether any process has a file open for writing.
type Writers uint8

// The answers of [WritersOf].
const (
	NoWriters Writers = iota
	SomeWriters
	UnknownWriters
)

// RealPath returns the one absolute path that all of a file's names lead to.
func RealPath(name string) (string, error) {
	if !filepath.IsAbs(name) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		name = dir + "/" + name // Not cleaned: "link/.." depends on the link.
	}
	return filepath.EvalSymlinks(name)
}

// IsDiskFull reports whether err comes from a lack of room.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// Copy16 is Load16 for any string, with zeros past its end.
func Copy16(s string) (lo, hi uint64) {
	var b [16]byte
	copy(b[:], s)
	return binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:])
}

// HashFile returns the SHA-256 of a file, in hexadecimal.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() // only read
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// ExecutableHash returns a checksum that tells the running program from any other build.
// Every job that may be resumed needs it, so it is two CRCs, which take a fraction of the time of SHA-256.
var ExecutableHash = sync.OnceValues(func() (string, error) {
	path, err := ownExecutable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() // only read
	first := crc32.NewIEEE()
	second := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(io.MultiWriter(first, second), file)
	return fmt.Sprintf("%d-%08x%08x", size, first.Sum32(), second.Sum32()), err
})
