package journal

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/schedule"
)

func encode(t *testing.T, records ...Record) (data []byte) {
	for _, r := range records {
		line, err := r.Encode()
		if err != nil {
			t.Fatal(err)
		}
		data = append(data, line...)
	}
	return data
}

func TestReplayStopsAtATornOrDamagedRecord(t *testing.T) {
	finished := func(i int) Record {
		return Record{Finished: &Finished{Task: schedule.TaskID{Phase: schedule.Map, Index: i}}}
	}
	data := encode(t, Record{Header: &Header{Version: Version}}, finished(0), finished(1), finished(2))
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		whole := bytes.LastIndexByte(data[:i], '\n') + 1
		for _, damaged := range [][]byte{data[:i], flipped} {
			state, err := Replay(damaged)
			if err != nil || state.Length != int64(whole) || len(state.Finished) != max(bytes.Count(data[:whole], []byte("\n"))-1, 0) {
				t.Fatalf("%q gave %+v and %v", damaged, state, err)
			}
		}
	}
}

func TestALaterVersionIsRefused(t *testing.T) {
	if _, err := Replay(encode(t, Record{Header: &Header{Version: Version + 1}})); err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("got %v", err)
	}
}
