// Package mrapps holds the source of the example jobs, so that an installed mr
// can run one by its name.
package mrapps

import "embed"

//go:embed */*.go
var sources embed.FS

// Names lists the examples.
func Names() []string {
	entries, _ := sources.ReadDir(".") // The root is always there.
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// Source returns the Go file of an example.
func Source(name string) (text string, found bool) {
	data, err := sources.ReadFile(name + "/" + name + ".go")
	return string(data), err == nil
}
