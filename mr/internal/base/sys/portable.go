//go:build !linux || !(amd64 || arm64) || purego

// This file has portable versions of the functions in unsafe.go, which documents their contracts.

package sys

import (
	"os"
	"reflect"
)

// String returns a copy of b.
func String(b []byte) string { return string(b) }

// Unzeroed returns an empty slice with the given capacity. This version does clear the memory.
func Unzeroed(size int) []byte { return make([]byte, 0, size) }

// View returns as many new T as would fit in mem.
func View[T comparable](mem []byte) []T { return make([]T, len(mem)/int(reflect.TypeFor[T]().Size())) }

// CanLoad16 always reports true, since this version of Load16 never reads past the string.
func CanLoad16(string) bool { return true }

// Load16 returns the first 16 bytes of s as little-endian words.
func Load16(s string) (lo, hi uint64) { return Copy16(s) }

// PipeBacklog returns 0, which means that the backlog is unknown.
func PipeBacklog(*os.File) int { return 0 }

// Append is append here.
func Append(dst []byte, text string) []byte { return append(dst, text...) }

// Scattered is make here.
func Scattered[T any](length int) []T { return make([]T, length) }

// Prefetch does nothing here.
func Prefetch[T comparable]([]T, []uint64) {}

// HasBytesOf is false here, where no variable's memory can be seen as bytes.
const HasBytesOf = false

// BytesOf must not be called here.
func BytesOf(reflect.Value) []byte { panic("sys: BytesOf needs package unsafe") }

// An Aim must not be used here.
type Aim struct{}

// AimOf panics: it needs package unsafe, which this portable build does not use.
func AimOf(reflect.Value) Aim { panic("sys: AimOf needs package unsafe") }

// At is never called here.
func (Aim) At(string) {}
