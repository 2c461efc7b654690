// Command mr runs, builds and inspects MapReduce jobs.
package main

import (
	"os"

	"mapreduce/mr/cli"
)

func main() { os.Exit(cli.MR(os.Args[1:])) }
