package record

import (
	"slices"

	"mapreduce/mr/internal/data/input"
)

// A Format is a kind of file.
type Format string

// The formats, as -in names them.
const (
	CSV    Format = "csv"
	TSV    Format = "tsv"
	JSONL  Format = "jsonl"
	Access Format = "access"

	Parquet Format = "parquet"
)

// IsTable reports whether the format has rows of fields with a delimiter between them.
func (f Format) IsTable() bool { return f == CSV || f == TSV }

// A driver is all that the rest of the package knows of a format. To add a format, add its driver to drivers,
// and its name to input.Formats.
type driver struct {
	format Format
	title  string // follows "read as" in a job's summary
	// isOpen and tellsStrings are the answers of [Layout.IsOpen] and [Layout.TellsStrings].
	isOpen, tellsStrings bool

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
	drivers = []driver{
		{
			format: JSONL, title: "JSON Lines", isOpen: true, tellsStrings: true,
			detect: isJSONLines, describe: describeJSONLines, read: readJSONLines,
		},
		{format: Access, title: "an access log", detect: isAccessLog, describe: describeAccess, read: readAccess},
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
