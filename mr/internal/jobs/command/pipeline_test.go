package command

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// runWatched returns what a script prints and how it ends, with its pipelines watched or as it is.
func runWatched(t *testing.T, script string, watch bool) (outcome, failure string) {
	w := &watchedScript{text: script}
	if watch {
		var err error
		if w, err = watchPipelines(script); err != nil {
			t.Fatal(err)
		}
	}
	var stdout, stderr strings.Builder
	cmd := exec.Command("/bin/sh", "-c", w.text)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("a\nb\n"), &stdout, &stderr
	ended := cmd.Run()
	stage, status, err := w.failure()
	if err := errors.Join(err, w.remove()); err != nil {
		t.Fatal(err)
	}
	if stage != "" {
		failure = fmt.Sprintf("%s: %d", stage, status)
	}
	return fmt.Sprintf("%q %q %v", stdout.String(), stderr.String(), ended), failure
}

func TestAFailedStageIsNotedAndNothingElseChanges(t *testing.T) {
	const none = ""
	for script, want := range map[string]string{
		`cat | tr a x|sort -r`:                          none,
		`grep x | cut -f1`:                              none,
		`grep x | { echo noise >&2; cat; }`:             none,
		`yes | xargs -n1 echo | head -1`:                none,
		`{ echo reporter:status:x >&2; grep x; } | cat`: none,
		`yes | head -1`:                                 none,
		`echo "a\tb" | cat`:                             none,
		`{ echo note >&2; cat; } | cat`:                 none,
		`{ (exit 2) || true; } | cat`:                   none,
		`cat | false`:                                   none, // The shell itself tells of a last stage.
		`echo 'a|b' "c|$((1|2))" d\|e ${x:-f|g}`:        none,
		`case b in (a|b) echo x | cat;; c|d) esac`:      none,
		"cat <<'E' | cat\nit's a | b\nE\necho z":        none,
		"cat | # a | b '\n cat":                         none,
		"echo `echo a | cat` >|/dev/stdout":             none,
		`exec 9>&1; echo a >&9 | cat`:                   none,
		`{ ls /none | cat; } 2>/dev/null`:               "ls /none: 2",
		`(exit 3) | sort`:                               "(exit 3): 3",
		`cat | exit 2 | cat || true`:                    "exit 2: 2",
		`{ echo bad >&2; false; } | cat`:                "{ echo bad >&2; false; }: 1",
		`set -eu; { exit 4; } | cat; echo on`:           "{ exit 4; }: 4",
		`echo "$(exit 5 | cat)"`:                        "exit 5: 5",
		`f() { exit 6 | cat; }; f`:                      "exit 6: 6",
		`if ! exit 7 | cat; then :; fi`:                 "exit 7: 7",
		`for n in 8 0; do exit $n | cat; done`:          "exit $n: 8",
		`while read l; do exit 9; done | cat`:           "while read l; do exit 9; done: 9",
		`case a in a) exit 10;; esac | cat`:             "case a in a) exit 10;; esac: 10",
		`sh -c 'kill -TERM $$' 2>/dev/null | cat`:       "sh -c 'kill -TERM $$' 2>/dev/null: 143",

		`(echo Broken pipe >&2; exit 1) | cat >/dev/null`: "(echo Broken pipe >&2; exit 1): 1",
		`(trap '' PIPE; exec yes) | head -1`:              none,
	} {
		plain, _ := runWatched(t, script, false)
		watched, failure := runWatched(t, script, true)
		if watched != plain || failure != want {
			t.Errorf("%s\ngave %s and the failure %q\nwant %s and %q", script, watched, failure, plain, want)
		}
	}
}

func TestAScriptThatIsCutShortIsStillParsedToItsEnd(t *testing.T) {
	const script = "if a | b; then case $(c | d) in e|f) \"${g}`h`\\\" '$((1))' <<E | i\nj\nE\n;; esac; fi ) | }"
	for end := range len(script) {
		for _, stage := range earlyStages(script[:end]) {
			if stage.start >= stage.end || script[stage.end] != '|' {
				t.Errorf("%q has the stage %v", script[:end], stage)
			}
		}
	}
}
