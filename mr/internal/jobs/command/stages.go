package command

import (
	"slices"
	"strings"
)

// A span is a part of a script, by its offsets.
type span struct{ start, end int }

// earlyStages finds each stage of each pipeline in a script, except the last stage of each.
// In `a | { b | c; } | d`, those are a, b and the part in braces. It does not look into
// backquotes, here-documents or quoted words, nor check the syntax: the shell will.
func earlyStages(script string) []span {
	p := &stageParser{script: script}
	for p.commands() != "" {
	}
	return p.stages
}

// A stageParser knows just enough of the POSIX shell's grammar to tell where a command starts and ends.
type stageParser struct {
	script   string
	pos      int
	stages   []span
	hereEnds []string // the lines that end the here-documents which start after this line
}

var (
	openers    = strings.Fields("{ if while until for")
	closers    = strings.Fields("} fi done esac")
	connectors = strings.Fields("then elif else do !")
	separators = []string{";", "&", "&&", "||", "\n"}
	operators  = append(strings.Fields("<<- && || ;; << >> <& >& <> >| ; & | ( ) < >"), "\n") // longest first
)

// commands reads up to the token that closes a list of commands, and returns that token, or "" at the end.
func (p *stageParser) commands() (closer string) {
	const none = -1
	start, mayBeKeyword := none, true
	for {
		token, at := p.next()
		isKeyword := func(keywords ...string) bool { return mayBeKeyword && slices.Contains(keywords, token) }
		if token == "" || token == ")" || token == ";;" || isKeyword(closers...) {
			return token
		}
		if token == "|" && start != none {
			p.stages = append(p.stages, span{start, at})
		}
		if token == "|" || slices.Contains(separators, token) || isKeyword(connectors...) {
			start, mayBeKeyword = none, true
			continue
		}
		if start == none {
			start = at
		}
		switch {
		case token == "(" || isKeyword(openers...):
			p.commands()
			mayBeKeyword = true
		case isKeyword("case"):
			p.branches()
		case isKeyword("[["): // Where sh is bash, a bar in such a test is part of a pattern.
			p.skipTo("]]")
		case token == "<<" || token == "<<-":
			end, _ := p.next()
			p.hereEnds = append(p.hereEnds, strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(end))
		default:
			mayBeKeyword = false
		}
	}
}

// branches reads the rest of a case command, in whose patterns a bar means "or".
func (p *stageParser) branches() {
	for p.skipTo(")", "esac") == ")" && p.commands() == ";;" {
	}
}

// skipTo reads up to the first of the wanted tokens, and returns it, or "" at the end.
func (p *stageParser) skipTo(wanted ...string) string {
	for {
		token, _ := p.next()
		if token == "" || slices.Contains(wanted, token) {
			return token
		}
	}
}

// next returns the next operator or word with its offset, or "" at the end.
func (p *stageParser) next() (token string, at int) {
	for p.take(" ") || p.take("\t") || p.take("\\\n") {
	}
	if p.take("#") {
		p.skipBefore('\n')
	}
	at = p.pos
	for _, operator := range operators {
		if p.take(operator) {
			if operator == "\n" {
				p.skipHereDocuments()
			}
			return operator, at
		}
	}
	p.text(" \t\n;&|()<>", false)
	return p.script[at:p.pos], at
}

// text moves to the first byte in ends that is not escaped, quoted or within an expansion.
func (p *stageParser) text(ends string, inDoubleQuotes bool) {
	within := func(end string, inDoubleQuotes bool) {
		p.text(end, inDoubleQuotes)
		p.take(end)
	}
	for p.pos < len(p.script) && strings.IndexByte(ends, p.script[p.pos]) < 0 {
		switch {
		case p.take(`\`):
			p.pos = min(p.pos+1, len(p.script))
		case !inDoubleQuotes && p.take("'"):
			p.skipBefore('\'')
			p.take("'")
		case p.take(`"`):
			within(`"`, true)
		case p.take("`"):
			within("`", false)
		case p.take("${"):
			within("}", inDoubleQuotes)
		case p.take("$(("):
			p.skipArithmetic()
		case p.take("$("):
			p.commands()
		default:
			p.pos++
		}
	}
}

func (p *stageParser) skipArithmetic() {
	for depth := 2; depth > 0 && p.pos < len(p.script); p.pos++ {
		switch p.script[p.pos] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
}

func (p *stageParser) skipHereDocuments() {
	for len(p.hereEnds) > 0 && p.pos < len(p.script) {
		start := p.pos
		p.skipBefore('\n')
		if strings.TrimLeft(p.script[start:p.pos], "\t") == p.hereEnds[0] {
			p.hereEnds = p.hereEnds[1:]
		}
		p.take("\n")
	}
}

func (p *stageParser) skipBefore(end byte) {
	for p.pos < len(p.script) && p.script[p.pos] != end {
		p.pos++
	}
}

// take moves past text if it comes next, and reports whether it did.
func (p *stageParser) take(text string) bool {
	found := strings.HasPrefix(p.script[p.pos:], text)
	if found {
		p.pos += len(text)
	}
	return found
}
