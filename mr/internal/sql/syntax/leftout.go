package syntax

// Refuse is [Fail] for a part of SQL that is not supported.
func Refuse(offset int, what string) {
	if instead := alternatives[what]; instead != "" {
		Fail(offset, "%s is not supported; %s", what, instead)
	}
	Fail(offset, "%s is not supported", what)
}

// alternatives says what to do in place of some parts of SQL that are not supported.
var alternatives = map[string]string{
	"COPY":         "to save a result, give the query alone, with -o FILE",
	"AT TIME ZONE": "-tz sets the zone of days and hours, and read(FILE, tz=ZONE) that of a table's times",
}

// otherStatements lists the first words of the statements that are not queries.
var otherStatements = wordSet(`alter analyze attach begin call checkpoint comment commit copy create deallocate delete
	detach drop execute export import insert install load merge pivot pragma prepare reset rollback set show truncate
	unpivot update use vacuum`)

// lambdaFunctions lists the functions that take a lambda. Their names are the only sure sign of one, since x -> y
// also looks into JSON.
var lambdaFunctions = wordSet(`apply array_apply array_filter array_reduce array_transform filter list_apply
	list_filter list_reduce list_transform reduce`)

// otherOperators lists the symbols of the operators that are not supported.
var otherOperators = wordSet(`& | << >> && ^@ @> <@ @ ~~ !~~ ~* !`)

// leftOutPhrases holds the keywords that start each unsupported clause, and what a message calls it.
var leftOutPhrases = []struct {
	keywords []string
	what     string
}{
	{[]string{"asof"}, "an ASOF join"},
	{[]string{"natural"}, "a NATURAL join"},
	{[]string{"positional"}, "a POSITIONAL join"},
	{[]string{"pivot"}, "PIVOT"},
	{[]string{"unpivot"}, "UNPIVOT"},
	{[]string{"tablesample"}, "TABLESAMPLE"},
	{[]string{"using", "sample"}, "USING SAMPLE"},
	{[]string{"with", "ordinality"}, "WITH ORDINALITY"},
	{[]string{"with", "ties"}, "WITH TIES"},
	{[]string{"with", "rollup"}, "WITH ROLLUP"},
	{[]string{"at", "time", "zone"}, "AT TIME ZONE"},
	{[]string{"ignore", "nulls"}, "IGNORE NULLS"},
	{[]string{"similar", "to"}, "SIMILAR TO"},
	{[]string{"glob"}, "GLOB"},
	{[]string{"collate"}, "COLLATE"},
	{[]string{"into"}, "SELECT INTO"},
	{[]string{"{"}, "a struct literal"},
	{[]string{":="}, "a named argument"},
	{[]string{"=>"}, "a named argument"},
}

// refuseLeftOut fails if the next tokens start a part of SQL that is not supported. It is called only where they
// cannot be a name.
func (p *parser) refuseLeftOut() {
	t := p.peek()
	if otherOperators[t.keyword] {
		Refuse(t.start, "the operator "+t.text)
	}
	for _, phrase := range leftOutPhrases {
		if p.at(phrase.keywords...) {
			Refuse(t.start, phrase.what)
		}
	}
}
