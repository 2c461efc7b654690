package kernel

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestLike(t *testing.T) {
	checkTextCases(t, [][]string{
		{"like", `a\b`, `a\b`, "#1"}, {"like", "\xff", "_", "#1"}, {"like", "A", "a", "#0"},
		{"ilike", "École", "éC%E", "#1"}, {"like_escape", "a%", "a$%", "$", "#1"},
		{"like_escape", "ab", "a$%", "$", "#0"},
		{"like_escape", "a%", "a%%", "%", "#1"}, {"like_escape", "a", "a", "", "#1"},
		{"ilike_escape", "a_", "AX_", "X", "#1"},
		{"like_escape", "a", "a$", "$", "refused: the pattern ends with its escape"},
		{"like_escape", "a", "a", "$$", "refused: the escape must be one"},
	})
}

func TestLikeAgreesWithARegularExpression(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	translate := strings.NewReplacer("%", ".*", "_", ".")
	for range 2000 {
		pattern := randomJoin(r, 6, "a", "b", "é", "%", "%", "_")
		like, _ := parseLike(pattern, "", false)
		oracle := regexp.MustCompile("^" + translate.Replace(pattern) + "$")
		for range 20 {
			if text := randomJoin(r, 6, "a", "b", "é"); like.matches(text) != oracle.MatchString(text) {
				t.Fatalf("%q LIKE %q is %v", text, pattern, like.matches(text))
			}
		}
	}
}
