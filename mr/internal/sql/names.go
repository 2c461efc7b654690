package sql

import (
	"errors"
	"strings"

	"mapreduce/mr/internal/sql/bind"
	"mapreduce/mr/internal/sql/vector"
)

// Tables has the files, folders and patterns that each name of a table stands for.
type Tables map[string][]string

// Set adds a path to a table, given as NAME=PATH.
func (t Tables) Set(text string) error {
	name, path, _ := strings.Cut(text, "=")
	if name == "" || path == "" {
		return errors.New("want NAME=PATH")
	}
	t[name] = append(t[name], path)
	return nil
}

// Params has the value of each $NAME. That of the nth ? has the name n.
type Params map[string]bind.Param

// Set sets a value to a text, given as NAME=VALUE.
func (p Params) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("want NAME=VALUE")
	}
	p[strings.TrimPrefix(name, "$")] = bind.Param{Kind: vector.Text, Text: value}
	return nil
}
