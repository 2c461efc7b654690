package logical_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/sqltest"
)

// newCatalog returns the tables a to e. Each has three times the rows of the one before it.
func newCatalog(t *testing.T) sqltest.Catalog {
	files, rows := map[string]string{}, 5
	for _, name := range "abcde" {
		text := "x,y,z\n"
		for row := range rows {
			text += fmt.Sprintf("%d,%d,%d\n", row, row%5, row%2)
		}
		files[string(name)+".csv"], rows = text, rows*3
	}
	return sqltest.NewCatalog(t, files)
}

func optimized(t *testing.T, catalog sqltest.Catalog, query string) logical.Node {
	t.Helper()
	q := catalog.MustBind(t, query)
	root, _ := logical.Optimize(q.Builder, q.Node, q.Columns)
	return root
}

func all[N logical.Node](root logical.Node) (found []N) {
	logical.Walk(root, func(n logical.Node) {
		if n, ok := n.(N); ok {
			found = append(found, n)
		}
	})
	return found
}

func hasNoKey(j *logical.Join) bool { return !slices.ContainsFunc(j.On, logical.IsEquality) }

func shuffled(r *rand.Rand, texts []string, separator string) string {
	r.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	return strings.Join(texts, separator)
}

func TestLinkedTablesMakeNoCrossProductInAnyOrder(t *testing.T) {
	catalog, r := newCatalog(t), rand.New(rand.NewPCG(1, 2))
	for _, count := range append(slices.Repeat([]int{3, 4, 5, 8}, 10), 60, 60) {
		var tables, conditions []string
		isChain := r.IntN(2) == 0
		for i := range count {
			tables = append(tables, fmt.Sprintf("%c t%d", "abcde"[r.IntN(5)], i))
			if i == 0 {
				continue
			}
			parent := r.IntN(i)
			if isChain {
				parent = i - 1
			}
			link := fmt.Sprintf("t%d.%c = t%d.%c", i, "xyz"[r.IntN(3)], parent, "xyz"[r.IntN(3)])
			conditions = append(conditions, link)
		}
		query := "select count(*) from " + shuffled(r, tables, ", ") + " where " + shuffled(r, conditions, " and ")
		joins := all[*logical.Join](optimized(t, catalog, query))
		if len(joins) != count-1 || slices.ContainsFunc(joins, hasNoKey) {
			t.Errorf("there is a cross product among the %d joins of %s", len(joins), query)
		}
	}
}

func TestAFarConditionStillMakesAJoin(t *testing.T) {
	catalog := newCatalog(t)
	for _, rest := range []string{
		"a cross join b join c on c.x = a.x and c.y = b.y",
		"a, b where (a.x = b.x and a.y = 1) or (a.x = b.x and b.z = 0)",
		"a cross join b left join c on c.x = a.x join d on d.x = a.x and d.y = b.y",
		"a cross join b left join c on c.x = a.x where coalesce(c.y, 0) = b.y",
		"a cross join b anti join c on c.x = a.x + b.x join d on d.x = a.x and d.y = b.y",
		"(select a.x + 1 as x, b.y from a, b) s join c using (x, y)",
		"c join (select a.x + 1 as x, b.y from a, b where a.z < b.z) s using (x, y)",
		"a, b where a.x = (select max(x) from c where c.y = b.y)",
		"a, b where a.x = (select count(*) from c where c.y = b.y)",
		"a, b where a.x = (select x from c where c.x = b.x)",
		"a where exists (select * from b, c where b.x = a.x and c.y = a.y)",
		"a where z < (select count(*) from b, c where b.x = a.x and c.y = a.y)",
		"a, b, c where a.x = c.x and b.y = c.y and (a.z = 1 or b.x in (select x from d where d.y = a.y))",
	} {
		if slices.ContainsFunc(all[*logical.Join](optimized(t, catalog, "select count(*) from "+rest)), hasNoKey) {
			t.Error("there is a cross product in", rest)
		}
	}
}

func TestEachSubqueryAndOuterJoinBecomesTheCheapestKindOfJoin(t *testing.T) {
	catalog := newCatalog(t)
	for rest, want := range map[string][]logical.JoinKind{
		"where exists (select * from b where b.x = a.x)":          {logical.Semi},
		"where not exists (select * from b where b.x = a.x)":      {logical.Anti},
		"where y = 1 or exists (select * from b where b.x = a.x)": {logical.Mark},
		"where x in (select x from b)":                            {logical.Semi},
		"where y < (select avg(y) from b where b.x = a.x)":        {logical.Inner},
		"left join b using (x) where b.y > 1":                     {logical.Inner},
		"left join b using (x) where b.y is null":                 {logical.Left},
		"full join b using (x)":                                   {logical.Left, logical.Anti},
	} {
		var got []logical.JoinKind
		for _, j := range all[*logical.Join](optimized(t, catalog, "select count(*) from a "+rest)) {
			got = append(got, j.Kind)
			if j.IsDependent || hasNoKey(j) {
				t.Errorf("%s leaves a join that is dependent or has no key", rest)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gave the kinds %v, want %v", rest, got, want)
		}
	}
}

func TestAFilterGoesDownToItsTableUnlessThatWouldChangeTheRows(t *testing.T) {
	catalog := newCatalog(t)
	for query, want := range map[string]bool{
		"select 1 from a join b using (x) where b.y = 1":                              true,
		"from (select y, count(*) from a group by y) where y = 1":                     true,
		"from (select y, rank() over (partition by y order by x) from a) where y = 1": true,
		"from (select y from a union all select z from b) where y = 1":                true,
		"from (select y, rank() over (order by x) from a) where y = 1":                false,
		"from (select y, count(*) from a group by rollup (y)) where y is null":        false,
		"from (select y from a limit 2) where y = 1":                                  false,
		"select 1 from a left join b on a.x = b.x and a.y = 1":                        false,
	} {
		got := slices.ContainsFunc(all[*logical.Filter](optimized(t, catalog, query)), func(f *logical.Filter) bool {
			_, isOnScan := f.Input.(*logical.Scan)
			return isOnScan
		})
		if got != want {
			t.Errorf("%s filters a table: %v", query, got)
		}
	}
}

func TestAScanReadsOnlyWhatTheResultOrAProofNeeds(t *testing.T) {
	catalog := newCatalog(t)
	for query, want := range map[string]string{
		"select count(*) from (select * from a)":                  "",
		"with s as (from a) select s.x from s, s t where t.z > 0": "xz",
		"select x from (select x, y + 1, z from a)":               "xy",
	} {
		got := ""
		for _, field := range all[*logical.Scan](optimized(t, catalog, query))[0].Fields {
			got += field.Name
		}
		if got != want {
			t.Errorf("%s reads %q, want %q", query, got, want)
		}
	}
}
