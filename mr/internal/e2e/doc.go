// Package e2e tests the commands as users run them: real processes, sockets and files.
package e2e
