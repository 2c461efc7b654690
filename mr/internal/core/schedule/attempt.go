package schedule

import (
	"slices"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/task/ids"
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
	id             ids.AttemptID
	state          ids.AttemptState
	worker         WorkerID
	started, moved time.Duration
}

type (
	attemptStates = []ids.AttemptState
	attemptKinds  = []AttemptEventKind
)

var attemptTransitions = event.NewTable([]event.Row[ids.AttemptState, AttemptEventKind, attemptStep]{
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptProgress}, Do: attemptStep.progress},
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptSucceed}, To: attemptStates{ids.AttemptSucceeded}, Do: endAttempt(ids.AttemptSucceeded, taskAttemptSucceeded)},
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptFail}, To: attemptStates{ids.AttemptFailed}, Do: endAttempt(ids.AttemptFailed, taskAttemptFailed)},
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptLose}, To: attemptStates{ids.AttemptLost}, Do: endAttempt(ids.AttemptLost, taskAttemptLost)},
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptBlame}, To: attemptStates{ids.AttemptKilled}, Do: endAttempt(ids.AttemptKilled, taskAttemptKilled)},
	// A success is killed if a sibling's reached the task first.
	{From: attemptStates{ids.AttemptRunning, ids.AttemptSucceeded}, On: attemptKinds{attemptKill}, To: attemptStates{ids.AttemptKilled}, Do: endAttempt(ids.AttemptKilled, taskAttemptKilled)},

	// Late and duplicate events.
	{From: attemptStates{ids.AttemptSucceeded, ids.AttemptFailed, ids.AttemptLost, ids.AttemptKilled},
		On: attemptKinds{AttemptProgress, AttemptSucceed, AttemptFail, AttemptBlame, AttemptLose}},
	{From: attemptStates{ids.AttemptFailed, ids.AttemptLost, ids.AttemptKilled}, On: attemptKinds{attemptKill}},
})

type attemptStep struct {
	*Scheduler
	a     *attempt
	event AttemptEvent
}

func (s attemptStep) progress() { s.a.moved = s.now }

func endAttempt(state ids.AttemptState, tell taskEventKind) func(attemptStep) {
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
