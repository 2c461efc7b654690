package shuffle

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/progress"
)

var seeds = flag.Uint64("seeds", 150, "how many seeds the property test tries")

func newWorkspace(t *testing.T, budget int64) (ws *Workspace, dir string) {
	memory, err := NewMemory(budget, 0)
	check(t, err)
	t.Cleanup(func() { check(t, memory.Close()) })
	dir = t.TempDir()
	return &Workspace{Memory: memory, Meter: progress.NewMeter(), TempPrefix: filepath.Join(dir, "spill")}, dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func randomText(r *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

const awkward = "ab\x00\x01\"\\\n\r\xff\xc3\xa9,]"

var keyShapes = []func(*rand.Rand) string{
	func(r *rand.Rand) string { return randomText(r, awkward, r.IntN(4)) },
	func(r *rand.Rand) string { return randomText(r, "\x00a", r.IntN(20)) },
	func(r *rand.Rand) string { return randomText(r, "#!", r.IntN(20)) }, // either side of the quote
	func(r *rand.Rand) string { return strconv.FormatUint(r.Uint64()>>r.IntN(64), 36) },
	func(r *rand.Rand) string { return strings.Repeat("shared/", 9) + strconv.Itoa(r.IntN(300)) },
	func(r *rand.Rand) string { return strings.Repeat("x", r.IntN(700)) + "y" },
	func(r *rand.Rand) string { return "hot" + strings.Repeat(strconv.Itoa(r.IntN(99)), r.IntN(20)/19) },
}

// Neither function may swap its operands, so any change of order shows.
func concatenate(a, b string) string  { return (a + b)[max(len(a+b)-40, 0):] }
func firstAndLast(a, b Number) Number { return a&^0xffff | b&0xffff }

func randomRules(r *rand.Rand, key func(*rand.Rand) string) *Rules {
	rules := &Rules{Partitions: 1 + r.IntN(6), Values: ValueType(r.IntN(2))}
	if combines := r.IntN(2) == 0; combines && rules.Values == String {
		rules.CombineStrings = concatenate
	} else if combines {
		rules.CombineNumbers = firstAndLast
	}
	switch r.IntN(3) {
	case 0:
		rules.Partition = func(key string, n int) int { return len(key) % n }
	case 1:
		sampler := NewSampler(rules)
		for range r.IntN(50) {
			sampler.Add(key(r))
		}
		rules.Ranged, rules.Ranges = true, Ranges([]Sample{sampler.Sample}, rules.Partitions)
	}
	return rules
}

func TestAnyRecordsComeOutAsFromAMapOfSlices(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			key := keyShapes[r.IntN(len(keyShapes))]
			counts := make([]int, 1+r.IntN(7))
			for i := range counts {
				counts[i] = r.IntN(1 << r.IntN(12))
			}
			checkShuffle(t, r, MinMemory<<r.IntN(9)+r.Int64N(999), randomRules(r, key), key, counts)
		})
	}
}

func TestKeysThatStopOrStartRepeating(t *testing.T) {
	for _, rules := range []*Rules{{Partitions: 3}, {Partitions: 3, Values: Int64, CombineNumbers: firstAndLast}} {
		calls := 0
		key := func(r *rand.Rand) string {
			if calls++; calls < trialGroups*5/4 {
				return strconv.Itoa(calls)
			}
			return strconv.Itoa(r.IntN(1000))
		}
		checkShuffle(t, rand.New(rand.NewPCG(1, 1)), 16<<20, rules, key, []int{3 * trialGroups})
	}
}

// checkShuffle runs a map task for each count of records.
func checkShuffle(t *testing.T, r *rand.Rand, budget int64, rules *Rules, nextKey func(*rand.Rand) string, counts []int) {
	ws, dir := newWorkspace(t, budget)
	want := map[string][]string{}
	var files []File
	results := map[string]bool{}
	mostlyPlain := r.IntN(2) == 0 // Text with no escapes takes other paths.
	for task, count := range counts {
		c := ws.NewCollector(rules)
		emitNumber := c.NumberEmitter()
		for range count {
			key, number, value := nextKey(r), r.Int64()>>r.IntN(64)-5, randomText(r, awkward, r.IntN(12))
			if r.IntN(2000) == 0 {
				value = randomText(r, awkward, 20_000)
			} else if mostlyPlain && r.IntN(500) > 0 {
				value = randomText(r, "ab,]}", r.IntN(1<<r.IntN(9)))
			}
			if rules.Values == String {
				c.EmitString(key, value)
			} else {
				emitNumber(key, number)
				value = strconv.FormatInt(number, 10)
			}
			want[key] = appendOrCombine(rules, want[key], value)
		}
		file, err := c.Finish(filepath.Join(dir, fmt.Sprint("mr-", task)))
		check(t, errors.Join(err, ws.Meter.Err()))
		if files = append(files, file); c.Records() != int64(count) {
			t.Errorf("counted %d of %d records", c.Records(), count)
		}
		if unpacked := file.Index(dir).File(dir); !slices.EqualFunc(slices.Collect(file.All()), slices.Collect(unpacked.All()), func(a, b *File) bool {
			return a.Path == b.Path && a.Size == b.Size && slices.Equal(a.Spans, b.Spans)
		}) {
			t.Errorf("the index of %+v gives %+v", file, unpacked)
		}
		for _, span := range file.Spans {
			listed, want := slices.Collect(file.Index("/elsewhere").AppendSegments(nil, span.Partition).All()), Segments([]File{file}, span.Partition)
			if !slices.Equal(listed, want) {
				t.Errorf("the index lists %+v, not %+v", listed, want)
			}
		}
		for file := range file.All() {
			checkIsJSONLines(t, file.Path)
			results[file.Path] = true
		}
	}
	sorted := slices.Sorted(maps.Keys(want))
	for partition := range rules.Partitions {
		stream, err := ws.Merge(rules, Segments(files, partition))
		check(t, err)
		var records [][2]string
		for _, key := range sorted {
			if rules.partitionOf(key)+rangeOf(rules.Ranges, key) != partition {
				continue
			}
			if !stream.NextKey() || stream.Key() != key {
				t.Fatalf("partition %d has the key %q (%v), want %q", partition, stream.Key(), stream.Err(), key)
			}
			var got []string
			for value, ok := stream.NextValue(); ok; value, ok = stream.NextValue() {
				got = append(got, value)
			}
			if !slices.Equal(got, want[key]) {
				t.Fatalf("the key %q has %.200q, want %.200q", key, got, want[key])
			}
			for _, value := range got {
				records = append(records, [2]string{key, value})
			}
		}
		if stream.NextKey() {
			t.Fatalf("partition %d has the extra key %q", partition, stream.Key())
		}
		check(t, errors.Join(stream.Err(), stream.Close()))
		checkDrain(t, ws, rules, Segments(files, partition), records)
	}
	if spills, _ := filepath.Glob(ws.TempPrefix + "*"); slices.ContainsFunc(spills, func(path string) bool { return !results[path] }) {
		t.Errorf("left behind: %v", spills)
	}
}

func checkDrain(t *testing.T, ws *Workspace, rules *Rules, segments []Segment, want [][2]string) {
	stream, err := ws.Merge(rules, segments)
	check(t, err)
	stream.Drain(func(key, value string, verbatim bool) bool {
		if len(want) == 0 || want[0] != [2]string{key, value} || verbatim && strings.ContainsAny(key+value, "\x00\t\r\n") {
			t.Fatalf("drained %q and %.200q, verbatim %v, with %d records to go", key, value, verbatim, len(want))
		}
		want = want[1:]
		return true
	})
	if check(t, errors.Join(stream.Err(), stream.Close())); len(want) > 0 {
		t.Fatalf("%d records were not drained", len(want))
	}
}

func appendOrCombine(rules *Rules, values []string, value string) []string {
	switch {
	case len(values) > 0 && rules.CombineStrings != nil:
		return []string{rules.CombineStrings(values[0], value)}
	case len(values) > 0 && rules.CombineNumbers != nil:
		a, _ := strconv.ParseInt(values[0], 10, 64)
		b, _ := strconv.ParseInt(value, 10, 64)
		return []string{strconv.FormatInt(rules.CombineNumbers(a, b), 10)}
	}
	return append(values, value)
}

func checkIsJSONLines(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	check(t, err)
	for line := range bytes.Lines(data) {
		if !json.Valid(line) || !bytes.HasPrefix(line, []byte(`{"Key":"`)) {
			t.Fatalf("%s has the line %q", path, line)
		}
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	byKey := func(s *Stream) {
		for s.NextKey() {
		}
	}
	drain := func(s *Stream) { s.Drain(func(string, string, bool) bool { return true }) }
	for _, read := range []func(*Stream){byKey, drain} {
		checkEveryChangedByte(t, "pl\"um", read)
		checkEveryChangedByte(t, "plum", read)
	}
}

func checkEveryChangedByte(t *testing.T, plum string, read func(*Stream)) {
	ws, dir := newWorkspace(t, MinMemory)
	rules := &Rules{Partitions: 1}
	c := ws.NewCollector(rules)
	for _, key := range []string{"pear", plum, "pear"} {
		c.EmitString(key, "ripe")
	}
	file, err := c.Finish(filepath.Join(dir, "mr-0"))
	check(t, err)
	data, err := os.ReadFile(file.Path)
	check(t, err)
	if want := `{"Key":"pear","Values":["ripe","ripe"]}` + "\n" + `{"Key":` + strconv.Quote(plum) + `,"Values":["ripe"]}` + "\n"; string(data) != want {
		t.Fatalf("the file holds %s", data)
	}
	for i := range data {
		for _, damaged := range [][]byte{data[:i], slices.Concat(data[:i], []byte{data[i] ^ 1}, data[i+1:]), slices.Insert(slices.Clone(data), i, ' ')} {
			check(t, os.WriteFile(file.Path, damaged, 0o666))
			stream, err := ws.Merge(rules, Segments([]File{file}, 0))
			if err == nil {
				read(stream)
				err = errors.Join(stream.Err(), stream.Close())
			}
			if _, ok := errors.AsType[*DamageError](err); !ok {
				t.Fatalf("%q gave %v", damaged, err)
			}
		}
	}
}

func TestHashIsTheLabs(t *testing.T) {
	for _, key := range []string{"", "a", "naïve", "\xff\x00"} {
		h := fnv.New32a()
		h.Write([]byte(key))
		if got, want := Hash(key, 1009), int(h.Sum32()&0x7fffffff)%1009; got != want {
			t.Errorf("%q is in partition %d, want %d", key, got, want)
		}
	}
}

func TestAPanicThatTheJobRecoversStillFailsTheAttempt(t *testing.T) {
	recovering := func(call func()) {
		defer func() { _ = recover() }()
		call()
	}
	explode := func(a, b string) string { panic("boom") }
	for name, rules := range map[string]*Rules{
		"numbers":   {Partitions: 1, Values: Int64, CombineNumbers: func(a, b Number) Number { panic("boom") }},
		"strings":   {Partitions: 1, CombineStrings: explode},
		"partition": {Partitions: 1, Partition: func(string, int) int { panic("boom") }},
	} {
		ws, _ := newWorkspace(t, MinMemory)
		c := ws.NewCollector(rules)
		for range 5000 {
			if rules.Values == String {
				recovering(func() { c.EmitString("key", "value") })
			} else {
				recovering(func() { c.NumberEmitter()("key", 1) })
			}
		}
		if err := ws.Meter.Err(); err == nil || !strings.Contains(err.Error(), "boom") {
			t.Errorf("%s: got %v", name, err)
		}
	}

	ws, dir := newWorkspace(t, MinMemory)
	file := writeValues(t, ws, filepath.Join(dir, "mr-0"), "one", "two")
	stream, err := ws.Merge(&Rules{CombineStrings: explode}, Segments([]File{file}, 0))
	check(t, err)
	recovering(func() { stream.NextKey(); stream.NextValue() })
	if check(t, stream.Close()); ws.Meter.Err() == nil {
		t.Error("the merge went on")
	}
}

func writeValues(t *testing.T, ws *Workspace, path string, values ...string) File {
	file, err := ws.WriteSorted(path, func(w *Writer) error {
		for _, value := range values {
			w.Add("key", value)
		}
		return nil
	})
	check(t, err)
	return file
}

func TestFewSegmentsWithLongLinesAreReadAtOnce(t *testing.T) {
	ws, dir := newWorkspace(t, 64<<20)
	var files []File
	const segments, length = 9, 1500 << 10
	for i := range segments {
		files = append(files, writeValues(t, ws, filepath.Join(dir, fmt.Sprint("mr-", i)), fmt.Sprint(i)+strings.Repeat("x", length)))
	}
	stream, err := ws.Merge(&Rules{}, Segments(files, 0))
	check(t, err)
	var order string
	for stream.NextKey() {
		for value, ok := stream.NextValue(); ok; value, ok = stream.NextValue() {
			order += strings.TrimRight(value, "x")
		}
	}
	if check(t, errors.Join(stream.Err(), stream.Close())); order != "012345678" || len(stream.cursors) > 3 {
		t.Errorf("got the order %s from %d cursors", order, len(stream.cursors))
	}
}

func TestASampleOfLongKeysIsSmallAndEven(t *testing.T) {
	const keys, partitions = 20_000, 4
	sampler := NewSampler(&Rules{Partitions: 500})
	for i := range keys {
		sampler.Add(fmt.Sprintf("%-1100s", fmt.Sprintf("%05d", i)))
	}
	ranges := Ranges([]Sample{sampler.Sample}, partitions)
	if size := len(strings.Join(sampler.Keys, "")); size > maxSampleBytes || len(ranges) != partitions-1 {
		t.Fatalf("%d bytes gave %d boundaries", size, len(ranges))
	}
	for i, boundary := range ranges {
		if got, _ := strconv.Atoi(boundary[:5]); max(got-(i+1)*keys/partitions, (i+1)*keys/partitions-got) > keys/25 {
			t.Errorf("boundary %d is at key %d of %d", i, got, keys)
		}
	}
}
