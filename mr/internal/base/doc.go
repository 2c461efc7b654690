// Package base groups small tools that know nothing of MapReduce: system calls (sys), writes that a test can fail (disk),
// temporary folders (tempdir), an attempt's meter (progress), seeded hashes (keyhash), the names of
// a job's files (names), memory for short strings (arena), and text for people (display).
package base
