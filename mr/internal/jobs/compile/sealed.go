package compile

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
)

// sealedPackages are the standard packages through which code cannot reach a file, the environment or the
// network, except for the functions in unsealing. A name that ends in a slash stands for all below it.
var sealedPackages = strings.Fields(`bufio bytes cmp compress/ container/ context crypto/hmac crypto/md5 crypto/sha1
	crypto/sha256 crypto/sha3 crypto/sha512 embed encoding encoding/ errors fmt hash hash/ html index/suffixarray io
	iter log maps math math/ net/netip net/url path reflect regexp regexp/syntax slices sort strconv strings sync
	sync/atomic text/scanner text/tabwriter time unicode unicode/ unique`)

// unsealing lists the functions of sealedPackages that read standard input, the clock or a time zone's file.
// Use of the local time zone is allowed, because a resumed job checks that the zone is unchanged.
var unsealing = map[string][]string{
	"fmt":  {"Scan", "Scanf", "Scanln"},
	"time": {"Now", "Since", "Until", "LoadLocation"},
}

// isSealed reports whether the job made of these packages can see nothing but its input and parameters.
func isSealed(packages []listedPackage) bool {
	for _, p := range packages {
		if len(p.CgoFiles)+len(p.SFiles)+len(p.SysoFiles) > 0 {
			return false
		}
		for _, path := range p.Imports {
			isOwn := slices.ContainsFunc(packages, func(other listedPackage) bool { return other.ImportPath == path })
			if !isOwn && !isSealedPackage(path) {
				return false
			}
		}
		if slices.ContainsFunc(p.GoFiles, func(name string) bool { return unseals(filepath.Join(p.Dir, name)) }) {
			return false
		}
	}
	return true
}

func isSealedPackage(path string) bool {
	return slices.ContainsFunc(sealedPackages, func(name string) bool {
		return name == path || strings.HasSuffix(name, "/") && strings.HasPrefix(path, name)
	})
}

// unseals reports whether a file may call one of the unsealing functions.
func unseals(path string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		// The stand-in for package mr may exist only in an overlay, and calls nothing.
		return filepath.Base(filepath.Dir(path)) != standInFolder
	}
	calls := map[string]bool{} // such as time.Now
	for _, spec := range file.Imports {
		name := strings.Trim(spec.Path.Value, "\"`")
		for _, function := range unsealing[name] {
			if spec.Name != nil && spec.Name.Name == "." {
				return true
			}
			calls[cmp.Or(spec.Name, ast.NewIdent(name)).Name+"."+function] = true
		}
	}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok && calls[types.ExprString(selector)] {
			return true
		}
	}
	return false
}
