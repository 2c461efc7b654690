package e2e

import (
	"crypto/rand"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func emitting(imports, key string) string {
	return "package main\n" + imports + "\nfunc Map(_, _ string, emit func(string, int64)) { emit(" + key + ", 1) }\n"
}

func TestEachFormOfJob(t *testing.T) {
	const helper = "package helper\nconst Key = \"first\"\n"
	u := newUser(t, files{
		"in": "a\n", "single.go": emitting("", `"first"`),
		"folder/map.go": emitting("", "key"), "folder/key.go": "package main\nconst key = \"first\"\n", "folder/x_test.go": "not Go",
		"module/go.mod": "module mine\ngo 1.24\n", "module/helper/helper.go": helper,
		"module/job.go":       emitting(`import ("mine/helper"; "mapreduce/mr")`, "mr.KeyValue{Key: helper.Key}.Key"),
		"module/inner/job.go": emitting(`import "mine/helper"`, "helper.Key"),
		"embeds/job.go":       emitting("import _ \"embed\"\n//go:embed key.txt\nvar key string", "key"), "embeds/key.txt": "first",
	})
	u.check(os.Symlink("module/inner", u.path("link")))
	jobs := []string{"single.go", "folder", "module", "module/inner/job.go", "link", "embeds"}
	for _, job := range jobs {
		u.equal(u.printed(job, "in"), "first 1\n")
	}
	u.shell("sed -i s/first/later/ single.go folder/key.go module/helper/helper.go embeds/key.txt").exits(0)
	for _, job := range jobs {
		u.equal(u.printed(job, "in"), "later 1\n")
	}
	u.equal(u.read("module/go.mod"), "module mine\ngo 1.24\n")
	u.env = append(u.env, "PATH=")
	u.equal(u.printed("module", "in"), "later 1\n") // from the cache, with no go command
}

func TestALabJobRunsUnchanged(t *testing.T) {
	u := newUser(t, files{"b": "\ufeff\r\n", "a": "12345"})
	u.equal(u.printed(testJob("lab"), "b", "./a"), "5 b ./a\n")
}

func TestWrongJobsAreExplained(t *testing.T) {
	u := newUser(t, files{
		"in": "a\n", "junk.so": "junk", "typo.go": emitting("", "missing"), "library.go": "package library\n",
		"near.go":   emitting("", `"k"`) + "func Combiner(a, b int64) int64 { return a + b }\n",
		"nomap.go":  "package main\nfunc Reduce() {}\n",
		"reduce.go": emitting("", `"k"`) + "func Reduce(string, []string) string { return \"\" }\n",
	})
	u.run("junk.so", "in").exits(1, "junk.so", "not a Go plugin", "mr build")
	u.run("typo.go", "in").exits(1, "\ntypo.go:3", "undefined: missing")
	u.run("library.go", "in").exits(1, "package main")
	u.run("nomap.go", "in").exits(1, "no exported function Map", "[]mr.KeyValue")
	u.run("reduce.go", "in").exits(1, "func(string, []string) string", "values []int64")
	u.run("near.go", "in").exits(1, "name it Combine")
	u.start("mr", "build", "-o", "in", "wc").exits(2, "in the place of")
	u.run("wcc", "in").exits(1, "did you mean wc?")
	u.run("in", "wc").exits(1, "input wc")
	u.start("mrworker", "missing.so").exits(1, "missing.so")
}

func TestMissingToolsAreNamed(t *testing.T) {
	u := newUser(t, files{"job.go": emitting("", `"k"`), "old/go": "#!/bin/sh\nprintf 'go1.9\\ngcc\\n'\n"})
	u.shell("PATH= "+bin+"/mr build job.go").exits(1, "needs go1.", "no go command")
	u.shell("PATH=$PWD/old:$PATH mr build job.go").exits(1, "is go1.9", "GOTOOLCHAIN=go1.")
	u.shell("CC=no-such-cc mr build job.go").exits(1, "C compiler", "no-such-cc")
}

func TestPluginsBuiltByHand(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "go.mod": "module lab\ngo 1.22\n", "job.go": `package main
type KeyValue struct{ Key, Value string }
func Map(name, _ string) []KeyValue { return []KeyValue{{name, ""}} }`})
	build := func(flags string) {
		u.shell("go build -buildmode=plugin -race=" + strconv.FormatBool(*raceBinaries) + " " + flags + " -o job.so job.go").exits(0)
	}
	build("")
	u.equal(u.printed("job.so", "in"), "in \n")
	version := strings.Fields(u.ok("mr", "version").out)[2]
	u.write(files{"old.so": strings.ReplaceAll(u.read("job.so"), version, "go0"+version[3:])})
	u.run("-overwrite", "old.so", "in").exits(1, "built by go0", "mr build -o ")
	if !*slow { // Each other flag compiles Go's library anew.
		return
	}
	build("-trimpath")
	u.run("-overwrite", "job.so", "in").exits(1, "the plugin was built with -trimpath", "mr build -o ", "go build -buildmode=plugin")
	build("-race=" + strconv.FormatBool(!*raceBinaries))
	u.start("mrworker", "job.so").exits(1, "built with -race", "mr build -o ")
}

func TestABinaryWithoutCgoRunsCommandsOnly(t *testing.T) {
	needSlow(t)
	u := newUser(t, files{"in": "a\n"})
	u.shell("CGO_ENABLED=0 go -C " + repository + " build -o $PWD/mr ./cmd/mr").exits(0)
	u.start(u.path("mr"), "run", "wc", "in").exits(1, "CGO_ENABLED=0", "-mapper")
	u.equal(u.ok(u.path("mr"), "run", "-stdout", "-mapper", "cat", "in").out, "a\n")
}

func TestWhatEachPackageLinks(t *testing.T) {
	u := newUser(t, nil)
	packages := u.ok("go", "-C", repository, "list", "-deps", "./cmd/...").out
	u.contains(packages, "\nmapreduce/mr/cli\n")
	u.lacks(packages, "\nmapreduce/mr\n")
	u.lacks(u.ok("go", "-C", repository, "list", "-deps", "./mr").out, "\nplugin\n", "\ngo/build\n")
	u.lacks(u.ok("go", "-C", repository, "list", "-deps", "./mr/internal/engine/spark").out, "/coordinator\n")
	u.equal(u.ok("go", "-C", repository, "list", "-m", "all").out, "mapreduce\n")
}

// The forwarding package comes from the page that documents it.
func TestALabCheckoutUsesTheGoAPI(t *testing.T) {
	page, err := os.ReadFile(repository + "/docs/migrating.md")
	_, forwarder, _ := strings.Cut(string(page), "```go\n")
	forwarder, _, _ = strings.Cut(forwarder, "```")
	u := newUser(t, files{
		"a": "12\n", "b": "34\n", "mr/mr.go": forwarder,
		"go.mod": "module 6.5840\ngo 1.26\nrequire mapreduce v0.0.0\nreplace mapreduce => " + repository + "\n",
		"main.go": `package main
import ("os"; "time"; "6.5840/mr")
func main() {
	if os.Args[1] == "work" {
		mr.Worker(Map, Reduce)
		return
	}
	for c := mr.MakeCoordinator(os.Args[1:], 3); !c.Done(); {
		time.Sleep(time.Millisecond)
	}
}`})
	u.check(err)
	u.ok("cp", testJob("lab/lab.go"), ".")
	u.ok("go", "build", "-o", "lab")
	coordinator := u.start(u.path("lab"), "a", "b")
	u.ok(u.path("lab"), "work")
	coordinator.exits(0)
	u.equal(strconv.Itoa(len(u.parts(".")))+" "+u.result("."), "3 3 a b\n")
	u.start(u.path("lab"), "missing").exits(1, "input missing")
}

func TestWrongCallsSayWhatToDo(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	for call, advice := range map[string]string{
		"mr":                                "mr run",
		"mr stauts":                         "did you mean status?",
		"mr run":                            "name a job",
		"mr run wc":                         "at least one input",
		"mr run in in":                      "the job comes before the inputs",
		"mr run wc in -o":                   "flag needs an argument: -o",
		"mr run -worker 2 wc in":            "did you mean -workers?",
		"mr run -memory lots wc in":         "such as 65536, 512KiB",
		"mr run -memory 256 wc in":          "a number with no unit is bytes",
		"mr run -timeout 10 wc in":          "with a unit",
		"mr run -reduces -1 wc in":          "from 0 to 10000",
		"mr run -format xml wc in":          "jsonl",
		"mr run -param k wc in":             "NAME=VALUE",
		"mr run -reducer cat in":            "need -mapper",
		"mr run wc - -":                     "only once",
		"mr run -skip-bad 1 -mapper cat in": "command job",
		"mr status a b":                     "one output folder",
		"mrcoordinator":                     "at least one input",
		"mrworker wc in":                    "inputs go to mrcoordinator",
	} {
		u.start(strings.Fields(call)...).exits(2, advice)
	}
	for _, command := range []string{"mr", "mr run", "mr build", "mr status", "mr kill", "mr report", "mr version", "mrcoordinator", "mrworker"} {
		u.contains(u.ok(append(strings.Fields(command), "-h")...).out, "Example:\n  mr")
	}
}

func TestAJobImportsMrInAWorkspaceOrWithAVendorFolder(t *testing.T) {
	job := emitting(`import ("helper"; "mapreduce/mr")`, "mr.KeyValue{Key: helper.Key}.Key")
	requires := "require (\nhelper v0.0.0\nmapreduce v0.0.0\n)\nreplace helper => ../helper\nreplace mapreduce => " + repository + "\n"
	u := newUser(t, files{
		"in": "a\n", "work/go.work": "go 1.26\nuse ./job\nuse ./helper\n", "work/job/go.mod": "module job\ngo 1.26\n", "work/job/job.go": job,
		"work/helper/go.mod": "module helper\ngo 1.26\n", "work/helper/key.go": "package helper\nconst Key = \"found\"\n",
		"vendored/go.mod": "module job\ngo 1.26\n" + requires, "vendored/job.go": job,
	})
	u.shell("cp -r work/helper .; go -C vendored mod vendor; rm -r helper").exits(0)
	u.equal(u.printed("work/job", "in")+u.printed("vendored", "in"), "found 1\nfound 1\n")
	u.shell("go -C work work use " + repository).exits(0)
	u.equal(u.printed("work/job", "in"), "found 1\n")
}

func TestOtherSettingsOfTheGoCommandCompileAgain(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "go.mod": "module job\ngo 1.26\n", "key/key.go": "package key\nvar Text = \"plain\"\n", "job.go": emitting(`import "job/key"`, "key.Text")})
	u.equal(u.shell("GOFLAGS=-ldflags=-X=job/key.Text=set mr run -o set -stdout . in").exits(0).out+u.printed(".", "in"), "set 1\nplain 1\n")
}

func TestAFunctionThatNothingCallsIsNamed(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "job.go": emitting("", "group()") + "func combine(a, b int64) int64 { return a + b }\nfunc group() string { return `k` }\n"})
	for range 2 { // The second time, the plugin is cached.
		u.lacks(u.run("-overwrite", "job.go", "in").exits(0, "nothing calls the job's func combine", "name it Combine").err, "group")
	}
}

func TestASignalWhileCompilingLeavesNothing(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "job.go": emitting("", `"k"`), "cc": "#!/bin/sh\nmktemp\ncase \"$*\" in *-shared*) echo $$ >> \"$0.runs\"; exec sleep 999;; esac\nexec gcc \"$@\"\n"})
	u.env = append(u.env, "GOFLAGS=-ldflags=-extld="+u.path("cc"), "MR_CACHE="+u.path("cache"))
	job := u.run("job.go", "in")
	u.noted("cc.runs", 1)
	job.signal(syscall.SIGTERM).exits(1, "interrupted")
	u.equal(u.ok("ls", u.temp).out, "")
	u.absent("cache/mr-temp-*")
}

func TestOnlyBuildingGosLibraryIsCalledSlow(t *testing.T) {
	// This go command is slow, and can claim to compile a package. The library itself has been built for the probe.
	u := newUser(t, files{"job.go": "package main\nfunc Map(_, line string, emit func(string, string)) { emit(line, `" + rand.Text() + "`) }\n",
		"slow/go": "#!/bin/sh\n[ $1 != build ] || { sleep 1.5; [ -z \"$SAY\" ] || echo $SAY >&2; }\nPATH=${PATH#*:} exec go \"$@\"\n"})
	u.env = append(u.env, "PATH="+u.path("slow")+":"+os.Getenv("PATH"))
	u.equal(u.ok("mr", "build", "job.go").err, "")
	u.env = append(u.env, "SAY=encoding/csv", "MR_CACHE="+u.path("cache"))
	u.contains(u.ok("mr", "build", "job.go").err, "Go is building parts of its library")
}

func TestACachedJobRunsFromCronAndUnderAnExperiment(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "job.go": emitting("", `"k"`), "env": "GOEXPERIMENT=nogreenteagc\n"})
	u.equal(u.shell("GOENV=$PWD/env CC=gcc mr run -stdout job.go in").exits(0).out, "k 1\n")
	const cron = "env -i MR_CACHE=$MR_CACHE PATH=/nowhere $(command -v mr) run -overwrite -stdout job.go in"
	u.equal(u.shell(cron).exits(0, "as it was last compiled").out, "k 1\n")
	u.shell("echo >> job.go; "+cron).exits(1, "no go command")
}
