package table

import (
	"math/bits"
	"strings"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// evidence is the kinds of value that a column has shown. That of several rows is the OR of each one's, so it does
// not depend on their order.
type evidence uint16

const (
	isPresent evidence = 1 << iota // some record has the field, if only as null
	hasString                      // a JSON string, whatever it spells
	hasNullWord
	hasNumber
	hasAmbiguousNumber // as 1.200 is, where either mark may be the decimal one
	hasTime
	hasClock
	onlyDayFirst
	onlyMonthFirst
	eitherOrder
	hasBoolean
	hasJSON
	hasText

	anyKind = hasNumber | hasTime | hasBoolean | hasJSON | hasText
)

// A Style is what the flags and the files' layouts say about how a table's values are written.
type Style struct {
	Notation             number.Notation
	MonthFirst, DayFirst bool   // from -dates
	Zone                 string `json:",omitempty"` // as in vector.Type
}

// isSettled reports whether a column is text whatever its other rows hold.
func (e evidence) isSettled() bool { return e&hasText != 0 || bits.OnesCount16(uint16(e&anyKind)) > 1 }

// typeOf returns the narrowest type that fits all the values.
func (s Style) typeOf(e evidence) vector.Type {
	t := vector.Type{Kind: vector.Text, Field: true, Notation: s.Notation}
	if kinds := e & anyKind; kinds != hasNumber && kinds != hasBoolean && kinds != hasJSON && kinds != 0 {
		t.Zone = s.Zone
	}
	switch kinds := e & anyKind; {
	case kinds == hasNumber && e&hasAmbiguousNumber != 0:
		t.Ambiguous = true
	case kinds == hasNumber:
		t.Kind, t.Quoted = vector.Number, e&hasString != 0
	case kinds == hasTime:
		return s.timeType(e, t)
	case e&hasNullWord != 0:
	case kinds == hasBoolean:
		t.Kind, t.Quoted = vector.Boolean, e&hasString != 0
	case kinds == hasJSON:
		t.Kind = vector.JSON
	case kinds == 0:
		t.Kind = vector.Null
	}
	return t
}

func (s Style) timeType(e evidence, text vector.Type) vector.Type {
	t := vector.Type{Kind: vector.Date, Field: true}
	t.MonthFirst = s.MonthFirst || e&onlyMonthFirst != 0
	t.DayFirst = s.DayFirst || e&onlyDayFirst != 0
	if t.MonthFirst == t.DayFirst && (t.DayFirst || e&eitherOrder != 0) {
		text.Ambiguous = !t.DayFirst
		return text
	}
	if e&hasClock != 0 {
		t.Kind, t.Zone = vector.Timestamp, s.Zone
	}
	return t
}

// leastEvidence returns the least evidence that gives a type.
func leastEvidence(t vector.Type) evidence {
	e := [...]evidence{
		vector.Boolean: hasBoolean, vector.Number: hasNumber, vector.Date: hasTime,
		vector.Timestamp: hasTime | hasClock, vector.JSON: hasJSON, vector.Text: hasText,
	}[t.Kind]
	switch {
	case t.Quoted:
		e |= hasString
	case t.MonthFirst:
		e |= onlyMonthFirst
	case t.DayFirst:
		e |= onlyDayFirst
	}
	return e | isPresent
}

// evidenceOf returns what one cell of a file shows.
func evidenceOf(text string, kind record.Kind, layout *record.Layout, tellsStrings bool) evidence {
	switch {
	case kind == record.Missing:
		return 0
	case text == "" && kind != record.String:
		return isPresent
	case kind == record.Literal && (text[0] == '{' || text[0] == '['):
		return isPresent | hasJSON
	case kind != record.String || !tellsStrings:
		return isPresent | classify(text, layout.NotationOf(kind))
	}
	if e := classify(text, layout.Notation); e != hasJSON {
		return isPresent | hasString | e
	}
	return isPresent | hasString | hasText
}

func classify(text string, notation number.Notation) evidence {
	switch {
	case text == "":
		return hasText
	case plainNumbers([]string{text}, notation) == 1:
		return hasNumber
	case vector.IsNullWord(text):
		return hasNullWord
	}
	if shape := datetime.ShapeOf(text); shape != 0 {
		return timeEvidence(shape)
	}
	if numeral, err := notation.Parse(text); err == number.ErrAmbiguous {
		return hasNumber | hasAmbiguousNumber
	} else if err == nil && isQuantity(text, numeral, notation) {
		return hasNumber
	}
	if _, err := record.ParseBool(text); err == nil {
		return hasBoolean
	}
	if (text[0] == '{' || text[0] == '[') && kernel.IsValidJSON(text) {
		return hasJSON
	}
	return hasText
}

func timeEvidence(shape datetime.Shape) evidence {
	e := hasTime
	for _, pair := range [...]struct {
		shape    datetime.Shape
		evidence evidence
	}{
		{datetime.HasClock, hasClock}, {datetime.OnlyDayFirst, onlyDayFirst},
		{datetime.OnlyMonthFirst, onlyMonthFirst}, {datetime.EitherOrder, eitherOrder},
	} {
		if shape&pair.shape != 0 {
			e |= pair.evidence
		}
	}
	return e
}

// isQuantity is false for a number that is really a code: one with a leading zero, one that is too long to compute
// with, or a telephone number.
func isQuantity(text string, n number.Numeral, notation number.Notation) bool {
	const shortestTelephoneNumber = 8
	if len(n.Whole) > 1 && n.Whole[0] == '0' {
		return false
	}
	if len(n.Whole) >= shortestTelephoneNumber && n.Fraction == "" && strings.HasPrefix(text, "+") {
		return false
	}
	_, err := value.Parse(text, notation)
	return err == nil
}

// leadingBytes has, for each length, the masks that keep so many bytes of two words.
var leadingBytes = func() (masks [17][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// plainNumbers returns how many texts at the start of a list are the usual number: up to 16 bytes of digits with no
// leading zero, and perhaps a point, after any minus. It looks at eight bytes at once, and so does not branch on
// the length.
func plainNumbers(texts []string, notation number.Notation) int {
	const ones = 0x0101010101010101
	// point is what a byte that is no digit must be. No such byte is 0.
	var point uint64
	if notation == number.Point {
		point = '.' ^ '0'
	}
	for i, text := range texts {
		if len(text) > 1 && text[0] == '-' {
			text = text[1:]
		}
		if uint(len(text)-1) >= 16 || !sys.CanLoad16(text) {
			return i
		}
		lo, hi := sys.Load16(text)
		// Most numbers are short integers, whose digits are tested at less cost.
		short := (lo ^ '0'*ones) << ((64 - 8*len(text)) & 63)
		if len(text) <= 8 && number.AreDigits(short) {
			if uint8(lo) == '0' && len(text) > 1 {
				return i
			}
			continue
		}
		masks := &leadingBytes[len(text)]
		lo, hi = (lo^'0'*ones)&masks[0], (hi^'0'*ones)&masks[1]
		// Each of these has a 1 in every byte that is no digit.
		lows, highs := (lo|(lo+0x76*ones))>>7&ones, (hi|(hi+0x76*ones))>>7&ones
		both := lows | highs<<1
		faults := both&(both-1) | lows&1 | (lo&(lows*0xff) ^ lows*point) | (hi&(highs*0xff) ^ highs*point)
		if faults != 0 || uint8(lo) == 0 && len(text) > 1 && lows&0x100 == 0 {
			return i
		}
	}
	return len(texts)
}
