package sql

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A generator makes the random choices of one test.
type generator struct{ *rand.Rand }

func newGenerator(seed int, stream uint64) generator {
	return generator{rand.New(rand.NewPCG(uint64(seed), stream))}
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }
func (g generator) oneIn(n int) bool              { return g.IntN(n) == 0 }

// A grammar has the choices for each placeholder, such as <int>.
//
// In its file, a line such as [int] starts a rule, and " ; " or a new line separates the choices. The rule [int leaf]
// takes the place of [int] at the greatest depth, and now and then before that.
type grammar map[string][]string

func loadGrammar(t testing.TB, name string) grammar {
	text, err := os.ReadFile("testdata/grammar/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	rules, rule := grammar{}, ""
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if heading := ruleHeading.FindStringSubmatch(line); heading != nil {
			rule = heading[1]
		} else if line != "" && line[0] != '#' {
			rules[rule] = append(rules[rule], strings.Split(line, " ; ")...)
		}
	}
	return rules
}

var (
	ruleHeading = regexp.MustCompile(`^\[([a-z ]+)\]$`)
	placeholder = regexp.MustCompile(`<[a-z][a-z ]*>`)
)

// expand fills in the placeholders of a pattern. fill gives the text for one that has no rule.
func (rules grammar) expand(g generator, pattern string, depth int, fill func(name string) string) string {
	return placeholder.ReplaceAllStringFunc(pattern, func(found string) string {
		name := found[1 : len(found)-1]
		choices, leaves := rules[name], rules[name+" leaf"]
		switch {
		case choices == nil:
			return fill(name)
		case leaves == nil:
			return rules.expand(g, g.pick(choices...), depth, fill)
		case depth <= 0 || g.oneIn(4):
			return rules.expand(g, g.pick(leaves...), 0, fill)
		}
		return rules.expand(g, g.pick(choices...), depth-1, fill)
	})
}
