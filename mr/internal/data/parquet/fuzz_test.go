package parquet

import (
	"encoding/json"
	"path/filepath"
	"testing"
)

// FuzzReader checks that no file causes a panic, and that what is read has the promised shape. The small files of
// -folder add to its seeds.
func FuzzReader(f *testing.F) {
	for _, c := range shapes() {
		f.Add(c.bytes())
	}
	data, _ := writeRandom(f, 3, 1, 10, 1<<20)
	f.Add(data)
	if *folder != "" {
		paths, err := filepath.Glob(filepath.Join(*folder, "*.parquet"))
		check(f, err)
		for _, path := range paths {
			if data := readFile(f, path); len(data) < 8<<10 {
				f.Add(data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := openBytes(data, 1<<20)
		if err != nil {
			return
		}
		for pending := file.Columns; len(pending) > 0; pending = pending[1:] {
			pending = append(pending, pending[0].Fields...)
			for group := range file.RowGroups {
				for _, file.largePage = range []int{largePage, 0} {
					exercise(t, file, group, pending[0])
				}
			}
		}
	})
}

// exercise reads and skips the start of a chunk. A few bytes can rightly hold billions of rows, so it stops early.
func exercise(t *testing.T, f *File, group int, c *Column) {
	stats := f.Stats(group, c)
	r, err := f.NewReader(c)
	if err != nil {
		return
	}
	r.Start(group)
	for step := 0; step < 12 && r.left > 0; step++ {
		n := int(min(r.left, int64(1+step*step*4)))
		if step%3 == 1 {
			r.Skip(int64(n))
			continue
		}
		b, err := r.Read(n)
		if err != nil {
			return
		}
		if b.Len() != n || b.Form != c.Type.Form() && b.Form != Texts {
			t.Fatalf("asked for %d rows of %v, and got %d in form %d", n, c.Type, b.Len(), b.Form)
		}
		for row := range n {
			allows(stats, c.Type, &b.Vector, row) // A damaged file's statistics may be false, but asking must be safe.
			if cell := cellOf(c.Type, &b.Vector, row); cell != nil && c.shape != shapeLeaf && !json.Valid(cell) {
				t.Fatalf("%q is not JSON", cell)
			}
		}
	}
}
