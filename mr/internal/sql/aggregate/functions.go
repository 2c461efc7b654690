package aggregate

import (
	"time"

	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/vector"
)

// A Function is one entry in the table of aggregates.
type Function struct {
	// Names, Usage and About are as in [kernel.Function].
	Names        []string
	Usage, About string
	// Takes has the kind to which each argument is converted, or kernel.Any. Optional of them may be left out.
	Takes    []vector.Kind
	Optional int
	// Constant says what the call's last argument is, if that must be a constant. It is not counted in Takes.
	Constant ConstantKind
	// Default stands for the constant in a call that has none. If it is empty, the constant must be given.
	Default string
	// Gives is the kind of the result, or kernel.Any for the type of the first argument.
	Gives vector.Kind
	// Ranks says that the result depends on the order of the last argument's values.
	Ranks bool
	// HasOrder says that the result depends on the order of the rows, which ORDER BY in the call can set.
	HasOrder bool
	// IgnoresRepeats says that DISTINCT makes no difference.
	IgnoresRepeats bool
	// WantsJSON says that the argument must be marked as a Dynamic value is.
	WantsJSON bool
	// Keeps and Merges are for EXPLAIN: what a map keeps for a group, and what a reduce does with that.
	Keeps, Merges string

	keepsNulls  bool // a row counts even if its first argument is NULL
	takesFloats bool // it needs its argument only as a float, and in no order
	// One of these two is set.
	newFolder    func(*Call, *time.Location) folder
	newCollector func(*Call, Env) (*sequence, error)
}

// A ConstantKind is a kind of constant argument.
type ConstantKind uint8

// The kinds of constant.
const (
	NoConstant ConstantKind = iota
	Fraction                // a number from 0 to 1
	Separator               // a text
)

var (
	anyValue   = []vector.Kind{kernel.Any}
	twoValues  = []vector.Kind{kernel.Any, kernel.Any}
	aNumber    = []vector.Kind{vector.Number}
	twoNumbers = []vector.Kind{vector.Number, vector.Number}
	aCondition = []vector.Kind{vector.Boolean}
)

const everyValue = "every value, since none can be spared"

// Functions is the table of aggregates, in the manual's order.
var Functions = []Function{
	{
		Names: []string{"count"}, Usage: "* or value", About: "the number of rows, or of values that are not NULL",
		Takes: anyValue, Optional: 1, Gives: vector.Number, newFolder: newCounter,
		Keeps: "a count", Merges: "add the counts",
	},
	{
		Names: []string{"count_if", "countif"}, Usage: "condition", About: "the number of rows for which it is true",
		Takes: aCondition, Gives: vector.Number, newFolder: newSummer,
		Keeps: "a count", Merges: "add the counts",
	},
	{
		Names: []string{"sum"}, Usage: "number", About: "the sum, also of intervals",
		Takes: aNumber, Gives: vector.Number, newFolder: newSummer,
		Keeps: "an exact sum", Merges: "add the sums",
	},
	{
		Names: []string{"avg", "mean"}, Usage: "number", About: "the mean, also of times and intervals",
		Takes: aNumber, Gives: vector.Number, newFolder: newAverager,
		Keeps: "an exact sum and a count", Merges: "add both, and divide",
	},
	extreme("the least value", least, anyValue, "value", "min"),
	extreme("the greatest value", greatest, anyValue, "value", "max"),
	extreme("the value in the row with the least key", least, twoValues, "value, key", "arg_min", "argmin", "min_by"),
	extreme("the value in the row with the greatest key", greatest, twoValues, "value, key",
		"arg_max", "argmax", "max_by"),
	extreme("whether it is true of all rows", least, aCondition, "condition", "bool_and"),
	extreme("whether it is true of any row", greatest, aCondition, "condition", "bool_or"),
	outermost("the first value that is not NULL", first, false, "any_value"),
	outermost("the first row's value", first, true, "first", "arbitrary"),
	outermost("the last row's value", last, true, "last"),
	{
		Names: []string{"string_agg", "group_concat", "listagg"}, Usage: "text[, 'separator']",
		About: "the texts, joined by the separator or a comma",
		Takes: []vector.Kind{vector.Text}, Constant: Separator, Default: ",", Gives: vector.Text, HasOrder: true,
		newCollector: collecting(newJoiner), Keeps: everyValue, Merges: "join them in order",
	},
	{
		Names: []string{"list", "array_agg"}, Usage: "value", About: "a list of the values, NULLs too",
		Takes: anyValue, Gives: vector.JSON, HasOrder: true, WantsJSON: true, keepsNulls: true,
		newCollector: collecting(newLister), Keeps: everyValue, Merges: "list them in order",
	},
	{
		Names: []string{"median"}, Usage: "number", About: "the middle value, or the mean of the middle two",
		Takes: aNumber, Default: "0.5", Gives: vector.Number, takesFloats: true,
		newCollector: collecting(newInterpolator), Keeps: everyValue, Merges: "select the middle one",
	},
	{
		Names: []string{"quantile_cont"}, Usage: "number, fraction",
		About: "the value at that fraction of the sorted values, between two of them if need be",
		Takes: aNumber, Constant: Fraction, Gives: vector.Number, takesFloats: true,
		newCollector: collecting(newInterpolator), Keeps: everyValue, Merges: "select the one at that fraction",
	},
	{
		Names: []string{"quantile_disc", "quantile"}, Usage: "value, fraction",
		About: "the first value that is at or past that fraction of the sorted values",
		Takes: anyValue, Constant: Fraction, Ranks: true,
		newCollector: collecting(newPicker), Keeps: everyValue, Merges: "sort them, and take the one at that fraction",
	},
	{
		Names: []string{"mode"}, Usage: "value", About: "the commonest value; of several, the least",
		Takes:        anyValue,
		newCollector: collecting(newVoter), Keeps: everyValue, Merges: "sort them, and take the longest run",
	},
	spread("the standard deviation of a sample", sampleDeviation, "stddev", "stddev_samp"),
	spread("the standard deviation of a population", populationDeviation, "stddev_pop"),
	spread("the variance of a sample", sampleVariance, "variance", "var_samp"),
	spread("the variance of a population", populationVariance, "var_pop"),
	{
		Names: []string{"corr"}, Usage: "y, x", About: "Pearson's coefficient of correlation",
		Takes: twoNumbers, Gives: vector.Number, newFolder: momentsFor(correlation),
		Keeps: "a count, and the sums of the values, their squares and their products", Merges: "add each, and combine",
	},
}

func extreme(about string, prefer preference, takes []vector.Kind, usage string, names ...string) Function {
	return Function{
		Names: names, Usage: usage, About: about, Takes: takes, Ranks: true, IgnoresRepeats: true,
		newFolder: chooserFor(prefer, false), Keeps: about, Merges: "take the " + prefer.String(),
	}
}

func outermost(about string, prefer preference, keepsNulls bool, names ...string) Function {
	return Function{
		Names: names, Usage: "value", About: about, Takes: anyValue, HasOrder: true, IgnoresRepeats: true,
		keepsNulls: keepsNulls,
		newFolder:  chooserFor(prefer, keepsNulls), Keeps: about, Merges: "take the " + prefer.String(),
	}
}

func spread(about string, result statistic, names ...string) Function {
	return Function{
		Names: names, Usage: "number", About: about, Takes: aNumber, Gives: vector.Number,
		newFolder: momentsFor(result),
		Keeps:     "a count, and the sums of the values and of their squares", Merges: "add each, and combine",
	}
}

var byName = map[string]*Function{}

func init() {
	for i := range Functions {
		for _, name := range Functions[i].Names {
			byName[name] = &Functions[i]
		}
	}
}

// Lookup returns the aggregate of a name, or nil.
func Lookup(name string) *Function { return byName[name] }
