package compile

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// syntax returns the syntax trees of the source's files. It skips a file that does not parse,
// which the compiler will report.
func (s source) syntax() (parsed []*ast.File) {
	paths, _ := s.files()
	for _, path := range paths {
		if file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution); err == nil {
			parsed = append(parsed, file)
		}
	}
	return parsed
}

// functions returns the functions that the files declare, by name.
func functions(files []*ast.File) map[string]*ast.FuncDecl {
	declared := map[string]*ast.FuncDecl{}
	for _, file := range files {
		for _, decl := range file.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok && function.Recv == nil {
				declared[function.Name.Name] = function
			}
		}
	}
	return declared
}

// declares reports whether the files declare name at package level.
func declares(files []*ast.File, name string) bool {
	isNamed := func(id *ast.Ident) bool { return id.Name == name }
	for _, file := range files {
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok && slices.ContainsFunc(group.Specs, func(spec ast.Spec) bool {
				values, isValues := spec.(*ast.ValueSpec)
				named, isType := spec.(*ast.TypeSpec)
				return isValues && slices.ContainsFunc(values.Names, isNamed) || isType && isNamed(named.Name)
			}) {
				return true
			}
		}
	}
	return functions(files)[name] != nil
}

// Warnings names each function in a job's source that looks meant for the engine, but that nothing will call.
func Warnings(path string) (warnings []string) {
	s, err := locate(path)
	if err != nil {
		return nil
	}
	files := s.syntax()
	mentions := map[string]int{}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if name, ok := node.(*ast.Ident); ok {
				mentions[name.Name]++
			}
		}
	}
	declared := functions(files)
	for _, meant := range []string{"Combine", "Reduce", "Partition", "Group", "Setup"} {
		for name := range declared {
			rest, ok := strings.CutPrefix(strings.ToLower(name), strings.ToLower(meant))
			similar := ok && (rest == "" || rest == "r" || rest == "er")
			unused := mentions[name] == 1 // The one mention is the declaration itself.
			if similar && unused && declared[meant] == nil && !token.IsExported(name) {
				warnings = append(warnings,
					fmt.Sprintf("nothing calls the job's func %s; for the engine to, name it %s", name, meant))
			}
		}
	}
	return warnings
}
