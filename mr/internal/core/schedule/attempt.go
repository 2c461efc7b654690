package schedule

import (
	"slices"
	"time"

	"mapreduce/mr/event"
)

// An AttemptState is a state of an attempt.
type AttemptState string

// An attempt's states.
const (
	AttemptRunning   AttemptState = "running"
	AttemptSucceeded AttemptState = "succeeded"
	AttemptFailed    AttemptState = "failed" // the job's fault
	AttemptLost      AttemptState = "lost"   // its worker's
	AttemptKilled    AttemptState = "killed" // nobody's: it is not wanted, or its input is damaged
)

// An AttemptEventKind is something that happens to an attempt.
type AttemptEventKind string

// The kinds of AttemptEvent.
const (
	AttemptProgress AttemptEventKind = "progress"
	AttemptSucceed  AttemptEventKind = "succeed"
	AttemptFail     AttemptEventKind = "fail"
	AttemptBlame    AttemptEventKind = "blame" // it could not read some map outputs
	AttemptLose     AttemptEventKind = "lose"
	attemptKill     AttemptEventKind = "kill"
)

type attempt struct {
	id             AttemptID
	state          AttemptState
	worker         WorkerID
	started, moved time.Duration
}

type (
	attemptStates = []AttemptState
	attemptKinds  = []AttemptEventKind
)

var attemptTable = event.NewTable([]event.Row[AttemptState, AttemptEventKind, attemptStep]{
	{From: attemptStates{AttemptRunning}, On: attemptKinds{AttemptProgress}, Do: attemptStep.progress},
	{From: attemptStates{AttemptRunning}, On: attemptKinds{AttemptSucceed}, To: attemptStates{AttemptSucceeded}, Do: endAttempt(AttemptSucceeded, taskAttemptSucceeded)},
	{From: attemptStates{AttemptRunning}, On: attemptKinds{AttemptFail}, To: attemptStates{AttemptFailed}, Do: endAttempt(AttemptFailed, taskAttemptFailed)},
	{From: attemptStates{AttemptRunning}, On: attemptKinds{AttemptLose}, To: attemptStates{AttemptLost}, Do: endAttempt(AttemptLost, taskAttemptLost)},
	{From: attemptStates{AttemptRunning}, On: attemptKinds{AttemptBlame}, To: attemptStates{AttemptKilled}, Do: endAttempt(AttemptKilled, taskAttemptKilled)},
	// A success is killed if a sibling's reached the task first.
	{From: attemptStates{AttemptRunning, AttemptSucceeded}, On: attemptKinds{attemptKill}, To: attemptStates{AttemptKilled}, Do: endAttempt(AttemptKilled, taskAttemptKilled)},

	// Late and duplicate events.
	{From: attemptStates{AttemptSucceeded, AttemptFailed, AttemptLost, AttemptKilled},
		On: attemptKinds{AttemptProgress, AttemptSucceed, AttemptFail, AttemptBlame, AttemptLose}},
	{From: attemptStates{AttemptFailed, AttemptLost, AttemptKilled}, On: attemptKinds{attemptKill}},
})

type attemptStep struct {
	*Scheduler
	a     *attempt
	event AttemptEvent
}

func (s attemptStep) progress() { s.a.moved = s.now }

func endAttempt(state AttemptState, tell taskEventKind) func(attemptStep) {
	return func(s attemptStep) {
		id, e := s.a.id, s.event
		s.running = slices.DeleteFunc(s.running, func(a *attempt) bool { return a == s.a })
		s.post(AttemptEnded{Attempt: id, Worker: s.a.worker, State: state, Cause: e.Cause})
		// The maps hear first, so that this reduce is not at once given the same input.
		for _, d := range e.Damaged {
			s.post(taskEvent{Kind: taskOutputLost, Task: d.Output.Task, Attempt: d.Output.Number, Cause: d.Cause, Witness: id.Task})
		}
		s.post(taskEvent{Kind: tell, Task: id.Task, Attempt: id.Number, Digest: e.Digest, Cause: e.Cause, Final: e.Final})
	}
}
