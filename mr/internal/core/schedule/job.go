package schedule

import (
	"mapreduce/mr/event"
	"mapreduce/mr/internal/task/ids"
)

// A JobState is a state of the job.
type JobState string

// The job's states. The last three are final.
const (
	JobNew       JobState = "new"
	JobRunning   JobState = "running"
	JobSucceeded JobState = "succeeded" // every task has succeeded
	JobFailed    JobState = "failed"
	JobKilled    JobState = "killed"
)

// A JobEventKind is something that happens to the job.
type JobEventKind string

// The kinds of JobEvent.
const (
	JobInit    JobEventKind = "init"
	JobFail    JobEventKind = "fail"
	JobKill    JobEventKind = "kill"
	jobAdvance JobEventKind = "advance" // the last task may be done
)

type (
	jobStates = []JobState
	jobKinds  = []JobEventKind
)

var jobTransitions = event.NewTable([]event.Row[JobState, JobEventKind, jobStep]{
	{From: jobStates{JobNew}, On: jobKinds{JobInit},
		To: jobStates{JobRunning}, Do: jobStep.scheduleTasks},
	{From: jobStates{JobRunning}, On: jobKinds{jobAdvance},
		To: jobStates{JobRunning, JobSucceeded}, Choose: jobStep.advance},
	{From: jobStates{JobRunning}, On: jobKinds{JobFail},
		To: jobStates{JobFailed}, Do: endJob(JobFailed)},
	{From: jobStates{JobRunning}, On: jobKinds{JobKill},
		To: jobStates{JobKilled}, Do: endJob(JobKilled)},

	// Events that come after the job has ended change nothing.
	{From: jobStates{JobSucceeded, JobFailed, JobKilled}, On: jobKinds{jobAdvance, JobFail, JobKill}},
})

// A jobStep is what a transition of the job works on: the scheduler and the event.
type jobStep struct {
	*Scheduler
	event JobEvent
}

// scheduleTasks makes every task, and queues all that an earlier run has not finished.
func (s jobStep) scheduleTasks() {
	for p, count := range s.event.Shape {
		s.phases[p].tasks = make([]task, count)
		for i := range count {
			id := ids.TaskID{Phase: ids.Phase(p), Index: i}
			s.phases[p].tasks[i] = task{id: id, state: taskNew}
			if digest, finished := s.event.Finished[id]; finished {
				s.post(taskEvent{Kind: taskRestore, Task: id, Digest: digest})
			} else {
				s.post(taskEvent{Kind: taskSchedule, Task: id})
			}
		}
	}
	s.post(JobEvent{Kind: jobAdvance})
}

// advance ends the job if every task of every phase has succeeded.
func (s jobStep) advance() JobState {
	if s.current() < ids.PhaseCount {
		return JobRunning
	}
	s.post(JobEnded{State: JobSucceeded})
	return JobSucceeded
}

// endJob returns the transition that kills every unfinished task, and ends the job in a state.
func endJob(state JobState) func(jobStep) {
	return func(s jobStep) {
		for _, p := range s.phases {
			for i := range p.tasks {
				s.post(taskEvent{Kind: taskKill, Task: p.tasks[i].id, Cause: ids.CauseJobEnded})
			}
		}
		s.post(JobEnded{State: state, Cause: s.event.Cause, Culprit: s.event.Culprit, WorkerGone: s.event.WorkerGone})
	}
}
