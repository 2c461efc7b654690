package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
)

// Fingerprint returns each option that is set, by the name of its flag. Work is reused only under the same fingerprint.
//
// It is derived from the declarations of [Options] and of the structs in it. A field counts unless its tag
// "harmless" says why it cannot change a result, so a new option is safe even if its tags are forgotten.
func (o Options) Fingerprint(files []input.File) map[string]string {
	o.Reduces = o.reduces(files)
	flags := map[string]string{}
	addOptions(flags, reflect.ValueOf(o))
	return flags
}

func addOptions(flags map[string]string, options reflect.Value) {
	for field, value := range options.Fields() {
		flag := cmp.Or(field.Tag.Get("flag"), field.Name)
		switch {
		case field.Tag.Get("harmless") != "" || value.IsZero():
		case value.Kind() == reflect.Struct:
			addOptions(flags, value)
		case value.Kind() == reflect.Map:
			for name, setting := range value.Seq2() {
				flags[settingName(flag, name.String())] = strconv.Quote(setting.String())
			}
		case value.Type() == reflect.TypeFor[[]string]():
			flags[flag] = fmt.Sprintf("%q", value)
		default:
			flags[flag] = fmt.Sprint(value)
		}
	}
}

// settingName returns the fingerprint key for one setting of a repeatable flag. Journals store these keys, so the
// format must not change.
func settingName(flag, name string) string {
	if flag == "-D" {
		return flag + " " + display.Line(name)
	}
	return flag + " " + strconv.Quote(name)
}
