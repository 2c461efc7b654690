package schedule

import (
	"fmt"
	"slices"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/task/ids"
)

type taskState string

const (
	taskNew     taskState = "new"
	taskPending taskState = "pending"
	taskRunning taskState = "running"
	// A map whose new output differs from its old is not done until every reduce
	// has been undone. So no journal, wherever it is cut off, holds the new output
	// beside a reduce that read the old one.
	taskReplacing taskState = "replacing"
	taskSucceeded taskState = "succeeded"
	taskFailed    taskState = "failed"
	taskKilled    taskState = "killed"
)

type taskEventKind string

const (
	taskSchedule   taskEventKind = "schedule"
	taskRestore    taskEventKind = "restore" // an earlier run finished it
	taskAssign     taskEventKind = "assign"
	taskBackUp     taskEventKind = "back-up"
	taskOutputLost taskEventKind = "output-lost"
	taskRedo       taskEventKind = "redo" // a reduce's input has changed
	taskReplaced   taskEventKind = "replaced"
	taskKill       taskEventKind = "kill"

	taskAttemptSucceeded taskEventKind = "attempt-succeeded"
	taskAttemptFailed    taskEventKind = "attempt-failed"
	taskAttemptLost      taskEventKind = "attempt-lost"
	taskAttemptKilled    taskEventKind = "attempt-killed"
)

type task struct {
	id       ids.TaskID
	state    taskState
	attempts []*attempt // all of them, by number
	live     []*attempt // those that may yet win; not empty exactly while running
	winner   int        // the attempt's number, or 0 for an earlier run's
	digest   ids.Digest // of the last winner's output; kept when that is lost

	failures, losses int
}

type (
	taskStates = []taskState
	taskKinds  = []taskEventKind
)

var taskTransitions = event.NewTable([]event.Row[taskState, taskEventKind, taskStep]{
	{From: taskStates{taskNew}, On: taskKinds{taskSchedule}, To: taskStates{taskPending}, Do: taskStep.enqueue},
	{From: taskStates{taskNew}, On: taskKinds{taskRestore}, To: taskStates{taskSucceeded}, Do: taskStep.restore},
	{From: taskStates{taskPending}, On: taskKinds{taskAssign}, To: taskStates{taskRunning, taskPending}, Choose: taskStep.assign},
	{From: taskStates{taskRunning}, On: taskKinds{taskBackUp}, Do: taskStep.backUp},
	{From: taskStates{taskRunning}, On: taskKinds{taskAttemptSucceeded}, To: taskStates{taskSucceeded, taskReplacing, taskRunning}, Choose: taskStep.win},
	{From: taskStates{taskRunning}, On: taskKinds{taskAttemptFailed, taskAttemptLost}, To: taskStates{taskPending, taskRunning, taskFailed}, Choose: taskStep.dropAttempt},
	{From: taskStates{taskRunning}, On: taskKinds{taskAttemptKilled}, To: taskStates{taskPending, taskRunning}, Choose: taskStep.dropAttempt},
	{From: taskStates{taskReplacing}, On: taskKinds{taskReplaced}, To: taskStates{taskSucceeded}, Do: taskStep.finish},
	{From: taskStates{taskSucceeded}, On: taskKinds{taskOutputLost}, To: taskStates{taskPending, taskSucceeded, taskFailed}, Choose: taskStep.loseOutput},
	{From: taskStates{taskRunning, taskSucceeded}, On: taskKinds{taskRedo}, To: taskStates{taskPending}, Do: taskStep.redo},
	{From: taskStates{taskPending, taskRunning, taskReplacing}, On: taskKinds{taskKill}, To: taskStates{taskKilled}, Do: taskStep.kill},

	// Late and duplicate events.
	{From: taskStates{taskPending, taskReplacing, taskSucceeded, taskFailed, taskKilled},
		On: taskKinds{taskBackUp, taskAttemptSucceeded, taskAttemptFailed, taskAttemptLost, taskAttemptKilled}},
	{From: taskStates{taskPending, taskRunning, taskReplacing, taskFailed, taskKilled}, On: taskKinds{taskOutputLost}},
	{From: taskStates{taskPending, taskFailed, taskKilled}, On: taskKinds{taskRedo}},
	{From: taskStates{taskSucceeded, taskFailed}, On: taskKinds{taskKill}},
	{From: taskStates{taskKilled}, On: taskKinds{taskAssign, taskReplaced}},
})

type taskStep struct {
	*Scheduler
	t     *task
	event taskEvent
}

func (s taskStep) phase() *phase { return &s.phases[s.t.id.Phase] }

func (s taskStep) enqueue() { s.phase().fresh = append(s.phase().fresh, s.t) }

func (s taskStep) retry(reason Reason) taskState {
	s.reasons[s.t.id] = reason
	s.phase().retries = append(s.phase().retries, s.t)
	return taskPending
}

func (s taskStep) restore() {
	s.t.digest = s.event.Digest
	s.phase().done++
}

func (s taskStep) assign() taskState {
	reason := s.reasons[s.t.id]
	if !s.mayLaunch(s.t) {
		return s.retry(reason)
	}
	s.launch(reason)
	return taskRunning
}

func (s taskStep) backUp() {
	if reason := s.backupReason(s.t); reason.Kind != "" {
		s.launch(reason)
	}
}

func (s taskStep) launch(reason Reason) {
	a := &attempt{
		id: ids.AttemptID{Task: s.t.id, Number: len(s.t.attempts) + 1}, state: ids.AttemptRunning,
		worker: s.idle[0], started: s.now, moved: s.now,
	}
	s.idle, s.running = s.idle[1:], append(s.running, a)
	s.t.attempts, s.t.live = append(s.t.attempts, a), append(s.t.live, a)
	s.post(Launch{a.id, a.worker, reason})
}

// takeLive removes the event's attempt from the live ones. It returns nil if
// the task had already given up on it.
func (s taskStep) takeLive() *attempt {
	a := s.t.attempts[s.event.Attempt-1]
	i := slices.Index(s.t.live, a)
	if i < 0 {
		return nil
	}
	s.t.live = slices.Delete(s.t.live, i, i+1)
	return a
}

func (s taskStep) killLive(cause string) {
	for _, a := range s.t.live {
		s.post(AttemptEvent{Kind: attemptKill, Attempt: a.id, Cause: cause})
	}
	s.t.live = nil
}

func (s taskStep) kill() { s.killLive(s.event.Cause) }

func (s taskStep) win() taskState {
	a := s.takeLive()
	if a == nil {
		return taskRunning
	}
	s.killLive("another attempt won")
	s.phase().wins++
	s.phase().winTime += s.now - a.started
	differs := s.t.id.Phase == ids.Map && s.t.digest != "" && s.t.digest != s.event.Digest
	s.t.winner, s.t.digest = a.id.Number, s.event.Digest
	if !differs {
		s.finish()
		return taskSucceeded
	}
	for i := range s.phases[ids.Reduce].tasks {
		s.post(taskEvent{Kind: taskRedo, Task: ids.TaskID{Phase: ids.Reduce, Index: i}, Cause: fmt.Sprintf("%v ran again, with another output", s.t.id)})
	}
	s.post(taskEvent{Kind: taskReplaced, Task: s.t.id})
	return taskReplacing
}

func (s taskStep) finish() {
	s.phase().done++
	s.post(TaskDone{ids.AttemptID{Task: s.t.id, Number: s.t.winner}})
	if s.current() == ids.PhaseCount {
		s.post(JobEvent{Kind: jobAdvance})
	}
}

func (s taskStep) undo() {
	s.phase().done--
	s.post(TaskUndone{s.t.id})
}

func (s taskStep) dropAttempt() taskState {
	switch {
	case s.takeLive() == nil:
		return taskRunning
	case s.charge():
		return taskFailed
	case len(s.t.live) > 0:
		return taskRunning
	}
	kind := map[taskEventKind]ids.ReasonKind{taskAttemptFailed: ids.Failed, taskAttemptLost: ids.WorkerLost, taskAttemptKilled: ids.InputChanged}[s.event.Kind]
	return s.retry(Reason{Kind: kind, Worker: s.t.attempts[s.event.Attempt-1].worker})
}

// charge counts the event against the task's caps, and fails the job if it reaches one.
func (s taskStep) charge() (failed bool) {
	switch s.event.Kind {
	case taskAttemptFailed:
		s.t.failures++
	case taskAttemptLost, taskOutputLost:
		s.t.losses++
	}
	var verdict string
	switch {
	case s.event.Final:
		verdict = "failed"
	case s.t.failures >= MaxFailures:
		verdict = fmt.Sprintf("failed %d times", s.t.failures)
	case s.t.losses >= MaxLosses:
		verdict = fmt.Sprintf("was lost %d times", s.t.losses)
	default:
		return false
	}
	s.killLive("the task failed")
	s.post(JobEvent{Kind: JobFail, Culprit: &s.t.id, Cause: verdict + ":\n" + s.event.Cause, WorkerGone: s.event.Kind == taskAttemptLost})
	return true
}

func (s taskStep) loseOutput() taskState {
	if s.event.Attempt != s.t.winner || s.task(s.event.Witness).state == taskSucceeded {
		return taskSucceeded // That output has been replaced, or was read after all.
	}
	s.undo()
	if s.charge() {
		return taskFailed
	}
	return s.retry(Reason{Kind: ids.OutputLost})
}

func (s taskStep) redo() {
	if s.t.state == taskSucceeded {
		s.undo()
	}
	s.kill()
	s.retry(Reason{Kind: ids.InputChanged})
}
