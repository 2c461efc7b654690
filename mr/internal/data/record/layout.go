package record

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/logline"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/parquet"
)

// A Layout is what a file's first lines say about all of it. It is plain data, so that it can be sent to the
// file's maps.
type Layout struct {
	// Format is empty if all that the file holds so far is half a line.
	Format Format
	// Names are the columns. An open layout has only those that are known beforehand, and for rows by position there
	// are none.
	Names []string
	// Unstarred is how many of the last names * leaves out, as it does a log's line and extra.
	Unstarred int
	Notation  number.Notation
	// First is the offset of the file's first line, and Start that of the first line that may hold a record.
	First, Start int64

	// Folders are the last of the starred names, which the file's folders give. If the layout is open, a record's
	// own field hides one of them.
	Folders []Folder `json:",omitempty"`

	// These are for Parquet, whose unstarred names are the fields of its structs. Types has one for each name, Rows
	// counts the whole file's, and Footer is a digest of the footer, so that no two versions of a file are alike.
	Types  []parquet.Type `json:",omitempty"`
	Rows   int64          `json:",omitempty"`
	Footer string         `json:",omitempty"`

	// These are for logs. Added are those of Names that no record names itself: the wrapper's, and LineColumn.
	Wrapper logline.Wrapper `json:",omitempty"`
	Added   []string        `json:",omitempty"`
	// Since is the first day of the twelve months in which a time with no year lies.
	Since time.Time `json:",omitzero"`
	// StartsWithTime says that under -multiline only a line that begins with a time starts a record.
	StartsWithTime bool `json:",omitempty"`

	// The rest is for tables.
	Dialect
	// Header is the header's text without its line end, by which a repeat is known. It is empty if there is none.
	Header string
	// HeaderMayBeValue says that the table is one column of words, in which the header's text is as likely a
	// value as a repeat.
	HeaderMayBeValue bool
	// Needed is how many fields a row must have. Usual is how many a row is likely to have, counting empty fields
	// at its end.
	Needed, Usual int
	// Assumed has a phrase for each thing that was passed over or assumed, which the user must be told.
	Assumed []string
}

// String describes the layout for the job's summary, such as "read as TSV".
func (l *Layout) String() string {
	title := l.Format.driver().title
	if l.Format == CSV {
		title += fmt.Sprintf(" with %q", l.Delimiter)
	}
	if l.Wrapper != "" {
		title += " from " + string(l.Wrapper)
	}
	return strings.Join(append([]string{"read as " + title}, l.Assumed...), ", ")
}

// LineColumn is the column that has the whole text of a log's record. A field of the record with that name hides it.
const LineColumn = "line"

// Starred returns those of Names that * shows.
func (l *Layout) Starred() []string { return l.Names[:len(l.Names)-l.Unstarred] }

// IsOpen reports whether each record names its own fields, so that any may have one that no other has.
func (l *Layout) IsOpen() bool { return l.Format.driver().isOpen }

// IsSequential reports whether a record can be found only by reading from the file's start. The piece that starts
// there then has all the records, wherever it ends, and the others have none.
func (l *Layout) IsSequential() bool { return l.Format.driver().isSequential }

// TellsStrings reports whether the format tells a string from a number, so that a cell of kind String
// is meant as text even if it has only digits.
func (l *Layout) TellsStrings() bool { return l.Format.driver().tellsStrings }

// Fingerprint is the same for two layouts only if they read a file alike. It is empty for nil.
func (l *Layout) Fingerprint() string {
	if l == nil {
		return ""
	}
	same := *l
	same.Usual = 0 // It changes only the speed.
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(same.encode())))
}

// encode returns the layout, which may be nil, as [input.File] carries it.
func (l *Layout) encode() string {
	text, err := json.Marshal(l.withTexts(strconv.Quote)) // JSON would replace the bytes of a name that are not UTF-8.
	if err != nil {
		panic(err) // A layout is plain data.
	}
	return string(text)
}

func decodeLayout(text string) (l *Layout, err error) {
	err = json.Unmarshal([]byte(text), &l)
	return l.withTexts(func(quoted string) string {
		text, _ := strconv.Unquote(quoted) // encode has quoted it.
		return text
	}), err
}

// withTexts returns a copy of the layout in which each text from the file is converted.
func (l *Layout) withTexts(convert func(string) string) *Layout {
	if l == nil {
		return nil
	}
	converted := *l
	converted.Header = convert(l.Header)
	converted.Names = slices.Clone(l.Names)
	for i, name := range l.Names {
		converted.Names[i] = convert(name)
	}
	return &converted
}

// Prepare returns a file's layout, and stores it in file.Layout so that later readers need not detect it again. The
// layout is nil for a file with no rows.
func Prepare(file *input.File, store input.Store, options input.Options, request Request) (*Layout, error) {
	request = request.withoutFolders(file)
	layout, err := layoutOf(input.Reader{Piece: input.Piece{File: file}, Store: store, Options: options}, request)
	if err == nil && file.Layout == "" {
		file.Layout = unique.Make(layout.encode()).Value() // Many small files mostly have one layout.
	}
	return layout.withFolders(file, request.Shape), err
}

func layoutOf(in input.Reader, request Request) (layout *Layout, err error) {
	if in.File.Layout != "" {
		return decodeLayout(in.File.Layout)
	}
	if in.File.Columnar || Format(in.Format) == Parquet {
		return describeParquet(in)
	}
	err = in.WithHead(func(h *input.Head) (err error) {
		layout, err = detect(h, in, request)
		return err
	})
	return layout, err
}

// places returns the place of each wanted column among the names, or -1 for one that the file lacks.
func (l *Layout) places(request Request) (places []int, err error) {
	if l.IsOpen() {
		return nil, nil
	}
	names := NewNameIndex(l.Names...)
	reserved := request.reserved()
	for _, want := range request.Columns {
		found := slices.DeleteFunc(slices.Clone(names.Find(want.Name)), func(place int) bool {
			return l.Names[place] != want.Name && reserved[l.Names[place]]
		})
		switch {
		case len(found) > 1:
			return nil, fmt.Errorf("the name %s matches both %s and %s, columns %d and %d", display.Line(want.Name),
				display.Excerpt(l.Names[found[0]]), display.Excerpt(l.Names[found[1]]), found[0]+1, found[1]+1)
		case len(found) == 1:
			places = append(places, found[0])
		case want.Optional || l.leadsIntoJSON(want.Name, names):
			places = append(places, -1)
		default:
			return nil, fmt.Errorf("it has no column %s%s\n%s, its columns are: %s\n%s", display.Line(want.Name),
				display.Suggestion(want.Name, l.Names),
				strings.Replace(l.String(), "read", "Read", 1), ListNames(l.Names), LayoutAdvice)
		}
	}
	return places, nil
}

// LayoutAdvice follows a list of a file's columns that lacks one which the user wants.
const LayoutAdvice = "If that is wrong, see -in, -delim, -skip, -header and -columns."
