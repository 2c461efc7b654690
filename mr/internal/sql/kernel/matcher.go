package kernel

import (
	"math"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A matcher finds the matches of a regular expression. It gives the answers of package regexp, but has two quicker
// ways to them. A text that lacks a literal which every match holds is refused by a substring search. And for ASCII
// text, a pattern that repeats only single characters, such as `"(GET|POST) (\S+)`, is matched by backtracking over
// whole runs of characters, without allocation. Backtracking can take exponential time, so it has a budget in
// proportion to the text, past which package regexp takes over.
type matcher struct {
	general  *regexp.Regexp
	groups   int
	required string
	first    *matchStep // nil if the pattern is not one for backtracking

	// The rest is the state of one search.
	text   string
	budget int
	slots  []int // the start and end of each group, or -1
	found  []int
}

// A matchStep is a node of a pattern. Steps form a graph without cycles, in which nil is the end of the pattern.
type matchStep struct {
	// op is OpLiteral, OpCharClass, OpAlternate, OpCapture, or an assertion such as OpBeginText.
	op   syntax.Op
	next *matchStep

	literal     string     // for OpLiteral
	class       *[256]bool // for OpCharClass, which is a run of least to most characters of the class
	least, most int
	isLazy      bool
	otherwise   *matchStep // for OpAlternate, what to try if next fails
	slot        int        // for OpCapture, where to note the position
}

// pastCaptures returns the first step from s on that is no capture, or else the last step.
func (s *matchStep) pastCaptures() *matchStep {
	for s.op == syntax.OpCapture && s.next != nil {
		s = s.next
	}
	return s
}

func newMatcher(pattern string, o regexpOptions) (*matcher, error) {
	flags := syntax.Perl
	if o.ignoresCase {
		flags |= syntax.FoldCase
	}
	if o.dotMatchesNewline {
		flags |= syntax.DotNL
	}
	tree, err := syntax.Parse(pattern, flags)
	if err != nil {
		return nil, err
	}
	if o.isWhole {
		ends := []*syntax.Regexp{{Op: syntax.OpBeginText}, tree, {Op: syntax.OpEndText}}
		tree = &syntax.Regexp{Op: syntax.OpConcat, Sub: ends}
	}
	general, err := regexp.Compile(tree.String())
	if err != nil {
		return nil, err
	}
	m := &matcher{general: general, groups: general.NumSubexp(), required: requiredLiteral(tree)}
	m.slots = make([]int, m.width())
	if first, ok := compileSteps(tree, &matchStep{op: syntax.OpCapture, slot: 1}); ok {
		m.first = first
	}
	return m, nil
}

// requiredLiteral returns a text that is part of every match. It may be empty.
func requiredLiteral(re *syntax.Regexp) (longest string) {
	switch re.Op {
	case syntax.OpLiteral:
		// U+FFFD in a pattern also matches any byte that is not UTF-8.
		if literal := string(re.Rune); re.Flags&syntax.FoldCase == 0 && !strings.Contains(literal, "\ufffd") {
			return literal
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			if literal := requiredLiteral(sub); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

// compileSteps returns the steps that match re and go on to next. It fails if re repeats more than one character.
func compileSteps(re *syntax.Regexp, next *matchStep) (first *matchStep, ok bool) {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return next, true
	case syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary:
		return &matchStep{op: re.Op, next: next}, true
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return &matchStep{op: re.Op, next: next, literal: string(re.Rune)}, true
		}
		for i := len(re.Rune) - 1; i >= 0; i-- {
			next, _ = compileRun(&syntax.Regexp{Op: re.Op, Flags: re.Flags, Rune: re.Rune[i : i+1]}, 1, 1, next)
		}
		return next, true
	case syntax.OpCapture:
		inner, ok := compileSteps(re.Sub[0], &matchStep{op: re.Op, next: next, slot: 2*re.Cap + 1})
		return &matchStep{op: re.Op, next: inner, slot: 2 * re.Cap}, ok
	case syntax.OpConcat:
		ok = true
		for i := len(re.Sub) - 1; ok && i >= 0; i-- {
			next, ok = compileSteps(re.Sub[i], next)
		}
		return next, ok
	case syntax.OpAlternate:
		first, ok = compileSteps(re.Sub[len(re.Sub)-1], next)
		for i := len(re.Sub) - 2; ok && i >= 0; i-- {
			first = &matchStep{op: re.Op, otherwise: first}
			first.next, ok = compileSteps(re.Sub[i], next)
		}
		return first, ok
	case syntax.OpQuest:
		inner, ok := compileSteps(re.Sub[0], next)
		if re.Flags&syntax.NonGreedy != 0 {
			return &matchStep{op: syntax.OpAlternate, next: next, otherwise: inner}, ok
		}
		return &matchStep{op: syntax.OpAlternate, next: inner, otherwise: next}, ok
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		least, most := re.Min, re.Max
		if re.Op != syntax.OpRepeat {
			least = int(oneIfTrue(re.Op == syntax.OpPlus))
		}
		if re.Op != syntax.OpRepeat || most < 0 {
			most = math.MaxInt
		}
		first, ok = compileRun(re.Sub[0], least, most, next)
		first.isLazy = re.Flags&syntax.NonGreedy != 0
		return first, ok
	}
	return compileRun(re, 1, 1, next)
}

// compileRun fails unless re matches exactly one character.
func compileRun(re *syntax.Regexp, least, most int, next *matchStep) (*matchStep, bool) {
	step := &matchStep{op: syntax.OpCharClass, next: next, class: new([256]bool), least: least, most: most}
	add := func(low, high rune) {
		for r := low; r <= min(high, unicode.MaxASCII); r++ {
			step.class[r] = true
		}
	}
	switch {
	case re.Op == syntax.OpAnyChar || re.Op == syntax.OpAnyCharNotNL:
		add(0, unicode.MaxASCII)
		step.class['\n'] = re.Op == syntax.OpAnyChar
	case re.Op == syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			add(re.Rune[i], re.Rune[i+1])
		}
	case re.Op == syntax.OpLiteral && len(re.Rune) == 1:
		r := re.Rune[0]
		add(r, r)
		for other := unicode.SimpleFold(r); re.Flags&syntax.FoldCase != 0 && other != r; {
			add(other, other)
			other = unicode.SimpleFold(other)
		}
	default:
		return step, false
	}
	return step, true
}

// width returns how many positions describe one match.
func (m *matcher) width() int { return 2 * (m.groups + 1) }

func (m *matcher) matches(text string) bool {
	if m.findQuickly(text, false) {
		return len(m.found) > 0
	}
	return m.general.MatchString(text)
}

// find returns the first match or all of them, one after another. Each is the start and the end of every group,
// with -1 for a group that took no part. The result is valid until the next search.
func (m *matcher) find(text string, all bool) []int {
	if m.findQuickly(text, all) {
		return m.found
	}
	if !all {
		return m.general.FindStringSubmatchIndex(text)
	}
	m.found = m.found[:0]
	for _, match := range m.general.FindAllStringSubmatchIndex(text, -1) {
		m.found = append(m.found, match...)
	}
	return m.found
}

// findQuickly sets m.found, or returns false if the search is one for package regexp.
func (m *matcher) findQuickly(text string, all bool) bool {
	m.found = m.found[:0]
	if !strings.Contains(text, m.required) {
		return true
	}
	if m.first == nil || asciiPrefix(text) < len(text) {
		return false
	}
	m.text = text
	m.budget = 32 * (len(text) + 8)
	for from, lastEnd := 0, -1; from <= len(text) && m.search(from); {
		start, end := m.slots[0], m.slots[1]
		if end > lastEnd { // An empty match right after another does not count.
			m.found = append(m.found, m.slots...)
		}
		if !all {
			break
		}
		from = max(end, start+1)
		lastEnd = end
	}
	return m.budget >= 0
}

// search sets m.slots to the first match that starts at from or later.
func (m *matcher) search(from int) bool {
	for i := range m.slots {
		m.slots[i] = -1
	}
	lead, text := m.first.pastCaptures(), m.text
	for at := from; at <= len(text) && m.budget >= 0; at++ {
		switch {
		case lead.op == syntax.OpBeginText && at > 0:
			return false
		case lead.op == syntax.OpLiteral:
			skip := strings.Index(text[at:], lead.literal)
			if skip < 0 {
				return false
			}
			at += skip
		case lead.op == syntax.OpCharClass && lead.least > 0:
			for at < len(text) && !lead.class[text[at]] {
				at++
			}
		}
		if m.matchAt(m.first, at) {
			m.slots[0] = at
			return true
		}
		// A later start within a leading run could only end the run at a place that has just failed.
		if lead.op == syntax.OpCharClass && lead.most == math.MaxInt {
			for at < len(text) && lead.class[text[at]] {
				at++
			}
		}
	}
	return false
}

// matchAt reports whether the steps from s on match at a position. If not, it leaves m.slots as they were.
func (m *matcher) matchAt(s *matchStep, at int) bool {
	text := m.text
	for ; s != nil; s = s.next {
		m.budget--
		ok := m.budget >= 0
		switch s.op {
		case syntax.OpLiteral:
			ok = ok && strings.HasPrefix(text[at:], s.literal)
			at += len(s.literal)
		case syntax.OpBeginText:
			ok = ok && at == 0
		case syntax.OpEndText:
			ok = ok && at == len(text)
		case syntax.OpWordBoundary:
			ok = ok && isWordByteAt(text, at-1) != isWordByteAt(text, at)
		case syntax.OpAlternate:
			return ok && (m.matchAt(s.next, at) || m.matchAt(s.otherwise, at))
		case syntax.OpCharClass:
			return ok && m.matchRun(s, at)
		case syntax.OpCapture:
			m.slots[s.slot] = at
			if ok && m.matchAt(s.next, at) {
				return true
			}
			m.slots[s.slot] = -1
			return false
		}
		if !ok {
			return false
		}
	}
	return true
}

func (m *matcher) matchRun(s *matchStep, at int) bool {
	run, class := m.text[at:], s.class
	run = run[:min(len(run), s.most)]
	if s.isLazy {
		for n := 0; m.budget >= 0; n++ {
			m.budget--
			if n >= s.least && m.matchAt(s.next, at+n) {
				return true
			}
			if n == len(run) || !class[run[n]] {
				break
			}
		}
		return false
	}
	n := 0
	for n < len(run) && class[run[n]] {
		n++
	}
	m.budget -= n
	following := s.next.pastCaptures().literal
	for ; n >= s.least && m.budget >= 0; n-- {
		if (following == "" || hasByteAt(m.text, at+n, following[0])) && m.matchAt(s.next, at+n) {
			return true
		}
	}
	return false
}

func isWordByteAt(text string, at int) bool {
	return 0 <= at && at < len(text) && text[at] < utf8.RuneSelf && syntax.IsWordChar(rune(text[at]))
}
