package hadoop

import (
	"math"
	"strings"

	"mapreduce/mr/internal/data/sortkey"
)

// Keys says how a command's lines become the shuffle's records.
//
// The shuffle sorts bytes. So with an order, a key travels behind a spelling of
// its parts that sorts as they should, and a tab.
type Keys struct {
	fields                        int // of a line, that are its key
	lineSeparator, fieldSeparator string
	partition, order              []part
}

// Cut returns the record of a mapper's line. One with too few fields is all key.
func (k *Keys) Cut(line string) (key, value string) {
	if start := fieldStart(line, k.lineSeparator, k.fields+1); start >= 0 {
		return k.travelling(line[:start-len(k.lineSeparator)]), line[start:]
	}
	return k.travelling(line), ""
}

// ForCombiner returns the Keys for what a combiner prints, which is in the form that it reads: a key, a tab and a value.
func (k Keys) ForCombiner() *Keys {
	if k.lineSeparator != "\t" {
		k.fields, k.lineSeparator = 1, "\t"
	}
	return &k
}

func (k *Keys) travelling(key string) string {
	if k.order == nil {
		return key
	}
	spelt := make([]byte, 0, 128)
	for _, p := range k.order {
		start := len(spelt)
		switch text, found := p.of(key, k.fieldSeparator); {
		case !found:
			spelt = append(spelt, missing)
		case p.numeric:
			spelt = appendNumber(spelt, text)
		default:
			spelt = sortkey.AppendString(append(spelt, present), text)
		}
		if p.reversed {
			spelt = sortkey.Reverse(spelt, start)
		}
	}
	return string(append(append(spelt, '\t'), key...))
}

// The first byte of a part's spelling.
const (
	missing  = 'm'
	negative = 'n'
	zero     = 'o'
	present  = 'p' // a text, or a number above zero
)

// appendNumber spells the decimal that a text starts with. As for Hadoop and sort -n, no digits mean zero.
func appendNumber(dst []byte, text string) []byte {
	digits := func(s string) string { return s[:len(s)-len(strings.TrimLeft(s, "0123456789"))] }
	text, isNegative := strings.CutPrefix(text, "-")
	whole, fraction := digits(text), ""
	if rest, ok := strings.CutPrefix(text[len(whole):], "."); ok {
		fraction = digits(rest)
	}
	point, whole, fraction := sortkey.Significant(whole, fraction)
	switch {
	case whole == "" && fraction == "":
		return append(dst, zero)
	case isNegative:
		return sortkey.Reverse(sortkey.AppendMagnitude(append(dst, negative), point, whole, fraction), len(dst)+1)
	}
	return sortkey.AppendMagnitude(append(dst, present), point, whole, fraction)
}

// AsPrinted returns a key of the shuffle as the command printed it.
func (k *Keys) AsPrinted(key string) string {
	if k.order != nil {
		_, key, _ = strings.Cut(key, "\t")
	}
	return key
}

// Reorders reports whether a key of the shuffle differs from the one that was printed.
func (k *Keys) Reorders() bool { return k.order != nil }

// Partitions reports whether only some of each key decides its partition.
func (k *Keys) Partitions() bool { return k.partition != nil }

// Group returns the parts of a key of the shuffle that decide its partition.
func (k *Keys) Group(key string) (parts string) {
	key = k.AsPrinted(key)
	for _, p := range k.partition {
		text, _ := p.of(key, k.fieldSeparator)
		parts += text
	}
	return parts
}

// Partition places a key of the shuffle just where Hadoop's KeyFieldBasedPartitioner would.
func (k *Keys) Partition(key string, n int) int {
	var hash int32
	for _, c := range []byte(k.Group(key)) {
		hash = 31*hash + int32(int8(c))
	}
	return int(hash&math.MaxInt32) % n
}
