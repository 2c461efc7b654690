package command

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mapreduce/mr/internal/base/tempdir"
)

// The shell gives a pipeline the status of its last stage, so `crash | sort` succeeds with rows missing.
// Its option pipefail is no cure: not every sh has it, and it also fails `grep x | cut -f1` when nothing
// matches, and `yes | head -1` always. So each stage but the last is wrapped in a few words of shell
// that note its failure in a file. The script's own control flow, and every status in it, stay the same.

// watcher defines a shell function that copies a stage's standard error through, and decides whether the
// stage failed once it ends. Its argument is the stage's number, and its standard output is the stage's.
//
// Three outcomes are not failures: status 0, SIGPIPE (141), and status 1 with nothing on standard error
// but reporter lines. Python, Node and xargs report a broken pipe with a message and some other status.
// That is excused only if a test write shows that the next stage has really stopped reading.
const watcher = `mr_watch() {
	said=$(command -p tee -a /dev/fd/2 | command -p sed '/^reporter:/d' | command -p tail -c 1000);
	read -r status <"$mr_stages/$1" || status=1;
	case $status:$said in
	0:* | 141:* | 1:) return ;;
	*'roken pipe'* | *EPIPE* | *'signal 13'*) (echo) 2>/dev/null || return 0 ;;
	esac;
	echo "$1 $status" >>"$mr_stages/failed";
};`

// beforeStage and afterStage are the shell text that wraps a stage. Their format arguments are the
// stage's number, and a spare file descriptor that carries its standard output past the watcher.
const (
	beforeStage = `{ ( trap 'echo $? >|"$mr_stages/%[1]d"' EXIT; ( `
	afterStage  = ` ) ) 2>&1 >&%[2]c %[2]c>&- | mr_watch %[1]d; } %[2]c>&1 `
)

// A watchedScript is a user's script, rewritten so that its pipelines note the stages that fail.
type watchedScript struct {
	text   string
	stages []string     // as the user wrote them
	dir    *tempdir.Dir // holds the notes; nil if the script has no pipeline
}

// watchPipelines returns the script to run in place of the user's. The caller must remove it.
func watchPipelines(script string) (*watchedScript, error) {
	stages := earlyStages(script)
	if len(stages) == 0 {
		return &watchedScript{text: script}, nil
	}
	dir, err := tempdir.New(os.TempDir())
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(dir.Path)
	if err != nil {
		return nil, errors.Join(err, dir.Remove())
	}
	w := &watchedScript{dir: dir}
	spare := spareDescriptor(script)
	inserted := map[int]string{}
	for number, stage := range stages {
		w.stages = append(w.stages, strings.TrimSpace(script[stage.start:stage.end]))
		inserted[stage.start] = fmt.Sprintf(beforeStage, number)
		inserted[stage.end] = fmt.Sprintf(afterStage, number, spare)
	}
	// All that is added stays on the user's own lines, so that the shell's messages keep their line numbers.
	var text strings.Builder
	quotedPath := strings.ReplaceAll(path, "'", `'\''`)
	fmt.Fprintf(&text, "mr_stages='%s'; %s ", quotedPath, strings.ReplaceAll(watcher, "\n", " "))
	for i := range len(script) {
		text.WriteString(inserted[i])
		text.WriteByte(script[i])
	}
	w.text = text.String()
	return w, nil
}

// spareDescriptor returns a digit that the script does not seem to redirect.
func spareDescriptor(script string) rune {
	for _, digit := range "987654" {
		if !strings.Contains(script, string(digit)+">") && !strings.Contains(script, string(digit)+"<") {
			return digit
		}
	}
	return '3'
}

// failure returns the first stage that failed and its status, or "" if none did. The script must have ended.
func (w *watchedScript) failure() (stage string, status int, err error) {
	if w.dir == nil {
		return "", 0, nil
	}
	notes, err := os.ReadFile(filepath.Join(w.dir.Path, "failed"))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(w.dir.Path) // With the folder gone, no failure could have been noted.
		return "", 0, err
	}
	var number int
	if err == nil {
		_, err = fmt.Sscan(string(notes), &number, &status)
	}
	if err != nil {
		return "", 0, fmt.Errorf("a stage of a pipeline failed, and the note of which cannot be read: %w", err)
	}
	return w.stages[number], status, nil
}

func (w *watchedScript) remove() error {
	if w.dir == nil {
		return nil
	}
	return w.dir.Remove()
}
