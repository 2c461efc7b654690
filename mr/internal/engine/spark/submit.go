package spark

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"mapreduce/mr/internal/jobs/command"
	"mapreduce/mr/internal/jobs/compile"
	"mapreduce/mr/internal/jobs/load"
)

//go:embed Driver.scala
var driverSource string

// exitPatience is how long the driver gets to stop its application.
const exitPatience = 20 * time.Second

func findSubmit() (string, error) {
	if home := os.Getenv("SPARK_HOME"); home != "" {
		path, err := exec.LookPath(filepath.Join(home, "bin", "spark-submit"))
		if err != nil {
			return "", fmt.Errorf("-spark needs spark-submit, and SPARK_HOME=%s has none in its folder bin", home)
		}
		return path, nil
	}
	path, err := exec.LookPath("spark-submit")
	if err != nil {
		return "", errors.New("-spark needs spark-submit: put it on PATH, or set SPARK_HOME")
	}
	return path, nil
}

// driverJar compiles the driver with the Scala compiler that every Spark has, so that it suits this one.
func (c Config) driverJar(ctx context.Context, submit string) (string, error) {
	cache, err := compile.OpenCache()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(submit)
	if err != nil {
		return "", err
	}
	jar := cache.Path(".jar", driverSource, submit, info.ModTime().UTC().String())
	return jar, cache.Ensure(jar, func(path string) error {
		c.Console.Inform("compiling the Spark driver, once for this Spark")
		source := filepath.Join(filepath.Dir(path), "Driver.scala")
		if err := os.WriteFile(source, []byte(driverSource), 0o666); err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, submit, "--master", "local", "--deploy-mode", "client",
			"--class", "scala.tools.nsc.Main", "spark-internal", "-usejavacp", "-d", path, source)
		cmd.WaitDelay = time.Second
		if said, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("compile the Spark driver: %w\n%s", cmp.Or(context.Cause(ctx), err), said)
		}
		return nil
	})
}

// A driver is a running spark-submit.
type driver struct {
	storage
	log     *logTail
	exited  chan struct{}
	process *os.Process
	state   *os.ProcessState // once it has exited
	hangUp  func() error     // ends the application
}

// applicationName returns a short, plain name for the Spark application, since Kubernetes derives pod names from it
// and limits them to 63 characters.
func applicationName(code load.Code) string {
	name := regexp.MustCompile(`[^a-zA-Z0-9]+`).ReplaceAllString("mr "+filepath.Base(cmp.Or(code.Name, command.WithoutArguments(code.Mapper))), "-")
	return strings.TrimRight(name[:min(len(name), 24)], "-")
}

// startDriver starts spark-submit. It copies the driver's jar, this binary and the plugin into dir, for Spark to
// ship.
func (c Config) startDriver(ctx context.Context, dir string) (*driver, error) {
	submit, err := findSubmit()
	if err != nil {
		return nil, err
	}
	jar, err := c.driverJar(ctx, submit)
	if err != nil {
		return nil, err
	}
	args := []string{"--master", c.Master, "--deploy-mode", "client", "--class", "mapreduce.Driver", "--conf", "spark.app.name=" + applicationName(c.Code)}
	inOneJVM := strings.HasPrefix(c.Master, "local")
	var javaOptions string
	if isRemote := func(name string) bool { return anyURI.MatchString(PathOf(name)) }; inOneJVM && !isRemote(c.OutputDir) && !slices.ContainsFunc(c.Inputs, isRemote) {
		if javaOptions, err = c.classArchive(ctx, submit, jar); err != nil {
			return nil, err
		}
		// Such a JVM only copies arrays, so its optimising compiler would take a core for nothing.
		javaOptions += " -XX:TieredStopAtLevel=1"
	}
	if inOneJVM { // With no network, compressing only costs time, and the segments have checksums of their own.
		args = append(args, "--conf", "spark.shuffle.compress=false", "--conf", "spark.shuffle.checksum.enabled=false", "--conf", "spark.shuffle.file.buffer=256k")
	}
	for _, setting := range c.Settings {
		args = append(args, "--conf", setting)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Spark identifies a file by its base name, and may resolve a link first, so ship copies and not links.
	for _, shipped := range [][2]string{{"mr-driver.jar", jar}, {"mr-binary", self}, {"mr-job.so", c.Code.Plugin}} {
		if path := filepath.Join(dir, shipped[0]); shipped[1] != "" {
			data, err := os.ReadFile(shipped[1])
			if err := cmp.Or(err, os.WriteFile(path, data, 0o777)); err != nil {
				return nil, err
			}
			args = append(args, path)
		}
	}

	theirIn, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, theirOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	d := &driver{storage: storage{newWire(replies, requests)}, log: &logTail{}, exited: make(chan struct{}), hangUp: sync.OnceValue(requests.Close)}
	var log io.Writer = d.log
	if c.Verbose {
		log = io.MultiWriter(d.log, c.Console)
	}
	cmd := exec.Command(submit, args...)
	cmd.Env = append(cmd.Environ(), "SPARK_SUBMIT_OPTS="+javaOptions+" "+os.Getenv("SPARK_SUBMIT_OPTS"))
	cmd.ExtraFiles, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = []*os.File{theirIn, theirOut}, log, log, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is ours to act on.
	if err := cmp.Or(cmd.Start(), theirIn.Close(), theirOut.Close()); err != nil {
		return nil, errors.Join(err, d.hangUp())
	}
	d.process = cmd.Process
	go func() {
		_ = cmd.Wait() // A failure shows as a closed wire, and the log gives the cause.
		_ = replies.Close()
		d.state = cmd.ProcessState
		close(d.exited)
	}()
	return d, nil
}

// stop returns once the driver has exited.
func (d *driver) stop() error {
	err := d.hangUp()
	select {
	case <-d.exited:
	case <-time.After(exitPatience):
		_ = syscall.Kill(-d.process.Pid, syscall.SIGKILL)
		<-d.exited
	}
	return err
}

// A logTail keeps the end of Spark's log.
type logTail struct{ text []byte }

func (t *logTail) Write(p []byte) (int, error) {
	const kept = 64 << 10
	t.text = append(t.text[max(len(t.text)-kept, 0):], p...)
	return len(p), nil
}

// String returns the last lines of the log, without stack frames and INFO lines.
func (t *logTail) String() string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(t.text))), func(line string) bool {
		return strings.HasPrefix(line, "\t") || strings.Contains(line, " INFO ")
	})
	return "  " + strings.TrimSpace(strings.Join(lines[max(len(lines)-10, 0):], "  "))
}
