package journal

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
)

func encode(records ...Record) (data []byte) {
	for _, r := range records {
		data = r.Append(data)
	}
	return data
}

func TestReplayStopsAtATornOrDamagedRecord(t *testing.T) {
	finished := func(i int) Record {
		return Record{Finished: &Finished{Task: ids.TaskID{Phase: ids.Map, Index: i}}}
	}
	data := encode(Record{Header: &Header{Version: Version}}, finished(0), finished(1), finished(2))
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		whole := bytes.LastIndexByte(data[:i], '\n') + 1
		for _, damaged := range [][]byte{data[:i], flipped} {
			state, err := Replay(damaged)
			if err != nil || (state.Header == nil) != (whole == 0) || len(state.Finished) != max(bytes.Count(data[:whole], []byte("\n"))-1, 0) {
				t.Fatalf("%q gave %+v and %v", damaged, state, err)
			}
		}
	}
}

func TestALaterVersionIsRefused(t *testing.T) {
	if _, err := Replay(encode(Record{Header: &Header{Version: Version + 1}})); err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("got %v", err)
	}
}

// The file is as a release wrote it, and must never be changed.
func TestVersion1StillOpens(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.journal")
	if err != nil {
		t.Fatal(err)
	}
	s, err := Replay(data)
	if err != nil || s.Header == nil {
		t.Fatalf("got %+v and %v", s, err)
	}
	m, r := s.Finished[ids.TaskID{Phase: ids.Map}], s.Finished[ids.TaskID{Phase: ids.Reduce}]
	b := s.Header.Inputs[1]
	got := fmt.Sprintln(s.Header.JobID, s.Header.Code[:4], s.Header.Options["-sorted"], b.Name, b.Identity, b.ChangeTime, s.Scratches, s.Ranges, len(s.Finished),
		m.Intermediate.Path, m.Intermediate.Size, m.Intermediate.Spans[1], m.Counters["seen.files"], r.Part.Path, r.Part.Size, r.Part.Checksum)
	const want = `e56b10706be65a69 0630 true "b" 7 bytes, modified 1798233429853886055, ends 06c6f256 0 [/tmp/example/out/.mr-job/scratch] [` + "\xff 2] 3 " +
		"mr-0-fbdb1813-1 64 {1 31 33 891225359 0} 1 part-0-fbdb1813-1 16 2635672740\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestVersion1UndoesReducesWhenAMapsOutputDiffers(t *testing.T) {
	finished := func(phase ids.Phase, checksum uint32) Record {
		return Record{Finished: &Finished{Task: ids.TaskID{Phase: phase}, Spans: []shuffle.Span{{Checksum: checksum}}}}
	}
	for again, want := range map[uint32]int{1: 2, 2: 1} {
		state, err := Replay(encode(Record{Header: &Header{Version: 1}}, finished(ids.Map, 1), finished(ids.Reduce, 0), finished(ids.Map, again)))
		if err != nil || len(state.Finished) != want {
			t.Errorf("with the checksum %d, %d tasks are finished (%v)", again, len(state.Finished), err)
		}
	}
}
