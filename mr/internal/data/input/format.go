package input

import (
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
)

func hasExtension(name string, extensions ...string) bool {
	return slices.ContainsFunc(extensions, func(extension string) bool {
		return strings.EqualFold(name[max(len(name)-len(extension), 0):], extension)
	})
}

// guessedSize is about how much text the file holds.
func (f File) guessedSize() int64 {
	if f.Compression != "" {
		return 4 * f.Size
	}
	return f.Size
}

// foreign describes a binary file format that is refused as input, because reading it as lines would give a wrong
// result with no error.
type foreign struct {
	what       string
	magic      string
	offset     int
	extensions []string
	converter  string // a command that prints it as text, if there is a usual one
	// forFileJobs says that a file job still gets the bytes, which it may know how to read.
	forFileJobs bool
	// isColumnar says that a job that takes records reads it.
	isColumnar bool
}

var foreigns = []foreign{
	{what: "a workbook", extensions: []string{".xlsx", ".xlsm", ".ods"}},
	{what: "a workbook or another Office file", magic: "[Content_Types].xml", offset: 30},
	{what: "a zip archive", magic: "PK\x03\x04", extensions: []string{".zip"}, converter: "unzip -p"},
	{what: "a 7z archive", magic: "7z\xbc\xaf\x27\x1c", extensions: []string{".7z"}, converter: "7z x -so"},
	{what: "a tar archive", magic: "ustar  \x00", offset: 257,
		extensions: []string{".tar", ".tgz", ".tar.gz", ".tar.bz2"}, converter: "tar -xOf"},
	{what: "a tar archive", magic: "ustar\x0000", offset: 257, converter: "tar -xOf"},
	{what: "a RAR archive", magic: "Rar!\x1a\x07", converter: "unrar p -inul", forFileJobs: true},
	{what: "an SQLite database", magic: "SQLite format 3\x00", forFileJobs: true},
	{what: "an Avro file", magic: "Obj\x01", forFileJobs: true},
	{what: "an Arrow file", magic: "ARROW1\x00\x00", forFileJobs: true},
	{what: "an Excel workbook of the old kind", magic: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", forFileJobs: true},
	{what: "a Hadoop SequenceFile", magic: "SEQ\x06", converter: "hadoop fs -text", forFileJobs: true},
	{what: "LZO data", magic: "\x89LZO\x00\r\n\x1a\n", extensions: []string{".lzo", ".lzo_deflate"},
		converter: "lzop -dc", forFileJobs: true},
	{what: "Snappy data", magic: "\xff\x06\x00\x00sNaPpY", extensions: []string{".snappy"},
		converter: "hadoop fs -text", forFileJobs: true},
	{what: "Hadoop's deflate data", extensions: []string{".deflate"}, converter: "hadoop fs -text", forFileJobs: true},
	{what: "LZMA data", extensions: []string{".lzma"}, converter: "xz -dc", forFileJobs: true},
	{what: "data from compress", magic: "\x1f\x9d\x90", converter: "gzip -dc", forFileJobs: true},
}

// columnar matches the start of a Parquet or an ORC file: its magic, and then bytes that no text has.
var columnar = regexp.MustCompile(`^(PAR1|PARE|ORC)[\x00-\x08\x0e-\x1a]`)

// sniffSize is how much of each end of a file tells its format.
const sniffSize = 512

// Sniff finds how a file is compressed and encoded, and whether it is text. It fails for a format that no job is given.
// encoding is that of -encoding.
func (f *File) Sniff(r io.ReaderAt, encoding string) error {
	head := make([]byte, min(f.Size, sniffSize))
	tail := make([]byte, min(f.Size, 8))
	if _, err := r.ReadAt(head, 0); err != nil {
		return blame(f.Name, err)
	}
	f.Compression = compressionOf(f.Name, string(head))
	if f.Compression != "" {
		head = nil // Its text is checked when it is read.
	}
	f.noteEncoding(string(head), encoding)
	if strings.HasPrefix(string(head), "PAR") || strings.HasPrefix(string(head), "ORC") {
		if _, err := r.ReadAt(tail, f.Size-int64(len(tail))); err != nil {
			return blame(f.Name, err)
		}
	}
	if format := f.foreignFormat(string(head), string(tail)); format.what != "" && !format.forFileJobs {
		return blame(f.Name, f.refuse(format, false))
	} else if format.what != "" {
		f.NotText = f.refuse(format, false).Error()
		f.Columnar = format.isColumnar
	}
	if f.Columnar {
		f.Encoding = ""
	}
	return nil
}

// foreignFormat returns the zero format for text. tail may be empty.
func (f File) foreignFormat(head, tail string) foreign {
	for _, format := range foreigns {
		hasMagic := format.magic != "" && strings.HasPrefix(head[min(format.offset, len(head)):], format.magic)
		if hasMagic || f.Size > 0 && hasExtension(f.Name, format.extensions...) {
			return format
		}
	}
	// Text may start with these letters too, so they count only with the rest of the signature.
	binaryStart := columnar.MatchString(head)
	switch {
	case strings.HasPrefix(head, "ORC") && (binaryStart || len(tail) == 8 && tail[3:7] == "\x03ORC"):
		return foreign{what: "an ORC file", forFileJobs: true}
	case binaryStart || len(tail) == 8 && strings.HasPrefix(head, "PAR") && head[:4] == tail[4:] &&
		int64(binary.LittleEndian.Uint32([]byte(tail))) < f.Size:
		return foreign{what: "a Parquet file", forFileJobs: true, isColumnar: true}
	}
	return foreign{}
}

// checkText refuses a file whose first text, after any decompression, shows it to be something else.
func (f File) checkText(head string, forFileJob bool) error {
	head = head[:min(len(head), sniffSize)]
	format := f.foreignFormat(head, "")
	if inner := compressionOf("", head); inner != "" && f.Compression != "" {
		format = foreign{what: string(inner) + " data, compressed again", converter: string(inner) + " -dc"}
	}
	if format.what == "" || forFileJob && format.forFileJobs {
		return nil
	}
	return f.refuse(format, f.Compression != "")
}

func (f File) refuse(format foreign, isInside bool) error {
	name := display.ShellWord(f.Name)
	advice := "convert it with: " + format.converter + " " + name + " > plain.txt"
	switch {
	case format.isColumnar && isInside:
		advice = fmt.Sprintf("unpack it with: %s -dc %s > plain.parquet", f.Compression, name)
	case format.isColumnar:
		advice = "use a query or a job that takes records, or convert it with: " +
			"mr sql -format jsonl 'select *' " + name + " > plain.jsonl"
	case format.converter == "":
		advice = "export it as CSV or JSON Lines"
	case isInside:
		advice = fmt.Sprintf("convert it with: %s -dc %s | %s - > plain.txt", f.Compression, name, format.converter)
	}
	return fmt.Errorf("it is %s, which cannot be read as lines; %s", format.what, advice)
}
