package logline

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A program matches a regular expression at the start of a line of ASCII, by backtracking.
//
// Package regexp takes one step for each byte and each state that is alive. A log's pattern is mostly literals and
// runs such as \S+ or [^"]*, and its first guess is nearly always right, so a program takes a whole run in one step.
// Backtracking alone can take exponential time, so a program gives up after some work for each byte, and package
// regexp then decides. Both prefer the same match, so the result does not depend on which of them finds it.
type program struct {
	steps      []step
	isAnchored bool // the expression can match only at the start
}

type opcode uint8

const (
	opLiteral  opcode = iota
	opRun             // from least to most bytes of a class, as many as possible
	opLazyRun         // the same, as few as possible
	opMark            // notes where a group starts or ends
	opEither          // tries the next step, and then target
	opJump            // goes on at target
	opBoundary        // asserts a condition such as ^, $ or \b
	opDone
)

type step struct {
	op          opcode
	literal     string
	class       *[256]bool
	only        int // the one byte that is not in the class, noByte if there is none, or manyBytes
	least, most int
	target      int // a step, or for opMark an index of the places
	condition   syntax.EmptyOp
}

const noByte, manyBytes = -1, -2

// compile returns nil for an expression that only package regexp can match.
func compile(tree *syntax.Regexp) *program {
	p := &program{}
	if !p.add(tree) {
		return nil
	}
	p.steps = append(p.steps, step{op: opDone})
	p.isAnchored = p.steps[0].op == opBoundary && p.steps[0].condition == syntax.EmptyBeginText
	return p
}

var conditions = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

// emit appends a step, and returns its index.
func (p *program) emit(s step) int {
	p.steps = append(p.steps, s)
	return len(p.steps) - 1
}

// add appends the steps of an expression, and reports whether that was possible.
func (p *program) add(e *syntax.Regexp) bool {
	const mostSteps = 2000
	if len(p.steps) > mostSteps {
		return false
	}
	switch e.Op {
	case syntax.OpEmptyMatch:
	case syntax.OpLiteral:
		p.addLiteral(e)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		p.emit(runOf(e, 1, 1))
	case syntax.OpCapture:
		p.emit(step{op: opMark, target: 2 * e.Cap})
		isAdded := p.add(e.Sub[0])
		p.emit(step{op: opMark, target: 2*e.Cap + 1})
		return isAdded
	case syntax.OpConcat:
		return !slices.ContainsFunc(e.Sub, func(sub *syntax.Regexp) bool { return !p.add(sub) })
	case syntax.OpAlternate:
		return p.addAlternatives(e.Sub)
	case syntax.OpQuest:
		return p.addRepeat(e, 0, 1)
	case syntax.OpStar:
		return p.addRepeat(e, 0, -1)
	case syntax.OpPlus:
		return p.addRepeat(e, 1, -1)
	case syntax.OpRepeat:
		return p.addRepeat(e, e.Min, e.Max)
	default:
		p.emit(step{op: opBoundary, condition: conditions[e.Op]})
		return conditions[e.Op] != 0
	}
	return true
}

func (p *program) addLiteral(e *syntax.Regexp) {
	if e.Flags&syntax.FoldCase == 0 {
		p.emit(step{op: opLiteral, literal: string(e.Rune)})
		return
	}
	for _, r := range e.Rune {
		p.emit(runOf(&syntax.Regexp{Op: syntax.OpLiteral, Flags: e.Flags, Rune: []rune{r}}, 1, 1))
	}
}

func (p *program) addAlternatives(choices []*syntax.Regexp) bool {
	if len(choices) == 1 {
		return p.add(choices[0])
	}
	either := p.emit(step{op: opEither})
	isAdded := p.add(choices[0])
	jump := p.emit(step{op: opJump})
	p.steps[either].target = len(p.steps)
	isAdded = isAdded && p.addAlternatives(choices[1:])
	p.steps[jump].target = len(p.steps)
	return isAdded
}

// addRepeat adds a repetition. most is -1 if there is no limit.
func (p *program) addRepeat(e *syntax.Regexp, least, most int) bool {
	body, isLazy := e.Sub[0], e.Flags&syntax.NonGreedy != 0
	if isOneCharacter(body) {
		run := runOf(body, least, most)
		if isLazy {
			run.op = opLazyRun
		}
		p.emit(run)
		return true
	}
	if isLazy || most != 1 && mayBeEmpty(body) { // Engines differ on how often nothing repeats.
		return false
	}
	for range least {
		if !p.add(body) {
			return false
		}
	}
	var exits []int
	for i := least; i < most || most < 0 && i == least; i++ {
		exits = append(exits, p.emit(step{op: opEither}))
		if !p.add(body) {
			return false
		}
	}
	if most < 0 {
		p.emit(step{op: opJump, target: exits[0]})
	}
	for _, exit := range exits {
		p.steps[exit].target = len(p.steps)
	}
	return true
}

func isOneCharacter(e *syntax.Regexp) bool {
	return e.Op == syntax.OpCharClass || e.Op == syntax.OpAnyChar || e.Op == syntax.OpAnyCharNotNL ||
		e.Op == syntax.OpLiteral && len(e.Rune) == 1
}

// mayBeEmpty is false only for an expression that cannot match the empty text.
func mayBeEmpty(e *syntax.Regexp) bool {
	switch e.Op {
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return slices.ContainsFunc(e.Sub, mayBeEmpty)
	case syntax.OpRepeat:
		return e.Min == 0 || mayBeEmpty(e.Sub[0])
	case syntax.OpConcat:
		return !slices.ContainsFunc(e.Sub, func(sub *syntax.Regexp) bool { return !mayBeEmpty(sub) })
	}
	return e.Op != syntax.OpLiteral && !isOneCharacter(e)
}

// runOf returns the step that repeats an expression of one character.
func runOf(e *syntax.Regexp, least, most int) step {
	const endless = 1 << 30
	run := step{op: opRun, class: new([256]bool), only: noByte, least: least, most: most}
	if most < 0 {
		run.most = endless
	}
	for c := range rune(utf8.RuneSelf) {
		run.class[c] = hasCharacter(e, c)
		switch {
		case run.class[c] || c == '\n': // No line has an LF.
		case run.only == noByte:
			run.only = int(c)
		default:
			run.only = manyBytes
		}
	}
	return run
}

func hasCharacter(e *syntax.Regexp, c rune) bool {
	switch e.Op {
	case syntax.OpLiteral:
		for r := unicode.SimpleFold(c); e.Flags&syntax.FoldCase != 0 && r != c; r = unicode.SimpleFold(r) {
			if r == e.Rune[0] {
				return true
			}
		}
		return c == e.Rune[0]
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(e.Rune, 2) {
			if bounds[0] <= c && c <= bounds[1] {
				return true
			}
		}
		return false
	}
	return true
}

// An attempt is one line being matched.
type attempt struct {
	steps  []step
	line   string
	places []int
	budget int // the work that is left; it is negative once the attempt has given up
}

// match fills the places of the groups in a line that has no LF. If isSure is false, package regexp must decide.
func (p *program) match(line string, places []int) (matches, isSure bool) {
	const longest = 16 << 10 // This bounds the depth of the recursion.
	if len(line) > longest || !isASCII(line) {
		return false, false
	}
	for i := range places {
		places[i] = -1
	}
	places[0] = 0
	a := attempt{p.steps, line, places, 16*len(line) + 4*len(p.steps)}
	matches = a.from(0, 0)
	return matches, a.budget >= 0 && (matches || p.isAnchored)
}

func isASCII(text string) bool {
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		all |= uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
			uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
	}
	for i := range len(text) {
		all |= uint64(text[i])
	}
	return all&0x8080808080808080 == 0
}

// from reports whether the steps from an index on match at a place in the line. If not, it leaves the places of the
// groups as they were.
func (a *attempt) from(index, pos int) bool {
	line := a.line
	for ; a.budget >= 0; index++ {
		a.budget--
		switch s := &a.steps[index]; s.op {
		case opLiteral:
			if !startsWith(line[pos:], s.literal) {
				return false
			}
			pos += len(s.literal)
		case opRun:
			end := s.runEnd(line, pos)
			a.budget -= end - pos
			for ; end > pos+s.least; end-- {
				if a.from(index+1, end) {
					return true
				}
			}
			if end < pos+s.least {
				return false
			}
			pos = end
		case opLazyRun:
			return a.lazily(index, pos)
		case opMark:
			earlier := a.places[s.target]
			a.places[s.target] = pos
			if a.from(index+1, pos) {
				return true
			}
			a.places[s.target] = earlier
			return false
		case opEither:
			if a.from(index+1, pos) {
				return true
			}
			index = s.target - 1
		case opJump:
			index = s.target - 1
		case opBoundary:
			if conditionsAt(line, pos)&s.condition == 0 {
				return false
			}
		case opDone:
			a.places[1] = pos
			return true
		}
	}
	return false
}

// startsWith is strings.HasPrefix for a prefix that is not empty, and is mostly one byte.
func startsWith(text, prefix string) bool {
	return len(text) >= len(prefix) && text[0] == prefix[0] && (len(prefix) == 1 || text[:len(prefix)] == prefix)
}

func (a *attempt) lazily(index, start int) bool {
	s := &a.steps[index]
	for pos := start; a.budget >= 0; pos++ {
		a.budget--
		if pos-start >= s.least && a.from(index+1, pos) {
			return true
		}
		if pos-start == s.most || pos == len(a.line) || !s.class[a.line[pos]] {
			break
		}
	}
	return false
}

// runEnd returns the end of the longest run that starts at pos.
func (s *step) runEnd(line string, pos int) int {
	line = line[:min(len(line), pos+s.most)]
	if s.only == manyBytes {
		class := s.class
		for pos < len(line) && class[line[pos]] {
			pos++
		}
		return pos
	}
	if s.only != noByte {
		if distance := strings.IndexByte(line[pos:], byte(s.only)); distance >= 0 {
			return pos + distance
		}
	}
	return len(line)
}

func conditionsAt(line string, pos int) syntax.EmptyOp {
	before, after := rune(-1), rune(-1)
	if pos > 0 {
		before = rune(line[pos-1])
	}
	if pos < len(line) {
		after = rune(line[pos])
	}
	return syntax.EmptyOpContext(before, after)
}
