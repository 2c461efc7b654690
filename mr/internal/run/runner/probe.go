package runner

import (
	"context"
	"errors"
	"os"

	"mapreduce/mr/internal/base/tempdir"
	"mapreduce/mr/internal/state/status"
)

// Probe runs a job only for the findings of its tasks, which it returns as [Job.Verify] would get them. It does not
// call Verify. The tasks' outputs are dropped, and all else is kept in a temporary folder, so the output folder is
// never touched. Only progress is shown.
func Probe(ctx context.Context, config Config, job Job) (findings [][]byte, err error) {
	parent := config.Scratch
	if !exists(parent) {
		parent = os.TempDir()
	}
	temp, err := tempdir.New(parent)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()

	probe := Config{
		Destination: Destination{OutputDir: temp.Path, Temporary: true, Disk: config.Disk},
		Reuse:       Reuse{NeverResumes: "a probe keeps nothing"},
		Reporting:   Reporting{Console: config.Console},
		Site:        Site{Remote: config.Site.Remote},
		probes:      true,
	}
	probe.Disk.Volatile = true
	job.Verify = func(_ status.Summary, found [][]byte) error {
		findings = found
		return nil
	}
	_, err = WithSession(ctx, probe, nil, func(s *Session) error {
		_, err := s.Run(1, job)
		return err
	})
	return findings, err
}
