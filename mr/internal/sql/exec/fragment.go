// Package exec runs one step of a query as a job.
//
// A step is a [Fragment] of the plan. Each map pushes its input through a chain of operators, a batch at a time. If
// the step has a shuffle, the chain ends by sending rows to the reduces, and each of those sorts its rows, hands
// them to a [Reducer], and pushes the results through a chain of its own:
//
//	map      scan, filter, probe, project, combine, send
//	reduce   sort, merge the groups, filter, project, write
//
// A shuffle's record is a block of rows for one partition, so the engine's work for each record is spread over many
// rows.
package exec

import (
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/task/job"
)

// A Fragment is one step of a query. It is plain data that names columns by their indexes, and implements job.Job.
// What JSON leaves out of it does not change the step's result, and is no part of its digest.
type Fragment struct {
	Query string // its text, for people
	// Secret stands for the values of the query's parameters, which may not be valid in JSON.
	Secret []byte
	Env    Env
	// ReadsClock says that some constants of the query may come from the time at which it started.
	ReadsClock bool `json:"-"`

	Inputs []Input
	// Reducer is nil if the step has no shuffle. IsRanged says that each reduce gets a range of keys, so that the
	// outputs follow each other in order. Otherwise keys are spread by their hash.
	Reducer  Reducer
	IsRanged bool
	KeyName  string `json:"-"` // of the shuffle's first key, for people
	// Operators take the reducer's rows or, if there is none, those of all the inputs.
	Operators []Operator
	// Result is nil if later steps read the rows.
	Result *Result

	Cautions []string
	// Memory is how many bytes each attempt's operators may use, beside the tables of joins.
	Memory int `json:"-"`
}

// An Env is a [kernel.Env] in a form that can be sent.
type Env struct {
	Zone                 string
	MonthFirst, DayFirst bool
}

// Load finds the zone.
func (e Env) Load() (kernel.Env, error) {
	zone, err := time.LoadLocation(e.Zone)
	return kernel.Env{Zone: zone, MonthFirst: e.MonthFirst, DayFirst: e.DayFirst}, err
}

// An Input is a table or an earlier step's rows, and what the maps do with them.
type Input struct {
	Scan      *table.Scan // nil for Stored
	Stored    Stored      // its Tag is also that of a table's files
	Operators []Operator
	Stream    int // of the shuffle
}

// Conditions returns those that the input's rows must meet before anything else is done with them.
func (in Input) Conditions() []*expr.Expr {
	if len(in.Operators) == 0 {
		return nil
	}
	if f, ok := in.Operators[0].(*Filter); ok {
		return f.Conditions
	}
	return nil
}

// Stored is the output of an earlier step. Each of its lines is a block of rows.
type Stored struct {
	Tag    string
	Types  []vector.Type
	Wanted []int // the columns that are read
	// Rows and Bytes are its size.
	Rows, Bytes int64 `json:"-"`
}

func (s Stored) newDecoder() *rows.Decoder { return rows.NewDecoder(s.Types, s.Wanted) }

// An Operator describes one link of a chain.
type Operator interface {
	// open returns the operator for one attempt. It passes its rows to next.
	open(t *task, next consumer) (consumer, error)
}

// A consumer takes batches, none of which is empty.
type consumer interface {
	// push may return input.ErrEnough, if it needs no more.
	push(*vector.Batch) error
	// end is called after the last batch.
	end() error
}

// A Reducer describes what a reduce does with its sorted rows.
type Reducer interface {
	layout() order.Layout
	reduce(t *task, sorted *order.Reader, next consumer) error
}

func init() {
	for _, operator := range []Operator{&Filter{}, &Project{}, &Expand{}, &Unnest{}, &Limit{}, &Top{}, &Probe{}, &KeyFilter{}} {
		gob.Register(operator)
	}
	for _, reducer := range []Reducer{&Sort{}, &Group{}, &Window{}, &Join{}} {
		gob.Register(reducer)
	}
}

// Traits implements job.Job.
func (f *Fragment) Traits() job.Traits {
	text, err := json.Marshal(f)
	if err != nil {
		panic(err) // A fragment is plain data.
	}
	_, groups := f.Reducer.(*Group)
	t := job.Traits{
		About: job.About{Name: strings.Join(strings.Fields(f.Query), " "), Kind: "query", Query: f.Query},
		Code: job.Code{
			Digest: fmt.Sprintf("%x", sha256.Sum256(append(text, f.Query...))),
			Change: "the query has changed, or the columns or types that it finds in the input",
			Sealed: true, IgnoresNames: true, IgnoresZone: true,
		},
		Input:   job.Input{SharesTasks: true, SkipsBad: true},
		Shuffle: job.Shuffle{Partitions: f.Reducer != nil && !f.IsRanged, Condenses: groups},
		Output:  job.Output{Layout: f.OutputLayout()},
	}
	if f.ReadsClock {
		t.Code.Change = "the time that the query reads has moved on, or " + t.Code.Change
	}
	t.About.SkewAdvice = skewAdvice(f.Reducer)
	for _, in := range f.Inputs {
		if in.Scan != nil {
			t.Input.Records, t.Input.Request = true, in.Scan.Request()
			t.Code.IgnoresNames = !in.Scan.UsesNames()
		}
	}
	return t
}

// OutputLayout returns the form of the step's output.
func (f *Fragment) OutputLayout() output.Layout {
	if f.Result == nil {
		return output.Layout{Format: output.ValueOnly}
	}
	return output.Layout{Format: f.Result.Format, Columns: f.Result.Names, Fields: f.Result.Fields, Table: true}
}

// Begin implements job.Job.
func (f *Fragment) Begin(a *job.Attempt) (job.Steps, error) {
	for _, caution := range f.Cautions {
		a.Caution(caution)
	}
	env, err := f.Env.Load()
	return &task{Fragment: f, attempt: a, env: env}, err
}
