//go:build purego

package sys

import "os"

// TerminalSize is not known without package unsafe.
func TerminalSize(*os.File) (height, width int) { return 0, 0 }
