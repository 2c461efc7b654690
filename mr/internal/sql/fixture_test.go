package sql

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A field is a column of a generated table. DuckDB is told its type, and this engine has to find it.
type field struct {
	name, duckType string
	cell           func() string
}

// A fixture is a generated table. Its first column, id, counts the rows. An empty cell is NULL.
type fixture struct {
	name   string
	fields []field
	rows   [][]string
	isJSON bool // this engine reads it as JSON Lines
}

func (g generator) fixture(name string, rows int, fields []field) fixture {
	f := fixture{name: name, fields: append([]field{{"id", "INTEGER", nil}}, fields...), isJSON: rows > 0 && g.oneIn(3)}
	for id := range rows {
		row := []string{strconv.Itoa(id)}
		for _, column := range fields {
			if g.oneIn(7) {
				row = append(row, "")
			} else {
				row = append(row, column.cell())
			}
		}
		f.rows = append(f.rows, row)
	}
	return f
}

// save writes the table for both engines. It returns this engine's file, and the statement that loads DuckDB's.
func (f fixture) save(t *testing.T, dir string) (path, load string) {
	var types []string
	for _, column := range f.fields {
		types = append(types, fmt.Sprintf("'%s': '%s'", column.name, column.duckType))
	}
	path = save(t, filepath.Join(dir, f.name+".csv"), f.csv())
	load = fmt.Sprintf(`create table %s as from read_csv('%s', header = true, auto_detect = false, quote = '"', `+
		`escape = '"', columns = {%s});`, f.name, path, strings.Join(types, ", "))
	if f.isJSON {
		path = save(t, filepath.Join(dir, f.name+".jsonl"), f.jsonLines())
	}
	return path, load
}

func (f fixture) csv() string {
	var names []string
	for _, column := range f.fields {
		names = append(names, column.name)
	}
	var text strings.Builder
	text.WriteString(strings.Join(names, ",") + "\n")
	for _, row := range f.rows {
		text.WriteString(row[0])
		for _, cell := range row[1:] {
			if strings.ContainsAny(cell, "\",\n ") {
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			text.WriteString("," + cell)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func (f fixture) jsonLines() string {
	var text strings.Builder
	for _, row := range f.rows {
		var members []string
		for i, cell := range row {
			switch duckType := f.fields[i].duckType; {
			case cell == "":
				cell = "null"
			case duckType == "VARCHAR" || duckType == "DATE" || duckType == "TIMESTAMPTZ":
				quoted, _ := json.Marshal(cell) // Any text can be marshalled.
				cell = string(quoted)
			}
			members = append(members, `"`+f.fields[i].name+`":`+cell)
		}
		text.WriteString("{" + strings.Join(members, ",") + "}\n")
	}
	return text.String()
}
