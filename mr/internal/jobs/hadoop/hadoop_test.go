package hadoop

import (
	"slices"
	"strings"
	"testing"
)

func keysOf(t *testing.T, settings map[string]string) *Keys {
	t.Helper()
	k, err := ParseKeys(settings)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestCut(t *testing.T) {
	k := keysOf(t, map[string]string{keyFields: "2", lineSeparator: "::"})
	for line, want := range map[string][2]string{
		"a::b::c::d": {"a::b", "c::d"},
		"a::b::":     {"a::b", ""},
		"a::b":       {"a::b", ""},
		"":           {"", ""},
	} {
		if key, value := k.Cut(line); [2]string{key, value} != want {
			t.Errorf("%q is cut into %q and %q, want %q", line, key, value, want)
		}
	}
	if key, value := k.ForCombiner().Cut("a::b\tc::d"); key != "a::b" || value != "c::d" {
		t.Errorf("a combiner's line is cut into %q and %q", key, value)
	}
}

func TestShuffleKeysSortAsTheOptionsSay(t *testing.T) {
	for options, sorted := range map[string]string{
		"-n":             "-10 -9.5 -9 word 0.05 0.5 2x 10 100000000000000000000",
		"-r":             "b ab a",
		"-k1,1 -k 2,2nr": "a:10 a:9 a:-1 a b:99",
		"-k1,1r -k2 -n":  "b:2 b:10 a:1",
		"-k1.2,1.3":      "z zab yac xb",
	} {
		k := keysOf(t, map[string]string{orderOptions: options, fieldSeparator: ":"})
		previous := ""
		for printed := range strings.FieldsSeq(sorted) {
			key, _ := k.Cut(printed + "\tvalue")
			if key <= previous || k.AsPrinted(key) != printed {
				t.Errorf("%s: %q is out of order, or comes back as %q", options, printed, k.AsPrinted(key))
			}
			previous = key
		}
	}
}

func TestPartitionUsesJavasHashOfTheChosenFields(t *testing.T) {
	k := keysOf(t, map[string]string{partitionOptions: "-k2,2", partitionFields: "1"}) // The count wins.
	for key, want := range map[string]int{
		"hello\tx":           99162322 % 1000,
		"hello\ty":           99162322 % 1000,
		"polygenelubricants": 0,                           // Its hash is the least int32.
		"é":                  (1<<31 - 31*61 - 87) % 1000, // Java's bytes are signed.
	} {
		if got := k.Partition(key, 1000); got != want {
			t.Errorf("%q goes to %d, want %d", key, got, want)
		}
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	for name, value := range map[string]string{
		keyFields: "0", partitionFields: "two", lineSeparator: "",
		orderOptions: "-k0", partitionOptions: "-k1,1x", recordDelimiter: ";",
	} {
		if _, err := ParseKeys(map[string]string{name: value}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s=%s: got %v", name, value, err)
		}
	}
}

func TestWarnings(t *testing.T) {
	params := map[string]string{"mapred.reduce.tasks": "2", "mapreduce.job.name": "x", "mine": "1", keyFields: "2"}
	got := Warnings(params, map[string]string{Reduces: "2", "mapreduce.job.name": "x"})
	want := []string{
		"the setting mapreduce.job.name has no effect here, beyond its variable",
		"Hadoop's setting " + keyFields + " has no effect as a -param; give it with -D",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
