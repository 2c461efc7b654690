package compile

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"strings"

	"mapreduce/mr/internal/adapt"
)

// probedLine is the parameter that the compiler is asked about.
const probedLine = adapt.Prefix + "Line"

// dropsLines reports whether the compiler proves that no part of a line outlives Map's call, unless by way of emit.
// That is the proof by which Go itself may put a string on the stack, and it lets the engine use a line's memory again.
//
// What is passed to an unknown function always escapes, so the question is put about a copy of Map whose emit does nothing.
func (t toolchain) dropsLines(ctx context.Context, s source) (bool, error) {
	paths, _ := s.files() // The build will say what is wrong.
	probed := overlay{}
	for _, path := range paths {
		own, _ := os.ReadFile(path)
		text := cmp.Or(t.overlay[path], string(own))
		if probe := probeOf(text); probe != "" {
			probed[path] = text + probe
		}
	}
	if len(probed) == 0 {
		return false, nil
	}
	t.overlay = maps.Clone(t.overlay)
	if err := t.show(probed); err != nil {
		return false, err
	}
	_, said, _ := t.runAloud(ctx, t.withTargets("list", "-export", "-v", "-buildmode=plugin", "-gcflags=-m")...)
	return strings.Contains(said, ": "+probedLine+" does not escape\n"), nil
}

// probeOf returns that copy for a file that declares a Map of lines, and otherwise "".
func probeOf(text string) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return ""
	}
	f := functions([]*ast.File{file})["Map"]
	if f == nil || f.Body == nil || !strings.HasPrefix(signature(f.Type), "(string,string,(") {
		return ""
	}
	var names []string
	var emitType ast.Expr
	for _, field := range f.Type.Params.List {
		for _, name := range field.Names {
			names, emitType = append(names, name.Name), field.Type
		}
	}
	if len(names) != 3 {
		return ""
	}
	spell := func(n ast.Node) string { return text[n.Pos()-file.FileStart : n.End()-file.FileStart] }
	var variables string
	for i, value := range []string{adapt.Prefix + "Name", probedLine, spell(emitType) + "{}"} {
		if names[i] != "_" {
			variables += fmt.Sprintf("%s := %s; _ = %[1]s\n", names[i], value)
		}
	}
	// The body shares the scope of these variables, as it does that of its parameters: := may assign to them.
	return fmt.Sprintf("\nfunc %sProbe(%[1]sName, %s string) {\n%s%s\n", adapt.Prefix, probedLine, variables, spell(f.Body)[1:])
}
