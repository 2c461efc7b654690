package sql

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/task"
)

// answer returns what a query prints. A tight run has tiny splits and the least memory, so that everything is merged and spilled.
func answer(text string, inputs []string, tight bool, change func(*Config)) (string, error) {
	var out strings.Builder
	c := Config{Text: text, Memory: 8 << 20, Stdout: &out}
	c.Job.Inputs, c.Job.Console, c.Job.Reduces, c.Workers = inputs, status.NewConsole(io.Discard, true), 1, 2
	c.Coordinator = coordinator.Config{Policy: coordinator.DefaultPolicy, Console: c.Job.Console}
	if tight {
		c.Memory, c.Job.Options = shuffle.MinMemory, plan.Options{Options: task.Options{Reduces: 3}, Split: 7}
	}
	change(&c)
	err := Run(context.Background(), c)
	return out.String(), err
}

// TestLogic runs the files in testdata. Each is sections, which start with a line of "--" and a word:
//
//	-- table NAME...   a file's text; the queries after it read these files, until a table follows a query
//	-- query [jsonl|skip-bad]
//	-- answer          all that the query prints, or
//	-- error           lines that its error must contain
func TestLogic(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no logic tests were found")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Chdir(t.TempDir())
			runSections(t, strings.Split("\n"+string(text), "\n-- ")[1:])
		})
	}
}

func runSections(t *testing.T, sections []string) {
	var inputs []string
	var query, option, last string
	for _, section := range sections {
		heading, body, _ := strings.Cut(section, "\n")
		kind, operand, _ := strings.Cut(heading, " ")
		if body = strings.TrimRight(body, "\n"); body != "" {
			body += "\n"
		}
		switch kind {
		case "table":
			if last != kind {
				inputs = nil
			}
			if inputs = append(inputs, operand); os.WriteFile(operand, []byte(body), 0o600) != nil {
				t.Fatal("cannot write", operand)
			}
		case "query":
			query, option = body, operand
		default:
			for _, tight := range []bool{false, true} {
				got, err := answer(query, inputs, tight, func(c *Config) {
					if option == "skip-bad" {
						c.Job.SkipBad = 5
					} else {
						c.Job.Format = output.Format(option)
					}
				})
				if kind == "answer" && (err != nil || got != body) {
					t.Errorf("%s(tight: %v) gave %v\n%s\nwant\n%s", query, tight, err, got, body)
				}
				for line := range strings.Lines(body) {
					if kind == "error" && (err == nil || got != "" || !strings.Contains(err.Error()+"\n", line)) {
						t.Errorf("%s(tight: %v) gave %q and the error\n%v\nwhich lacks a line that ends\n%s", query, tight, got, err, line)
					}
				}
			}
		}
		last = kind
	}
}
