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
	// A map is replacing when it has run again and its new output differs from the old. It is not done
	// until every reduce has been undone. So wherever a crash cuts the journal off, the journal never
	// holds the new output together with a reduce that read the old one.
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
	taskBackUp     taskEventKind = "back-up"     // another worker should run it too
	taskOutputLost taskEventKind = "output-lost" // a reduce could not read this map's output
	taskRedo       taskEventKind = "redo"        // a reduce's input has changed
	taskReplaced   taskEventKind = "replaced"    // every reduce that read this map's old output has been undone
	taskKill       taskEventKind = "kill"

	taskAttemptSucceeded taskEventKind = "attempt-succeeded"
	taskAttemptFailed    taskEventKind = "attempt-failed"
	taskAttemptLost      taskEventKind = "attempt-lost"
	taskAttemptKilled    taskEventKind = "attempt-killed"
)

// A task is one sample, map or reduce. Of its attempts, the first to succeed is the winner.
type task struct {
	id       ids.TaskID
	state    taskState
	attempts []*attempt // all of them, by number
	live     []*attempt // the attempts that may yet win; there are some if and only if the task is running
	winner   int        // the number of the winning attempt, or 0 if an earlier run finished the task
	digest   ids.Digest // identifies the last winner's output; kept if that is lost, to compare with the next

	failures, losses int
}

type (
	taskStates = []taskState
	taskKinds  = []taskEventKind
)

var taskTransitions = event.NewTable([]event.Row[taskState, taskEventKind, taskStep]{
	{From: taskStates{taskNew}, On: taskKinds{taskSchedule},
		To: taskStates{taskPending}, Do: taskStep.enqueue},
	{From: taskStates{taskNew}, On: taskKinds{taskRestore},
		To: taskStates{taskSucceeded}, Do: taskStep.restore},
	{From: taskStates{taskPending}, On: taskKinds{taskAssign},
		To: taskStates{taskRunning, taskPending}, Choose: taskStep.assign},
	{From: taskStates{taskRunning}, On: taskKinds{taskBackUp}, Do: taskStep.backUp},
	{From: taskStates{taskRunning}, On: taskKinds{taskAttemptSucceeded},
		To: taskStates{taskSucceeded, taskReplacing, taskRunning}, Choose: taskStep.win},
	{From: taskStates{taskRunning}, On: taskKinds{taskAttemptFailed, taskAttemptLost},
		To: taskStates{taskPending, taskRunning, taskFailed}, Choose: taskStep.dropAttempt},
	{From: taskStates{taskRunning}, On: taskKinds{taskAttemptKilled},
		To: taskStates{taskPending, taskRunning}, Choose: taskStep.dropAttempt},
	{From: taskStates{taskReplacing}, On: taskKinds{taskReplaced},
		To: taskStates{taskSucceeded}, Do: taskStep.finish},
	{From: taskStates{taskSucceeded}, On: taskKinds{taskOutputLost},
		To: taskStates{taskPending, taskSucceeded, taskFailed}, Choose: taskStep.loseOutput},
	{From: taskStates{taskRunning, taskSucceeded}, On: taskKinds{taskRedo},
		To: taskStates{taskPending}, Do: taskStep.redo},
	{From: taskStates{taskPending, taskRunning, taskReplacing}, On: taskKinds{taskKill},
		To: taskStates{taskKilled}, Do: taskStep.kill},

	// Late and duplicate events change nothing.
	{From: taskStates{taskPending, taskReplacing, taskSucceeded, taskFailed, taskKilled},
		On: taskKinds{taskBackUp, taskAttemptSucceeded, taskAttemptFailed, taskAttemptLost, taskAttemptKilled}},
	{From: taskStates{taskPending, taskRunning, taskReplacing, taskFailed, taskKilled}, On: taskKinds{taskOutputLost}},
	{From: taskStates{taskPending, taskFailed, taskKilled}, On: taskKinds{taskRedo}},
	{From: taskStates{taskSucceeded, taskFailed}, On: taskKinds{taskKill}},
	{From: taskStates{taskKilled}, On: taskKinds{taskAssign, taskReplaced}},
})

// A taskStep is what a transition of a task works on: the scheduler, the task and the event.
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

// assign launches a pending task. If the worker has gone since the event was posted, or an earlier
// phase has work again, the task goes back in the queue.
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

// launch starts a new attempt on the worker that has been idle longest.
func (s taskStep) launch(reason Reason) {
	a := &attempt{
		id:           ids.AttemptID{Task: s.t.id, Number: len(s.t.attempts) + 1},
		state:        ids.AttemptRunning,
		worker:       s.idle[0],
		started:      s.now,
		lastProgress: s.now,
	}
	s.idle = s.idle[1:]
	s.running = append(s.running, a)
	s.t.attempts = append(s.t.attempts, a)
	s.t.live = append(s.t.live, a)
	s.post(Launch{Attempt: a.id, Worker: a.worker, Reason: reason})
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

// win makes the event's attempt the winner, and kills the task's other attempts.
// If the task is a map whose output has changed, every reduce must run again.
func (s taskStep) win() taskState {
	a := s.takeLive()
	if a == nil {
		return taskRunning
	}
	s.killLive("another attempt won")
	s.phase().wins++
	s.phase().winTime += s.now - a.started
	outputChanged := s.t.id.Phase == ids.Map && s.t.digest != "" && s.t.digest != s.event.Digest
	s.t.winner = a.id.Number
	s.t.digest = s.event.Digest
	if !outputChanged {
		s.finish()
		return taskSucceeded
	}
	cause := fmt.Sprintf("%v ran again, with another output", s.t.id)
	for i := range s.phases[ids.Reduce].tasks {
		s.post(taskEvent{Kind: taskRedo, Task: ids.TaskID{Phase: ids.Reduce, Index: i}, Cause: cause})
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

// retryReasons says why a task runs again, for each way in which its last live attempt can end without winning.
var retryReasons = map[taskEventKind]ids.ReasonKind{
	taskAttemptFailed: ids.Failed,
	taskAttemptLost:   ids.WorkerLost,
	taskAttemptKilled: ids.InputChanged,
}

// dropAttempt handles an attempt that ended without winning. The task is retried once it has no live attempt left.
func (s taskStep) dropAttempt() taskState {
	a := s.takeLive()
	if a == nil {
		return taskRunning
	}
	if failed := s.countSetback(); failed {
		return taskFailed
	}
	if len(s.t.live) > 0 {
		return taskRunning
	}
	return s.retry(Reason{Kind: retryReasons[s.event.Kind], Worker: a.worker})
}

// countSetback counts a failure or a loss. It fails the job if the task has reached
// MaxFailures or MaxLosses, or if the failure is one that a retry would repeat.
func (s taskStep) countSetback() (failed bool) {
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
	s.post(JobEvent{
		Kind:       JobFail,
		Culprit:    &s.t.id,
		Cause:      verdict + ":\n" + s.event.Cause,
		WorkerGone: s.event.Kind == taskAttemptLost,
	})
	return true
}

// loseOutput runs a finished map again, because a reduce could not read its output.
func (s taskStep) loseOutput() taskState {
	if s.event.Attempt != s.t.winner || s.task(s.event.BlamedBy).state == taskSucceeded {
		return taskSucceeded // The map has run again since, or another attempt of that reduce did read the output.
	}
	s.undo()
	if failed := s.countSetback(); failed {
		return taskFailed
	}
	return s.retry(Reason{Kind: ids.OutputLost})
}

// redo starts a reduce over, because a map that it reads now has another output.
func (s taskStep) redo() {
	if s.t.state == taskSucceeded {
		s.undo()
	}
	s.kill()
	s.retry(Reason{Kind: ids.InputChanged})
}
