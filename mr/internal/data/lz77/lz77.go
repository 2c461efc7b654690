// Package lz77 holds the step that the Snappy, LZ4 and zstd decoders share. Each of those formats describes its text
// as literals, which are bytes given in full, and matches, which repeat bytes from some distance back in the text.
package lz77

// Repeat writes a match of the given length at text[at:]. The caller has checked that 0 < distance <= at and that the
// match fits. A match that is longer than its distance repeats its own output: after "ab", a match of distance 2 and
// length 5 gives "ababa".
func Repeat(text []byte, at, distance, length int) {
	from := at - distance
	for end := at + length; at < end; {
		at += copy(text[at:end], text[from:at])
	}
}

// Move16 copies 16 bytes with one load and one store. Decoders use it for any shorter length too, where they have the
// room, and later overwrite the excess.
func Move16(dst []byte, to int, src []byte, from int) {
	*(*[16]byte)(dst[to : to+16 : to+16]) = [16]byte(src[from : from+16 : from+16])
}

// RepeatShort is Repeat for a match of a few dozen bytes, where a call to copy costs more than the copying.
// It may overwrite up to 16 bytes past the match, for which text must have room.
func RepeatShort(text []byte, at, distance, length int) {
	from := at - distance
	end := at + length
	// Each move gets one more period right, after which the text also repeats at twice the distance.
	for at-from < 16 && at < end {
		Move16(text, at, text, from)
		at += at - from
	}
	for ; at < end; at += 16 {
		Move16(text, at, text, from)
		from += 16
	}
}
