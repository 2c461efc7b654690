package compile

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/version"
	"maps"
	"os"
	"slices"
	"strings"

	"mapreduce/mr/internal/adapt"
)

// probedLine is the parameter that the compiler is asked about.
const probedLine = adapt.Prefix + "Line"

// A job is probed only if it is built by auditedGo, and imports only auditedPackages.
// Those never join a caller's string to others that may all be empty, as a test finds in their source.
const auditedGo = "go1.26"

var auditedPackages = []string{"bytes", "errors", "math", "strconv", "strings", "unicode", "unicode/utf8"}

// dropsLines reports whether it is proven that no part of a line outlives Map's call, unless by way of emit.
// That lets the engine use a line's memory again.
//
// The proof is Go's escape analysis. What is passed to an unknown function always escapes, so the
// question is put about a copy of Map whose emit does nothing.
//
// "Does not escape" means only that the line could safely lie on the stack, and in one place the runtime
// looks whether it does: "" + line is a copy of a line on the stack, but any other line itself.
// So the job's machine code must also hold no concatenation.
func (t toolchain) dropsLines(ctx context.Context, s source) (bool, error) {
	if version.Lang(release(host().goVersion)) != auditedGo {
		return false, nil
	}
	paths, _ := s.files() // The build will say what is wrong.
	probed := overlay{}
	for _, path := range paths {
		own, _ := os.ReadFile(path)
		if strings.Contains(string(own), probedLine) { // The compiler's answer might then be about another variable.
			return false, nil
		}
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
	const importsAndAssembly = `{{join .Imports " "}} {{join .SFiles " "}}`
	uses, said, err := t.runAloud(ctx, t.withTargets("list", "-export", "-v", "-buildmode=plugin", "-gcflags=-m -S", "-f", importsAndAssembly)...)
	unaudited := func(path string) bool { return !slices.Contains(auditedPackages, path) }
	if err != nil || slices.ContainsFunc(strings.Fields(string(uses)), unaudited) {
		return false, nil
	}
	listsCode := strings.Contains(said, adapt.Prefix+"Probe STEXT")
	return listsCode && !strings.Contains(said, "runtime.concatstring") && strings.Contains(said, ": "+probedLine+" does not escape\n"), nil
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
