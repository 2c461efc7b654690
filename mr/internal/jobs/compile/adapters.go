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

// adaptersName is what the compiler calls the code that a typed job gains. It exists only in an overlay.
const adaptersName = "mr_adapters.go"

const adaptersImport = "import " + adapt.Prefix + `iter "iter"`

// untyped matches the signatures that a host can call by itself.
var untyped = regexp.MustCompile(strings.ReplaceAll(`^(Map\(string,string,\(string,V,\),\)|Map\(string,string,\).+|Combine\(V,V,\)V,|`+
	`Reduce\(string,\[\]V,\)string,|Reduce\(string,iter\.Seq\[V\],\(string,\),\)|Partition\(string,int,\)int,|Group\(string,\)string,)$`, "V", "(string|int64|float64)"))

// signature spells a function's types without their names, as untyped expects.
func signature(f *ast.FuncType) string {
	list := func(fields *ast.FieldList) (text string) {
		if fields == nil {
			return ""
		}
		for _, field := range fields.List {
			spelling := types.ExprString(field.Type)
			if inner, ok := field.Type.(*ast.FuncType); ok {
				spelling = signature(inner)
			}
			text += strings.Repeat(spelling+",", max(len(field.Names), 1))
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
			return "", fmt.Errorf("it declares %s, which hides Go's own from the code that a typed job needs; give it another name", name)
		}
	}
	text, err := adaptAsMain()
	return fmt.Sprintf("%s\nvar %s = map[string]%sBinder{\n%s}\n", text, adapt.Symbol, adapt.Prefix, entries), err
}

// ignoresNames looks at every file, since build constraints decide which one's Map counts.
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

// adaptAsMain returns the declarations of package adapt, with names that no job has. They need adaptersImport.
func adaptAsMain() (string, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, adaptersName, adapt.Source, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	declared := functions([]*ast.File{file})
	for node := range ast.Preorder(file) {
		if name, ok := node.(*ast.Ident); ok && (declared[name.Name] != nil || slices.Contains([]string{"iter", "Call", "Binder"}, name.Name)) {
			name.Name = adapt.Prefix + name.Name
		}
	}
	var text strings.Builder
	err = format.Node(&text, positions, file.Decls[1:])
	return text.String(), err
}

// buildWithAdapters never shows an error in the generated file. If only that
// fails to compile, a function has a wrong signature. The plugin is then built
// without it, and the host explains the signature when it loads that.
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

func (t *toolchain) addAdapters(s source, imports, text string) error {
	path := t.targets[0]
	if path == s.dir {
		// The constraint gives this file generics, whatever language version the job's module has.
		return t.show(overlay{filepath.Join(path, adaptersName): "//go:build go1.23\n\npackage main\n" + imports + "\n" + text})
	}
	// The go command reads each file that it is given by name past the overlay,
	// so none can be added. The first one grows instead, and keeps its line numbers.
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
	return t.show(overlay{path: own[:end] + imports + own[end:] + "\n//line " + adaptersName + ":1\n" + text})
}
