package input

import (
	"reflect"
	"strings"
	"testing"
)

func TestEveryOptionCanBeSetByItsFlagsName(t *testing.T) {
	values := map[string]string{
		"header": "true", "newline": "lf", "encoding": "latin1", "in": "csv", "delim": "tab", "columns": "a,b",
		"decimal": ",", "tz": "UTC", "dates": "dmy", "null": "NA", "comment": "#", "escape": `\`, "skip": "0",
		"layout": "$a $b", "pattern": "(?P<a>.)", "multiline": "true",
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Options]()) {
		if field.Anonymous {
			continue
		}
		name := strings.TrimPrefix(field.Tag.Get("flag"), "-")
		var o Options
		if err := o.Set(name, values[name]); err != nil || reflect.ValueOf(o).FieldByIndex(field.Index).IsZero() {
			t.Errorf("setting %s gave %+v, %v", name, o, err)
		}
	}
}

func TestSetRefusesWhatItDoesNotKnow(t *testing.T) {
	o := Options{RecordOptions: RecordOptions{Delimiter: ';'}}
	if err := o.Set("delim", "ab"); err == nil || o.Delimiter != ';' {
		t.Errorf("a bad value gave %q, %v", o.Delimiter, err)
	}
	if err := o.Set("delimm", ","); err == nil || !strings.Contains(err.Error(), "did you mean delim") {
		t.Errorf("a mistyped name gave %v", err)
	}
}
