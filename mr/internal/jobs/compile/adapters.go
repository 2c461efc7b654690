package compile

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mapreduce/mr/internal/jobs/adapt"
)

// adaptersName is the file name of the code that is generated for a typed job. The file exists only in an overlay.
const adaptersName = "mr_adapters.go"

const adaptersImport = "import " + adapt.Prefix + `iter "iter"`

// untyped matches the signatures that a host can call without generated adapters.
// Each V stands for one of the value types that the host knows.
var untyped = regexp.MustCompile(strings.ReplaceAll(`^(`+strings.Join([]string{
	`Map\(string,string,\(string,V,\),\)`,
	`Map\(string,string,\).+`,
	`Combine\(V,V,\)V,`,
	`Reduce\(string,\[\]V,\)string,`,
	`Reduce\(string,iter\.Seq\[V\],\(string,\),\)`,
	`Partition\(string,int,\)int,`,
	`Group\(string,\)string,`,
}, "|")+`)$`, "V", "(string|int64|float64)"))

// signature formats a function's types as untyped expects: func(a, b int) int becomes "(int,int,)int,".
func signature(f *ast.FuncType) string {
	list := func(fields *ast.FieldList) (text string) {
		if fields == nil {
			return ""
		}
		for _, field := range fields.List {
			typeText := types.ExprString(field.Type)
			if inner, ok := field.Type.(*ast.FuncType); ok {
				typeText = signature(inner)
			}
			text += strings.Repeat(typeText+",", max(len(field.Names), 1))
		}
		return text
	}
	return "(" + list(f.Params) + ")" + list(f.Results)
}

// adapters returns the declarations that let a host call the job's typed functions.
// There are none for an untyped job.
func (s source) adapters() (string, error) {
	var entries string
	files := s.syntax()
	declared := functions(files)
	for _, name := range []string{"Map", "Combine", "Reduce", "Partition", "Group"} {
		f := declared[name]
		if f == nil || f.Type.TypeParams != nil || untyped.MatchString(name+signature(f.Type)) {
			continue
		}
		adapter := name
		if name == "Reduce" && f.Type.Results == nil {
			adapter = "ReduceEach"
		} else if name == "Reduce" {
			adapter = "ReduceAll"
		}
		entries += fmt.Sprintf("\t%q: %s%s(%[1]s),\n", name, adapt.Prefix, adapter)
	}
	if entries == "" {
		return "", nil
	}
	for _, name := range []string{"any", "append", "bool", "int", "len", "make", "new", "string"} {
		if declares(files, name) {
			return "", fmt.Errorf("it declares %s, which hides Go's own from the code that a typed job needs; "+
				"give it another name", name)
		}
	}
	text, err := adaptAsMain()
	return fmt.Sprintf("%s\nvar %s = map[string]%sBinder{\n%s}\n", text, adapt.Symbol, adapt.Prefix, entries), err
}

// ignoresNames reports whether the filename parameter of the job's Map is blank. If several files
// declare Map, it must be blank in all of them, since build constraints decide which one is used.
func (s source) ignoresNames() (ignores bool) {
	for _, file := range s.syntax() {
		if f := functions([]*ast.File{file})["Map"]; f != nil && f.Type.Params.NumFields() > 0 {
			names := f.Type.Params.List[0].Names
			if ignores = len(names) == 0 || names[0].Name == "_"; !ignores {
				return false
			}
		} else if declares([]*ast.File{file}, "Map") {
			return false
		}
	}
	return ignores
}

// adaptAsMain returns the declarations of package adapt, with their names prefixed so that
// they cannot clash with the job's. The file that holds them needs adaptersImport.
func adaptAsMain() (string, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, adaptersName, adapt.Source, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	declared := functions([]*ast.File{file})
	for node := range ast.Preorder(file) {
		name, ok := node.(*ast.Ident)
		if ok && (declared[name.Name] != nil || slices.Contains([]string{"iter", "Call", "Binder"}, name.Name)) {
			name.Name = adapt.Prefix + name.Name
		}
	}
	var text strings.Builder
	err = format.Node(&text, positions, file.Decls[1:])
	return text.String(), err
}

// buildWithAdapters builds the plugin together with its generated code. An error in the generated
// file means that one of the job's functions has a wrong signature, and is never shown. Instead the
// plugin is built without that file, and the host explains the signature when it loads the plugin.
func (t toolchain) buildWithAdapters(ctx context.Context, s source, sealed bool, output string) error {
	text, err := s.adapters()
	if err != nil {
		return err
	}
	imports := ""
	if text != "" {
		imports = adaptersImport
	}
	if s.ignoresNames() {
		text += "var " + adapt.IgnoresNames + " struct{}\n"
	}
	if sealed {
		text += "var " + adapt.Sealed + " struct{}\n"
	}
	if text != "" {
		typed := t
		typed.overlay = maps.Clone(t.overlay)
		if err := typed.addAdapters(s, imports, text); err != nil {
			return err
		}
		if err := typed.build(ctx, output); err == nil || !strings.Contains(err.Error(), adaptersName) {
			return err
		}
	}
	return t.build(ctx, output)
}

// addAdapters adds the generated code, and the imports that it needs, to the toolchain's overlay.
func (t *toolchain) addAdapters(s source, imports, text string) error {
	path := t.targets[0]
	if path == s.dir {
		// The constraint gives this file generics, whatever language version the job's module has.
		header := "//go:build go1.23\n\npackage main\n" + imports + "\n"
		return t.addOverlay(overlay{filepath.Join(path, adaptersName): header + text})
	}
	// The go command looks for files named on its command line on disk, not in the overlay, so no
	// file can be added. The code is appended to the first file instead, which keeps its line numbers.
	first, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	own := cmp.Or(t.overlay[path], string(first))
	file, err := parser.ParseFile(token.NewFileSet(), path, own, parser.PackageClauseOnly)
	if err != nil {
		return nil // The compiler will say what is wrong.
	}
	if imports != "" {
		imports = "; " + imports
	}
	end := file.Name.End() - file.FileStart
	return t.addOverlay(overlay{path: own[:end] + imports + own[end:] + "\n//line " + adaptersName + ":1\n" + text})
}
