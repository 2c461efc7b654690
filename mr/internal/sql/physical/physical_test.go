package physical_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/physical"
	"mapreduce/mr/internal/sql/sqltest"
	"mapreduce/mr/internal/sql/table"
)

func queryOf(t *testing.T, text string) physical.Query {
	t.Helper()
	const rows = "x,y,z\n1,2,a\n3,4,b\n"
	q := sqltest.NewCatalog(t, map[string]string{"a.csv": rows, "b.csv": rows}).MustBind(t, text)
	root, estimator := logical.Optimize(q.Builder, q.Node, q.Columns)
	return physical.Query{
		Root: root, Estimator: estimator, Builder: q.Builder, Columns: q.Columns, Names: q.Names,
		Format: output.CSV, Memory: 64 << 20,
	}
}

// shapeOf names each step's reducer, or says Map if it has none.
func shapeOf(steps []physical.Step) string {
	var names []string
	for _, s := range steps {
		name := "Map"
		if s.Fragment.Reducer != nil {
			name = reflect.TypeOf(s.Fragment.Reducer).Elem().Name()
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestAQueryHasAStepForEachShuffle(t *testing.T) {
	for query, want := range map[string]string{
		"select x + 1 from a where y > 1 limit 5":                                     "Map",
		"select x, sum(y) from a group by x order by x desc":                          "Group",
		"select x, sum(y) from a group by x order by 2":                               "Group Sort",
		"select rank() over w, sum(y) over w from a window w as (order by x)":         "Window",
		"select z, rank() over (order by sum(y)) from (from a) group by z order by 2": "Group Window Sort",
		"select sum(b.y) from a join b using (x)":                                     "Map Group",
		"with s as (select x from a group by x) select 1 from s, s t":                 "Group Map Map",
	} {
		if got := shapeOf(physical.Plan(queryOf(t, query), nil)); got != want {
			t.Errorf("%s has the steps %s, want %s", query, got, want)
		}
	}
}

func TestTheSizeOfTheRightSideDecidesWhereAJoinIsDone(t *testing.T) {
	q := queryOf(t, "select a.z, b.z from a left join b using (x)")
	first := physical.Plan(q, nil)[0].Fragment.Traits().Code.Digest
	for _, c := range []struct {
		size       flow.Size
		shape, why string
	}{
		{flow.Size{Records: 1000, Bytes: 1 << 20}, "Map Map", "join with step 1 here, since its rows take about"},
		{flow.Size{Records: 1000, Bytes: 32 << 20}, "Map Join", "join here, since the rows of step 1 take about"},
		{flow.Size{Records: 1 << 20, Bytes: 4 << 20}, "Map Join", "joins may hold only"},
	} {
		steps := physical.Plan(q, map[flow.StepID]flow.Size{1: c.size})
		if shapeOf(steps) != c.shape || !strings.Contains(physical.Explain(steps), c.why) {
			t.Errorf("with %+v the plan is\n%s", c.size, physical.Explain(steps))
		}
		if steps[0].Fragment.Traits().Code.Digest != first {
			t.Errorf("with %+v the step that has run has changed", c.size)
		}
	}
}

func TestSixtyTablesArePlannedAndNoStepHoldsMoreThanItsMemory(t *testing.T) {
	const tables, each = 60, 10 << 20
	text := "select count(*) from a t0"
	for i := 1; i < tables; i++ {
		text += fmt.Sprintf(" join b t%d on t%[1]d.x = t%d.y", i, i-1)
	}
	q, sizes := queryOf(t, text), map[flow.StepID]flow.Size{}
	for id := range flow.StepID(3 * tables) {
		sizes[id] = flow.Size{Records: 2, Bytes: each}
	}
	scans := 0
	for i, s := range physical.Plan(q, sizes) {
		if s.Table != nil {
			scans++
		}
		if total := int64(len(s.Sides)*each + s.Fragment.Memory); total > q.Memory-physical.EngineMemory(q.Memory) {
			t.Errorf("step %d may take %d bytes", i+1, total)
		}
		if slices.Max(slices.Concat(s.Inputs, s.Sides)) > flow.StepID(i) {
			t.Errorf("step %d reads one that is not before it", i+1)
		}
	}
	if scans != tables {
		t.Errorf("there are %d scans", scans)
	}
}

func TestAScanProvesOnlyTheTypesThatMatter(t *testing.T) {
	for _, c := range []struct {
		query  string
		format output.Format
		want   []table.Use
	}{
		{"select x, y + 1 from a", output.CSV, []table.Use{table.Copied, table.Computed}},
		{"select x from a", output.JSONL, []table.Use{table.Computed}},
		{"select max(m), sum(y) from (select x m, y from a)", output.CSV, []table.Use{table.Ranked, table.Computed}},
		{"select x from a union all select y from b", output.CSV, []table.Use{table.Computed}},
		{"select count(*) from (select x + 1 from a)", output.CSV, []table.Use{table.Computed}},
	} {
		q := queryOf(t, c.query)
		q.Format = c.format
		var got []table.Use
		for _, field := range physical.Plan(q, nil)[0].Scan.Fields {
			got = append(got, field.Use)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s as %s has the uses %v, want %v", c.query, c.format, got, c.want)
		}
	}
}
