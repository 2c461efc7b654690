package syntax

import (
	"cmp"
	"strings"

	"mapreduce/mr/internal/base/display"
)

// A windowScope holds the windows of one SELECT. Its WINDOW clause comes after the calls that use it, so their
// windows are filled in afterwards.
type windowScope struct {
	named    map[string]*Window // by name, in lower case
	pending  []windowUse
	defining bool // whether the WINDOW clause is being read
}

// A windowUse is a window that builds on a named one, as in OVER w and OVER (w ORDER BY x).
type windowUse struct {
	window *Window
	base   Name
}

// resolve completes the windows that have been read since it was last called.
func (s *windowScope) resolve() {
	for _, use := range s.pending {
		s.inherit(use)
	}
	s.pending = nil
}

func (s *windowScope) inherit(use windowUse) {
	w := use.window
	base := s.named[strings.ToLower(use.base.Text)]
	name := display.Excerpt(use.base.Text)
	switch {
	case base == nil:
		Fail(use.base.Start, "there is no window %s", name)
	case w.PartitionBy != nil:
		Fail(use.base.Start, "a window that builds on %s cannot have a PARTITION BY of its own", name)
	case w.OrderBy != nil && base.OrderBy != nil:
		Fail(use.base.Start, "the window %s has an ORDER BY already", name)
	case w.Frame != nil && base.Frame != nil:
		Fail(use.base.Start, "the window %s has a frame already", name)
	}
	w.PartitionBy = base.PartitionBy
	w.Frame = cmp.Or(w.Frame, base.Frame)
	if w.OrderBy == nil {
		w.OrderBy = base.OrderBy
	}
}

// windowClause reads WINDOW and its definitions, if they come next. Each may build on an earlier one.
func (p *parser) windowClause() {
	if p.windows.named != nil || !p.accept("window") {
		return
	}
	p.windows.named = map[string]*Window{}
	p.windows.defining = true
	p.list(func() {
		name := p.name()
		key := strings.ToLower(name.Text)
		if p.windows.named[key] != nil {
			Fail(name.Start, "the window %s is defined twice", display.Excerpt(name.Text))
		}
		p.expect("as")
		use := p.window()
		if use.base != (Name{}) {
			p.windows.inherit(use)
		}
		p.windows.named[key] = use.window
	})
	p.windows.defining = false
}

// over reads what follows OVER.
func (p *parser) over() *Window {
	if p.windows.defining {
		// Otherwise a window could contain itself.
		Fail(p.last.start, "a window function cannot stand in the definition of a window")
	}
	var use windowUse
	switch {
	case p.at("("):
		use = p.window()
	case isName(p.peek()):
		use = windowUse{window: &Window{}, base: p.name()}
	default:
		p.unexpected("a window in parentheses, or its name")
	}
	if use.base != (Name{}) {
		p.windows.pending = append(p.windows.pending, use)
	}
	return use.window
}

// windowKeywords lists the unreserved words that start a part of a window.
var windowKeywords = wordSet(`partition rows range groups`)

// window reads a window in parentheses. The base of its result is zero if it builds on no other.
func (p *parser) window() windowUse {
	p.expect("(")
	w := &Window{}
	use := windowUse{window: w}
	if isName(p.peek()) && !windowKeywords[p.peek().keyword] {
		use.base = p.name()
	}
	if p.accept("partition") {
		p.expect("by")
		w.PartitionBy = p.expressions()
	}
	w.OrderBy = p.orderBy()
	if p.at("groups") {
		Refuse(p.peek().start, "a GROUPS frame")
	}
	if p.at("rows") || p.at("range") {
		w.Frame = p.frame()
	}
	p.expect(")")
	return use
}

func (p *parser) frame() *Frame {
	t := p.next()
	frame := &Frame{IsRange: t.keyword == "range", To: Bound{Kind: CurrentRow}}
	hasEnd := p.accept("between")
	frame.From = p.bound()
	if hasEnd {
		p.expect("and")
		frame.To = p.bound()
	}
	switch {
	case frame.From.Kind == UnboundedFollowing:
		Fail(t.start, "a frame cannot start at UNBOUNDED FOLLOWING")
	case frame.To.Kind == UnboundedPreceding:
		Fail(t.start, "a frame cannot end at UNBOUNDED PRECEDING")
	case frame.From.Kind > frame.To.Kind:
		Fail(t.start, "this frame ends before it starts")
	case !p.accept("exclude", "no", "others") && p.at("exclude"):
		Refuse(p.peek().start, "EXCLUDE in a frame")
	}
	return frame
}

func (p *parser) bound() Bound {
	switch {
	case p.accept("unbounded", "preceding"):
		return Bound{Kind: UnboundedPreceding}
	case p.accept("unbounded", "following"):
		return Bound{Kind: UnboundedFollowing}
	case p.accept("current", "row"):
		return Bound{Kind: CurrentRow}
	}
	offset := p.expressionAbove(andLevel)
	if p.accept("preceding") {
		return Bound{Kind: Preceding, Offset: offset}
	}
	if !p.accept("following") {
		p.unexpected("PRECEDING or FOLLOWING")
	}
	return Bound{Kind: Following, Offset: offset}
}
