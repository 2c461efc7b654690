package spark

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"mapreduce/mr/internal/jobs/compile"
)

// classArchive returns JVM options that load Spark's classes from a cached class data sharing archive, which nearly
// halves startup time. The options are empty if this Java cannot archive this Spark. A JVM ignores a stale archive.
func (c Config) classArchive(ctx context.Context, submit, jar string) (options string, err error) {
	cache, err := compile.OpenCache()
	if err != nil {
		return "", err
	}
	archive := cache.Path(".jsa", jar, os.Getenv("JAVA_HOME"))
	if !regexp.MustCompile(`^[\w./-]+$`).MatchString(archive) { // Any other path may mean something else in a list of Java's options.
		return "", nil
	}
	err = cache.Ensure(archive, func(path string) error {
		c.Console.Inform("archiving Spark's classes, once, so that it starts sooner")
		// The user's own settings stay out, since they may send a log of each application somewhere.
		settings := filepath.Join(filepath.Dir(path), "settings")
		if err := os.WriteFile(settings, []byte("spark.ui.enabled false\nspark.driver.host 127.0.0.1\n"), 0o666); err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, submit, "--master", "local", "--properties-file", settings, "--class", "mapreduce.Rehearsal", jar)
		cmd.Env, cmd.WaitDelay = append(cmd.Environ(), "SPARK_SUBMIT_OPTS=-XX:TieredStopAtLevel=1 -XX:ArchiveClassesAtExit="+path), time.Second
		failure := cmd.Run()
		if _, err := os.Stat(path); failure == nil && err == nil {
			return nil
		}
		// An empty archive records the failure, so that later runs do not try again.
		return cmp.Or(context.Cause(ctx), os.RemoveAll(path), os.WriteFile(path, nil, 0o666))
	})
	if info, statErr := os.Stat(archive); err != nil || statErr != nil || info.Size() == 0 {
		return "", cmp.Or(err, statErr)
	}
	return "-XX:+IgnoreUnrecognizedVMOptions -XX:SharedArchiveFile=" + archive, nil
}
