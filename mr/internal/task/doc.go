// Package task groups what one attempt needs, whoever asked for it. Its own package task runs a map or a reduce,
// job is the interface to the user's code, and ids names tasks and attempts.
package task
