package query

import (
	"errors"
	"strings"
	"testing"

	"mapreduce/mr/internal/sql/query/syntax"
)

var schema = Schema{Names: []string{"a", "b", "user.id"}, Star: []string{"a", "b"}}

// FuzzPlan holds the parser and the planner to giving a plan or a mistake with a caret, whatever the text.
func FuzzPlan(f *testing.F) {
	for _, text := range []string{
		"explain select distinct a, count(distinct b) n, quantile_cont(a, 0.9) from 'x' where a not in (1, 'é') group by all having n > 1 order by 2 desc limit 3;",
		`select *, "user".id, case a when 1 then -b else substr(b, 1) end where a like '%x%' and not b between 1e3 and .5 -- why`,
		"select regexp_extract(a, '(b)', 1) || 'it''s' /* and */ order by round(a / 2, 1), b is not null",
	} {
		for end := range len(text) + 1 {
			f.Add(text[:end])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := NewPlan(text, schema)
		if err == nil {
			p.Explain()
		} else if _, ok := errors.AsType[syntax.Mistake](err); !ok || !strings.HasSuffix(err.Error(), " ^") || strings.ContainsRune(err.Error(), '\x1b') {
			t.Fatalf("%q gave %q", text, err)
		}
	})
}

func TestNestingHasALimit(t *testing.T) {
	for _, around := range [][2]string{{"(", ")"}, {"abs(", ")"}, {"- ", ""}, {"", "+1"}, {"case when true then ", " end"}} {
		for depth, refused := range map[int]bool{syntax.MaxDepth - 1: false, syntax.MaxDepth + 1: true, 5_000: true} {
			_, err := NewPlan("select "+strings.Repeat(around[0], depth)+"a"+strings.Repeat(around[1], depth), schema)
			if (err != nil) != refused || refused && !strings.Contains(err.Error(), "nested deeper than the limit of 500") {
				t.Errorf("%q, %d deep, gave %v", around, depth, err)
			}
		}
	}
}
