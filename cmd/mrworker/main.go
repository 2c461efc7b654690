// Command mrworker pulls tasks from a coordinator and runs them.
package main

import (
	"os"

	"mapreduce/mr/cli"
)

func main() { os.Exit(cli.Worker(os.Args[1:])) }
