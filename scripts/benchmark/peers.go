package main

import (
	"fmt"
	"strings"
)

// Each peer gets two cores and its fastest form that we know, even where that
// uses knowledge of the data which our jobs do without. None syncs its output.

func sqlString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

func duckDB(query string) contestant {
	script := "SET threads = 2; COPY (" + query + ") TO 'out' (HEADER false, DELIMITER ' ', QUOTE '')"
	return contestant{name: "DuckDB", command: []string{"duckdb", "-c", script}, outputs: "out"}
}

// duckDBTable writes a query's result as CSV. setup is statements that come first.
func duckDBTable(setup, query string) contestant {
	script := "SET threads = 2; " + setup + "COPY (" + query + ") TO 'out' (FORMAT csv)"
	return contestant{name: "DuckDB", command: []string{"duckdb", "-c", script}, outputs: "out", csv: true}
}

const logColumns = "client: 'VARCHAR', ident: 'VARCHAR', name: 'VARCHAR', day: 'VARCHAR', zone: 'VARCHAR', " +
	"request: 'VARCHAR', status: 'INT', bytes: 'BIGINT'"

func readCSV(dir, delimiter, quote, columns string) string {
	return fmt.Sprintf("read_csv(%s, header = false, auto_detect = false, delim = '%s', quote = '%s', escape = '', columns = {%s})",
		sqlString(dir+"/*.txt*"), delimiter, quote, columns)
}

// withoutPunctuation is about twice as fast as a regular expression for letters.
func withoutPunctuation(column string) string {
	for _, mark := range punctuation {
		column = fmt.Sprintf("replace(%s, '%c', '')", column, mark)
	}
	return column
}

func duckDBWords(dir string) contestant {
	return duckDB("SELECT word, count(*) FROM (SELECT unnest(string_split(" + withoutPunctuation("line") + ", ' ')) AS word FROM " +
		readCSV(dir, "\t", "", "line: 'VARCHAR'") + ") GROUP BY word ORDER BY word")
}

func duckDBLogs(dir string) contestant {
	return duckDB("SELECT client, sum(bytes) FROM " + readCSV(dir, " ", `"`, logColumns) + " GROUP BY client ORDER BY client")
}

func duckDBSort(dir string) contestant {
	return duckDB("SELECT * FROM " + readCSV(dir, " ", "", "k: 'VARCHAR', v: 'VARCHAR'") + " ORDER BY k")
}

func gnuSort(dir string) contestant {
	return contestant{name: "GNU sort -S 256M", command: append([]string{"sort", "--parallel=2", "-S", "256M", "-o", "out"}, filesOf(dir)...), outputs: "out"}
}
