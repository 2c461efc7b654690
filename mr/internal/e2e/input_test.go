package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // A buffer cannot fail.
	_ = w.Close()
	return b.String()
}

func numberedLines(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "line %07d\n", i)
	}
	return b.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, c := range map[string]struct {
		input files
		args  []string
		want  string
	}{
		"joined gzip files":  {files{"in/a.gz": gzipped("a\nb\n") + gzipped("a\n")}, nil, "a 2\nb 1\n"},
		"empty files":        {files{"in/a.txt": "", "in/b.gz": "", "in/c.bz2": "", "in/d.gz": gzipped("")}, nil, ""},
		"byte order mark":    {files{"in/a": "\ufeffa\na\n", "in/b.GZ": gzipped("\ufeffa")}, nil, "a 3\n"},
		"UTF-16":             {files{"in/a": "\xff\xfea\x00", "in/b": "\xfe\xff\x00a", "in/c.gz": gzipped("\xff\xfeb\x00")}, nil, "a 2\nb 1\n"},
		"line ends":          {files{"in/a": "a\r\nb\r\nc", "in/b": "a\rb\r"}, []string{"-split", "1"}, "a 2\nb 2\nc 1\n"},
		"bytes, not text":    {files{"in/a": "x\n\xff\n\xfe\n\xff\n\x00\n"}, nil, "\x00 1\nx 1\n\xfe 1\n\xff 2\n"},
		"hidden names":       {files{"in/a/b/c": "a\n", "in/_SUCCESS": "b\n", "in/.x.crc": "c\n", "in/_temp/d": "d\n"}, nil, "a 1\n"},
		"headers":            {files{"in/a": "\ufeffid,name\r\n1,x\r\n2,y\r\n", "in/b.gz": gzipped("id,name\n1,x\n"), "in/c": "id"}, []string{"-header", "-split", "3"}, "1,x 2\n2,y 1\n"},
		"awkward file names": {files{"in/$(touch owned) `x` 'é\"\n\xff.txt": "a\n", "in/-x": "a\n"}, nil, "a 2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, c.input)
			u.equal(u.printed(append(c.args, probe, "in")...), c.want)
			const count = `uniq -c | sed 's/^ *\([0-9]*\) \(.*\)\t$/\2 \1/'`
			u.env = append(u.env, "LC_ALL=C")
			u.equal(u.printed(append(c.args, "-reduces", "1", "-mapper", "cat", "-reducer", count, "in")...), c.want)
			u.absent("owned")
		})
	}
}

func TestHiddenFilesAreReadWhenNamed(t *testing.T) {
	u := newUser(t, files{"_SUCCESS": "a\n", ".x.crc": "b\n"})
	u.equal(u.printed(probe, "_SUCCESS", ".x.crc"), "a 1\nb 1\n")
}

func TestBzip2IsNeverSplit(t *testing.T) {
	if _, err := exec.LookPath("bzip2"); err != nil {
		t.Skip(err)
	}
	u := newUser(t, files{"in": numberedLines(500)})
	u.ok("bzip2", "-k", "in")
	u.equal(u.printed("-split", "50", probe, "in.bz2"), u.printed(probe, "in"))
	u.write(files{"cut.bz2": u.read("in.bz2")[:100]})
	u.run("-o", "other", probe, "cut.bz2").exits(1, "cut.bz2", "cut off")
}

func TestDamagedGzipFailsByName(t *testing.T) {
	whole := gzipped(numberedLines(100_000))
	u := newUser(t, files{"good": "a\n", "cut.gz": whole[:len(whole)/2], "crc.gz": whole[:len(whole)-8] + "XXXX" + whole[len(whole)-4:], "plain.gz": "not compressed\n"})
	for _, job := range [][]string{{probe}, {"classicwc"}, {"-mapper", "cat"}, {"-mapper", "head -1"}} {
		for _, name := range []string{"cut.gz", "crc.gz", "plain.gz"} {
			u.run(append(job, "good", name)...).exits(1, "input "+name+": ")
			u.absent("mr-output/mr-out*", "mr-output/_SUCCESS")
		}
	}
}

func TestFormatsThatAreNotLinesAreRefusedWithACure(t *testing.T) {
	u := newUser(t, nil)
	for name, c := range map[string]struct{ text, cure string }{
		"my logs.zip": {"PK\x03\x04", "unzip -p 'my logs.zip'"}, "twice.gz": {gzipped(gzipped("a\n")), "gzip -dc twice.gz | gzip -dc"},
	} {
		u.write(files{name: c.text})
		u.run(probe, name).exits(1, "input "+name, c.cure)
	}
}

func TestLongLines(t *testing.T) {
	long := strings.Repeat("x", 50<<20)
	u := newUser(t, files{"long": "a\n" + long + "\na\n", "endless": "a\n"})
	u.equal(u.printed("-memory", "8MiB", probe, "long"), "a 2\n"+long+" 1\n")
	u.check(os.Truncate(u.path("endless"), 2+256<<20+1))
	u.run("-o", "other", probe, "endless").exits(1, "input endless: at offset 2", "256 MiB")
}

func TestAFileJobRefusesAHugeFile(t *testing.T) {
	u := newUser(t, files{"huge": "a"})
	u.check(os.Truncate(u.path("huge"), 1<<30+1))
	u.run("classicwc", "huge").exits(1, "input huge", "1 GiB", "line job")
}

func TestBadInputsLeaveTheEarlierResultAlone(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "ran": "", "noted": "map note ran\n", "folder/a": "a\n"})
	u.printed(probe, "in")
	u.check(os.Symlink("nowhere", u.path("folder/link")))
	u.run("-overwrite", probe, "noted", "missing").exits(1, "input missing: no such file")
	u.run("-overwrite", probe, "noted", "folder").exits(1, "input folder/link: no such file")
	if os.Geteuid() != 0 {
		u.check(os.Chmod(u.path("in"), 0))
		u.run("-overwrite", probe, "noted", "in").exits(1, "input in: permission denied")
	}
	u.check(os.Symlink("mr-output/mr-out-0", u.path("alias")))
	for _, input := range []string{"mr-output", "mr-output/mr-out-3", "alias", "."} {
		u.run("-overwrite", probe, input).exits(1, "input ")
	}
	u.equal(u.read("ran")+u.result("mr-output"), "a 1\n")
}

func TestAnInputThatChangesDuringTheJob(t *testing.T) {
	for script, want := range map[string]string{"echo c >> log": "", "mv log log.1; echo c > log": "replaced", ": > log": "shortened",
		"printf 'x\\ny\\n' > new; touch -r log new; cp -p new log": "modified"} {
		t.Run(script, func(t *testing.T) {
			u := newUser(t, files{"first": "map wait gate\n", "log": "a\nb\n"})
			job := u.run("-workers", "1", "-stdout", probe, "first", "log")
			u.noted("gate", 1)
			u.shell(script + "; touch gate.go").exits(0)
			if want == "" {
				u.equal(job.exits(0).out, "a 1\nb 1\nmap wait gate 1\n")
			} else {
				job.exits(1, "input log: the file was "+want)
			}
		})
	}
}

func TestStandardInputAndPipes(t *testing.T) {
	u := newUser(t, nil)
	u.equal(u.shell(`printf 'a\nb\n' | mr run -stdout wc - <(echo a)`).exits(0).out, "a 2\nb 1\n")
	u.equal(strings.Join(u.glob("mr-output/.mr-job/*"), " "), "mr-output/.mr-job/history.jsonl")
}

func TestThousandsOfFilesWithFewDescriptors(t *testing.T) {
	input := files{}
	for i := range 2000 {
		input["in/"+strconv.Itoa(i)] = "a\n"
	}
	u := newUser(t, input)
	u.equal(u.shell("ulimit -n 64; mr run -workers 2 -stdout wc in").exits(0).out, "a 2000\n")
	if maps := u.status("mr-output").Maps.Total; maps > 20 {
		t.Errorf("a line job took %d maps", maps)
	}
	u.equal(u.shell("ulimit -n 64; mr run -workers 2 -overwrite -stdout classicwc in").exits(0).out, "a 2000\n")
}

func TestRandomSettingsGiveTheSequentialResult(t *testing.T) {
	u := newUser(t, nil)
	for _, job := range []string{testJob("order"), "sort", "wc"} {
		u.ok("mr", "build", "-o", "job.so", job)
		for seed := range uint64(shortOrLong(3, 8)) {
			r := rand.New(rand.NewPCG(seed, 0))
			pieces := []string{"a", "b", "é", " ", "\n", "\n", "\r", "\r\n", "\x00", "\"", "\\", "\t", string([]byte{byte(r.Uint32())}), "\xc3"}
			var names []string
			for i := range 1 + r.IntN(4) {
				var text strings.Builder
				for range r.IntN(1 << (4 + r.IntN(11))) {
					text.WriteString(pieces[r.IntN(len(pieces))])
				}
				names = append(names, fmt.Sprint("in", i))
				u.write(files{names[i]: text.String()})
			}
			u.ok(append([]string{"mrsequential", "job.so"}, names...)...)
			flags := []string{
				"-split", strconv.Itoa(100 + r.IntN(1<<(7+r.IntN(9)))), "-memory", strconv.Itoa(4096 << r.IntN(6)),
				"-reduces", strconv.Itoa(1 + r.IntN(7)), "-workers", strconv.Itoa(1 + r.IntN(3)), "-sorted=" + strconv.FormatBool(r.IntN(2) == 0),
			}
			t.Log(job, seed, flags)
			u.equal(u.printed(append(append(flags, "job.so"), names...)...), u.read("mr-out-0"))
		}
	}
}
