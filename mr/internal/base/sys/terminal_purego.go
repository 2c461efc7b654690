//go:build purego

package sys

import "os"

// TerminalWidth is not known without package unsafe.
func TerminalWidth(*os.File) int { return 0 }
