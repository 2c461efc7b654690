package spark

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestPathOf(t *testing.T) {
	for name, want := range map[string]string{
		"file:/a/b": "/a/b", "file:///a/b": "/a/b", "file://localhost/a%20b": "/a%20b", "hdfs://host/a": "hdfs://host/a", "file:a": "file:a",
	} {
		if got := PathOf(name); got != want {
			t.Errorf("the path of %s is %s, not %s", name, got, want)
		}
	}
}

func TestSameTimesAllowOnlyForWholeSeconds(t *testing.T) {
	if !isSameTime(7000, 7999) || isSameTime(7000, 8000) || isSameTime(7001, 7002) {
		t.Error("only a time with no milliseconds may stand for a later one of the same second")
	}
}

func TestReducesMustReadWhatTheReportedMapsWrote(t *testing.T) {
	reports := []report{{Sent: 5}, {Sent: 7}, {Received: 4}, {Received: 8}}
	if mixesRuns(reports) {
		t.Error("sums that agree are taken for a mix")
	}
	reports[0].Sent++
	if !mixesRuns(reports) {
		t.Error("a map that ran again with another output is not noticed")
	}
}

func TestAStageIsOpenToOthersOnlyIfTheOutputFolderIs(t *testing.T) {
	for outputMode, want := range map[fs.FileMode]fs.FileMode{0o755: 0, 0o777: 0o011} {
		for staged, interim := range map[string]bool{".mr-job/staged": false, ".mr-job/step-1/.mr-job/staged": true} {
			out := t.TempDir()
			stage := filepath.Join(out, staged, "run")
			if err := errors.Join(os.Chmod(out, outputMode), os.MkdirAll(filepath.Dir(stage), 0o700)); err != nil {
				t.Fatal(err)
			}
			if err := makeStage(stage, interim); err != nil {
				t.Fatal(err)
			}
			for dir := filepath.Dir(stage); dir != out; dir = filepath.Dir(dir) {
				info, err := os.Stat(dir)
				if err != nil {
					t.Fatal(err)
				}
				if got := info.Mode() & 0o077; got != want {
					t.Errorf("in an output folder of mode %o, others have %o on %s", outputMode, got, dir)
				}
			}
		}
	}
}
