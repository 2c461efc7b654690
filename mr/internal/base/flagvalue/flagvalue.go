// Package flagvalue parses the values of flags. An error says only what is wanted, so the caller must name the flag.
package flagvalue

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"mapreduce/mr/internal/base/display"
)

// Number returns a parser of whole numbers within a range.
func Number(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		return n, nil
	}
}

// Duration returns a parser of durations no shorter than least.
func Duration(least time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil || d < least {
			return 0, fmt.Errorf("want a time with a unit, such as 500ms, 10s or 2m, of at least %v", least)
		}
		return d, nil
	}
}

var sizePattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?(?:B?|([KMGT])(I?B?))$`)

// Size returns a parser of byte sizes no smaller than least. As in GNU tools, K and KiB are 1024, and KB is 1000.
func Size(least int64) func(string) (int64, error) {
	return func(text string) (int64, error) {
		parts := sizePattern.FindStringSubmatch(strings.ToUpper(text))
		if parts == nil {
			return 0, errors.New("want a size such as 65536, 512KiB, 64M or 1.5G")
		}
		size, _ := strconv.ParseFloat(parts[1], 64) // Too many digits give infinity.
		if unit, base := parts[2], 1024.0; unit != "" {
			if parts[3] == "B" {
				base = 1000
			}
			size *= math.Pow(base, float64(strings.Index("KMGT", unit)+1))
		}
		if size < float64(least) || size > 1<<60 {
			return 0, fmt.Errorf("want a size from %s to 1 EiB; a number with no unit is bytes", display.Bytes(least))
		}
		return int64(size), nil
	}
}

// NotEmpty accepts any text that is not blank.
func NotEmpty(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}
