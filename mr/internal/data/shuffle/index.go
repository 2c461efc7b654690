package shuffle

import (
	"encoding/binary"
	"path/filepath"
	"sort"
	"strings"
)

// An Index is a compact encoding of a File, since a coordinator may hold hundreds of thousands of
// them. It has an entry for each of the file's Earlier files, and then one for the file itself.
// An entry is the byte lengths of the path and of the spans, then the path, then the spans.
type Index string

// spanSize is the size of an encoded span: 2 bytes for the partition, 6 for the
// end offset, 4 for the checksum and 4 for Longest.
const spanSize = 16

// Index encodes f as an Index. Paths inside dir are stored relative to dir.
func (f *File) Index(dir string) Index {
	var packed []byte
	for f := range f.All() {
		if path := strings.TrimPrefix(f.Path, dir+"/"); path != "" {
			packed = append(binary.LittleEndian.AppendUint64(packed, uint64(len(path))<<32|uint64(len(f.Spans)*spanSize)), path...)
		}
		for _, s := range f.Spans {
			packed = binary.LittleEndian.AppendUint64(packed, uint64(s.Partition)<<48|uint64(s.Offset+s.Length))
			packed = binary.LittleEndian.AppendUint64(packed, uint64(s.Checksum)<<32|uint64(s.Longest))
		}
	}
	return Index(packed)
}

type packedSpans string

func (x Index) cut() (path string, spans packedSpans, rest Index) {
	lengths := littleEndian(string(x))
	pathEnd := 8 + lengths>>32
	spansEnd := pathEnd + uint64(uint32(lengths))
	return string(x[8:pathEnd]), packedSpans(x[pathEnd:spansEnd]), x[spansEnd:]
}

func (p packedSpans) count() int { return len(p) / spanSize }

// end returns the file offset at which the first n spans end, which is also where span n starts.
func (p packedSpans) end(n int) int64 {
	if n == 0 {
		return 0
	}
	return int64(littleEndian(string(p[(n-1)*spanSize:])) & (1<<48 - 1))
}

func (p packedSpans) at(i int) Span {
	first, second := littleEndian(string(p[i*spanSize:])), littleEndian(string(p[i*spanSize+8:]))
	return Span{Partition: int(first >> 48), Offset: p.end(i), Length: p.end(i+1) - p.end(i), Checksum: uint32(second >> 32), Longest: int(uint32(second))}
}

// File undoes [File.Index].
func (x Index) File(dir string) (f File) {
	for x != "" {
		if f.Path != "" {
			f = File{Earlier: append(f.Earlier, File{Path: f.Path, Size: f.Size, Spans: f.Spans})}
		}
		var spans packedSpans
		f.Path, spans, x = x.cut()
		f.Path, f.Size = Locate(dir, f.Path), spans.end(spans.count())
		for i := range spans.count() {
			f.Spans = append(f.Spans, spans.at(i))
		}
	}
	return f
}

// Locate returns the full path for a path stored in an Index, which is either absolute or relative to dir.
func Locate(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// AppendSegments appends the segments that hold a partition's records. Their paths
// are left as the index stores them, and may be relative; see [Locate].
func (x Index) AppendSegments(segments SegmentList, partition int) SegmentList {
	for x != "" {
		path, spans, rest := x.cut()
		i, found := sort.Find(spans.count(), func(i int) int { return partition - spans.at(i).Partition })
		if x = rest; found {
			segments = segments.Append(Segment{path, spans.end(spans.count()), spans.at(i)})
		}
	}
	return segments
}
