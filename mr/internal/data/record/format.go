package record

import (
	"slices"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/logline"
)

// A Format is a kind of file.
type Format string

// The formats, as -in names them.
const (
	CSV     Format = "csv"
	TSV     Format = "tsv"
	JSONL   Format = "jsonl"
	JSON    Format = "json"
	Parquet Format = "parquet"
	Lines   Format = "lines"
	Logfmt  Format = "logfmt"
	Syslog  Format = "syslog"
	Access  Format = "access"
	W3C     Format = "w3c"
	ALB     Format = "alb"
	S3      Format = "s3"
)

// These formats are chosen by the flags of their names.
const (
	byTemplate Format = "layout"
	byPattern  Format = "pattern"
)

// isUsers reports whether the user has described the format.
func (f Format) isUsers() bool { return f == byTemplate || f == byPattern }

// IsTable reports whether the format has rows of fields with a delimiter between them.
func (f Format) IsTable() bool { return f == CSV || f == TSV }

// A driver is all that the rest of the package knows of a format. To add a format, add its driver to drivers,
// and its name to input.Formats.
type driver struct {
	format Format
	title  string // follows "read as" in a job's summary
	// isOpen and tellsStrings are the answers of [Layout.IsOpen] and [Layout.TellsStrings].
	isOpen, tellsStrings bool
	// isSequential is the answer of [Layout.IsSequential].
	isSequential bool
	// unstarred is how many of the last columns of a log's own * leaves out.
	unstarred int

	// detect reports whether a file is of this format. It is nil for a format that is chosen in another way.
	detect func(*sample) bool
	// describe completes a layout whose Format, First and Start are set. It returns nil for a file with no rows.
	describe func(*sample, Layout) (*Layout, error)
	// read gives the batcher the records that start in a piece, with the columns that its request asks for.
	read func(input.Reader, *batcher) error
}

// drivers has the formats in the order in which detection tries them.
var drivers []driver

// The drivers' functions look up drivers, so an initializer would be a cycle.
func init() {
	readFixed := readLog(newFixedScanner)
	drivers = []driver{
		{
			format: JSON, title: "JSON", isOpen: true, tellsStrings: true, isSequential: true,
			detect: isDocument, describe: describeLog, read: readDocument,
		},
		{
			format: JSONL, title: "JSON Lines", isOpen: true, tellsStrings: true,
			detect: isJSONLines, describe: describeJSONLines, read: readJSONLines,
		},
		{
			format: W3C, title: "a W3C log", isOpen: true, isSequential: true,
			detect: isW3C, describe: describeW3C, read: readLog(newW3CScanner),
		},
		{format: Syslog, title: "syslog", detect: isLogOf(logline.IsSyslog), describe: describeSyslog, read: readFixed},
		{
			format: Access, title: "an access log", unstarred: 1,
			detect: isAccessLog, describe: describeFixed, read: readFixed,
		},
		{
			format: ALB, title: "a load balancer's log", unstarred: logline.ALBParts + 1,
			detect: isLogOf(logline.IsALB), describe: describeFixed, read: readFixed,
		},
		{
			format: S3, title: "a bucket's log", unstarred: 1,
			detect: isLogOf(logline.IsS3), describe: describeFixed, read: readFixed,
		},
		{
			format: Logfmt, title: "logfmt", isOpen: true,
			detect: isLogOf(logline.IsLogfmt), describe: describeLog, read: readLog(newLogfmtScanner),
		},
		{format: byTemplate, title: "a log by -layout", describe: describeUsers, read: readFixed},
		{format: byPattern, title: "a log by -pattern", describe: describeUsers, read: readFixed},
		{format: Lines, title: "lines", describe: describeLines, read: readLog(newLinesScanner)},
		{format: CSV, title: "CSV", describe: describeTable, read: readCSV},
		{format: TSV, title: "TSV", describe: describeTable, read: readTSV},
		{format: Parquet, title: "Parquet", tellsStrings: true, read: readParquet},
	}
}

// driver returns the zero driver for the empty format.
func (f Format) driver() driver {
	if i := slices.IndexFunc(drivers, func(d driver) bool { return d.format == f }); i >= 0 {
		return drivers[i]
	}
	return driver{}
}
