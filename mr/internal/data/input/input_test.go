package input

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/lines"
)

func listOne(t *testing.T, text string) []File { return listAs(t, "in.txt", text) }

func listAs(t *testing.T, name, text string) []File {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	listing, err := (&Lister{}).List(t.Context(), []string{path})
	if err != nil {
		t.Fatal(err)
	}
	return listing.Files
}

func readSplits(files []File, c Cutting, header bool) (got []string, err error) {
	splits, err := c.Splits(files)
	for _, piece := range slices.Concat(splits...) {
		err = errors.Join(err, Reader{Piece: piece, Store: Disk{}, Meter: progress.NewMeter(), Options: Options{Header: header}}.Blocks(func(b Block) error {
			for _, line := range lines.AnyEnd.All(b.Text) {
				got = append(got, line)
			}
			return nil
		}))
	}
	return got, err
}

func TestEachLineIsReadOnceAtEverySplitSize(t *testing.T) {
	cases := map[string][]string{
		"a\r\nb\r\nc":        {"a", "b", "c"},
		"\ufeffa\n\ufeffa\n": {"a", "\ufeffa"},
		"\ufeff":             nil,
		"\ufeff\r\n":         {""},
		"\r\r\n\n\rx\r":      {"", "", "", "", "x"},
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		var text string
		var want []string
		for range r.IntN(8) {
			want = append(want, strings.Repeat("x", 1+r.IntN(9)))
			text += want[len(want)-1] + []string{"\n", "\r", "\r\n"}[r.IntN(3)]
		}
		cases[text] = want
	}
	for text, want := range cases {
		files := listOne(t, text)
		for size := range int64(len(text)) + 1 {
			for dropped, header := range []bool{false, true} {
				got, err := readSplits(files, Cutting{Size: size + 1, Share: true}, header)
				if want := want[min(dropped, len(want)):]; err != nil || !slices.Equal(got, want) {
					t.Fatalf("%q in splits of %d, header %v: got %q (%v), want %q", text, size+1, header, got, err, want)
				}
			}
		}
	}
}

func TestAFileThatChangesAfterItIsListed(t *testing.T) {
	rewrite := func(text string) func(string) error {
		return func(path string) error {
			return errors.Join(os.WriteFile(path, []byte(text), 0o666), os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
		}
	}
	for _, c := range []struct {
		change func(path string) error
		want   string
	}{
		{rewrite("a\nb\nc\n"), ""},
		{rewrite("a\n"), "shortened"},
		{rewrite("x\ny\n"), "modified"},
		{rewrite("x\ny\nz\n"), "modified"},
		{os.Remove, "no such file"},
		{func(path string) error { return errors.Join(os.Rename(path, path+".1"), rewrite("a\nb\n")(path)) }, "replaced"},
	} {
		files := listOne(t, "a\nb\n")
		if err := c.change(files[0].Path); err != nil {
			t.Fatal(err)
		}
		got, err := readSplits(files, Cutting{}, false)
		if c.want == "" && (err != nil || !slices.Equal(got, []string{"a", "b"})) {
			t.Errorf("a file that grew gave %q and %v", got, err)
		}
		if c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "in.txt")) {
			t.Errorf("got %v, want the file's name and %q", err, c.want)
		}
	}
}

func TestNaturalOrder(t *testing.T) {
	want := []string{"", "9", "10", "a", "a01", "a1", "a1b", "a2", "a99999999999999999999999", "mr-out-2", "mr-out-10"}
	for i, a := range want {
		for j, b := range want {
			if order := CompareNames(a, b); order < 0 != (i < j) || order == 0 != (i == j) {
				t.Errorf("%q and %q compare as %d", a, b, order)
			}
		}
	}
}

func TestDefaultSplitSizes(t *testing.T) {
	for _, c := range []struct {
		cutting       Cutting
		mib, splitMiB int64
	}{
		{Cutting{}, 1024, 128},
		{Cutting{Workers: 2}, 64, 8},
		{Cutting{Workers: 2}, 1024, 32},
		{Cutting{Workers: 2}, 8 << 10, 64},
		{Cutting{Workers: 2}, 100 << 10, 128},
		{Cutting{Workers: 32}, 1024, 16},
		{Cutting{Workers: 2, Condenses: true}, 4096, 256},
		{Cutting{Workers: 32, Condenses: true}, 1024, 16},
	} {
		if got := c.cutting.For([]File{{Size: c.mib << 20}}).Size; got != c.splitMiB<<20 {
			t.Errorf("%+v cuts %d MiB every %d bytes, want %d MiB", c.cutting, c.mib, got, c.splitMiB)
		}
	}
}

func TestManySmallFilesShareFewTasks(t *testing.T) {
	files := slices.Repeat([]File{{Name: "small", Size: 100}}, 20_000)
	splits, err := Cutting{Share: true}.Splits(files)
	if err != nil || len(splits) > 100 || len(slices.Concat(splits...)) != len(files) {
		t.Errorf("%d splits of %d pieces (%v)", len(splits), len(slices.Concat(splits...)), err)
	}
}

// A countingStore counts the bytes that are read from it.
type countingStore struct {
	Handle
	read *int
}

func (s countingStore) Open(f File) (Handle, error) {
	h, err := Disk{}.Open(f)
	return countingStore{h, s.read}, err
}

func (s countingStore) ReadAt(p []byte, offset int64) (int, error) {
	*s.read += len(p)
	return s.Handle.ReadAt(p, offset)
}

func TestNamingManyLinesReadsAFileAboutOnce(t *testing.T) {
	const count = 100_000
	var plain, packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	for n := 1; n <= count; n++ {
		fmt.Fprint(io.MultiWriter(&plain, zipper), n, []string{"\n", "\r\n", "\r"}[n%3])
	}
	if err := zipper.Close(); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string]string{"in.txt": "\ufeff" + plain.String(), "in.gz": packed.String()} {
		splits, err := Cutting{Size: int64(len(data) / 2)}.Splits(listAs(t, name, data))
		read, named := 0, 0
		for _, piece := range slices.Concat(splits...) {
			at := &Position{Reader: Reader{Piece: piece, Store: countingStore{read: &read}, Meter: progress.NewMeter(), Options: Options{Header: true}}}
			err = errors.Join(err, at.Reader.Blocks(func(b Block) error {
				for offset, line := range lines.AnyEnd.All(b.Text) {
					if at.Block, at.Offset = b, offset; strings.HasSuffix(line, "0") {
						if named++; !strings.Contains(at.String(), name+":"+line+",") {
							return fmt.Errorf("line %s is named %v", line, at)
						}
					}
				}
				return nil
			}))
		}
		if err != nil || named != count/10 || read > 3*len(data) {
			t.Errorf("%s: named %d lines by reading %d bytes of %d (%v)", name, named, read, len(data), err)
		}
	}
}

func TestLinksAndRepeatsInAListing(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(os.MkdirAll("logs/old", 0o777), os.WriteFile("logs/old/a", nil, 0o666), os.WriteFile("far", nil, 0o666),
		os.WriteFile("logs/_draft", nil, 0o666), os.WriteFile("logs/_SUCCESS", nil, 0o666),
		os.Symlink("old/a", "logs/current"), os.Symlink("old", "logs/latest"), os.Symlink("../far", "logs/x"), os.Symlink("../far", "logs/y"))
	listing, listErr := (&Lister{}).List(t.Context(), []string{"logs", "logs/old/a"})
	var names []string
	for _, f := range listing.Files {
		names = append(names, f.Name)
	}
	const want = "[logs/old/a logs/x logs/old/a] [logs/_draft logs/current logs/latest/a logs/y] [logs/old/a is among the inputs more than once, and is read each time] <nil>"
	if got := fmt.Sprint(names, listing.PassedOver, listing.Warnings, errors.Join(err, listErr)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
