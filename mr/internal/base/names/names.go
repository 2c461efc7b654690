// Package names has the names of what a job keeps in its output folder. The code that writes those
// files and the code that lists input both need them, since one job's result is the next one's input.
package names

const (
	// State is the folder that holds all of a job but its result.
	State = ".mr-job"
	// FileStatePrefix starts the name of the output folder of a job whose result is one file, beside that file.
	FileStatePrefix = State + "-"
	// Success is the file that marks a whole result, and holds its summary.
	Success = "_SUCCESS"
	// PartPrefix starts the name of each file of a result's rows.
	PartPrefix = "mr-out-"
	// ScratchPrefix starts the name of a job's own folder within the -scratch folder. The underscore hides it from
	// a job that has the -scratch folder as input.
	ScratchPrefix = "_mr-job-"
)
