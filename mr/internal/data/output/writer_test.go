package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/progress"
)

// A disk tells of lost bytes once. So a part must fail even if only a sync in the background did, whenever that ends.
func TestAnEarlySyncThatFailsLosesThePart(t *testing.T) {
	for name, endsLast := range map[string]bool{"while the part is written": false, "during the last sync": true} {
		t.Run(name, func(t *testing.T) {
			var syncs atomic.Int32
			firstBegan, secondBegan := make(chan struct{}), make(chan struct{})
			failsOnce := disk.Disk{Intercept: func(change disk.Change, apply func() error) error {
				if change.Kind != disk.Sync {
					return apply()
				}
				switch syncs.Add(1) {
				case 1:
					if close(firstBegan); endsLast {
						<-secondBegan
					}
					return syscall.EIO
				case 2:
					close(secondBegan)
				}
				return nil
			}}
			path := filepath.Join(t.TempDir(), "part")
			w, err := Create(failsOnce, path, Layout{Format: Text}, progress.NewMeter())
			if err != nil {
				t.Fatal(err)
			}
			write := func(size int) {
				for range size >> 10 {
					w.Print(strings.Repeat("x", 1<<10-1) + "\n")
				}
			}
			write(cachedSize + writebackSize)
			<-firstBegan
			write(3 * writebackSize)
			if _, err := w.Commit(); !errors.Is(err, syscall.EIO) {
				t.Errorf("Commit returned %v, want the error of the first sync", err)
			}
			if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the part is still there (%v)", err)
			}
		})
	}
}
