// Package run groups what takes a job from its call to its result, on any engine. Package runner owns the output
// folder, update finds what an earlier run has left of use, and flow runs a graph of jobs as one.
package run
