package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAnEmptyPartitionPrintsNothing(t *testing.T) {
	u := newUser(t, files{"in": "a\nb\na\nc\nd\n", "none": ""})
	const lastKey = `awk '$1 != key && NR > 1 { print key, n; n = 0 } { key = $1; n++ } END { print NR ? key : "None", n + 0; print "reporter:counter:ran,reducers,1" > "/dev/stderr" }'`
	u.printed("-reduces", "10", "-mapper", "cat", "-reducer", lastKey, "in")
	u.equal(u.result("mr-output"), "a 2\nb 1\nc 1\nd 1\n")
	u.counter("ran.reducers", 10)
	u.equal(u.printed("-reduces", "10", "-mapper", "cat", "-reducer", "wc -l", "none"), "0\n")
	u.equal(u.printed("-reduces", "10", "-mapper", "grep z || true", "-reducer", "wc -l", "in"), "0\n")
}

func TestAFailedStageFailsTheJob(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	const crash = "{ cat; echo bad line >&2; false; }"
	u.run("-mapper", crash+" | sed s/x/y/", "in").exits(1, "`"+crash+"` ended with exit status 1", "\n  bad line")
	u.run("-mapper", "cat", "-reducer", "(exit 3) | sort", "in").exits(1, "reducer's pipeline", "status 3")
	u.absent("mr-output/_SUCCESS")
	u.equal(u.printed("-mapper", `grep x | cut -f1; yes | head -1; echo "a\tb"`, "in"), u.ok("sh", "-c", `echo "a\tb"; echo y`).out)
	u.run("-overwrite", "-pipefail", "-mapper", "grep x | cut -f1", "in").exits(1, "status 1")
	u.run("-overwrite", "-mapper", "{ echo note >&2; cat; } | cat", "in").exits(0, "1 line from 1 task, first: note")
}

func TestAReducerSeesEverythingByDefault(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(100)})
	u.equal(u.printed("-mapper", "cat", "-reducer", "wc -l", "in"), "100\n")
	u.printed("-D", "mapreduce.job.reduces=3", "-mapper", "cat", "-reducer", "wc -l", "in")
	u.equal(fmt.Sprint(len(u.parts("mr-output"))), "3")
}

func TestAChildThatHoldsTheOutputIsAwaitedAndNamed(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	job := u.run("-stdout", "-timeout", "100ms", "-mapper", "(until [ -e go ]; do sleep 0.02; done; echo late) & cat", "in")
	u.await("the notice", func() bool { return strings.Contains(job.said(), "a process that it started holds its output open") })
	u.write(files{"go": ""})
	u.equal(job.exits(0).out, "a\nlate\n")
}

func TestLoggingIsProgress(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	u.equal(u.printed("-give-up", "2s", "-mapper", "cat; for i in $(seq 50); do printf . >&2; sleep 0.1; done", "in"), "a\n")
	u.counter("mr.retries", 0)
}

func TestAScriptInTheFolderRunsByItsBareName(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "runs.sh": "#!/bin/sh\nsed s/b/c/", "my map": "#!/usr/bin/env bash\r\n[[ $1 == x ]] && sed s/c/d/", "bare.sh": "sed s/a/b/", "cat": "#!/bin/false"})
	u.ok("chmod", "-x", "my map", "bare.sh")
	u.equal(u.printed("-mapper", `./bare.sh | 2>/dev/null timeout 60 runs.sh | V=1 'my map' x | cat; < runs.sh head -1`, "in"), "#!/bin/sh\nd\n")
	u.equal(u.ok("find", "bare.sh", "-perm", "/111").out, "")
}

func TestAQuotedPatternIsExpandedUnlessItIsAName(t *testing.T) {
	u := newUser(t, files{"d/1.log": "a\n", "d/2.log": "b\n", "d/.3.log": "hidden\n", "d/[12].log": "named\n"})
	u.equal(u.printed("sort", "d/?.log"), "a\nb\n")
	u.equal(u.printed("sort", "d/[12].log"), "named\n")
	u.run("sort", "d/*.txt").exits(1, "d/*.txt", "no such file")
}

func TestSecondarySortByKeyFields(t *testing.T) {
	u := newUser(t, files{"in": "b\t9\tx\na\t10\ty\na\t-2\tz\na\t9.5\tw\nb\t10\tv\na\t10\tu\n", "dots": "1.2.3.x\n1.10.3.y\n2.1\n"})
	twoFields := []string{"-D", "stream.num.map.output.key.fields=2", "-Dmapred.reduce.tasks=2", "-D", "mapreduce.partition.keypartitioner.options=-k1,1", "-mapper", "cat"}
	u.printed(append(twoFields, "-reducer", "cat", "in")...)
	u.equal(strings.Join(u.parts("mr-output"), "|"), "b\t10\tv\nb\t9\tx\n|a\t-2\tz\na\t10\ty\na\t10\tu\na\t9.5\tw\n")
	for _, more := range [][]string{{"in"}, {"-combiner", "cat", "-split", "9", "in"}} {
		args := slices.Concat(twoFields, []string{"-D", "mapred.text.key.comparator.options=-k1,1 -k2,2nr"}, more)
		u.equal(u.printed(args...), "a\t10\ty\na\t10\tu\na\t9.5\tw\na\t-2\tz\nb\t10\tv\nb\t9\tx\n")
	}
	u.equal(u.printed("-D", "stream.map.output.field.separator=.", "-D", "stream.num.map.output.key.fields=3", "-D", "mapreduce.map.output.key.field.separator=.",
		"-D", "mapreduce.partition.keycomparator.options=-k2,2n", "-sorted", "-mapper", "cat", "-combiner", "cat", "-reducer", "cat", "dots"), "2.1\t\n1.2.3\tx\n1.10.3\ty\n")
	u.run("-overwrite", "-D", "mapreduce.output.fileoutputformat.compress=true", "-D", "mapreduce.job.reduces=1", "-mapper", "echo $mapreduce_job_reduces", "in").exits(0)
	u.equal(u.shell("zcat mr-output/mr-out-*").exits(0).out, "1\n")
}

func TestASettingWithNoEffectOrNoMeaningIsTold(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	said := u.run("-D", "mapreduce.job.name=x", "-D", "xmlinput.start=<a>", "-param", "my.own=y", "-param", "mapred.reduce.tasks=1", "-mapper", "cat", "in").
		exits(0, "mapreduce.job.name has no effect here", "xmlinput.start has no effect here", "mapred.reduce.tasks has no effect as a -param; give it with -D").err
	u.lacks(said, "my.own")
	for setting, cause := range map[string]string{
		"mapred.reduce.tasks=x": "whole number", "num.key.fields.for.partition=0": "from 1", "mapred.text.key.comparator.options=-k2,2g": "-k2,2g",
		"textinputformat.record.delimiter=|": "a record is always a line",
	} {
		u.run("-D", setting, "-mapper", "cat", "in").exits(2, cause)
	}
	u.run("-o", "new", "-D", "a=b", "wc", "in").exits(2, "-D is for command jobs")
	u.run("-o", "new", "-sorted", "-D", "num.key.fields.for.partition=1", "-mapper", "cat", "in").exits(2, "-sorted")
}

func TestAResumeAndAnUpdateCompareSettings(t *testing.T) {
	u := newUser(t, files{"in": "a\tb\tc\n"})
	const setting = "stream.num.map.output.key.fields"
	for _, flag := range []string{"-overwrite", "-update"} {
		u.run(flag, "-param", setting+"=2", "-mapper", "cat", "-reducer", "false", "in").exits(1)
		u.run(flag, "-D", setting+"=2", "-mapper", "cat", "-reducer", "false", "in").exits(1, "the option -D "+setting+" has changed")
	}
}

// compileHadoopHelpers returns a jar of testdata/hadoop.
func (u *user) compileHadoopHelpers() string {
	u.ok(sparkProgram("spark-class"), "scala.tools.nsc.Main", "-usejavacp", "-d", "helpers.jar", testJob("hadoop/Hadoop.scala"))
	return u.path("helpers.jar")
}

func TestSparkInOneJVMHasHadoopsOwnClassesJudgeKeyFields(t *testing.T) {
	const jobs, keys = 40, 150
	u, r := newSlowSparkUser(t), rand.New(rand.NewPCG(1, 1))
	one := func(choices string) string { all := strings.Split(choices, "|"); return all[r.IntN(len(all))] }
	var folders []string
	for job := range jobs {
		separator, text := one("\t|:"), "" // Hadoop miscounts the fields after a longer one.
		order, words := one("-k1,1|-k2,2nr|-k2n,2|-k 1,2r|-r -k1,1|-k1,1 -nr")+one("| -k3,3n| -k4,4| -k3,3r"), "7|10|9|-3|-20|1.5|1.25|-1.5|300"
		if !strings.Contains(order, "n") { // Hadoop documents no numeric order for these.
			order, words = one(order+"|-r|-k2 -k1.2,1.3"), words+"|007|12kg|a|ab|b|a b|é|Z"
		}
		for range keys {
			var fields []string
			for range 1 + r.IntN(4) {
				fields = append(fields, one(words))
			}
			text += strings.Join(fields, separator) + "\n"
		}
		settings := []string{
			"stream.num.map.output.key.fields=9", one("mapreduce.job.reduces|mapred.reduce.tasks") + "=3",
			one("mapreduce.map.output.key.field.separator|map.output.key.field.separator") + "=" + separator,
			one("num.key.fields.for.partition=2|mapreduce.partition.keypartitioner.options=" + one("-k1,1|-k2|-k1.2,2.1|-k3,3 -k1,1") + "|mapred.text.key.partitioner.options=-k1,2"),
			one("mapreduce.partition.keycomparator.options|mapred.text.key.comparator.options") + "=" + order,
		}
		folder, args := fmt.Sprint("job", job), []string{"-mapper", "cat", "-reducer", "cat"}
		for _, setting := range settings {
			args = append(args, "-D", setting)
		}
		u.write(files{"keys": text, folder + "/settings": strings.Join(settings, "\n")})
		u.run(append(args, "-o", folder, "keys")...).exits(0)
		folders = append(folders, folder)
	}
	judge := append([]string{sparkProgram("spark-submit"), "--master", "local", "--class", "hadoop.Judge", u.compileHadoopHelpers()}, folders...)
	u.equal(u.ok(judge...).out, strings.Repeat(fmt.Sprintln("judged", keys), jobs))
}

func TestTheGuideFromHadoop(t *testing.T) { newUser(t, nil).follow("migrating.md", 2) }
