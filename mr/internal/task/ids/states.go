package ids

// An AttemptState is a state of an attempt.
type AttemptState string

// An attempt's states.
const (
	AttemptRunning   AttemptState = "running"
	AttemptSucceeded AttemptState = "succeeded"
	AttemptFailed    AttemptState = "failed" // the job's code or input is at fault
	AttemptLost      AttemptState = "lost"   // its worker went away
	AttemptKilled    AttemptState = "killed" // it is no longer wanted, or its input is damaged
)

// CauseJobEnded is the cause given for an attempt which was still running at the end of its job.
const CauseJobEnded = "the job ended"

// A ReasonKind says why a task is given out again. The history stores it by its name.
type ReasonKind string

// The reasons. For the first two, the earlier attempt keeps running beside the new one.
const (
	Stalled      ReasonKind = "timeout"
	Straggling   ReasonKind = "straggler"
	WorkerLost   ReasonKind = "lost worker"
	Failed       ReasonKind = "failure"
	OutputLost   ReasonKind = "lost output"
	InputChanged ReasonKind = "new input"
)
