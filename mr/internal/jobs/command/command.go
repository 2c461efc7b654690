// Package command runs shell commands as a job, by the rules of Hadoop Streaming.
package command

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/jobs/hadoop"
	"mapreduce/mr/internal/task/job"
)

const pipeBlock = 64 << 10

// Commands is a [job.Job].
type Commands struct {
	Mapper, Combiner, Reducer string // only Mapper is required
	// Pipefail runs the commands under bash's pipefail, so that any stage's failure fails its command.
	Pipefail bool

	// Inspect sets the fields below.
	Digest  string
	Checked []job.Stamp // the files that went into Digest
	Watched []job.Stamp // those of them that are code, and so may not change while the job runs
}

// Traits implements Job.
func (c *Commands) Traits() job.Traits {
	advice := "A finer key would spread the work."
	if c.Combiner == "" {
		advice = "A -combiner or a finer key would spread the work."
	}
	reduces := c.Reducer != ""
	return job.Traits{
		About: job.About{
			Name: c.Mapper, PublicName: WithoutArguments(c.Mapper), Kind: "command", SkewAdvice: advice, Opaque: true,
		},
		Code:    job.Code{Digest: c.Digest, Files: c.Checked},
		Input:   job.Input{SeesCuts: true, ParamsAreVariables: true},
		Shuffle: job.Shuffle{Combines: c.Combiner != "", Reduces: reduces, KeepsKeys: !reduces},
		Output:  job.Output{Layout: output.Layout{Format: output.TSV, TabsInKeys: true}, Prints: reduces},
	}
}

// steps are the commands as one attempt runs them.
type steps struct {
	*Commands
	attempt *job.Attempt
	keys    *hadoop.Keys
}

// Begin implements Job.
func (c *Commands) Begin(a *job.Attempt) (job.Steps, error) {
	keys, err := hadoop.ParseKeys(a.Defines)
	return steps{c, a, keys}, err
}

func (s steps) Rules() shuffle.Rules {
	if s.keys.Partitions() {
		return shuffle.Rules{Partition: s.keys.Partition, GroupOf: s.keys.Group}
	}
	return shuffle.Rules{}
}

func (s steps) Direct(out *output.Writer) job.Sink {
	return job.Sink{String: func(key, value string) { out.WriteOrdered(key, s.keys.AsPrinted(key), value) }}
}

func (s steps) NameKey(key string) string {
	if !s.keys.Partitions() {
		key = s.keys.AsPrinted(key)
	}
	return display.Excerpt(key)
}

// Map runs one process for the piece.
func (s steps) Map(in input.Reader, sink job.Sink) error {
	c, a := s.Commands, s.attempt
	name := in.File.Name
	a.Position = input.Split{in.Piece}.String
	p := process{job: c, role: "mapper", command: c.Mapper, attempt: a, env: []string{
		"mapreduce_map_input_file=" + name, "map_input_file=" + name,
		"mapreduce_map_input_start=" + strconv.FormatInt(max(in.Start, 0), 10),
		"mapreduce_map_input_length=" + strconv.FormatInt(in.End-in.Start, 10),
	}}
	err := p.run(func(stdin io.StringWriter) error {
		return in.Blocks(func(b input.Block) error {
			text := in.Ends.Normalize(b.Text)
			a.RecordsIn += int64(strings.Count(text, "\n"))
			_, err := stdin.WriteString(text)
			return err
		})
	}, func(stdout io.Reader) error { return readPairs(a, s.keys, stdout, sink) })
	// A filter such as grep may fail on a sample only because nothing in it matched.
	exit, failed := errors.AsType[*exitError](err)
	excused := failed && a.Sample && (exit.state == nil || exit.state.Exited())
	if err == nil || excused {
		a.Position = nil
		return nil
	}
	return err
}

func (s steps) Recombine(in *shuffle.Stream, sink job.Sink) error {
	c, a := s.Commands, s.attempt
	p := process{job: c, role: "combiner", command: c.Combiner, attempt: a}
	return p.run(
		func(stdin io.StringWriter) error { return s.writePairs(in, stdin) },
		func(stdout io.Reader) error { return readPairs(a, s.keys.ForCombiner(), stdout, sink) })
}

// Reduce runs the reducer. For an empty partition it still runs it but drops what it prints, as Hadoop
// does, because many reducers print their last key after their loop even if they never saw one.
func (s steps) Reduce(in *shuffle.Stream, out *output.Writer) error {
	c, a := s.Commands, s.attempt
	if c.Reducer == "" && !s.keys.Reorders() {
		return out.Copy(in)
	}
	if c.Reducer == "" {
		for !out.Full() && in.NextKey() {
			for value, ok := in.NextValue(); ok; value, ok = in.NextValue() {
				out.WriteOrdered(in.Key(), s.keys.AsPrinted(in.Key()), value)
			}
		}
		return in.Err()
	}
	p := process{job: c, role: "reducer", command: c.Reducer, attempt: a}
	return p.run(func(stdin io.StringWriter) error { return s.writePairs(in, stdin) }, func(stdout io.Reader) error {
		buf := make([]byte, pipeBlock)
		for {
			n, err := stdout.Read(buf)
			if err == io.EOF {
				return nil
			}
			if !a.Idle {
				out.Print(string(buf[:n]))
			}
			if err := errors.Join(err, a.Meter.Step()); err != nil {
				return err
			}
		}
	})
}

// readPairs splits each line that a command prints into a key and a value, and gives them to the sink.
func readPairs(a *job.Attempt, keys *hadoop.Keys, stdout io.Reader, sink job.Sink) error {
	blocks := a.Ends.NewReader(stdout, 2*pipeBlock, lines.MaxLength)
	for {
		block, err := blocks.Next()
		if err == io.EOF {
			return nil
		}
		for _, line := range a.Ends.All(block) {
			sink.String(keys.Cut(line))
		}
		sink.EndBlock()
		if err := errors.Join(err, a.Meter.Step()); err != nil {
			return err
		}
	}
}

// writePairs writes each record of the stream to a command, as a key, a tab and a value.
func (s steps) writePairs(in *shuffle.Stream, stdin io.StringWriter) error {
	buf := make([]byte, 0, 2*pipeBlock)
	flush := func() {
		_, err := stdin.WriteString(string(buf))
		in.Fail(err)
		buf = buf[:0]
	}
	for in.NextKey() {
		key := s.keys.AsPrinted(in.Key())
		for value, ok := in.NextValue(); ok; value, ok = in.NextValue() {
			buf = append(append(append(append(buf, key...), '\t'), value...), '\n')
			if len(buf) >= pipeBlock {
				flush()
			}
		}
	}
	if in.Err() == nil {
		flush()
	}
	return in.Err()
}

// report applies a reporter:status or reporter:counter line of standard error, and returns whether it was one.
func report(a *job.Attempt, line string) bool {
	if note, ok := strings.CutPrefix(line, "reporter:status:"); ok {
		a.Meter.SetNote(display.Line(note[:min(len(note), 200)]))
		return true
	}
	counter, ok := strings.CutPrefix(line, "reporter:counter:")
	if !ok {
		return false
	}
	if fields := strings.Split(counter, ","); len(fields) == 3 {
		if delta, err := strconv.ParseInt(strings.TrimSpace(fields[2]), 10, 64); err == nil {
			a.Count(fields[0]+"."+fields[1], delta)
			return true
		}
	}
	a.Count("reporter.malformed", 1)
	return false
}
