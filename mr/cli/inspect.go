package cli

import (
	"flag"
	"os"

	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/status"
)

const aboutDir = "DIR is what the job's -o named. The default is mr-output, or else the current folder."

var statusCommand = program{
	name: "mr status", brief: "show where a job stands, running or ended", usages: []string{"mr status [-json] [DIR]"},
	details: "Shows where a job stands, whether it is running, has ended or was cut off.\n" + aboutDir,
	example: "mr status -json counts | jq .counters",
	define: func(flags *flag.FlagSet) func([]string) error {
		asJSON := flags.Bool("json", false, "print the summary as JSON")
		return printModel(func(m *status.Model) ([]byte, error) {
			if *asJSON {
				return m.Summary().JSON()
			}
			return []byte(m.Text()), nil
		})
	},
}

var reportCommand = program{
	name: "mr report", brief: "print a job's history as one HTML page", usages: []string{"mr report [DIR]"},
	details: "Prints a job's timeline, errors and counters as one HTML page that needs no network.\n" + aboutDir,
	example: "mr report counts > report.html",
	define:  func(*flag.FlagSet) func([]string) error { return printModel((*status.Model).Report) },
}

var killCommand = program{
	name: "mr kill", brief: "end a running job", usages: []string{"mr kill [DIR]"},
	details: "Ends a running job, and waits until it has. Its finished tasks are kept.\n" + aboutDir,
	example: "mr kill counts",
	define:  func(*flag.FlagSet) func([]string) error { return onOutputDir(jobdir.Dir.Kill) },
}

func printModel(render func(*status.Model) ([]byte, error)) func([]string) error {
	return onOutputDir(func(dir jobdir.Dir) error {
		model, err := status.Load(dir)
		if err != nil {
			return err
		}
		text, err := render(model)
		if err != nil {
			return err
		}
		return writeOut(text)
	})
}

func onOutputDir(act func(jobdir.Dir) error) func([]string) error {
	return func(args []string) error {
		switch len(args) {
		case 0:
			return act(defaultOutputDir())
		case 1:
			dir, err := folderOf(args[0])
			if err != nil {
				return err
			}
			return act(dir)
		}
		return usageError("name one output folder")
	}
}

// defaultOutputDir chooses between the defaults of mr run and mrcoordinator: a running job comes first.
func defaultOutputDir() jobdir.Dir {
	const ofRun, ofCoordinator jobdir.Dir = "mr-output", "."
	runIsLive, _ := ofRun.IsLocked()
	coordinatorIsLive, _ := ofCoordinator.IsLocked()
	_, noRun := os.Stat(ofRun.State())
	_, noCoordinator := os.Stat(ofCoordinator.State())
	if coordinatorIsLive && !runIsLive || noRun != nil && noCoordinator == nil {
		return ofCoordinator
	}
	return ofRun
}
