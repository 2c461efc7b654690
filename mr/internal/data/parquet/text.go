package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"time"

	"mapreduce/mr/internal/data/number"
)

// AppendText appends the canonical text of a row of a vector of this type. The row must not be NULL.
//
// A boolean is true or false. A decimal has all the digits of its scale. A float has the fewest digits that read
// back exactly, or is NaN, +Inf or -Inf. A date is 2026-01-05. A timestamp follows RFC 3339, with no zeros at the end
// of its fraction, and with a Z only if it is adjusted to UTC.
func (t Type) AppendText(dst []byte, v *Vector, row int) []byte {
	switch v.Form {
	case Texts:
		return append(dst, v.Texts[row]...)
	case Floats:
		return number.AppendFloat(dst, v.Floats[row], 64)
	}
	n := v.Ints[row]
	switch t.Kind {
	case Boolean:
		return strconv.AppendBool(dst, n != 0)
	case Decimal:
		return appendDecimal(dst, n, t.Scale)
	case Date, Timestamp:
		return t.appendTime(dst, time.UnixMicro(n))
	}
	return strconv.AppendInt(dst, n, 10)
}

// appendTime appends a Date or a Timestamp.
func (t Type) appendTime(dst []byte, instant time.Time) []byte {
	dst = instant.UTC().AppendFormat(dst, time.RFC3339Nano) // Package time is much quicker at this layout than others.
	switch {
	case t.Kind == Date:
		return dst[:len(dst)-len("T00:00:00Z")]
	case !t.UTC:
		return dst[:len(dst)-len("Z")]
	}
	return dst
}

func (u timeUnit) instant(n int64) time.Time {
	return time.Unix(n/u.perSecond(), n%u.perSecond()*(1e9/u.perSecond()))
}

// appendTimeOfDay appends a time between midnight and the next midnight, which is 24:00:00.
func appendTimeOfDay(dst []byte, n int64, unit timeUnit) []byte {
	if n == secondsPerDay*unit.perSecond() {
		return append(dst, "24:00:00"...)
	}
	return unit.instant(n).UTC().AppendFormat(dst, "15:04:05.999999999")
}

// appendInterval appends an interval, which is stored as counts of months, days and milliseconds.
func appendInterval(dst []byte, stored string) []byte {
	count := func(i int) int64 { return int64(binary.LittleEndian.Uint32([]byte(stored[4*i : 4*i+4]))) }
	dst = strconv.AppendInt(append(dst, 'P'), count(0), 10)
	dst = strconv.AppendInt(append(dst, 'M'), count(1), 10)
	dst = number.AppendFloat(append(dst, "DT"...), float64(count(2))/1000, 64)
	return append(dst, 'S')
}

func appendUUID(dst []byte, stored string) []byte {
	for _, size := range [...]int{4, 2, 2, 2} {
		dst = append(hex.AppendEncode(dst, []byte(stored[:size])), '-')
		stored = stored[size:]
	}
	return hex.AppendEncode(dst, []byte(stored))
}
