package kernel

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

const sampleJSON = `{"id": -10.5e+3, "tags": ["a\n", "\u00e9", null, true, false, 0, []], "user": {"name": "Ann"}}`

func TestIsValidJSONAgreesWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	parts := strings.Split("[]{}\",:\\u01-+.eE \n\x01\xff", "")
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	texts := []string{nested(maxJSONDepth), nested(maxJSONDepth + 1)}
	for range 20_000 {
		at := r.IntN(len(sampleJSON) - 1)
		damaged := sampleJSON[:at] + randomJoin(r, 2, parts...) + sampleJSON[at+r.IntN(3):]
		texts = append(texts, damaged, damaged[:at], randomJoin(r, 5, parts...))
	}
	for _, text := range texts {
		if got := IsValidJSON(text); got != json.Valid([]byte(text)) {
			t.Fatalf("IsValidJSON(%q) = %v", text, got)
		}
	}
}

func BenchmarkIsValidJSON(b *testing.B) {
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			IsValidJSON(sampleJSON)
		}
	})
	b.Run("standard", func(b *testing.B) {
		for b.Loop() {
			json.Valid([]byte(sampleJSON))
		}
	})
}
