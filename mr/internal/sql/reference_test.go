package sql

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/sql/value"
)

// A reference is DuckDB's answer to a query, in JSON Lines, with the types of its columns.
type reference struct {
	rows     string
	types    []string
	location *time.Location
}

func newReference(rows, types string, location *time.Location) *reference {
	r := &reference{rows: rows, location: location}
	for line := range strings.Lines(types) {
		r.types = append(r.types, strings.Trim(line, "\"\n"))
	}
	return r
}

// A resultRow is one line of an answer, and its values in a spelling that both engines share.
type resultRow struct {
	line   string
	values []string
}

// compare holds every value to equality, however it is spelt. Only a float may differ, in its last bits.
func (r *reference) compare(answer string, isOrdered bool) error {
	ours, ourErr := r.parse(answer, isOrdered)
	theirs, theirErr := r.parse(r.rows, isOrdered)
	if err := cmp.Or(ourErr, theirErr); err != nil {
		return err
	}
	if len(ours) != len(theirs) {
		return fmt.Errorf("%d rows, and DuckDB has %d", len(ours), len(theirs))
	}
	for i, row := range ours {
		for column, duckType := range r.types {
			x, y := row.values[column], theirs[i].values[column]
			if x != y && !(duckType == "DOUBLE" && areClose(x, y)) {
				return fmt.Errorf("column %d, a %s, differs:\nours   %sDuckDB %s",
					column+1, duckType, row.line, theirs[i].line)
			}
		}
	}
	return nil
}

func areClose(x, y string) bool {
	a, errA := strconv.ParseFloat(x, 64)
	b, errB := strconv.ParseFloat(y, 64)
	return errA == nil && errB == nil && (math.Abs(a-b) <= 1e-11*max(math.Abs(b), 1) && !math.IsInf(b, 0))
}

// bareFloats quotes what DuckDB writes for floats that JSON lacks.
var bareFloats = strings.NewReplacer(`":NaN`, `":"nan"`, `":Infinity`, `":"inf"`, `":-Infinity`, `":"-inf"`)

func (r *reference) parse(lines string, isOrdered bool) (rows []resultRow, err error) {
	for line := range strings.Lines(lines) {
		cells := members(bareFloats.Replace(line))
		if len(cells) != len(r.types) {
			return nil, fmt.Errorf("the row %s should have %d columns", line, len(r.types))
		}
		row := resultRow{line: line}
		for i, cell := range cells {
			row.values = append(row.values, r.spell(cell, r.types[i]))
		}
		rows = append(rows, row)
	}
	if !isOrdered {
		slices.SortFunc(rows, func(x, y resultRow) int { return slices.Compare(x.values, y.values) })
	}
	return rows, nil
}

// members returns the values of a JSON object, in order, as far as it is valid.
func members(object string) (values []string) {
	decoder := json.NewDecoder(strings.NewReader(object))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var member json.RawMessage
		_, _ = decoder.Token() // Decode meets any error in the name too.
		err = decoder.Decode(&member)
		if err == nil {
			values = append(values, string(member))
		}
	}
	return values
}

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z07:00:00", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07",
	time.DateTime, time.DateOnly,
}

// spell returns the one spelling of a value of some type, or else the JSON as it is.
func (r *reference) spell(cell, duckType string) string {
	var text string
	isString := cell != "null" && json.Unmarshal([]byte(cell), &text) == nil
	switch {
	case isString && (duckType == "VARCHAR" || duckType == "JSON"):
		return strconv.Quote(text)
	case strings.HasPrefix(duckType, "TIMESTAMP"):
		for _, layout := range timeLayouts {
			if instant, err := time.ParseInLocation(layout, text, r.location); err == nil {
				return instant.UTC().Format(time.RFC3339Nano)
			}
		}
	case duckType == "INTERVAL":
		if interval, err := value.ParseInterval(text); err == nil {
			return fmt.Sprint(interval.Months, interval.Days, interval.Micros)
		}
	case duckType == "DOUBLE":
		if f, err := strconv.ParseFloat(strings.Trim(cell, `"`), 64); err == nil {
			return fmt.Sprint(f + 0)
		}
	case duckType == "JSON" || strings.HasSuffix(duckType, "[]"):
		return compact(cell)
	case duckType != "VARCHAR":
		if n, ok := new(big.Rat).SetString(cell); ok {
			return n.RatString()
		}
	}
	return cell
}

// compact returns the tokens of some JSON, which do not tell how its strings were escaped.
func compact(cell string) (tokens string) {
	decoder := json.NewDecoder(strings.NewReader(cell))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		tokens += fmt.Sprintf("%#v ", token)
	}
	return tokens
}

func TestOnlyFloatsAreComparedLoosely(t *testing.T) {
	for _, c := range []struct {
		ours, theirs, duckType string
		isSame                 bool
	}{
		{"1.50", "1.5", "DECIMAL(9,2)", true},
		{"9007199254740993", "9007199254740992", "HUGEINT", false},
		{`"07"`, `"7"`, "VARCHAR", false},
		{`7`, `"7"`, "VARCHAR", false},
		{`"7"`, `7`, "INTEGER", false},
		{`""`, `null`, "VARCHAR", false},
		{"0.30000000000000004", "0.3", "DOUBLE", true},
		{"1", "Infinity", "DOUBLE", false},
		{"0.30000000000000004", "0.3", "DECIMAL(9,2)", false},
		{`"2026-01-05T09:00:00Z"`, `"2026-01-05 10:00:00+01"`, "TIMESTAMP WITH TIME ZONE", true},
		{`"2026-01-05T09:00:00Z"`, `"2026-01-05 09:00:00+01"`, "TIMESTAMP WITH TIME ZONE", false},
		{`["1"]`, `[1]`, "INTEGER[]", false},
	} {
		r := newReference(`{"x":`+c.theirs+"}\n", c.duckType+"\n", time.UTC)
		if err := r.compare(`{"x":`+c.ours+"}\n", true); (err == nil) != c.isSame {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
