package display

import (
	"slices"
	"strings"
)

// Suggestion returns a clause that names the choice nearest to a mistyped word, if one is near.
func Suggestion(word string, choices []string) string {
	if len(choices) == 0 || len(word) > 40 {
		return ""
	}
	distance := func(choice string) int {
		return editDistance(strings.ToLower(word), strings.ToLower(choice[:min(len(choice), 80)]))
	}
	best := slices.MinFunc(choices, func(a, b string) int { return distance(a) - distance(b) })
	if d := distance(best); d > 2 || d >= len(strings.TrimLeft(word, "-")) {
		return ""
	}
	return "; did you mean " + Line(best) + "?"
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
