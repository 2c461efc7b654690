package decode

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
)

func decoderFor[T any](t *testing.T, target *T) *Decoder {
	t.Helper()
	d, err := New(reflect.ValueOf(target).Elem(), input.RecordOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// row returns a batch of one table row, whose cells are separated by bars.
func row(cells string) *record.Batch {
	b := &record.Batch{Layout: &record.Layout{}, Rows: 1}
	for text := range strings.SplitSeq(cells, "|") {
		b.Columns = append(b.Columns, record.Column{Text: []string{text}, Kinds: []record.Kind{record.Cell}})
	}
	return b
}

func TestColumnsAreNamedByTagsAndNesting(t *testing.T) {
	type Embedded struct{ ID int }
	var target struct {
		Embedded
		Tagged  int `mr:"ours,optional" json:"theirs"`
		JSON    int `json:"user_id,omitempty"`
		Skipped int `json:"-"`
		Home    *struct{ City string }
	}
	want := []record.Want{
		{Name: "ID"}, {Name: "ours", Optional: true}, {Name: "user_id"}, {Name: "Home.City", Optional: true},
	}
	if got := decoderFor(t, &target).Request.Columns; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

type order struct {
	Count int64
	Small int8
	Price float64
	Paid  bool
	Day   time.Time `layout:"02/01/2006"`
	Tags  []string
}

func TestEachKindOfField(t *testing.T) {
	var got order
	err := decoderFor(t, &got).Set(row(`9223372036854775807|-128|1e3|TRUE|29/02/2024|["a"]`), 0)
	want := order{1<<63 - 1, -128, 1000, true, time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), []string{"a"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestTimesObeyTheZoneAndTheOrder(t *testing.T) {
	type times struct {
		Named, Slashed, Zoned time.Time
		Tagged                time.Time `layout:"060102"`
	}
	cells := row("Jan 5, 2026|01/05/2026|04/Jan/2026:23:00:00 +0000|260105")
	var got times
	d, err := New(reflect.ValueOf(&got).Elem(), input.RecordOptions{Zone: "Europe/Berlin", Dates: "mdy"})
	if err != nil {
		t.Fatal(err)
	}
	err = d.Set(cells, 0)
	at := time.Date(2026, 1, 4, 23, 0, 0, 0, time.UTC)
	if err != nil || got != (times{at, at, at, at}) {
		t.Errorf("got %v (%v), want each to be %v", got, err, at)
	}
	err = decoderFor(t, &got).Set(cells, 0)
	if err == nil || !strings.Contains(err.Error(), "-dates") {
		t.Errorf("with no order: got %v, want an error that names -dates", err)
	}
}

func TestABadCellNamesItsColumn(t *testing.T) {
	d := decoderFor(t, new(order))
	for cells, want := range map[string]string{
		`|1|1|true|01/01/2024|[]`:    "Count is absent",
		`1.5|1|1|true|01/01/2024|[]`: "Count",
		`1|128|1|true|01/01/2024|[]`: "Small",
		`1|1|x|true|01/01/2024|[]`:   "Price",
		`1|1|1|maybe|01/01/2024|[]`:  "Paid",
		`1|1|1|true|30/02/2024|[]`:   "Day",
		`1|1|1|true|01/01/2024|[1]`:  "Tags",
	} {
		if err := d.Set(row(cells), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", cells, err, want)
		}
	}
}

func TestRowsDoNotLeakIntoEachOther(t *testing.T) {
	var target struct {
		Age   *int
		Score int64 `mr:",optional"`
		Home  *struct{ City string }
	}
	d := decoderFor(t, &target)
	var ages []*int
	for _, cells := range append([]string{"7|1|Oslo"}, slices.Repeat([]string{"8|2|Rome"}, 100)...) {
		if err := d.Set(row(cells), 0); err != nil {
			t.Fatal(err)
		}
		ages = append(ages, target.Age)
	}
	if *ages[0] != 7 || *ages[100] != 8 {
		t.Errorf("the kept ages are %d and %d, want 7 and 8", *ages[0], *ages[100])
	}
	if err := d.Set(row("||"), 0); err != nil || !reflect.ValueOf(target).IsZero() {
		t.Errorf("a row of absent cells gives %+v (%v)", target, err)
	}
}

func TestTypesThatNoRecordFits(t *testing.T) {
	type node struct{ Next *node }
	for want, example := range map[string]any{
		"it is a int":        0,
		"it is a time.Time":  time.Time{},
		"holds its own type": node{},
		"is unexported":      struct{ hidden int }{},
		"cannot be written":  struct{ C chan int }{},
	} {
		_, err := New(reflect.New(reflect.TypeOf(example)).Elem(), input.RecordOptions{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T: got %v, want an error with %q", example, err, want)
		}
	}
}
