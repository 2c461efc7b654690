package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// newSkewedUser has two tables of 20,000 rows. The key h has nine in ten of the one, and no key stands out in the other.
func newSkewedUser(t *testing.T) *user {
	var skewed, even strings.Builder
	for i := range 20_000 {
		key := "h"
		if i%10 == 0 {
			key = fmt.Sprint("k", i)
		}
		fmt.Fprintf(&skewed, "%s,%d\n", key, i)
		fmt.Fprintf(&even, "k%d,%d\n", i%4000, i)
	}
	return newUser(t, files{"skewed": "k,v\n" + skewed.String(), "even": "k,v\n" + even.String()})
}

func TestAQuerysHotKeyHasItsShareOfTheRows(t *testing.T) {
	u := newSkewedUser(t)
	status := func(args ...string) string {
		u.ok(append([]string{"mr", "sql", "-overwrite", "-o", "out"}, args...)...)
		return u.ok("mr", "status", "out").out
	}
	for query, rows := range map[string]string{
		"select k, count(distinct v) group by k":                           "20,000",
		"select k, median(v) group by k order by k desc":                   "20,000",
		"select k, count(distinct v), median(v), sum(v) group by k":        "20,000",
		"select k, count(distinct v) where v between 0 and 999 group by k": "1,000",
	} {
		// A small memory makes a map flush often, and small splits make many maps.
		for _, flag := range []string{"-memory=64M", "-memory=100K", "-split=20K"} {
			u.contains(status(flag, query, "skewed"), `The key k = "h" has at least 90% of the `+rows+" rows")
		}
		u.lacks(status(query, "even"), "The key", "One key")
	}
	u.lacks(status("-memory=100K", "select k, count(*) group by k", "skewed"), "The key", "One key")
	u.lacks(status("select v order by k limit 5000", "skewed"), "The key", "One key")
}

func TestAJoinAndAWindowNameTheirHotKey(t *testing.T) {
	u := newSkewedUser(t)
	for advice, query := range map[string]string{
		"With more -memory": "select k from 't' a semi join (select k from 't' where v < 9) b using (k)",
		"A window needs":    "select rank() over (partition by k order by v) from 't'",
	} {
		for _, input := range []string{"even", "skewed"} {
			u.ok("mr", "sql", "-overwrite", "-o", "out", "-memory=1M", strings.ReplaceAll(query, "'t'", "'"+input+"'"))
			if status := u.ok("mr", "status", "out").out; input == "even" {
				u.lacks(status, "go to one reduce")
			} else {
				u.contains(status, `key k = "h" has at least`, advice)
			}
		}
	}
}

func TestOnlyAQuerysFirstStepHasAHotKey(t *testing.T) {
	u := newSkewedUser(t)
	for _, input := range []string{"even", "skewed"} {
		for _, aggregate := range []string{"count(*)", "count(distinct v)"} {
			u.ok("mr", "sql", "-overwrite", "-o", "out", "-reduces=4", "select k, "+aggregate+" n group by k order by n desc", input)
			status := u.ok("mr", "status", "out").out
			if input == "skewed" && aggregate != "count(*)" {
				u.contains(status, `key k = "h" has at least 90% of the 20,000 rows`)
				u.equal(fmt.Sprint(strings.Count(status, "go to one reduce")), "1")
			} else {
				u.lacks(status, "go to one reduce")
			}
		}
	}
}
