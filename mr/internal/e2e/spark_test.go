package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startCluster starts a standalone master and two workers on loopback, and returns the master's URL.
func startCluster(u *user, sparkClass string) string {
	listen := []string{"--host", "127.0.0.1", "--port", "0", "--webui-port", "0"}
	u.write(files{"master.conf": "spark.master.rest.enabled false\n"})
	master := u.start(append([]string{sparkClass, "org.apache.spark.deploy.master.Master", "--properties-file", "master.conf"}, listen...)...)
	var url string
	u.await("the master", func() bool {
		url = regexp.MustCompile(`spark://127\.0\.0\.1:\d+\n`).FindString(master.said())
		return url != ""
	})
	url = strings.TrimSpace(url)
	for range 2 {
		u.start(append(append([]string{sparkClass, "org.apache.spark.deploy.worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", u.TempDir()}, listen...), url)...)
	}
	// A worker that gets no answer in time asks again, and the master logs each request.
	registering := regexp.MustCompile(`Registering worker (\S+) with`)
	u.await("two workers", func() bool {
		addresses := map[string]bool{}
		for _, match := range registering.FindAllStringSubmatch(master.said(), -1) {
			addresses[match[1]] = true
		}
		return len(addresses) == 2
	})
	return url
}

func (u *user) killParent(pid int) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	u.check(err)
	_, afterName, _ := strings.Cut(string(stat), ") ")
	parent, err := strconv.Atoi(strings.Fields(afterName)[1])
	u.check(err)
	u.check(syscall.Kill(parent, syscall.SIGKILL))
}

// sparkProgram returns the path of one of Spark's, or "".
func sparkProgram(name string) string {
	inHome, _ := exec.LookPath(os.Getenv("SPARK_HOME") + "/bin/" + name)
	onPath, _ := exec.LookPath(name)
	return cmp.Or(inHome, onPath)
}

// newSparkUser skips the test if Spark is not installed.
func newSparkUser(t *testing.T) (u *user, sparkClass string) {
	if sparkClass = sparkProgram("spark-class"); sparkClass == "" {
		t.Skip("Spark is not installed")
	}
	u = newUser(t, files{
		"in/1.txt": "\ufeffnaïve b\r\n\xff a\r\xfe b\n" + numberedLines(2000), "in/10.txt.gz": gzipped("b a\n\xff b\n"),
		"in/9 é.txt": "b first", "in/_SUCCESS": "hidden",
	})
	u.env = append(u.env, "LC_ALL=C.UTF-8", "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_DIRS="+u.temp,
		"JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC") // which start sooner
	return u, sparkClass
}

func (u *user) onSpark(master string, args ...string) *process {
	return u.start(append([]string{"mr", "run", "-overwrite", "-o", "file://" + u.path("remote"), "-spark", master,
		"-spark-conf", "spark.ui.enabled=false", "-spark-conf", "spark.shuffle.io.maxRetries=0", "-spark-conf", "spark.locality.wait=0"}, args...)...)
}

// sparkEqualsLocal runs the job here, and compares that with the last run on Spark.
func (u *user) sparkEqualsLocal(args ...string) {
	u.Helper()
	u.run(append([]string{"-overwrite"}, args...)...).exits(0)
	u.equal(strings.Join(u.parts("remote"), "|"), strings.Join(u.parts("mr-output"), "|"))
	remote, local := u.status("remote").Counters, u.status("mr-output").Counters
	if remote["mr.retries"] = 0; !maps.Equal(remote, local) {
		u.Fatalf("the counters are %v on Spark, and %v here", remote, local)
	}
	u.equal(strings.Join(u.glob("remote/.*/*"), " "), "remote/.mr-job/history.jsonl")
}

func TestSparkCluster(t *testing.T) {
	needSlow(t)
	u, sparkClass := newSparkUser(t)
	u.write(files{"panics": "a\nmap panic boom\n", "scripts/map.sh": `echo reporter:counter:seen,splits,1 >&2; LC_ALL=C sed "s/ /$tab/"`})
	cluster := startCluster(u, sparkClass)
	for _, args := range [][]string{
		{"-split", "9K", "-reduces", "3", "-format", "jsonl", "wc", "in"},
		{"-sorted", "-reduces", "2", "-param", "tab=\t", "-mapper", "sh scripts/map.sh", "-combiner", "cat", "-reducer", "cat", "in"},
	} {
		u.onSpark(cluster, args...).exits(0)
		u.sparkEqualsLocal(args...)
	}

	// One executor dies in a map, and another in a reduce, with the map outputs that it holds.
	u.write(files{"in/gates": "map wait " + u.path("map") + "\nreduce wait " + u.path("reduce") + "\nmap print noise\n"})
	args := []string{"-split", "9K", "-reduces", "3", probe, "in"}
	job := u.onSpark(cluster, args...)
	for _, gate := range []string{"map", "reduce"} {
		worker := u.noted(gate, 1)[0]
		u.killParent(worker)
		u.awaitGone(worker)
		u.write(files{gate + ".go": ""})
	}
	if job.exits(0); u.status("remote").Counters["mr.retries"] < 2 {
		t.Errorf("the summary shows no retries: %s", u.read("remote/_SUCCESS"))
	}
	u.sparkEqualsLocal(args...)

	u.contains(u.ok("mr", "report", "remote").out, `class="state succeeded"`, "So there is no timeline", "mr.map.records.in")

	earlier := u.result("remote")
	u.onSpark(cluster, probe, "panics").exits(1, "map 0 (panics) failed", "panics:2", "panic: boom", "main.explode")
	u.equal(u.result("remote"), earlier)
}

func newSlowSparkUser(t *testing.T) *user {
	needSlow(t)
	u, _ := newSparkUser(t)
	return u
}

func TestSparkInOneJVM(t *testing.T) {
	u := newSlowSparkUser(t)
	u.write(files{"records/a.csv": "title\nk;n\n" + strings.Repeat("\"a\nb;2\n\";1,5\nc;2\n", 1000), "records/b": gzipped(`{"k":"c","n":1}`)})
	u.write(files{"empty": "", "numbers": "1 0.5\n0 2\n1 0.25\n", "stuck": "map wait " + u.path("gate") + "\n", "cut.gz": gzipped(numberedLines(99))[:99]})
	for _, args := range [][]string{{"-reduces", "2", "-split", "6", testJob("sum"), "numbers"}, {"-reduces", "0", "-header", "sort", "in"},
		{"-split", "9K", "-reduces", "2", "-compress", "-format", "csv", testJob("total"), "records"},
		{"-reduces", "2", "indexer", "in", "empty"},
		{"-split", "9K", "-reduces", "2", "-sorted", "-format", "csv", testJob("typed"), "in"},
		{"-reduces", "3", "-mapper", "cut -c1 >&2", "-reducer", "wc -l", "numbers"},
		{"-reduces", "3", "-memory", "16K", "-D", "mapred.text.key.comparator.options=-r", "-mapper", "cut -c1-9", "-reducer", "cat; echo end", "in"},
	} {
		u.onSpark("local[2]", args...).exits(0)
		u.sparkEqualsLocal(args...)
	}

	// This master would give a task four attempts, as a cluster does.
	said := u.onSpark("local[1,4]", "-v", "-mapper", "cat # secret", "*.gz").exits(1, "application: mr-cat\n").err
	u.contains(said[strings.LastIndex(said, "mr run: "):], "mr run: map 0 (cut.gz) failed:\ninput cut.gz: the compressed data is cut off")
	if attempts := strings.Count(said, "Starting task 0."); attempts != 1 {
		t.Errorf("a fault of the input got %d attempts", attempts)
	}

	job := u.onSpark("local", probe, "stuck")
	worker := u.noted("gate", 1)[0]
	u.ok("mr", "kill", "remote")
	job.exits(1, "killed")
	u.awaitGone(worker)
	u.equal(u.status("remote").State, "killed")
}

func TestSparkInOneJVMResolvesNamesAsALocalRunDoes(t *testing.T) {
	u := newSlowSparkUser(t)
	u.write(files{"real/sub/x": "", "real/f": "behind the link\n", "f": "beside the link\n", "at 10:00": "colon\n", "word": "sent\n",
		"days/1/log": "kept\n", "days/.trash/log": "hidden\n", "fails": "map panic boom\n"})
	u.shell("ln -s real/sub link; ln -s nowhere in/.#lock; ln -s remote latest; mkfifo pipe").exits(0)
	u.run("-o", "remote", "-scratch", "elsewhere", probe, "f", "fails").exits(1)

	mapper := `cat "$PWD/word"; echo "$map_input_file"; cat; { cat no-such-file || true; } | cat`
	u.start("sh", "-c", `umask 077; exec "$@"`, "sh", "mr", "run", "-o", "remote", "-spark", "local[2]", "-spark-conf", "spark.ui.enabled=false",
		"-reduces", "1", "-mapper", mapper, "link/../f", "at 10:00", "in", "days/*/log").exits(0, "starting afresh", "no-such-file")
	u.sparkEqualsLocal("-reduces", "1", "-mapper", mapper, "link/../f", "at 10:00", "in", "days/1/log")
	u.absent("elsewhere/*")
	u.equal(u.ok("find", "remote/mr-out-0", "-perm", "600").out, "remote/mr-out-0\n")
	u.equal(u.status("file://"+u.path("remote")).State, "succeeded")

	earlier := u.result("remote")
	u.onSpark("local", "-mapper", "cat", "latest").exits(1, "latest: it is also this job's output")
	u.onSpark("local", "-mapper", "cat", "pipe").exits(1, "pipe: it is a pipe")
	u.equal(u.result("remote"), earlier)
}

func TestSparkInOneJVMOnAnObjectStore(t *testing.T) {
	u := newSlowSparkUser(t)
	objects := files{"days/1/a": "x y\n", "days/_tmp/a": "hidden\n", "more/2": "x 2\n" + numberedLines(30_000), "more/10": gzipped("x 10\n"), "more/.crc": "hidden\n"}
	for key, text := range objects {
		u.write(files{key: text, "bucket/" + url.QueryEscape(key): text})
		u.check(os.Chtimes(u.path("bucket/"+url.QueryEscape(key)), time.Time{}, time.UnixMilli(1_800_000_000_123)))
	}
	store := []string{"-o", "store://b/out", "-spark-conf", "spark.driver.extraClassPath=" + u.compileHadoopHelpers(),
		"-spark-conf", "spark.hadoop.fs.store.impl=hadoop.Store", "-spark-conf", "spark.hadoop.fs.store.folder=" + u.path("bucket")}
	run := func(args ...string) *process { return u.onSpark("local[2]", slices.Concat(store, args)...) }
	run("-reduces", "3", "sort", "store://b/more").exits(0)
	run("-reduces", "2", "-split", "200K", "-sorted", "sort", "store://b/days/*/a", "store://b/more").exits(0)
	u.run("-reduces", "2", "-sorted", "sort", "days/1/a", "more").exits(0)
	u.equal(strings.Join(u.glob("bucket/out*"), " "), "bucket/out%2F_SUCCESS bucket/out%2Fmr-out-0 bucket/out%2Fmr-out-1")
	u.equal(u.read("bucket/out%2Fmr-out-0")+"|"+u.read("bucket/out%2Fmr-out-1"), strings.Join(u.parts("mr-output"), "|"))
	run("sort", "store://b/out").exits(1, "it is also this job's output")
}

func TestSparkInOneJVMLetsAnotherUserStageOutputs(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	u := newSlowSparkUser(t)
	out := u.temp + "/shared"
	u.check(errors.Join(os.Chmod(u.temp, 0o711), os.Mkdir(out, 0o777), os.Chmod(out, 0o777)))
	// The mapper stands in for an executor of that user, which is told the folder's name.
	const asNobody = `setpriv --reuid=65534 --regid=65534 --clear-groups sh -c 'touch "$0/part-9-00000000-1" && ! ls "$0/.." && echo wrote' "$out"/.mr-job/staged/*`
	u.onSpark("local", "-o", out, "-param", "out="+out, "-reduces", "1", "-mapper", asNobody, "in/9 é.txt").exits(0)
	u.equal(u.ok("cat", out+"/mr-out-0").out, "wrote\n")
}

func TestWhatCannotWorkOnSparkIsRefusedByName(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	for _, flag := range []string{"-workers=2", "-timeout=1s", "-keep", "-stdout", "-http=:0", "-cpuprofile=p"} {
		name, _, _ := strings.Cut(flag, "=")
		u.start("mr", "run", "-spark", "local", flag, "wc", "in").exits(2, name+" cannot work with -spark")
	}
	u.start("mr", "run", "-spark", "local", "wc", "-").exits(2, "standard input")
	u.start("mr", "run", "-spark-conf", "spark.a=b", "wc", "in").exits(2, "needs -spark")
	u.start("mr", "run", "-spark", "local", "-spark-conf", "spark.submit.deployMode=cluster", "wc", "in").exits(2, "client mode")
	u.env = append(u.env, "PATH=", "SPARK_HOME=")
	u.start("mr", "run", "-spark", "local", "-mapper", "cat", "in").exits(1, "spark-submit", "SPARK_HOME")
}

func TestSparkInOneJVMRunsAQueryOfTwoSteps(t *testing.T) {
	u := newSlowSparkUser(t)
	u.write(files{"far/t/a.csv": "k;n\n" + strings.Repeat("a;1,5\nb;2\nb;7\n", 900), "far/t/b": gzipped(`{"k":"c","n":1}`)})
	const query = "select k, sum(n) s, median(n), count(distinct n) group by k order by s desc"
	common := []string{"mr", "sql", "-split", "4K", "-reduces", "2"}
	want := u.ok(append(common, query, "far/t")...).out
	u.equal(want, "k,s,median(n),count(distinct n)\nb,8100,4.5,2\na,1350,1.5,1\nc,1,1,1\n")
	onSpark := slices.Clip(append(common, "-spark", "local[2]", "-spark-conf", "spark.ui.enabled=false"))
	u.equal(u.ok(append(onSpark, query, "far/t")...).out, want)

	u.ok(append(common, "-o", "here", query, "far/t")...)
	u.ok(append(onSpark, "-spark-conf", "spark.hadoop.fs.viewfs.mounttable.far.link./data=file://"+u.path("far"), "-o", "viewfs://far/data/out", query, "viewfs://far/data/t")...)
	u.equal(strings.Join(u.parts("far/out"), "|"), strings.Join(u.parts("here"), "|"))
	u.absent("far/out/.mr-job/*")
}

func TestSparkInOneJVMJoinsAndSurveysWithOneDriver(t *testing.T) {
	u := newSlowSparkUser(t)
	u.write(files{
		"logs/a": hits(1, 5000), "logs/b": hits(2, 5000) + "007,/p1,5\n", "users.csv": usersTable(),
		"late.jsonl": strings.Repeat(`{"user":1}`+"\n", 5000) + `{"user":2,"note":"late"}` + "\n",
	})
	const constants = `select user, note, team from 'late.jsonl' join 'users.csv' using (user) where note is not null
		union all select 6 * 7, 'none', (select 'x') union all values (1, 'a', 'b') order by all`
	for _, args := range [][]string{{slowPages}, {"-memory=1M", slowPages}, {constants}, {"select 6 * 7"}, {"summarize 'logs'"}} {
		query := append([]string{"mr", "sql", "-split=30K", "-reduces=2"}, args...)
		onSpark := u.ok(append(query, "-spark", "local[2]", "-spark-conf", "spark.ui.enabled=false")...)
		u.equal(onSpark.out, u.ok(query...).out)
		u.equal(fmt.Sprint(strings.Count(onSpark.err, "running on Spark")), "1")
		u.lacks(onSpark.err, "afresh")
	}
}

// Reduce 0 has read the map's first output when the shuffle's files are lost, so reduce 1 reads its second.
func TestSparkInOneJVMNeverMixesTwoRunsOfAMap(t *testing.T) {
	u := newSlowSparkUser(t)
	const mapper = `run=$(date +%N); printf 'a\t%s\nb\t%s\n' $run $run`
	const reducer = `cut -f2; if mkdir "$home/once" 2>/dev/null; then find "$spark" -name 'shuffle_*' -delete; fi`
	u.onSpark("local[1,4]", "-param", "home="+u.dir, "-param", "spark="+u.temp, "-reduces", "2", "-mapper", mapper, "-reducer", reducer, "in/9 é.txt").
		exits(0, "running the job again")
	u.equal(u.read("remote/mr-out-0"), u.read("remote/mr-out-1"))
}
