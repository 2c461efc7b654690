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
	const columns = "client: 'VARCHAR', ident: 'VARCHAR', name: 'VARCHAR', day: 'VARCHAR', zone: 'VARCHAR', request: 'VARCHAR', status: 'VARCHAR', size: 'BIGINT'"
	return duckDB("SELECT client, sum(size) FROM " + readCSV(dir, " ", `"`, columns) + " GROUP BY client ORDER BY client")
}

func duckDBSort(dir string) contestant {
	return duckDB("SELECT * FROM " + readCSV(dir, " ", "", "k: 'VARCHAR', v: 'VARCHAR'") + " ORDER BY k")
}

func gnuSort(dir string) contestant {
	return contestant{name: "GNU sort -S 256M", command: append([]string{"sort", "--parallel=2", "-S", "256M", "-o", "out"}, filesOf(dir)...), outputs: "out"}
}

func mawkLogs(dir string) contestant {
	const program = `{ sum[$1] += $NF } END { for (client in sum) printf "%s %.0f\n", client, sum[client] > "out" }`
	return contestant{name: "mawk", command: append([]string{"mawk", program}, filesOf(dir)...), outputs: "out"}
}

// spark runs Spark SQL, which is faster than its RDDs, over a view of the lines.
func spark(dir, query string) contestant {
	script := fmt.Sprintf("CREATE TEMPORARY VIEW lines USING text OPTIONS (path %q); INSERT OVERWRITE DIRECTORY 'out' USING text %s", dir, query)
	return contestant{name: "Spark SQL", outputs: "out/part-*", command: []string{
		"spark-sql", "--master", "local[2]", "--driver-memory", "4g", "--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host=127.0.0.1",
		"--conf", "spark.sql.catalogImplementation=in-memory", "--conf", "spark.sql.shuffle.partitions=8", "-e", script,
	}}
}

func sparkWords(dir string) contestant {
	return spark(dir, "SELECT concat(word, ' ', count(*)) FROM (SELECT explode(split("+withoutPunctuation("value")+", ' ')) AS word FROM lines) GROUP BY word")
}

func sparkLogs(dir string) contestant {
	return spark(dir, "SELECT concat(client, ' ', sum(size)) FROM "+
		"(SELECT substring_index(value, ' ', 1) AS client, bigint(substring_index(value, ' ', -1)) AS size FROM lines) GROUP BY client")
}

func sparkSort(dir string) contestant { return spark(dir, "SELECT value FROM lines ORDER BY value") }
