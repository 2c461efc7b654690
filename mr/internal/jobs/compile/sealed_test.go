package compile

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestOnlyAJobThatCannotReachOutIsSealed(t *testing.T) {
	for source, want := range map[string]bool{
		`import ("strings"; "encoding/json"; "math/big")`: true,
		`import "time"; var _ = time.Parse`:               true,
		`import "fmt"; var _ = fmt.Sscan`:                 true,
		`import "mine/helper"`:                            true,
		`import "os"`:                                     false,
		`import "path/filepath"`:                          false,
		`import "io/ioutil"`:                              false,
		`import "net"`:                                    false,
		`import "unsafe"`:                                 false,
		`import "time"; var _ = time.Now`:                 false,
		`import clock "time"; var _ = clock.LoadLocation`: false,
		`import . "time"`:                                 false,
		`import "fmt"; var _ = fmt.Scanln`:                false,
	} {
		job := listedPackage{Dir: t.TempDir(), GoFiles: []string{"job.go"}}
		if err := os.WriteFile(filepath.Join(job.Dir, "job.go"), []byte("package main; "+source), 0o666); err != nil {
			t.Fatal(err)
		}
		for _, quoted := range regexp.MustCompile(`"(.*?)"`).FindAllStringSubmatch(source, -1) {
			job.Imports = append(job.Imports, quoted[1])
		}
		helper := listedPackage{ImportPath: "mine/helper"}
		if got := isSealed([]listedPackage{helper, job}); got != want {
			t.Errorf("%s: sealed is %v, want %v", source, got, want)
		}
		helper.Imports = []string{"os"}
		if isSealed([]listedPackage{helper, job}) {
			t.Errorf("%s: sealed, though one of its packages imports os", source)
		}
	}
}
