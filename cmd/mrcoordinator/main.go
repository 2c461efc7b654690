// Command mrcoordinator holds one job and hands its tasks to workers.
package main

import (
	"os"

	"mapreduce/mr/cli"
)

func main() { os.Exit(cli.Coordinator(os.Args[1:])) }
