// Package core groups the lab: start reading here. Package schedule has the task tables, coordinator serves them
// over the RPC of package protocol, worker pulls tasks and runs them, and ledger records what each has left.
package core
