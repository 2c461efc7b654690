package schedule

import "mapreduce/mr/event"

// A JobState is a state of the job.
type JobState string

// The job's states. The last four are final.
const (
	JobNew         JobState = "new"
	JobRunning     JobState = "running"
	JobPublishing  JobState = "publishing"
	JobSucceeded   JobState = "succeeded"
	JobFailed      JobState = "failed"
	JobKilled      JobState = "killed"
	JobInterrupted JobState = "interrupted"
)

// A JobEventKind is something that happens to the job.
type JobEventKind string

// The kinds of JobEvent.
const (
	JobInit          JobEventKind = "init"
	JobFail          JobEventKind = "fail"
	JobKill          JobEventKind = "kill"
	JobInterrupt     JobEventKind = "interrupt"
	JobPublished     JobEventKind = "published"
	JobPublishFailed JobEventKind = "publish-failed"
	jobAdvance       JobEventKind = "advance" // the last task may be done
)

type (
	jobStates = []JobState
	jobKinds  = []JobEventKind
)

var jobTable = event.NewTable([]event.Row[JobState, JobEventKind, jobStep]{
	{From: jobStates{JobNew}, On: jobKinds{JobInit}, To: jobStates{JobRunning}, Do: jobStep.scheduleTasks},
	{From: jobStates{JobRunning}, On: jobKinds{jobAdvance}, To: jobStates{JobRunning, JobPublishing}, Choose: jobStep.advance},
	{From: jobStates{JobPublishing}, On: jobKinds{JobPublished}, To: jobStates{JobSucceeded}, Do: endJob(JobSucceeded)},
	{From: jobStates{JobPublishing}, On: jobKinds{JobPublishFailed}, To: jobStates{JobFailed}, Do: endJob(JobFailed)},
	{From: jobStates{JobNew, JobRunning}, On: jobKinds{JobFail}, To: jobStates{JobFailed}, Do: endJob(JobFailed)},
	{From: jobStates{JobNew, JobRunning}, On: jobKinds{JobKill}, To: jobStates{JobKilled}, Do: endJob(JobKilled)},
	{From: jobStates{JobNew, JobRunning}, On: jobKinds{JobInterrupt}, To: jobStates{JobInterrupted}, Do: endJob(JobInterrupted)},

	// Too late. Publishing is short, and to stop it would leave no result at all.
	{From: jobStates{JobPublishing, JobSucceeded, JobFailed, JobKilled, JobInterrupted}, On: jobKinds{jobAdvance, JobFail, JobKill, JobInterrupt}},
	{From: jobStates{JobFailed, JobKilled, JobInterrupted}, On: jobKinds{JobInit}},
})

type jobStep struct {
	*Scheduler
	event JobEvent
}

func (s jobStep) scheduleTasks() {
	for p, count := range s.event.Shape {
		s.phases[p].tasks = make([]task, count)
		for i := range count {
			id := TaskID{Phase(p), i}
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

func (s jobStep) advance() JobState {
	if s.current() < phaseCount {
		return JobRunning
	}
	s.post(Publish{})
	return JobPublishing
}

func endJob(state JobState) func(jobStep) {
	return func(s jobStep) {
		if s.state == JobRunning {
			for _, p := range s.phases {
				for i := range p.tasks {
					s.post(taskEvent{Kind: taskKill, Task: p.tasks[i].id, Cause: CauseJobEnded})
				}
			}
		}
		s.post(JobEnded{State: state, Cause: s.event.Cause, Culprit: s.event.Culprit})
	}
}
