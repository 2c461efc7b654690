package cli

import (
	"cmp"
	"fmt"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/engine/spark"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/plan"
)

const fileKinds = ".csv, .tsv, .json, .jsonl or .parquet, with or without .gz"

// formatFrom returns a parser of the formats that a command takes.
func formatFrom(formats []output.Format) func(string) (output.Format, error) {
	return func(text string) (output.Format, error) {
		if !slices.Contains(formats, output.Format(text)) {
			return "", fmt.Errorf("want one of %v", formats)
		}
		return output.Format(text), nil
	}
}

// variants has the format that -format may choose in place of the one that a file's name implies.
var variants = map[output.Format]output.Format{output.CSV: output.Excel, output.JSON: output.JSONL}

// chooseFile makes the result one file, if -o names one. hasReducer says that a command prints the lines itself.
func chooseFile(c *runner.Config, hasReducer bool) error {
	file, isFile := output.FileNamed(spark.PathOf(c.OutputDir))
	if !isFile {
		return nil
	}
	name := display.Line(c.OutputDir)
	switch {
	case c.Format != "" && c.Format != file.Format && c.Format != variants[file.Format]:
		return plan.Refuse("-o %s names a file of %s, and -format says %s; leave out -format, or choose another name",
			name, file.Format, c.Format)
	case c.Compress && !file.Gzip:
		return plan.Refuse("one file is compressed if its name says so; give -o %s.gz", name)
	case hasReducer && (file.Format == output.JSON || file.Format == output.Parquet):
		return plan.Refuse("what a -reducer prints is the output, as printed, so it cannot make %s; "+
			"name a .tsv, .csv or .jsonl file", name)
	}
	file.Format = cmp.Or(c.Format, file.Format)
	if !hasReducer {
		c.Format = file.Format.OfParts()
	}
	c.File, c.OutputDir, c.Compress = file, output.File{Path: c.OutputDir}.Folder(), false
	if file.Path != file.Name { // It is a link, and the folder belongs beside its target.
		c.OutputDir = file.Folder()
	}
	return nil
}

// folderOf returns the output folder of the job that was given a name by -o.
func folderOf(name string) (jobdir.Dir, error) {
	path := spark.PathOf(name)
	file, isFile := output.FileNamed(path)
	if !isFile {
		return jobdir.Dir(path), nil
	}
	if !exists(file.Folder()) {
		return "", fmt.Errorf("no job is writing %s, and one that has written it keeps its history only with -keep "+
			"or -update", display.Line(name))
	}
	return jobdir.Dir(file.Folder()), nil
}
