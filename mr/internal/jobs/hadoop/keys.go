package hadoop

import (
	"math"
	"strings"

	"mapreduce/mr/internal/data/sortkey"
)

// Keys says how a command's lines become the shuffle's records.
//
// The shuffle sorts keys as bytes. When the job asks for another order, such as
// -k2,2nr, the key in the shuffle has three pieces: an encoding of the chosen parts
// whose bytes sort in that order, a tab, and the key as the command printed it.
type Keys struct {
	fields                        int // how many of a line's fields make up its key
	lineSeparator, fieldSeparator string
	partition, order              []part
}

// Cut splits a mapper's line into a shuffle key and a value. A line with too few fields is all key.
func (k *Keys) Cut(line string) (key, value string) {
	if start := fieldStart(line, k.lineSeparator, k.fields+1); start >= 0 {
		return k.shuffleKey(line[:start-len(k.lineSeparator)]), line[start:]
	}
	return k.shuffleKey(line), ""
}

// ForCombiner returns the Keys for a combiner's output. A combiner prints lines in the
// form that it reads: a key, a tab and a value, whatever separator the mapper uses.
func (k Keys) ForCombiner() *Keys {
	if k.lineSeparator != "\t" {
		k.fields, k.lineSeparator = 1, "\t"
	}
	return &k
}

// shuffleKey returns the form that a printed key has in the shuffle. AsPrinted undoes it.
func (k *Keys) shuffleKey(key string) string {
	if k.order == nil {
		return key
	}
	encoded := make([]byte, 0, 128)
	for _, p := range k.order {
		start := len(encoded)
		switch text, found := p.extract(key, k.fieldSeparator); {
		case !found:
			encoded = append(encoded, missing)
		case p.numeric:
			encoded = appendNumber(encoded, text)
		default:
			encoded = sortkey.AppendString(append(encoded, present), text)
		}
		if p.reversed {
			encoded = sortkey.Reverse(encoded, start)
		}
	}
	return string(append(append(encoded, '\t'), key...))
}

// These start the encoding of a part, and sort in this order.
const (
	missing  = 'm'
	negative = 'n'
	zero     = 'o'
	present  = 'p' // a text, or a number above zero
)

// appendNumber encodes the decimal at the start of text. As in Hadoop and sort -n, no digits mean zero.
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
		text, _ := p.extract(key, k.fieldSeparator)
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
