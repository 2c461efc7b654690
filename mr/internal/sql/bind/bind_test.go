package bind_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/sql/bind"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/sqltest"
	"mapreduce/mr/internal/sql/syntax"
)

func newCatalog(t *testing.T) sqltest.Catalog {
	return sqltest.NewCatalog(t, map[string]string{
		"staff.csv": "id,team,name,since\n1,10,ann,2024-01-05\n",
		"teams.csv": "team,name,open\n10,true,true\n",
	})
}

func TestAResultsNamesAndTypes(t *testing.T) {
	catalog := newCatalog(t)
	for query, want := range map[string]string{
		"select s.id, since + 1, id > 1 big from staff s": "id:number since + 1:date big:boolean",
		"select * exclude (since) from staff join teams using (team)": "" +
			"id:number team:number name:text name:boolean open:boolean",
		"select t.* from staff semi join teams using (team), teams t": "team:number name:boolean open:boolean",
		"select since from staff union select now()":                  "since:timestamp",
		"select id from staff union all by name select true ok":       "id:number ok:boolean",
		"with staff(n) as (select name from staff) from staff":        "n:text",
		"select max(since) m, lag(m) over () l from staff":            "m:date l:date",
		"select since - interval 1 hour a, a - since b from staff":    "a:timestamp b:interval",
		// A column comes before an alias, and a subquery's own column before an outer one.
		"select id as name, name as n from staff":                        "name:number n:text",
		"select (select name from teams) a, (select since) b from staff": "a:boolean b:date",
	} {
		q := catalog.MustBind(t, query)
		var got []string
		for i, column := range q.Columns {
			got = append(got, q.Names[i]+":"+column.Type.Kind.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gave %q", query, got)
		}
		if free := logical.Free(q.Node); free != nil {
			t.Errorf("nothing gives the column %s in %s", free[0].Source, query)
		}
	}
}

func TestAMistakeIsShownWhereItStands(t *testing.T) {
	catalog := newCatalog(t)
	for marked, cause := range map[string]string{
		"select ^name from staff, teams":                         "ambiguous; write staff.name or teams.name",
		"select 1 from staff join teams on ^team = 1":            "ambiguous",
		"select ^ab from (select id a_b, id \"A B\" from staff)": "matches both",
		"select (select ^nme from teams) from staff":             "no column nme; did you mean name?",
		"select ^open from staff anti join teams using (team)":   "no column open",
		"select ^id from staff group by team":                    "must be in GROUP BY",
		"select (^select * from teams)":                          "gives 3 columns",
		"select 1 from staff where ^since":                       "a condition is needed",
	} {
		query := strings.Replace(marked, "^", "", 1)
		_, err := catalog.Bind(query)
		if !errors.As(err, new(syntax.Mistake)) || !strings.Contains(err.Error(), cause) ||
			!strings.HasSuffix(err.Error(), syntax.PointAt(query, strings.Index(marked, "^"))) {
			t.Errorf("%s gave %v", marked, err)
		}
	}
}

func TestOnlyWhatASampleCannotSettleIsADoubt(t *testing.T) {
	sampled := sqltest.Table(t, "events.jsonl", strings.Repeat(`{"kind":"view"}`+"\n", 5000), 100)
	for query, want := range map[string]bool{
		"select kind, filename from events": false,
		"select * from events":              false,
		"select colour from events":         true,
		"describe events":                   true,
	} {
		_, err := sqltest.Catalog{"events": sampled}.Bind(query)
		doubt, got := errors.AsType[bind.Doubt](err)
		if got != want || got && doubt.Table != sampled || !got && err != nil {
			t.Errorf("%s gave %v", query, err)
		}
	}
}

func TestAQueryExpiresWhenTheClockMayChangeItsAnswer(t *testing.T) {
	for query, want := range map[string]time.Time{
		"select 1":                   {},
		"select current_date":        time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC),
		"select now(), current_date": sqltest.Now.Add(time.Second),
	} {
		if got := (sqltest.Catalog{}).MustBind(t, query).Expires; !got.Equal(want) {
			t.Errorf("%s expires at %v", query, got)
		}
	}
}

func TestACommonTableIsBoundOnceHoweverOftenItIsUsed(t *testing.T) {
	query := "with c0 as (select id from staff)"
	for i := range 40 {
		query += fmt.Sprintf(", c%d as (select x.id from c%d x, c%[2]d y)", i+1, i)
	}
	scans := 0
	logical.Walk(newCatalog(t).MustBind(t, query+" from c40").Node, func(n logical.Node) {
		if _, ok := n.(*logical.Scan); ok {
			scans++
		}
	})
	if scans != 1 {
		t.Errorf("there are %d scans", scans)
	}
}

func TestALongInListIsOneLookUp(t *testing.T) {
	values := make([]string, 15_000)
	for i := range values {
		values[i] = fmt.Sprint(i)
	}
	q := newCatalog(t).MustBind(t, "select id from staff where id in ("+strings.Join(values, ", ")+")")
	conditions := q.Node.(*logical.Filter).Conditions
	if len(conditions) != 1 || conditions[0].Op != expr.In || conditions[0].Size() > 3 {
		t.Errorf("the first of %d conditions has %d parts", len(conditions), conditions[0].Size())
	}
}
