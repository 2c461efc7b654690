// Package state groups what is known and stored of a job: its tasks (plan), which of them are finished (journal),
// where that is kept and locked (jobdir), and what people are told (status).
package state
