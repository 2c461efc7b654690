package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestAStreamedPageMayRepeatItsVeryStartAndMustMatchItsChecksum(t *testing.T) {
	const longLiteral, farMatchOf8 = 0xfc, 7<<2 | 3
	text := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text) // It cannot fail.
	block := append(binary.AppendUvarint(nil, uint64(len(text)+8)), longLiteral)
	block = append(binary.LittleEndian.AppendUint32(block, uint32(len(text)-1)), text...)
	block = binary.LittleEndian.AppendUint32(append(block, farMatchOf8), uint32(len(text)))

	f := &File{src: bytes.NewReader(block), limit: DefaultLimit}
	p := page{storedSize: len(block), size: len(text) + 8, hasChecksum: true, checksum: crc32.ChecksumIEEE(block)}
	window, err := f.openPage(&p, codecSnappy)
	check(t, err)
	for want := range slices.Chunk(slices.Concat(text, text[:8]), 1000) {
		if got, err := window.Take(len(want)); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("with %d bytes left, the page differs, with the error %v", window.Len(), err)
		}
	}
	block[100]++
	if _, err := f.openPage(&p, codecSnappy); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("a damaged page gave the error %v", err)
	}
}

func TestDuckDBsLargePagesAreNotHeldWhole(t *testing.T) {
	const rows, width = 20_000, 1000
	codecs := []string{"snappy"}
	if *long {
		codecs = append(codecs, "uncompressed", "gzip", "zstd")
	}
	for _, codec := range codecs {
		path := filepath.Join(t.TempDir(), "large")
		duckDB(t, `copy (select if(range %% 7 = 0, null, lpad(range::text, %d, '0')) from range(%d))
			to '%s' (format parquet, compression %s)`, width, rows, path, codec)
		f, err := openBytes(readFile(t, path), 0)
		check(t, err)
		before, row := liveHeap(), 0
		check(t, eachBatch(f, f.Columns, func(vectors []Vector) error {
			for i, text := range vectors[0].Texts {
				isRight := len(text) == width && strings.HasSuffix(text, "0"+strconv.Itoa(row))
				if vectors[0].IsNull(i) != (row%7 == 0) || row%7 != 0 && !isRight {
					t.Fatalf("%s: row %d is %q", codec, row, text)
				}
				row++
			}
			if row%(8*MaxBatch) == 0 && liveHeap()-before > rows*width/2 {
				t.Errorf("%s: %d bytes are in use", codec, liveHeap()-before)
			}
			return nil
		}))
		if row != rows {
			t.Errorf("%s: there are %d rows", codec, row)
		}
	}
}
