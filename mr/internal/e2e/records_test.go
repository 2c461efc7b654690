package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestATableSavedInManyWaysMixesInOneJob(t *testing.T) {
	u := newUser(t, files{
		"in/clean.csv":   "k,note,n\na,\"x\ny\",1.5\nb,,2\n",
		"in/excel.csv":   "\ufeffSales, March;;\r\n;;\r\n N ;Note;K\r\n1,5;\"x\r\ny\";a\r\n\r\n2;;b\r\n;;\r\n",
		"in/mac.txt":     "k|n\ra|1.5\rb|2",
		"in/tabs.gz":     gzipped("K\tN\t\na\t 1.5\t\nb\t2\t\n"),
		"in/events.json": `{"n":1.5,"k":"a"}` + "\n" + `{"k":"b","n":2}`,
		"in/empty":       "",
	})
	for _, flags := range [][]string{{"-split", "1"}, {"-split", "7", "-sorted"}, {"-header"}} {
		u.equal(u.printed(append(flags, testJob("total"), "in")...), "a 7.5\nb 10\n")
	}
	u.contains(u.ok("mr", "status").out, "in/excel.csv: read as CSV with ';', passing over 1 row above the header", "in/events.json: read as JSON Lines", "in/tabs.gz: read as TSV")
}

func TestABadRecordFailsAtOnceOrIsSkipped(t *testing.T) {
	u := newUser(t, files{"in": "k,n\na,1\nb,two\nc\n"})
	u.run(testJob("total"), "in").exits(1, "failed:\nbad record at in:3", `the column N is "two", which is not a number`)
	u.counter("mr.retries", 0)
	u.equal(u.run("-stdout", "-skip-bad", "2", testJob("total"), "in").exits(0, "in:3", "in:4").out, "a 1\n")
	u.run("-o", "other", "-delim", ";", "wc", "in").exits(2, "reads records")
}

func TestCompressionIsKnownByItsFirstBytes(t *testing.T) {
	need(t, "bzip2", "zstd", "xz", "lz4")
	u := newUser(t, files{"in": numberedLines(30_000)})
	want := u.printed("-mapper", "cat", "in")
	const skippable = `printf '\x50\x2a\x4d\x18\x01\0\0\0x'; `
	for _, pack := range []string{
		"gzip", "bzip2", "zstd", "xz", "lz4", skippable + "zstd", "zstd --long=28", "gzip; head -c 1 /dev/zero", "gzip; head -c 99999 /dev/zero",
		"bzip2; head -c 1 /dev/zero", "bzip2; head -c 99999 /dev/zero", "zstd; head -c 99999 /dev/zero",
	} {
		u.equal(u.shell("{ "+pack+"; } < in | XZ_OPT=-v mr run -overwrite -stdout -split 1K -mapper cat -").exits(0).out, want)
	}
	for _, program := range []string{"gzip", "bzip2", "zstd", "xz", "lz4"} {
		u.shell(program + " < in > whole; head -c -9 whole > cut; { cat whole; echo appended text; } > more; cp whole changed; printf XXXX | dd of=changed bs=1 seek=999 conv=notrunc").exits(0)
		for _, name := range []string{"cut", "more", "changed"} {
			said := u.run("-o", "bad", "-mapper", "cat", name).exits(1, "input "+name+": ").err
			if name == "more" && program != "xz" && program != "lz4" {
				u.contains(said, `other bytes follow the end of the compressed data: "appended text\n"`)
			}
		}
	}
}

func TestADecompressorThatDiesOrIsMissingFailsTheJob(t *testing.T) {
	u := newUser(t, files{"in.xz": "\xfd7zXZ\x00", "bin/xz": "#!/bin/sh\necho half; kill -KILL $$\n"})
	u.shell("PATH=$PWD/bin:$PATH mr run -mapper cat in.xz").exits(1, "input in.xz: xz could not read all of it (signal: killed)")
	u.shell("PATH=/nowhere "+bin+"/mr run -mapper /bin/cat in.xz").exits(1, "the program xz", "not on PATH")
}

func TestZstdIsReadWithoutTheProgram(t *testing.T) {
	need(t, "zstd")
	u := newUser(t, files{"in": "a\nb\n"})
	u.shell("zstd -q in; cat in.zst in.zst > twice.zst; head -c -2 in.zst > cut.zst").exits(0)
	run := "PATH=/nowhere " + bin + "/mr run -overwrite -stdout -mapper /bin/cat "
	u.equal(u.shell(run+"twice.zst").exits(0).out, u.printed("-mapper", "cat", "in", "in"))
	u.shell(run+"cut.zst").exits(1, "input cut.zst: the compressed data is cut off")
}

func TestBinaryFormatsAreRefusedByNameButNotTheirLookalikes(t *testing.T) {
	u := newUser(t, nil)
	for name, c := range map[string]struct{ text, format string }{
		"a": {"PAR1\x15\x04 data \x02\x00\x00\x00PAR1", "Parquet"}, "b": {"ORC data \x03ORC\x17", "ORC"}, "c": {"Obj\x01\x04", "Avro"}, "d": {"SEQ\x06\x19org", "SequenceFile"},
		"e": {"SQLite format 3\x00", "SQLite"}, "f.deflate": {"x\x9c", "deflate"}, "g.snappy": {"\x00\x00", "Snappy"}, "h.lzma": {"]\x00\x00", "LZMA"},
		"i.gz": {gzipped("PAR1\x15\x04"), "Parquet"},
	} {
		u.write(files{name: c.text})
		u.run("-overwrite", probe, name).exits(1, "input "+name, c.format)
		u.contains(u.printed(testJob("lab"), name), name)
	}
	u.write(files{"in/1": "ORC\n", "in/2": "SEQ\n", "in/3": "PAR1\n", "in/4": "BZh9\n"})
	u.equal(u.printed(probe, "in"), "BZh9 1\nORC 1\nPAR1 1\nSEQ 1\n")
}

func TestAHoleAtTheStartOfALog(t *testing.T) {
	u := newUser(t, files{"short": strings.Repeat("\x00", 8) + "a\nb\n", "packed.gz": gzipped(strings.Repeat("\x00", 1<<20) + "a\n"), "long": ""})
	u.check(os.Truncate(u.path("long"), 300_000_000))
	u.shell("echo a >> long").exits(0)
	u.equal(u.run("-stdout", probe, "short", "packed.gz", "long").exits(0, "long: passed over a hole of 300,000,000 NUL bytes", "short: passed").out, "a 3\nb 1\n")
	u.equal(u.printed("-split", "1", "-mapper", "cat", "short")+u.printed(testJob("lab"), "short"), "a\nb\n12 short\n")
}

func TestNewlineLFKeepsEveryCR(t *testing.T) {
	u := newUser(t, files{"in": "progress 1\rprogress 2\nb\r\n"})
	u.equal(u.printed("-newline", "lf", "-split", "1", probe, "in"), "b\r 1\nprogress 1\rprogress 2 1\n")
	u.equal(u.printed("-newline", "lf", "-reduces", "0", "-mapper", "cat", "in"), u.read("in"))
}

func TestCompressedOutput(t *testing.T) {
	u := newUser(t, files{"in": "a b\na\n", "mr-output/mr-out-7.gz": gzipped("the user's own")})
	u.equal(u.printed("-reduces", "1", "wc", "in")+u.read("mr-output/mr-out-7.gz"), "a 2\nb 1\n"+gzipped("the user's own"))
	u.equal(u.printed("-o", "zipped", "-compress", "-format", "csv", "-sorted", "wc", "in"), "key,value\na,2\nb,1\n")
	u.equal(u.shell("gzip -dc zipped/mr-out-0.gz | head -1").exits(0).out+u.printed("-header", "-mapper", "cat", "zipped"), "key,value\na,2\nb,1\n")
	u.printed("-o", "zipped", "-reduces", "1", "wc", "in")
	u.equal(strings.Join(u.glob("zipped/*"), " "), "zipped/.mr-job zipped/_SUCCESS zipped/mr-out-0")
}

func TestTheGuideToRecords(t *testing.T) { newUser(t, nil).follow("records.md", 3) }

func TestAnEmptyCompressedFileIsTold(t *testing.T) {
	u := newUser(t, files{"in/a": "k\n1\n", "in/b.gz": ""})
	u.equal(u.start("mr", "sql", "select k", "in").exits(0, "in/b.gz has 0 bytes").out, "k\n1\n")
}
