package output

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/parquet"
)

var labelled = []parquet.Field{
	{Name: "n", Type: parquet.Type{Kind: parquet.Integer}}, {Name: "label", Type: parquet.Type{Kind: parquet.Text}},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func createParquet(t *testing.T) *Writer {
	layout := Layout{Format: Parquet, Fields: labelled}
	w, err := Create(disk.Disk{}, filepath.Join(t.TempDir(), "part"), layout, progress.NewMeter())
	must(t, err)
	return w
}

// rowsFrom returns count rows, numbered from first on. Each label is as long as its number's last digit.
func rowsFrom(first, count int64) []parquet.Vector {
	numbers, labels := parquet.Vector{}, parquet.Vector{Form: parquet.Texts}
	for n := first; n < first+count; n++ {
		numbers.Ints = append(numbers.Ints, n)
		labels.Texts = append(labels.Texts, strings.Repeat("x", int(n%10)))
	}
	return []parquet.Vector{numbers, labels}
}

func TestPartsOfParquetKeepTheirLimitsAndJoin(t *testing.T) {
	var paths []string
	var total int64
	for _, rows := range []int64{100_000, 0, 7} {
		w := createParquet(t)
		if w.Limit = rows; rows > 0 {
			w.WriteVectors(rowsFrom(total, 5))
			w.WriteVectors(rowsFrom(total+5, rows))
			w.WriteVectors(rowsFrom(0, 1))
		}
		part, err := w.Commit()
		must(t, err)
		data, err := os.ReadFile(part.Path)
		must(t, err)
		if w.Lines != rows || part.Size != int64(len(data)) || part.Checksum != crc32.Checksum(data, castagnoli) {
			t.Errorf("%d rows gave %d lines and %+v, in a file of %d bytes", rows, w.Lines, part, len(data))
		}
		paths = append(paths, part.Path)
		total += rows
	}
	var joined bytes.Buffer
	must(t, JoinParquet(&joined, paths, labelled))
	file, err := parquet.Open(bytes.NewReader(joined.Bytes()), int64(joined.Len()), 0)
	must(t, err)
	if file.Rows != total || file.Stats(1, file.Columns[0]).MayHoldInt(0, 99_999) {
		t.Errorf("%d rows, want %d, and statistics that tell the parts apart", file.Rows, total)
	}
	for i, column := range file.Columns {
		r, err := file.NewReader(column)
		must(t, err)
		var row int64
		for index, group := range file.RowGroups {
			r.Start(index)
			for end := row + group.Rows; row < end; row += min(end-row, parquet.MaxBatch) {
				count := min(end-row, parquet.MaxBatch)
				batch, err := r.Read(int(count))
				must(t, err)
				if fmt.Sprint(batch.Vector) != fmt.Sprint(rowsFrom(row, count)[i]) {
					t.Fatalf("%s differs in the batch at row %d", column.Name, row)
				}
			}
		}
	}
	if err := JoinParquet(&joined, paths, labelled[:1]); err == nil || !strings.Contains(err.Error(), "other columns") {
		t.Errorf("parts of another schema gave %v", err)
	}
}

func TestWhatParquetCannotHoldLosesThePart(t *testing.T) {
	w := createParquet(t)
	w.WriteVectors([]parquet.Vector{{Ints: []int64{1}}, {Form: parquet.Texts, Texts: []string{"\xff"}}})
	_, err := w.Commit()
	if _, isFinal := errors.AsType[*UnwritableError](err); !isFinal || !strings.Contains(err.Error(), `"label"`) {
		t.Errorf("text that is not UTF-8 gave %v", err)
	}
	w = createParquet(t)
	w.WriteLines("1,x\n", 1)
	if _, err := w.Commit(); !errors.Is(err, errNotLines) {
		t.Errorf("a line gave %v", err)
	}
}
