package e2e

import "testing"

func TestAQueryFromAFileWithNamedTablesAndValues(t *testing.T) {
	u := newUser(t, files{
		"a.csv": "k,n\nx,1\ny,20\n", "b.csv": "k,n\nx,300\n", "names.csv": "k,name\nx,ex\ny,why\n",
		"q.sql": "\uFEFF-- totals\nselect name, sum(n) s from t join names using (k) where n > $least group by all order by 1;\n",
	})
	const want = "name,s\nex,300\nwhy,20\n"
	u.equal(u.ok("mr", "sql", "names.csv", "-f", "q.sql", "-table", "t=a.csv", "-table=t=b.csv", "-param", "least=3").out, want)
	u.equal(u.shell("mr sql -f - -table 't=[ab].csv' -param least=3 -- names.csv < q.sql").exits(0).out, want)
	u.equal(u.ok("mr", "sql", "select count(*) c where k = $k", "a.csv", "-param", "k=x' or 'a'='a").out, "c\n0\n")
	u.start("mr", "sql", "-f", "q.sql", "-table", "t=a.csv", "names.csv").exits(2, "add -param least=VALUE")
	u.start("mr", "sql", "q.sql").exits(2, "give -f q.sql")
	u.start("mr", "sql", "-f", "none.sql").exits(2, "none.sql: no such file")
	u.start("mr", "sql", "-f", "-", "-table", "t=-").exits(2, "only once")
	u.start("mr", "sql", "-table", "a.csv", "select 1").exits(2, "want NAME=PATH")
}
