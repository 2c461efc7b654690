package shuffle

import (
	"encoding/binary"
	"path/filepath"
	"sort"
	"strings"
)

// An Index is a File in a few bytes for each span, since a coordinator may hold hundreds of thousands.
// For it and each of its Earlier, there are the lengths of its path and of its spans, the path, and then the spans.
type Index string

// Each span has its partition in 2 bytes, its end in 6, its checksum in 4, and Longest in 4.
const spanSize = 16

// Index returns f's, in which a path within dir is relative to that.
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

// end returns that of the first n spans.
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

// Locate returns the whole path for one of an Index.
func Locate(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// AppendSegments adds those that hold a partition's records. Their paths are as the index has them.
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
