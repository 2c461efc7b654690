package worker

import (
	"context"
	"errors"
	"testing"

	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// A waitingJob says when an attempt begins, and then waits until it is told to stop.
type waitingJob struct {
	job.Job
	begun chan struct{}
}

func (j waitingJob) Begin(a *job.Attempt) (job.Steps, error) {
	close(j.begun)
	<-a.Meter.Context().Done()
	return nil, a.Meter.Err()
}

// loseCoordinator gives a worker one attempt, and reports whether that began.
func loseCoordinator(t *testing.T, beforeTheAnswerIsRead bool) (begun bool) {
	code := waitingJob{begun: make(chan struct{})}
	executor, err := newExecutor(code, Config{Memory: shuffle.MinMemory})
	if err != nil {
		t.Fatal(err)
	}
	link, end := context.WithCancelCause(t.Context())
	err = (&worker{executor: executor}).work(link, func(protocol.Report) (*task.Spec, error) {
		if beforeTheAnswerIsRead {
			end(errDisconnected)
		} else {
			go func() { <-code.begun; end(errDisconnected) }()
		}
		return &task.Spec{}, nil
	})
	err = errors.Join(err, executor.awaitIdle(t.Context()), executor.close())
	if err.Error() != errDisconnected.Error() {
		t.Fatal(err)
	}
	select {
	case <-code.begun:
		return true
	default:
		return false
	}
}

func TestAnAssignmentFromACoordinatorThatIsGoneIsNotRun(t *testing.T) {
	if loseCoordinator(t, true) {
		t.Error("it ran")
	}
}

func TestAnAttemptIsStoppedWhenItsCoordinatorGoes(t *testing.T) {
	if !loseCoordinator(t, false) {
		t.Error("it never began")
	}
}
