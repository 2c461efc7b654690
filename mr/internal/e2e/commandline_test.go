package e2e

import (
	"strings"
	"testing"
)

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

func TestEachFormatThatIsOfferedWorks(t *testing.T) {
	u := newUser(t, files{"in": "k,n\na|b,7\n,1234\n"})
	printed := map[string]string{
		"json":     "[\n" + `{"k":"a|b","n":7},` + "\n" + `{"k":null,"n":1234}` + "\n]\n",
		"table":    "k        n\n----  ----\na|b      7\nNULL  1234\n",
		"markdown": "| k    |    n |\n| ---- | ---: |\n| a\\|b |    7 |\n| NULL | 1234 |\n",
	}
	for format, want := range printed {
		u.equal(u.ok("mr", "sql", "select *", "in", "-format", format).out, want)
		u.start("mr", "sql", "select *", "in", "-format", format, "-o", "folder").exits(2, "-format "+format)
	}
	_, offered, _ := strings.Cut(u.start("mr", "sql", "-format", "text", "select 1").exits(2).err, "want one of [")
	offered, _, _ = strings.Cut(offered, "]")
	u.contains(offered, "csv", "json", "markdown")
	for format := range strings.FieldsSeq(offered) {
		u.contains(u.ok("mr", "sql", "-h").out, " "+format)
		if format != "parquet" {
			u.contains(u.ok("mr", "sql", "select *", "in", "-format", format).out, "1234")
		}
	}
}

func TestAWrongCallSaysWhatWorks(t *testing.T) {
	u := newUser(t, nil)
	u.start("mr", "select 1").exits(2, "goes after mr sql")
	u.start("mr", "sql", "select 1", "-limit", "3").exits(2, "write LIMIT")
	u.start("mr", "sql", "select 1", "-reduces", "0").exits(2, "from 1 to")
	u.start("mr", "sql", "select ?").exits(2, "add -param 1=VALUE")
	u.equal(u.ok("mr", "sql", "select ? v", "-param", "1=x").out, "v\nx\n")
}

func TestATerminalGetsATableOfItsWidth(t *testing.T) {
	need(t, "script")
	u := newUser(t, files{"in.csv": "city,note,n\n東京," + strings.Repeat("long ", 20) + ",7\nOslo,short,1234\n"})
	shown := u.shell(`script -qec "stty cols 30; mr sql -quiet 'select *' in.csv" /dev/null`).exits(0).out
	u.equal(strings.ReplaceAll(shown, "\r\n", "\n"), `city  note                   n
----  ------------------  ----
東京  long long long lo…     7
Oslo  short               1234
(2 rows)
`)
}

func TestAQueryThatOnlyPrintsSaysNothingOfResuming(t *testing.T) {
	u := newUser(t, files{"in": "n\n" + strings.Repeat("1\n", 50) + "x\n"})
	said := u.start("mr", "sql", "-split", "10", "-workers", "1", "select sum(n)", "in").exits(1, "bad record").err
	u.lacks(said, "resume", "start over")
}
