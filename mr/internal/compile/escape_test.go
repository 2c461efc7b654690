package compile

import (
	"go/ast"
	"go/build"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// A concatenation copies its operands for certain only if it adds some text of its own.
func TestAuditedPackagesNeverJoinAStringToNothing(t *testing.T) {
	if version.Lang(release(runtime.Version())) != auditedGo {
		t.Skipf("only jobs built by %s are probed", auditedGo)
	}
	paths, err := exec.Command("go", append([]string{"list", "-deps"}, auditedPackages...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	files := token.NewFileSet()
	config := types.Config{Importer: importer.ForCompiler(files, "source", nil)}
	joins, inLongerSum := 0, map[ast.Node]bool{}
	for path := range strings.FieldsSeq(string(paths)) {
		if path == "unsafe" || strings.Contains(path, "runtime") {
			continue
		}
		p, err := build.Import(path, "", 0)
		if err != nil {
			t.Fatal(err)
		}
		var sources []*ast.File
		for _, name := range p.GoFiles {
			source, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			sources = append(sources, source)
		}
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
		if _, err := config.Check(path, files, sources, info); err != nil {
			t.Fatal(err)
		}
		for _, source := range sources {
			ast.Inspect(source, func(n ast.Node) bool {
				var operands []ast.Expr
				switch n := n.(type) {
				case *ast.BinaryExpr:
					if n.Op == token.ADD {
						operands = []ast.Expr{n.X, n.Y}
					}
				case *ast.AssignStmt:
					if n.Tok == token.ADD_ASSIGN {
						operands = []ast.Expr{n.Lhs[0], n.Rhs[0]}
					}
				}
				if operands == nil || inLongerSum[n] || isNumber(info.TypeOf(operands[0])) {
					return true
				}
				if joins++; !addsText(info, operands[0]) && !addsText(info, operands[1]) {
					t.Errorf("%s may give one of its operands", files.Position(n.Pos()))
				}
				for left, ok := operands[0].(*ast.BinaryExpr); ok; left, ok = left.X.(*ast.BinaryExpr) {
					inLongerSum[left] = true
				}
				return true
			})
		}
	}
	if joins == 0 {
		t.Error("no concatenation was found, though the errors of strconv have some")
	}
}

// isNumber takes a type parameter for a string, if it may be one.
func isNumber(t types.Type) bool {
	if constraint, isParameter := t.Underlying().(*types.Interface); isParameter {
		return !types.Satisfies(types.Typ[types.String], constraint)
	}
	return t.Underlying().(*types.Basic).Info()&types.IsNumeric != 0
}

func addsText(info *types.Info, e ast.Expr) bool {
	if value := info.Types[e].Value; value != nil {
		return constant.StringVal(value) != ""
	}
	sum, isSum := e.(*ast.BinaryExpr)
	return isSum && (addsText(info, sum.X) || addsText(info, sum.Y))
}
