package ids

import (
	"encoding/json"
	"testing"
)

// Journals and histories on disk hold these forms, so they must not change.
func TestAnAttemptIsStoredWithItsPhaseByName(t *testing.T) {
	for phase, name := range map[Phase]string{Sample: "sample", Map: "map", Reduce: "reduce"} {
		id := AttemptID{Task: TaskID{Phase: phase, Index: 7}, Number: 2}
		text, err := json.Marshal(id)
		if err != nil || string(text) != `{"Task":{"Phase":"`+name+`","Index":7},"Number":2}` {
			t.Errorf("%v is stored as %s, %v", id, text, err)
		}
		var read AttemptID
		if err := json.Unmarshal(text, &read); err != nil || read != id {
			t.Errorf("%s is read as %v, %v", text, read, err)
		}
		if id.String() != name+" 7.2" {
			t.Errorf("%s is shown as %q", text, id)
		}
	}
}

func TestAnUnknownPhaseIsRefused(t *testing.T) {
	for _, name := range []string{"", "Map", "1", "shuffle"} {
		if new(Phase).UnmarshalText([]byte(name)) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
