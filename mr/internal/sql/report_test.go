package sql

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// shopTables are the fourteen tables of testdata/report.sql. A reference may be NULL, or lead to no row.
func (g generator) shopTables() []fixture {
	below := func(name string, limit int) field {
		return field{name, "INTEGER", func() string { return strconv.Itoa(g.IntN(limit)) }}
	}
	money := func(name string, mostCents int) field {
		return field{name, "DECIMAL(9,2)", func() string { return fmt.Sprint(float64(g.IntN(mostCents)) / 100) }}
	}
	oneOf := func(name, duckType, words string) field {
		return field{name, duckType, func() string { return g.pick(strings.Fields(words)...) }}
	}
	day := field{"day", "DATE", func() string {
		return time.Date(2025, time.September, g.IntN(240), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}}
	return []fixture{
		g.fixture("regions", 5, []field{oneOf("name", "VARCHAR", "north south east west")}),
		g.fixture("countries", 8, []field{below("region", 5)}),
		g.fixture("stores", 12, []field{below("country", 8)}),
		g.fixture("staff", 15, []field{oneOf("name", "VARCHAR", "ann bo cy di ed flo"), below("boss", 4)}),
		g.fixture("segments", 4, []field{oneOf("name", "VARCHAR", "trade retail")}),
		g.fixture("customers", 80, []field{below("segment", 5)}),
		g.fixture("suppliers", 10, []field{below("country", 8)}),
		g.fixture("categories", 8, []field{oneOf("name", "VARCHAR", "tools paint seeds wood"), below("parent", 12)}),
		g.fixture("products", 30, []field{below("category", 9), below("supplier", 11), money("price", 9000)}),
		g.fixture("orders", 300, []field{
			below("customer", 82), below("store", 12), below("seller", 15), day,
			oneOf("status", "VARCHAR", "paid paid paid paid open cancelled"),
		}),
		g.fixture("lines", 900, []field{
			below("sale", 300), below("product", 30), below("quantity", 9), money("discount", 30),
		}),
		g.fixture("refunds", 90, []field{
			below("line", 900), money("amount", 2000), oneOf("reason", "VARCHAR", "broken duplicate"),
		}),
		g.fixture("payments", 250, []field{
			below("sale", 300), oneOf("method", "VARCHAR", "card card card cash cash chargeback"),
		}),
		g.fixture("targets", 15, []field{
			below("region", 5), oneOf("period", "DATE", "2025-10-01 2025-12-01 2026-01-01 2026-06-01"),
			money("amount", 100_000),
		}),
	}
}

func TestALongReportAgreesWithDuckDB(t *testing.T) {
	needDuckDB(t)
	text, err := os.ReadFile("testdata/report.sql")
	if err != nil {
		t.Fatal(err)
	}
	for seed, w := range ways {
		t.Run(w.name, func(t *testing.T) {
			if seed > 0 && !*isThorough {
				t.Skip("this way needs -thorough")
			}
			t.Parallel()
			c := newComparison(t, trial{zone: "UTC", tables: newGenerator(*firstSeed+seed, 3).shopTables()})
			want := c.askDuckDB("", []string{string(text)})[0]
			if want == nil || strings.Count(want.rows, "\n") < 20 {
				t.Fatal("DuckDB gave too few rows to compare")
			}
			c.check(string(text), w, want)
		})
	}
}
