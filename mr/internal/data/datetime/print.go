package datetime

import (
	"fmt"
	"time"
)

// AppendDate appends the date of an instant in a zone, as 2026-01-05. A nil zone is UTC.
func AppendDate(dst []byte, micros int64, zone *time.Location) []byte {
	return appendDay(dst, DayOf(micros+offsetAt(micros, zone)*Second))
}

// AppendTimestamp appends an instant in a zone as RFC 3339, with no zeros at the end of a fraction. A nil zone is UTC.
// An offset that is not whole minutes, as many were before 1900, is printed with its seconds so that it stays exact.
func AppendTimestamp(dst []byte, micros int64, zone *time.Location) []byte {
	offset := offsetAt(micros, zone)
	local := micros + offset*Second
	days := DayOf(local)
	clock := uint64(local - days*Day)
	seconds := uint(clock / uint64(Second))
	dst = appendDay(dst, days)
	dst = appendPart(dst, 'T', seconds/3600)
	dst = appendPart(dst, ':', seconds/60%60)
	dst = appendPart(dst, ':', seconds%60)
	dst = AppendFraction(dst, int64(clock%uint64(Second)))
	if offset == 0 {
		return append(dst, 'Z')
	}
	sign := byte('+')
	if offset < 0 {
		sign = '-'
		offset = -offset
	}
	dst = appendPart(dst, sign, uint(offset/3600))
	dst = appendPart(dst, ':', uint(offset/60%60))
	if offset%60 != 0 {
		dst = appendPart(dst, ':', uint(offset%60))
	}
	return dst
}

// AppendFraction appends the microseconds within a second as a point and as few digits as they need. For 0 it
// appends nothing.
func AppendFraction(dst []byte, micros int64) []byte {
	if micros != 0 {
		dst = append(dst, '.')
	}
	for ; micros != 0; micros = micros % 1e5 * 10 {
		dst = append(dst, '0'+byte(micros/1e5))
	}
	return dst
}

// offsetAt returns a zone's offset in seconds.
func offsetAt(micros int64, zone *time.Location) int64 {
	if zone == nil || zone == time.UTC {
		return 0
	}
	_, offset := time.UnixMicro(micros).In(zone).Zone()
	return int64(offset)
}

func appendDay(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	if y := uint(year); y <= 9999 {
		dst = append(dst, '0'+byte(y/1000), '0'+byte(y/100%10), '0'+byte(y/10%10), '0'+byte(y%10))
	} else {
		dst = fmt.Appendf(dst, "%+05d", year)
	}
	dst = appendPart(dst, '-', uint(month))
	return appendPart(dst, '-', uint(day))
}

// appendPart appends a separator and two digits.
func appendPart(dst []byte, separator byte, n uint) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}
