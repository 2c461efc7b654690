// Package hadoop interprets Hadoop Streaming's -D settings. They say how a command's
// lines are split into keys and values, and how the keys are partitioned and sorted.
package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/display"
)

// The settings that have an effect, by their present names.
const (
	Reduces  = "mapreduce.job.reduces"
	Compress = "mapreduce.output.fileoutputformat.compress"

	keyFields        = "stream.num.map.output.key.fields"
	lineSeparator    = "stream.map.output.field.separator"
	fieldSeparator   = "mapreduce.map.output.key.field.separator"
	partitionOptions = "mapreduce.partition.keypartitioner.options"
	partitionFields  = "num.key.fields.for.partition"
	orderOptions     = "mapreduce.partition.keycomparator.options"

	// recordDelimiter is refused unless it is a newline. Ignoring it would silently give the mapper other records.
	recordDelimiter = "textinputformat.record.delimiter"
)

// renamed maps Hadoop's deprecated names to the present ones.
var renamed = map[string]string{
	"mapred.reduce.tasks":                 Reduces,
	"mapred.output.compress":              Compress,
	"map.output.key.field.separator":      fieldSeparator,
	"mapred.text.key.partitioner.options": partitionOptions,
	"mapred.text.key.comparator.options":  orderOptions,
}

// keySettings are the settings that make up a Keys, in the order in which they are applied.
// partitionFields comes after partitionOptions, because in Hadoop it overrides them.
var keySettings = []string{keyFields, lineSeparator, fieldSeparator, partitionOptions, partitionFields, orderOptions}

// PresentName returns what Hadoop calls a setting today.
func PresentName(name string) string { return cmp.Or(renamed[name], name) }

// hasEffect reports whether a setting does here what it does in Hadoop.
func hasEffect(name string) bool {
	name = PresentName(name)
	return name == Reduces || name == Compress || slices.Contains(keySettings, name)
}

var hadoopName = regexp.MustCompile(`^(mapreduce|mapred|stream|yarn|hadoop|dfs|fs|io|ipc|textinputformat)\.`)

// isHadoopSetting reports whether a name is Hadoop's, rather than one that a user made up for their own script.
func isHadoopSetting(name string) bool { return hasEffect(name) || hadoopName.MatchString(name) }

// ParseKeys returns the Keys that the settings describe. The settings must have their present names.
func ParseKeys(settings map[string]string) (*Keys, error) {
	if delimiter, given := settings[recordDelimiter]; given && delimiter != "\n" {
		return nil, errors.New("-D " + recordDelimiter + " is not supported, since a record is always a line; " +
			"turn the delimiter into line ends first, as with tr")
	}
	k := &Keys{fields: 1, lineSeparator: "\t", fieldSeparator: "\t"}
	for _, name := range keySettings {
		if value, given := settings[name]; given {
			if err := k.set(name, value); err != nil {
				return nil, fmt.Errorf("-D %s: %w", name, err)
			}
		}
	}
	return k, nil
}

func (k *Keys) set(name, value string) (err error) {
	count, _ := strconv.Atoi(value)
	switch {
	case (name == keyFields || name == partitionFields) && count < 1:
		return errors.New("want a number of fields, from 1")
	case (name == lineSeparator || name == fieldSeparator) && value == "":
		return errors.New("it is empty")
	}
	switch name {
	case keyFields:
		k.fields = count
	case lineSeparator:
		k.lineSeparator = value
	case fieldSeparator:
		k.fieldSeparator = value
	case partitionFields:
		k.partition = []part{{field: 1, char: 1, lastField: count}}
	case partitionOptions:
		k.partition, err = parseParts(value)
	case orderOptions:
		k.order, err = parseParts(value)
	}
	return err
}

// Warnings names each -D that has no effect, and each Hadoop setting that is ignored because it came as a -param.
// params holds what both flags gave. defines holds only what -D gave, under the present names.
func Warnings(params, defines map[string]string) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(params)) {
		_, isDefined := defines[PresentName(name)]
		switch {
		case !isDefined && !isHadoopSetting(name):
		case !hasEffect(name):
			warnings = append(warnings, "the setting "+display.Line(name)+" has no effect here, beyond its variable")
		case !isDefined:
			warnings = append(warnings, "Hadoop's setting "+name+" has no effect as a -param; give it with -D")
		}
	}
	return warnings
}
