package table_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/sqltest"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/task/job"
)

// csvOf returns a table whose second column, v, has some cells.
func csvOf(cells ...string) string { return "id,v\n1," + strings.Join(cells, "\n1,") + "\n" }

func TestAColumnHasTheNarrowestTypeThatFitsAllItsValues(t *testing.T) {
	for _, c := range []struct {
		cells []string
		want  vector.Kind
	}{
		{[]string{"", ""}, vector.Null},
		{[]string{"1", "-2.50", "1e3", "inf", "", "NA"}, vector.Number},
		{[]string{"1", "007"}, vector.Text},
		{[]string{"1", "+4712345678"}, vector.Text},
		{[]string{"NA", "-"}, vector.Text},
		{[]string{"2026-01-05", "5 Jan 2026", `\N`}, vector.Date},
		{[]string{"2026-01-05", "2026-01-05T10:00:00+01:00"}, vector.Timestamp},
		{[]string{"02/01/2026", "13/12/2025"}, vector.Date},
		{[]string{"02/01/2026", "11/12/2025"}, vector.Text},
		{[]string{"12/13/2026", "13/12/2025"}, vector.Text},
		{[]string{"2026-01-05", "5"}, vector.Text},
		{[]string{"True", "false"}, vector.Boolean},
		{[]string{"true", "NA"}, vector.Text},
		{[]string{"[1]", "{}"}, vector.JSON},
		{[]string{"[1]", "[1"}, vector.Text},
	} {
		for range 2 {
			slices.Reverse(c.cells)
			opened := sqltest.Table(t, "t.csv", csvOf(c.cells...), table.SampleSize)
			if got := opened.Columns[1].Type.Kind; got != c.want || !opened.IsProven {
				t.Errorf("%q is %v (proven: %v), want %v", c.cells, got, opened.IsProven, c.want)
			}
		}
	}
}

func wholeFile(of *table.Table) input.Reader {
	file := &of.Listing.Files[0]
	return input.Reader{Piece: input.Piece{File: file, End: file.Size}, Store: of.Store, Meter: progress.NewMeter()}
}

// scanOf returns the scan of a table's second column.
func scanOf(of *table.Table, use table.Use, absent ...string) *table.Scan {
	return of.NewScan([]table.Field{{Name: of.Columns[1].Name, Type: of.Columns[1].Type, Use: use}}, absent, false)
}

// prove reads a table as one map would, and verifies what that finds.
func prove(of *table.Table, scan *table.Scan) error {
	scanner := scan.NewScanner(time.UTC)
	err := scanner.Read(wholeFile(of), table.Visitor{
		Rows: func(*vector.Batch, *record.Batch) error { return nil },
		Bad:  func(_ *input.Position, cause error) error { return cause },
	})
	if err != nil {
		return err
	}
	return of.Verify(scan, [][]byte{scanner.Findings()}, false)
}

func survey(t *testing.T, of *table.Table) {
	attempt := &job.Attempt{Meter: progress.NewMeter()}
	steps, err := of.Survey().Begin(attempt)
	if err == nil {
		err = steps.Map(wholeFile(of), job.Sink{})
	}
	if err == nil {
		err = of.Learn([][]byte{attempt.Findings})
	}
	if err != nil {
		t.Fatal(err)
	}
}

// many is more rows than a sample of smallSample bytes takes.
const many, smallSample = 5000, 100

func TestTheLastRowOverturnsAGuessAndASurveyMendsIt(t *testing.T) {
	for _, c := range []struct {
		usual, last string
		guess, want vector.Kind
	}{
		{"1", "x", vector.Number, vector.Text},
		{"", "1", vector.Null, vector.Number},
		{"NA", "1", vector.Text, vector.Number},
		{"2026-01-05", "2026-01-05 10:00", vector.Date, vector.Timestamp},
		{"02/01/2026", "13/01/2026", vector.Text, vector.Date},
	} {
		text := csvOf(append(slices.Repeat([]string{c.usual}, many), c.last)...)
		opened := sqltest.Table(t, "t.csv", text, smallSample)
		guessed := scanOf(opened, table.Computed)
		if got := opened.Columns[1].Type.Kind; got != c.guess || opened.IsProven {
			t.Fatalf("%+v: the sample gave %v (proven: %v)", c, got, opened.IsProven)
		}
		if err := prove(opened, guessed); !errors.Is(err, table.ErrWrongGuess) {
			t.Errorf("%+v: the scan gave %v", c, err)
		}
		if err := prove(opened, scanOf(opened, table.Copied)); err != nil {
			t.Errorf("%+v: a scan that only copies gave %v", c, err)
		}
		survey(t, opened)
		if got := opened.Columns[1].Type.Kind; got != c.want || opened.Fits(guessed) || opened.Rows != many+1 {
			t.Errorf("%+v: the survey gave %v in %v rows", c, got, opened.Rows)
		}

		later := sqltest.Table(t, "t.csv", text, smallSample)
		later.Recall(opened.Lesson([]*table.Scan{scanOf(opened, table.Computed)}))
		if err := prove(later, scanOf(later, table.Computed)); err != nil {
			t.Errorf("%+v: with the lesson, the scan gave %v", c, err)
		}
	}
}

func TestAScanNoticesAFieldThatWasTakenToBeAbsent(t *testing.T) {
	text := strings.Repeat(`{"id":1,"v":2}`+"\n", many) + `{"id":1,"late":null}` + "\n"
	opened := sqltest.Table(t, "t.jsonl", text, smallSample)
	if opened.Find("late") != nil || !opened.MayHave("late") {
		t.Fatal("the sample has reached the last row")
	}
	if err := prove(opened, scanOf(opened, table.Computed, "never")); err != nil {
		t.Error(err)
	}
	if err := prove(opened, scanOf(opened, table.Computed, "late")); !errors.Is(err, table.ErrWrongGuess) {
		t.Errorf("the scan gave %v", err)
	}
	survey(t, opened)
	if opened.Find("late") == nil || opened.MayHave("never") {
		t.Errorf("the survey found %q", opened.Names())
	}
}

func TestATextThatIsMostlyNumbersHasNoExtremes(t *testing.T) {
	opened := sqltest.Table(t, "t.csv", csvOf("9", "none", "100"), table.SampleSize)
	if err := prove(opened, scanOf(opened, table.Ranked)); err == nil || !strings.Contains(err.Error(), `"none"`) {
		t.Errorf("the scan gave %v", err)
	}
	opened = sqltest.Table(t, "t.csv", csvOf("9", "ann", "bo"), table.SampleSize)
	if err := prove(opened, scanOf(opened, table.Ranked)); err != nil {
		t.Error(err)
	}
}

func TestNameOf(t *testing.T) {
	for _, path := range []string{"orders", "data/orders.csv.gz", "data/orders/", "orders/*.csv"} {
		if got := table.NameOf(path); got != "orders" {
			t.Errorf("%s is called %s", path, got)
		}
	}
}
