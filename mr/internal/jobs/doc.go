// Package jobs groups the kinds of user code that can be a job: Go functions (gojob, with adapt, codec and
// decode for their types), plugins (compile, load) and shell commands (command, hadoop).
// Each becomes a job.Job, which is all that the layers below know of it.
package jobs
