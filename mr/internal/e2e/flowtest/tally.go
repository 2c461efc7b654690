package flowtest

import (
	"fmt"
	"strconv"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/jobs/gojob"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/task/job"
)

// SideTag is the tag of a Tally's side input.
const SideTag = "side"

// Modulus keeps sums small, so that other inputs sometimes give the same output.
const Modulus = 5

// A Tally reads and writes lines of a word and a number. It multiplies each number by the weight of its input's tag,
// and adds up each word's. To each sum it adds the sum of all numbers in the side input.
type Tally struct {
	Weights map[string]int
	// OnAttempt and OnLoad, if set, are called at the start of each attempt, and when the side input is read.
	OnAttempt, OnLoad func() `json:"-"`

	side job.SideInput[int]
}

// Code returns the tally as a step takes it.
func (t *Tally) Code() flow.Code { return codeOf(t, fragment{Tally: t}) }

// Parse returns the sum of each word's numbers in a text.
func Parse(text string) map[string]int {
	sums := map[string]int{}
	for line := range strings.Lines(text) {
		word, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		sums[word] += mustAtoi(digits)
	}
	return sums
}

func mustAtoi(digits string) int {
	n, err := strconv.Atoi(digits)
	if err != nil {
		panic(err)
	}
	return n
}

// Traits implements job.Job.
func (t *Tally) Traits() job.Traits {
	lab, _ := (&steps{}).lab() // It fails only for a function that is nil.
	traits := lab.Traits()
	traits.About.Name = "tally"
	traits.Code = job.Code{Digest: fmt.Sprint(t.Weights), Sealed: true, IgnoresNames: true, IgnoresZone: true}
	return traits
}

// Begin implements job.Job.
func (t *Tally) Begin(a *job.Attempt) (job.Steps, error) {
	if t.OnAttempt != nil {
		t.OnAttempt()
	}
	offset, err := t.side.Get(a, SideTag, t.sumAll)
	if err != nil {
		return nil, err
	}
	s := &steps{weights: t.Weights, offset: offset}
	lab, err := s.lab()
	if err != nil {
		return nil, err
	}
	s.Steps, err = lab.Begin(a)
	return s, err
}

func (t *Tally) sumAll(files []input.Reader) (sum int, err error) {
	for _, file := range files {
		err := file.Contents(func(text string) {
			for _, n := range Parse(text) {
				sum += n
			}
		})
		if err != nil {
			return 0, err
		}
	}
	if t.OnLoad != nil {
		t.OnLoad()
	}
	return sum, nil
}

// steps are those of a lab job that knows the tag of the file that it is mapping.
type steps struct {
	job.Steps
	weights map[string]int
	offset  int
	tag     string
}

func (s *steps) Map(r input.Reader, sink job.Sink) error {
	s.tag = r.File.Tag
	return s.Steps.Map(r, sink)
}

func (s *steps) lab() (job.Job, error) {
	weigh := func(_, text string) (records []gojob.KeyValue) {
		for word, n := range Parse(text) {
			records = append(records, gojob.KeyValue{Key: word, Value: strconv.Itoa(n * s.weights[s.tag])})
		}
		return records
	}
	add := func(_ string, values []string) string {
		sum := s.offset
		for _, digits := range values {
			sum += mustAtoi(digits)
		}
		return strconv.Itoa(sum % Modulus)
	}
	return gojob.FromLab(weigh, add)
}
