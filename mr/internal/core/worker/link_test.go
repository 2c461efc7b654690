package worker

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/job"
)

type emptyJob struct{ job.Job }

func (emptyJob) Traits() job.Traits { return job.Traits{} }

// serveSilence runs a worker, in virtual time, whose coordinator says nothing for an hour and then dies.
func serveSilence(t *testing.T, config Config) (lasted time.Duration, err error) {
	synctest.Test(t, func(t *testing.T) {
		pipe := protocol.NewPipe()
		go func() {
			conn, _ := pipe.Accept()
			_ = conn.SetDeadline(time.Now().Add(time.Hour))
			_, _ = io.Copy(io.Discard, conn)
			_ = pipe.Close()
			_ = conn.Close()
		}()
		config.Dial = pipe.Dial
		config.Memory = shuffle.MinMemory
		began := time.Now()
		err = Run(t.Context(), config, emptyJob{})
		lasted = time.Since(began)
	})
	return lasted, err
}

func TestHowLongAWorkerWaitsForASilentCoordinator(t *testing.T) {
	for _, c := range []struct {
		config Config
		least  time.Duration
		cause  string
	}{
		{Config{}, time.Hour, "no coordinator"},
		{Config{Wait: DefaultWait}, time.Hour + DefaultWait, "no coordinator"},
		{Config{Wait: DefaultWait, GiveUpOnSilence: true}, DefaultWait, "does not answer"},
		{Config{GiveUpOnSilence: true}, minPatience, "does not answer"},
	} {
		lasted, err := serveSilence(t, c.config)
		if lasted < c.least || lasted > c.least+2*time.Second || err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: left after %v with %v, want %v and %q", c.config, lasted, err, c.least, c.cause)
		}
	}
}
