package load

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mapreduce/mr/internal/jobs/command"
)

func TestCommandsNeedNoPlugin(t *testing.T) {
	loaded, err := Code{Commands: command.Commands{Mapper: "cat", Reducer: "uniq"}}.Load()
	if err != nil {
		t.Fatal(err)
	}
	if traits := loaded.Traits(); !traits.Shuffle.Reduces || !traits.Output.Prints {
		t.Errorf("the reducer is missing from %+v", traits)
	}
}

func TestAFileThatIsNoPluginIsNamed(t *testing.T) {
	notes := filepath.Join(t.TempDir(), "notes.so")
	if err := os.WriteFile(notes, []byte("plain text"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{notes, notes + ".missing"} {
		_, err := Code{Name: "my\njob", Plugin: path}.Load()
		if err == nil || !strings.HasPrefix(err.Error(), `job my\njob: `) {
			t.Errorf("loading %s gave %v", path, err)
		}
	}
}
