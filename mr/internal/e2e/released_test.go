package e2e

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"testing"
)

// The folders in testdata/v1 are jobs that commit b25a657 left unfinished. They must never be changed.
func (u *user) copyReleased(name string) {
	u.shell("cp -R " + testJob("v1/"+name) + "/. .; chmod -R u+w .; chmod +x *; find in -type f -exec touch -d @1700000000 {} +").exits(0)
}

// editHeader changes the first record of a journal, and mends its checksum.
func (u *user) editHeader(path, pattern, replacement string) {
	header, rest, _ := strings.Cut(u.read(path)[len("00000000 "):], "\n")
	edited := regexp.MustCompile(pattern).ReplaceAllString(header, replacement)
	if edited == header {
		u.Fatalf("%s is not in %s", pattern, header)
	}
	u.write(files{path: fmt.Sprintf("%08x %s\n%s", crc32.ChecksumIEEE([]byte(edited)), edited, rest)})
}

func TestAVersion1JournalResumesASortedCommandJob(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(300_000)})
	u.copyReleased("command")
	u.contains(u.ok("mr", "status", "out").out, "failed", "2 of 4 maps")
	u.contains(u.ok("mr", "report", "out").out, "status 9")
	args := []string{"-stdout", "-sorted", "-reduces", "3", "-o", "out", "-mapper", "./map.sh", "in"}
	u.run(args...).exits(1, "2 of 4 maps") // This run upgrades the journal.
	u.contains(u.read("out/.mr-job/journal"), `"Version":2`, `"Maps":[[{"File":0,"Start":0,"End":1048576}]`)
	u.write(files{"mended": ""})
	u.equal(u.run(args...).exits(0, "2 of 4 maps").out, strings.Join(regexp.MustCompile(`line \d+000\n`).FindAllString(u.read("in"), -1), ""))
}

func TestAVersion1JournalResumesALineJob(t *testing.T) {
	u := newUser(t, nil)
	u.copyReleased("lines")
	// A plugin's bytes depend on the toolchain, so the journal is told of this one's.
	u.ok("mr", "build", "-o", "job.so", probe)
	u.editHeader("out/.mr-job/journal", `"Code":"\w+"`, fmt.Sprintf(`"Code":"%x"`, sha256.Sum256([]byte(u.read("job.so")))))
	args := []string{"-stdout", "-split", "9K", "-reduces", "2", "-skip-bad", "1", "job.so", "in"}
	u.equal(u.run(append([]string{"-o", "out"}, args...)...).exits(0, "4 of 5 maps").out, u.printed(args...))
}

// No rule cuts four lines into these two splits, so only the journal can have said so.
func TestAResumedJobTakesItsSplitsFromTheJournal(t *testing.T) {
	u := newUser(t, files{"in": "a\nb\nc\nd\n"})
	args := []string{"-reduces", "0", "-mapper", "ls mended >&2 && cat", "in"}
	u.run(args...).exits(1)
	u.editHeader("mr-output/.mr-job/journal", `"End":8}`, `"End":6}],[{"File":0,"Start":6,"End":8}`)
	u.write(files{"mended": ""})
	u.run(args...).exits(0, "0 of 2 maps")
	u.equal(strings.Join(u.parts("mr-output"), "|"), "a\nb\nc\n|d\n")
}
