package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/parquet/encoding"
	"mapreduce/mr/internal/data/parquet/thrift"
)

// A crafted file has one row group of one leaf, and says whatever a test wants, true or not. Zero means the usual.
type crafted struct {
	groups                   []element // those above the leaf, outermost first
	leaf                     element
	rows                     int64
	repetitions, definitions []uint32 // each takes two bits, or one if the widths say so
	widths                   [2]int
	values                   []byte
	encoding                 pageEncoding
	codec                    codec
	pageSize, dictionary     int32
	chunkSize                int64
	stats                    func(*thrift.Writer)
	footerEnd                func(*thrift.Writer)
}

func (c crafted) pages() []byte {
	var body []byte
	for i, levels := range [][]uint32{c.repetitions, c.definitions} {
		if levels != nil {
			runs := encoding.AppendHybrid(nil, levels, cmp.Or(c.widths[i], 2))
			body = append(binary.LittleEndian.AppendUint32(body, uint32(len(runs))), runs...)
		}
	}
	body = append(body, c.values...)
	var t thrift.Writer
	add := func(kind pageType, field int, values int32, e pageEncoding, body []byte) {
		t.Struct(thrift.Element, func() {
			t.Int32(1, int32(kind))
			t.Int32(2, cmp.Or(c.pageSize, int32(len(body))))
			t.Int32(3, int32(len(body)))
			t.Struct(field, func() {
				t.Int32(1, values)
				t.Int32(2, int32(e))
				t.Int32(3, int32(encodingRLE))
				t.Int32(4, int32(encodingRLE))
			})
		})
		t.Data = append(t.Data, body...)
	}
	if c.dictionary > 0 {
		add(dictionaryPage, 7, c.dictionary, encodingPlain, make([]byte, 8))
	}
	add(dataPage, 5, int32(cmp.Or(int64(len(c.definitions)), c.rows)), c.encoding, body)
	return t.Data
}

func (c crafted) bytes() []byte {
	c.rows = cmp.Or(c.rows, 1)
	pages := c.pages()
	var t thrift.Writer
	t.Struct(thrift.Element, func() {
		t.List(2, thrift.Struct, len(c.groups)+2)
		for _, group := range slices.Concat([]element{{}}, c.groups) {
			t.Struct(thrift.Element, func() {
				t.Int32(3, int32(group.repetition))
				t.Bytes(4, []byte(group.name))
				t.Int32(5, 1)
				if group.logical != logicalNone {
					t.Struct(10, func() { t.Struct(int(group.logical), nil) })
				}
			})
		}
		t.Struct(thrift.Element, func() {
			c.leaf.encode(&t)
			if c.leaf.unsigned {
				t.Int32(6, 13) // UINT_32
			}
		})
		t.Int64(3, c.rows)
		t.List(4, thrift.Struct, 1)
		t.Struct(thrift.Element, func() {
			t.List(1, thrift.Struct, 1)
			t.Struct(thrift.Element, func() {
				t.Struct(3, func() {
					t.Int32(1, int32(c.leaf.physical))
					t.Int32(4, int32(c.codec))
					t.Int64(5, cmp.Or(int64(len(c.definitions)), c.rows))
					t.Int64(7, cmp.Or(c.chunkSize, int64(len(pages))))
					t.Int64(9, int64(len(Magic)))
					t.Struct(12, func() { callIfSet(c.stats, &t) })
				})
			})
			t.Int64(2, 0)
			t.Int64(3, c.rows)
		})
		callIfSet(c.footerEnd, &t)
	})
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(t.Data)))
	return slices.Concat([]byte(Magic), pages, t.Data, length, []byte(Magic))
}

func callIfSet(write func(*thrift.Writer), t *thrift.Writer) {
	if write != nil {
		write(t)
	}
}

func int32s(values ...int64) []byte { return appendPlainInts(nil, values, 4) }

func group(name string, r repetition, logical logicalType) element {
	return element{name: name, repetition: r, annotation: annotation{logical: logical}}
}

// shapes gives files that today's programs do not write, with the text of their first column.
func shapes() map[string]crafted {
	list := group("a", required, logicalList)
	item := element{name: "n", physical: typeInt32}
	items := element{name: "n", physical: typeInt32, repetition: repeated}
	two := func(leaf element, groups ...element) crafted {
		return crafted{
			groups: groups, leaf: leaf, widths: [2]int{1, 1},
			repetitions: []uint32{0, 1}, definitions: []uint32{1, 1}, values: int32s(7, 8),
		}
	}
	deep := func(groups ...element) crafted {
		return crafted{
			groups: groups, leaf: items,
			repetitions: []uint32{0, 2, 1}, definitions: []uint32{2, 2, 1}, values: int32s(7, 8),
		}
	}
	int96 := func(nanoseconds, day int64) crafted {
		values := append(appendPlainInts(nil, []int64{nanoseconds}, 8), int32s(day)...)
		return crafted{leaf: element{physical: typeInt96}, values: values}
	}
	return map[string]crafted{
		`bare: [7,8]`:                   two(items),
		`two levels: [7,8]`:             two(items, list),
		`three levels: [7,8]`:           two(item, list, group("bag", repeated, logicalNone)),
		`keys alone: [7,8]`:             two(item, group("a", required, logicalMap), group("e", repeated, logicalNone)),
		`bare: [{"n":7},{"n":8}]`:       two(item, group("a", repeated, logicalNone)),
		`array: [{"n":7},{"n":8}]`:      two(item, list, group("array", repeated, logicalNone)),
		`tuple: [{"n":7},{"n":8}]`:      two(item, list, group("a_tuple", repeated, logicalNone)),
		`lists: [[7,8],[]]`:             deep(list, group("array", repeated, logicalList)),
		`mixed: [{"n":[7,8]},{"n":[]}]`: deep(list, group("bag", repeated, logicalNone)),

		`INT96: 1970-01-02T00:00:00.000000001Z`: int96(1, 2440589),
		`INT96: 0001-01-01T00:00:01Z`:           int96(1e9, 1721426),
		`interval: P14M3DT0.5S`: {
			leaf:   element{physical: typeFixedArray, length: 12, annotation: annotation{logical: logicalInterval}},
			values: int32s(14, 3, 500),
		},
	}
}

func TestOldAndRareShapes(t *testing.T) {
	for name, c := range shapes() {
		_, want, _ := strings.Cut(name, ": ")
		got, err := readAll(c.bytes())
		if err != nil || string(got[0].Cells[0]) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

// readEverything reads each column from start to end, and keeps nothing.
func readEverything(data []byte, limit int) error {
	f, err := openBytes(data, limit)
	if err != nil {
		return err
	}
	return eachBatch(f, f.Columns, ignore)
}

func TestRefusals(t *testing.T) {
	n := element{physical: typeInt64}
	one := make([]byte, 8)
	large := make([]byte, 1<<16)
	valid := crafted{leaf: n, values: one}.bytes()
	ending := func(tail string) []byte { return append(slices.Clone(valid[:len(valid)-len(tail)]), tail...) }
	for _, c := range []struct {
		want string
		file crafted
		data []byte
	}{
		{want: "encryption is not supported", data: ending(EncryptedMagic)},
		{want: "encryption is not supported", file: crafted{footerEnd: func(t *thrift.Writer) { t.Struct(8, nil) }}},
		{want: "Brotli is not supported", file: crafted{leaf: n, values: one, codec: 4}},
		{want: "compression number 99 is not supported", file: crafted{leaf: n, values: one, codec: 99}},
		{want: "ALP of INT64 is not supported", file: crafted{leaf: n, values: one, encoding: 10}},
		{want: "VARIANT is not supported", file: crafted{groups: []element{group("v", required, 16)}}},
		{want: "deeper than 100 levels is not supported", file: crafted{groups: make([]element, 5000)}},
		{want: "cut short", data: valid[:len(valid)-1]},
		{want: "footer claims 4294967295 bytes", data: ending("\xff\xff\xff\xff" + Magic)},
		{want: "outside the file", file: crafted{leaf: n, values: one, chunkSize: math.MaxInt64}},
		{want: "claims 1152921504606846976 values", file: crafted{leaf: n, values: one, rows: 1 << 60}},
		{want: "claims -1 rows", file: crafted{leaf: n, values: one, rows: -1}},
		{want: "cut short or malformed", file: crafted{leaf: n, values: one, rows: math.MaxInt32}},
		{want: "claims to hold", file: crafted{leaf: n, values: one, codec: codecSnappy, pageSize: 1 << 27}},
		{want: "memory limit", file: crafted{leaf: n, values: large, codec: codecZstd, pageSize: 1 << 30}},
		{want: "claims 1000000 entries", file: crafted{leaf: n, values: one, encoding: 8, dictionary: 1e6}},
		{want: "dictionary does not", file: crafted{leaf: n, values: []byte{1, 2, 1}, encoding: 8, dictionary: 1}},
		{want: "dictionary does not", file: crafted{leaf: n, values: []byte{1, 2, 0}, encoding: 8}},
		{want: "levels do not fit", file: crafted{
			leaf: element{repetition: repeated}, repetitions: []uint32{1}, definitions: []uint32{0},
			widths: [2]int{1, 1},
		}},
	} {
		if c.data == nil {
			c.data = c.file.bytes()
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := readEverything(c.data, 0)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if errors.Is(err, errors.ErrUnsupported) != strings.HasSuffix(c.want, "supported") {
			t.Errorf("%v: it is wrongly classed", err)
		}
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 8<<20 {
			t.Errorf("%v: it took %d bytes to find that", err, spent)
		}
	}
}

func TestAnEnormousListIsRefused(t *testing.T) {
	definitions := slices.Repeat([]uint32{1}, 100_000)
	c := crafted{
		groups: []element{group("a", repeated, logicalNone)}, leaf: element{repetition: optional},
		repetitions: append([]uint32{0}, definitions[1:]...), definitions: definitions, widths: [2]int{1, 2},
	}
	check(t, readEverything(c.bytes(), 0))
	if err := readEverything(c.bytes(), 1<<16); !errors.Is(err, encoding.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestWhichBoundsAreTrusted(t *testing.T) {
	bounds := func(field int, low, high []byte) func(*thrift.Writer) {
		return func(t *thrift.Writer) {
			t.Bytes(field, high)
			t.Bytes(field+1, low)
			t.Bool(7, string(high) != "b") // Only this text is said to be cut off.
		}
	}
	const old, current = 1, 5
	order := func(id int) func(*thrift.Writer) {
		return func(t *thrift.Writer) {
			t.List(7, thrift.Struct, 1)
			t.Struct(thrift.Element, func() { t.Struct(id, nil) })
		}
	}
	double := func(f float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(f)) }
	signed := element{physical: typeInt32}
	unsigned := element{physical: typeInt32, annotation: annotation{unsigned: true}}
	text := element{physical: typeByteArray}
	float := element{physical: typeDouble}
	wide := element{physical: typeByteArray, annotation: annotation{logical: logicalDecimal, precision: 30}}
	byPolars := func(t *thrift.Writer) {
		t.Bytes(6, []byte("Polars"))
		order(1)(t)
	}
	nine := func(s Stats) bool { return s.MayHoldInt(9, 9) }
	from := func(low string) func(Stats) bool { return func(s Stats) bool { return s.MayHoldTextFrom(low) } }
	between := func(low, high float64) func(Stats) bool {
		return func(s Stats) bool { return s.MayHoldFloat(low, high) }
	}
	for name, c := range map[string]struct {
		leaf          element
		stats, orders func(*thrift.Writer)
		ask           func(Stats) bool
		want          bool
	}{
		"none":           {signed, nil, order(1), nine, true},
		"signed":         {signed, bounds(current, int32s(1), int32s(5)), order(1), nine, false},
		"old signed":     {signed, bounds(old, int32s(1), int32s(5)), nil, nine, false},
		"unknown order":  {signed, bounds(current, int32s(1), int32s(5)), order(9), nine, true},
		"wrong length":   {signed, bounds(current, []byte{1}, []byte{5}), order(1), nine, true},
		"crossed":        {signed, bounds(current, int32s(5), int32s(1)), order(1), nine, true},
		"unsigned":       {unsigned, bounds(current, int32s(1), int32s(-1)), order(1), nine, true},
		"unsigned above": {unsigned, bounds(current, int32s(10), int32s(-1)), order(1), nine, false},
		"Polars' uint":   {unsigned, bounds(current, int32s(10), int32s(20)), byPolars, nine, true},
		"old unsigned":   {unsigned, bounds(old, int32s(-2), int32s(-1)), order(1), nine, true},
		"decimal":        {wide, bounds(current, []byte{0xff}, []byte{5}), order(1), nine, false},
		"by Polars":      {wide, bounds(current, []byte{1}, []byte{5}), byPolars, nine, true},
		"text":           {text, bounds(current, []byte("a"), []byte("b")), order(1), from("c"), false},
		"cut-off text":   {text, bounds(current, []byte("a"), []byte("b")), order(1), from("bb"), true},
		"old text":       {text, bounds(old, []byte("a"), []byte("b")), order(1), from("c"), true},
		"unordered text": {text, bounds(current, []byte("a"), []byte("b")), nil, from("c"), true},
		"float":          {float, bounds(current, double(1), double(2)), order(1), between(3, 4), false},
		"Polars' float":  {float, bounds(current, double(1), double(2)), byPolars, between(3, 4), true},
		"hidden NaN":     {float, bounds(current, double(1), double(2)), order(1), between(3, math.Inf(1)), true},
		"NaN as a bound": {float, bounds(current, double(math.NaN()), double(2)), order(1), between(3, 4), true},
		"no NULL count":  {element{repetition: optional}, nil, nil, func(s Stats) bool { return s.MayHoldNull }, true},
	} {
		f, err := openBytes(crafted{leaf: c.leaf, stats: c.stats, footerEnd: c.orders}.bytes(), 0)
		check(t, err)
		if got := c.ask(f.Stats(0, f.Columns[0])); got != c.want {
			t.Errorf("%s: the answer is %v", name, got)
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	data, _ := writeRandom(t, 3, 1, 15, 1<<20)
	f, err := openBytes(data, 0)
	check(t, err)
	inBody := make([]bool, len(data))
	for offset := int64(len(Magic)); offset < f.dataEnd; {
		p, err := f.readPageHeader(offset)
		check(t, err)
		for offset = p.offset; offset < p.offset+int64(p.storedSize); offset++ {
			inBody[offset] = true
		}
	}
	for i := range data {
		if readEverything(data[:i], 0) == nil {
			t.Fatalf("the first %d bytes are read as a file", i)
		}
		damaged := bytes.Clone(data)
		damaged[i] ^= 1 << (i % 8)
		err := readEverything(damaged, 0)
		if inBody[i] && (err == nil || !strings.Contains(err.Error(), "checksum")) {
			t.Fatalf("with byte %d changed: %v", i, err)
		}
	}
}
