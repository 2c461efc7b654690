// Package engine groups the two ways of running a job's tasks. Package local starts a coordinator and its
// workers on this machine, and package spark hands the same tasks to a cluster. Both give the same bytes.
package engine
