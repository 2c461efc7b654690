package keyhash

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestAShortTagHoldsOnlyItsKey(t *testing.T) {
	const all = 1<<64 - 1
	if got, want := Short(all, all, 9, 7), (Tag{all, 7<<56 | 0xff}); got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestEachProcessHasOtherHashes(t *testing.T) {
	ours := []uint64{Tag{1, 2}.Mix(0), Long("a long key")}
	if os.Getenv("PRINT_HASHES") != "" {
		fmt.Println(ours)
		return
	}
	child := exec.Command(os.Args[0], "-test.run", t.Name())
	child.Env = append(child.Environ(), "PRINT_HASHES=1")
	theirs, err := child.Output()
	if err != nil || theirs[0] != '[' {
		t.Fatalf("the other process printed %q: %v", theirs, err)
	}
	for _, hash := range ours {
		if strings.Contains(string(theirs), fmt.Sprint(hash)) {
			t.Errorf("both processes have the hash %d", hash)
		}
	}
}
