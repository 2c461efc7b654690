package follow

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/run/runner"
)

// mostRemembered bounds the messages that are kept in order not to repeat them.
const mostRemembered = 1000

// mostOnScreen is how many messages stand below the answer on a terminal.
const mostOnScreen = 3

// A show passes on only what is new: an answer that differs from the last, and a message that has not been told.
// As an [io.Writer], it takes the messages of all refreshes.
type show struct {
	stdout, stderr io.Writer
	screen         *screen // nil unless stdout is a terminal

	// The latest answer waits in a file, since it may be of any size, and is not shown if its refresh fails.
	path            string
	captured, shown [sha256.Size]byte

	isFailing bool // a failure has been told, and no refresh has succeeded since
	failures  memory

	mu       sync.Mutex // protects the following, and stderr
	halfLine []byte
	notes    memory
	latest   []string // the last few messages of the current refresh
}

func newShow(stdout, stderr io.Writer, dir string) *show {
	s := &show{stdout: stdout, stderr: stderr, path: filepath.Join(dir, "answer"), failures: memory{}, notes: memory{}}
	if file, ok := stdout.(*os.File); ok && display.IsTerminal(file) && os.Getenv("TERM") != "dumb" {
		s.screen = newScreen(file)
	}
	return s
}

// A memory is a set of messages, of bounded size.
type memory map[[sha256.Size]byte]bool

// isNew adds a message, and reports whether it is the first that is the same but for what ignored matches.
func (m memory) isNew(message string, ignored *regexp.Regexp) bool {
	key := sha256.Sum256([]byte(ignored.ReplaceAllString(message, "")))
	if m[key] {
		return false
	}
	if len(m) == mostRemembered {
		clear(m)
	}
	m[key] = true
	return true
}

var (
	// counts matches what differs when a note is made again of more rows.
	counts = regexp.MustCompile(`[0-9][0-9,]*|s\b`)
	// taskNames matches what differs when the same fault is met by another task.
	taskNames = regexp.MustCompile(`\b(map|reduce|sample) [0-9]+( \(.*\))?|, bytes [0-9]+ to [0-9]+`)
)

// Write tells each line that is new.
func (s *show) Write(text []byte) (int, error) {
	const longest = 64 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	for part := range bytes.Lines(text) {
		s.halfLine = append(s.halfLine, part...)
		line, isWhole := bytes.CutSuffix(s.halfLine, []byte("\n"))
		if !isWhole && len(line) < longest {
			break
		}
		s.halfLine = nil
		if s.notes.isNew(string(line), counts) {
			s.tell(string(line))
		}
		s.latest = append(s.latest[max(len(s.latest)-mostOnScreen+1, 0):], string(line))
	}
	return len(text), nil
}

// tell writes to standard error, unless that would spoil the screen. The caller holds mu.
func (s *show) tell(message string) {
	if !s.screen.isDrawn() || !display.IsTerminal(s.stderr) {
		fmt.Fprintln(s.stderr, display.Text(message))
	}
}

// fail tells of a failure, unless it has done so since the last success.
func (s *show) fail(cause error) {
	s.isFailing = true
	if !s.failures.isNew(cause.Error(), taskNames) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	message := cause.Error() + "\nThe result stays as it is until that is put right."
	s.tell(message)
	s.screen.setFailure(message)
}

// capture lets write produce an answer, for a later call of succeed. write gets nil if no answer is wanted.
func (s *show) capture(write func(io.Writer) error) error {
	if s.stdout == nil {
		return write(nil)
	}
	s.takeLatest() // What a failed refresh has said must not stand below this one's answer.
	file, err := os.Create(s.path)
	if err != nil {
		return err
	}
	hash := sha256.New()
	err = write(display.StandIn{Writer: io.MultiWriter(file, hash), For: s.stdout})
	if err == nil {
		hash.Sum(s.captured[:0])
	}
	return errors.Join(err, file.Close())
}

// takeLatest returns the messages since its last call.
func (s *show) takeLatest() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	latest := s.latest
	s.latest = nil
	return latest
}

// succeed shows the captured answer.
func (s *show) succeed(ctx context.Context) error {
	if s.isFailing {
		s.mu.Lock()
		s.tell("the result is current again")
		s.mu.Unlock()
		s.isFailing = false
		clear(s.failures)
	}
	if s.stdout == nil || s.screen == nil && s.captured == s.shown {
		return nil
	}
	s.shown = s.captured
	answer, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer answer.Close() // only read
	if s.screen != nil {
		return s.screen.setAnswer(answer, s.takeLatest())
	}
	_, err = runner.Abandonable(ctx, func() (struct{}, error) {
		_, err := io.Copy(s.stdout, answer)
		return struct{}{}, err
	})
	return err
}

func (s *show) close() { s.screen.close() }
