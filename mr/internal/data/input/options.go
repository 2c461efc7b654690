package input

import (
	"errors"
	"fmt"
	"reflect"

	"mapreduce/mr/internal/data/lines"
)

// Options are the flags that say how files are read. Their tags put them in a job's fingerprint.
type Options struct {
	// Header drops each file's first line. For a table, it says that the first row is the header.
	Header bool       `flag:"-header"`
	Ends   lines.Ends `flag:"-newline"`
	// Encoding is a name that iconv knows, or AnyBytes. It is empty for UTF-8.
	Encoding string `flag:"-encoding"`
	RecordOptions
}

// RecordOptions are for a job that reads records. They override what a file's first lines would say.
type RecordOptions struct {
	Format    string   `flag:"-in"`
	Delimiter byte     `flag:"-delim"`
	Columns   []string `flag:"-columns"`
	Decimal   byte     `flag:"-decimal"`
	Zone      string   `flag:"-tz"`    // a name that time.LoadLocation knows, or empty for UTC
	Dates     string   `flag:"-dates"` // "dmy" or "mdy", or empty if the values must settle the order
	Nulls     []string `flag:"-null"`
	Comment   byte     `flag:"-comment"`
	Escape    byte     `flag:"-escape"`
	// Skip is the number of lines above the table, plus one. It is 0 if that is to be found from the file.
	Skip int `flag:"-skip"`

	// Template and Pattern describe the lines of a log, and Multiline joins those that start no record.
	Template  string `flag:"-layout"`
	Pattern   string `flag:"-pattern"`
	Multiline bool   `flag:"-multiline"`
}

// Check refuses options that contradict each other.
func (o RecordOptions) Check() error {
	described := ""
	switch {
	case o.Template != "" && o.Pattern != "":
		return errors.New("-layout and -pattern both describe a line; give one of them")
	case o.Template != "":
		described = "-layout"
	case o.Pattern != "":
		described = "-pattern"
	}
	isTable := o.Format == "csv" || o.Format == "tsv"
	switch {
	case o.Delimiter != 0 && (o.Delimiter == o.Comment || o.Delimiter == o.Escape):
		return errors.New("the character of -delim cannot also be that of -comment or -escape")
	case o.Delimiter != 0 && o.Format != "" && !isTable:
		return fmt.Errorf("-delim is for CSV and TSV, not for -in %s", o.Format)
	case described != "" && o.Format != "":
		return fmt.Errorf("%s and -in both say how a line is read; give one of them", described)
	case described != "" && (o.Delimiter != 0 || o.Columns != nil):
		return fmt.Errorf("%s finds and names the columns itself, so it cannot have -delim or -columns", described)
	case o.Multiline && (isTable || o.Delimiter != 0 || o.Columns != nil):
		return errors.New("-multiline is for logs, not for tables")
	}
	return nil
}

// Given returns the flag of an option that is set, or "" if none is.
func (o RecordOptions) Given() string {
	for field, value := range reflect.ValueOf(o).Fields() {
		if !value.IsZero() {
			return field.Tag.Get("flag")
		}
	}
	return ""
}
