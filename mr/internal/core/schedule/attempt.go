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
	AttemptBlame    AttemptEventKind = "blame" // a reduce could not read some map outputs, and blames those maps
	AttemptLose     AttemptEventKind = "lose"  // its worker went away, or asked for work without reporting
	attemptKill     AttemptEventKind = "kill"  // its result is no longer wanted
)

// An attempt is one run of a task on one worker.
type attempt struct {
	id           ids.AttemptID
	state        ids.AttemptState
	worker       WorkerID
	started      time.Duration
	lastProgress time.Duration // when it last showed progress; the timeouts count from here
}

type (
	attemptStates = []ids.AttemptState
	attemptKinds  = []AttemptEventKind
)

var attemptTransitions = event.NewTable([]event.Row[ids.AttemptState, AttemptEventKind, attemptStep]{
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptProgress}, Do: attemptStep.progress},
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptSucceed},
		To: attemptStates{ids.AttemptSucceeded}, Do: endAttempt(ids.AttemptSucceeded, taskAttemptSucceeded)},
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptFail},
		To: attemptStates{ids.AttemptFailed}, Do: endAttempt(ids.AttemptFailed, taskAttemptFailed)},
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptLose},
		To: attemptStates{ids.AttemptLost}, Do: endAttempt(ids.AttemptLost, taskAttemptLost)},
	{From: attemptStates{ids.AttemptRunning}, On: attemptKinds{AttemptBlame},
		To: attemptStates{ids.AttemptKilled}, Do: endAttempt(ids.AttemptKilled, taskAttemptKilled)},
	// Even an attempt that has succeeded is killed, if another attempt's success reached the task first.
	{From: attemptStates{ids.AttemptRunning, ids.AttemptSucceeded}, On: attemptKinds{attemptKill},
		To: attemptStates{ids.AttemptKilled}, Do: endAttempt(ids.AttemptKilled, taskAttemptKilled)},

	// Late and duplicate events change nothing.
	{From: attemptStates{ids.AttemptSucceeded, ids.AttemptFailed, ids.AttemptLost, ids.AttemptKilled},
		On: attemptKinds{AttemptProgress, AttemptSucceed, AttemptFail, AttemptBlame, AttemptLose}},
	{From: attemptStates{ids.AttemptFailed, ids.AttemptLost, ids.AttemptKilled}, On: attemptKinds{attemptKill}},
})

// An attemptStep is what a transition of an attempt works on: the scheduler, the attempt and the event.
type attemptStep struct {
	*Scheduler
	a     *attempt
	event AttemptEvent
}

func (s attemptStep) progress() { s.a.lastProgress = s.now }

// endAttempt returns the transition that ends an attempt in a state, and sends its task an event of the given kind.
func endAttempt(state ids.AttemptState, kind taskEventKind) func(attemptStep) {
	return func(s attemptStep) {
		id := s.a.id
		e := s.event
		s.running = slices.DeleteFunc(s.running, func(a *attempt) bool { return a == s.a })
		s.post(AttemptEnded{Attempt: id, Worker: s.a.worker, State: state, Cause: e.Cause})
		// The maps whose output this reduce could not read get their events before the reduce's task does, so that
		// the reduce is not retried on the same input.
		for _, d := range e.Damaged {
			s.post(taskEvent{
				Kind: taskOutputLost, Task: d.Output.Task, Attempt: d.Output.Number,
				Cause: d.Cause, BlamedBy: id.Task,
			})
		}
		s.post(taskEvent{
			Kind: kind, Task: id.Task, Attempt: id.Number,
			Digest: e.Digest, Cause: e.Cause, Final: e.Final,
		})
	}
}
