package e2e

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The folders in testdata/v1 are jobs that commit b25a657 left unfinished. They must never be changed.
func (u *user) copyReleased(name string) {
	u.shell("cp -R " + testJob(name) + "/. .; chmod -R u+w .; chmod +x *; find in -type f -exec touch -d @1700000000 {} +").exits(0)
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
	u.copyReleased("v1/command")
	u.contains(u.ok("mr", "status", "out").out, "failed", "2 of 4 maps")
	u.contains(u.ok("mr", "report", "out").out, "status 9")
	args := []string{"-resume", "-stdout", "-sorted", "-reduces", "3", "-o", "out", "-mapper", "./map.sh", "in"}
	u.run(args...).exits(1, "2 of 4 maps") // This run upgrades the journal.
	u.contains(u.read("out/.mr-job/journal"), `"Version":3`, `"Maps":[[{"File":0,"Start":0,"End":1048576}]`)
	u.write(files{"mended": ""})
	u.equal(u.run(args...).exits(0, "2 of 4 maps").out, strings.Join(regexp.MustCompile(`line \d+000\n`).FindAllString(u.read("in"), -1), ""))
}

func TestAVersion1JournalResumesALineJob(t *testing.T) {
	u := newUser(t, nil)
	u.copyReleased("v1/lines")
	// A plugin's bytes depend on the toolchain, so the journal is told of this one's.
	u.ok("mr", "build", "-o", "job.so", probe)
	u.editHeader("out/.mr-job/journal", `"Code":"\w+"`, fmt.Sprintf(`"Code":"%x"`, sha256.Sum256([]byte(u.read("job.so")))))
	args := []string{"-resume", "-stdout", "-split", "9K", "-reduces", "2", "-skip-bad", "1", "job.so", "in"}
	u.equal(u.run(append([]string{"-o", "out"}, args...)...).exits(0, "4 of 5 maps").out, u.printed(args...))
}

// No rule cuts four lines into these two splits, so only the journal can have said so.
func TestAResumedJobTakesItsSplitsFromTheJournal(t *testing.T) {
	u := newUser(t, files{"in": "a\nb\nc\nd\n"})
	args := []string{"-resume", "-reduces", "0", "-mapper", "ls mended >&2 && cat", "in"}
	u.run(args...).exits(1)
	u.editHeader("mr-output/.mr-job/journal", `"End":8}`, `"End":6}],[{"File":0,"Start":6,"End":8}`)
	u.ok("mkdir", "mended")
	u.run(args...).exits(0, "0 of 2 maps")
	u.equal(strings.Join(u.parts("mr-output"), "|"), "a\nb\nc\n|d\n")
}

// The folders in testdata/v2 are jobs that commit 511a85b left. They must never be changed.
func TestAVersion2JournalResumesAndLosesItsSecrets(t *testing.T) {
	u := newUser(t, nil)
	u.copyReleased("v2/command")
	u.contains(u.ok("mr", "status", "out").out, "failed", "1 of 2 maps")
	u.editHeader("out/.mr-job/journal", `,"ChangeTime":\d+`, "") // No copy can keep that.
	args := []string{"-resume", "-stdout", "-o", "out", "-reduces", "2", "-param", "prefix=hunter2", "-mapper", "./map.sh", "in"}
	u.run(args...).exits(1, "1 of 2 maps")
	u.lacks(u.read("out/.mr-job/journal")+u.read("out/.mr-job/history.jsonl"), "hunter2")
	u.env = append(u.env, "MENDED=yes")
	u.equal(u.run(args...).exits(0, "1 of 2 maps").out, "hunter2a\nhunter2b\nhunter2c\n")
}

func TestTheQueriesOfVersion2StillOpen(t *testing.T) {
	const query = "select k, sum(v) s group by k order by s desc"
	for name, c := range map[string]struct {
		flags        []string
		shown, whole string
	}{
		"update": {[]string{"-update"}, `in/1:4, offset 12: "bad"`, "b,7\na,1\n"},
		"query":  {[]string{"-split", "10"}, "bad record at in/2:2", "b,2\na,1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, nil)
			u.copyReleased("v2/" + name)
			u.contains(u.ok("mr", "status", "out").out, query, "step 1", c.shown)
			u.contains(u.ok("mr", "report", "out").out, "step 1")
			rerun := u.ok(slices.Concat([]string{"mr", "sql", "-o", "out", "-reduces", "2", "-skip-bad", "1"}, c.flags, []string{query, "in"})...)
			u.lacks(rerun.err, "-resume") // A query has no such flag.
			u.equal(u.rows("out", true), c.whole)
		})
	}
}
